//! The annotations that syncwaves reads, and what only looks like them.

use flux_render::Site;
use flux_render::manifest::{Header, Kind};
use krm_fn::Node;

use crate::finding::Code;

pub(crate) const GROUP: &str = "sync-wave-group";
pub(crate) const BLOCKING: &str = "sync-wave-blocking";
const IGNORE: &str = "sync-wave-ignore";

#[derive(Debug, Clone, Default)]
pub(crate) struct Annotations {
    /// One for each wave annotation.
    pub(crate) waves: Vec<(i64, Site)>,
    pub(crate) group: Option<(String, Site)>,
    pub(crate) non_blocking: bool,
    pub(crate) ignore: Vec<Code>,
}

/// What is wrong with a manifest, with the text that it has there.
#[derive(Debug, Clone)]
pub(crate) enum Flaw {
    WaveIsNoNumber { key: String, text: String },
    GroupIsEmpty,
    BlockingIsNoBoolean(String),
    CannotIgnore { code: String, why_not: String },
    MisspeltAnnotation { key: String, meant: String },
    OutsideAnnotations { key: String, meant: String },
    AnnotationsAreNoMapping,
    SpecIsNoMapping,
    DependsOnIsNoList,
    NamelessDependency { is_marked: bool },
}

/// A manifest with a wave, of a kind that Flux cannot order.
#[derive(Debug, Clone)]
pub(crate) struct WaveOnOtherKind {
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) site: Site,
}

impl WaveOnOtherKind {
    pub(super) fn of(
        item: Node<'_>,
        wave_keys: &[String],
        site: impl FnOnce() -> Site,
    ) -> Option<Self> {
        let has_a_wave = Kind::of_item(item).is_none()
            && wave_keys.iter().any(|key| item.annotation(key).is_some());
        let counts = has_a_wave && !item.is_local_config() && !ignores(item, Code::MisplacedWave);
        let Header { kind, name, .. } = counts.then(|| Header::of(item))?;
        Some(Self { kind: kind.into(), name: name.into(), site: site() })
    }
}

/// For a resource of any kind.
pub(crate) fn ignores(item: Node<'_>, code: Code) -> bool {
    item.annotation(IGNORE).is_some_and(|codes| codes.split(',').any(|own| own.parse() == Ok(code)))
}

/// A signed decimal integer, as Argo CD reads it: `010` is ten.
pub(crate) fn parse_wave(text: &str) -> Result<i64, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number"))
}

pub(super) fn read(item: Node<'_>, wave_keys: &[String]) -> (Annotations, Vec<(Flaw, Site)>) {
    let known = || wave_keys.iter().map(String::as_str).chain([GROUP, BLOCKING, IGNORE]);
    let entries = |field| item.at(&["metadata", field]).map(Node::entries).unwrap_or_default();
    let (mut annotations, mut flaws) = (Annotations::default(), Vec::new());
    let mut note = |node, flaw| flaws.push((flaw, Site::of(node)));
    for (key_node, node) in entries("annotations") {
        let (key, text) = (key_node.text().unwrap_or_default(), node.text().unwrap_or_default());
        match key {
            _ if wave_keys.iter().any(|known| known == key) => match parse_wave(text) {
                Ok(wave) => annotations.waves.push((wave, Site::of(node))),
                Err(_) => note(node, Flaw::WaveIsNoNumber { key: key.into(), text: text.into() }),
            },
            GROUP if text.trim().is_empty() => note(node, Flaw::GroupIsEmpty),
            GROUP => annotations.group = Some((text.trim().to_owned(), Site::of(node))),
            BLOCKING => match text.to_ascii_lowercase().parse::<bool>() {
                Ok(blocking) => annotations.non_blocking = !blocking,
                Err(_) => note(node, Flaw::BlockingIsNoBoolean(text.into())),
            },
            IGNORE => {
                for code in text.split(',').map(str::trim).filter(|code| !code.is_empty()) {
                    match code.parse() {
                        Ok(code) => annotations.ignore.push(code),
                        Err(why_not) => {
                            note(node, Flaw::CannotIgnore { code: code.into(), why_not })
                        }
                    }
                }
            }
            _ => {
                if let Some(meant) = known().find(|known| is_near(key, known)) {
                    note(
                        key_node,
                        Flaw::MisspeltAnnotation { key: key.into(), meant: meant.into() },
                    );
                }
            }
        }
    }
    annotations.waves.shrink_to_fit();
    let beside_annotations = item.get("metadata").map(Node::entries).unwrap_or_default();
    for (key_node, _) in entries("labels").into_iter().chain(beside_annotations) {
        let key = key_node.text().unwrap_or_default();
        let is_meant = |known: &&str| is_near(key, known) && item.annotation(known).is_none();
        if let Some(meant) = known().find(is_meant) {
            note(key_node, Flaw::OutsideAnnotations { key: key.into(), meant: meant.into() });
        }
    }
    (annotations, flaws)
}

/// The same letters, apart from case, punctuation and one typing mistake.
fn is_near(key: &str, known: &str) -> bool {
    fn letters(text: &str) -> impl DoubleEndedIterator<Item = char> {
        text.chars().filter(|next| !"-_. ".contains(*next)).map(|next| next.to_ascii_lowercase())
    }
    // One typing mistake leaves at least one end as it was, which rules out most keys cheaply.
    key.len().abs_diff(known.len()) <= 2
        && (letters(key).take(2).eq(letters(known).take(2))
            || letters(key).rev().take(2).eq(letters(known).rev().take(2)))
        && strsim::osa_distance(
            &String::from_iter(letters(key)),
            &String::from_iter(letters(known)),
        ) <= usize::from(known.len() > 6)
}
