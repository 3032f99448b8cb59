//! The annotations that syncwaves reads, and what only looks like them.

use krm_fn::Node;

use super::Id;
use crate::finding::{Code, Finding, Site};

pub(crate) const GROUP: &str = "sync-wave-group";
pub(crate) const BLOCKING: &str = "sync-wave-blocking";
const IGNORE: &str = "sync-wave-ignore";

#[derive(Debug, Clone, Default)]
pub(crate) struct Marks {
    /// One for each wave annotation.
    pub(crate) waves: Vec<(i64, Site)>,
    pub(crate) group: Option<(String, Site)>,
    pub(crate) non_blocking: bool,
    pub(crate) ignore: Vec<Code>,
}

/// A signed decimal integer, as Argo CD reads it: `010` is ten.
pub(crate) fn parse_wave(text: &str) -> Result<i64, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number"))
}

pub(super) fn read(
    item: Node<'_>,
    id: &Id,
    wave_keys: &[String],
    findings: &mut Vec<Finding>,
) -> Marks {
    let known = || wave_keys.iter().map(String::as_str).chain([GROUP, BLOCKING, IGNORE]);
    let entries = |field| item.at(&["metadata", field]).map(Node::entries).unwrap_or_default();
    let mut report = |code, node, message: String, help: &str| {
        findings.push(Finding::new(code, message, help).at(&Site::of(node)));
    };
    let mut marks = Marks::default();
    for (key_node, node) in entries("annotations") {
        let (key, text) = (key_node.text().unwrap_or_default(), node.text().unwrap_or_default());
        match key {
            _ if wave_keys.iter().any(|known| known == key) => match parse_wave(text) {
                Ok(wave) => marks.waves.push((wave, Site::of(node))),
                Err(_) if text.contains("${") => {
                    let help =
                        "write the number itself: Flux substitutes too late, and drops the quotes";
                    report(
                        Code::InvalidWave,
                        node,
                        format!("the wave of {id} is the variable `{text}`"),
                        help,
                    );
                }
                Err(reason) => {
                    let reason = if text.is_empty() { "it holds no number".into() } else { reason };
                    let help = format!("write a whole number, such as `{key}: \"3\"`");
                    report(
                        Code::InvalidWave,
                        node,
                        format!("the wave of {id} is invalid: {reason}"),
                        &help,
                    );
                }
            },
            GROUP if text.trim().is_empty() => {
                report(
                    Code::InvalidWave,
                    node,
                    format!("`{GROUP}` of {id} names no group"),
                    "name one, or remove it",
                );
            }
            GROUP => marks.group = Some((text.trim().to_owned(), Site::of(node))),
            BLOCKING => match text.to_ascii_lowercase().parse::<bool>() {
                Ok(blocking) => marks.non_blocking = !blocking,
                Err(_) => {
                    let message = format!("`{BLOCKING}` of {id} is `{text}`");
                    report(Code::InvalidWave, node, message, "write \"true\" or \"false\"");
                }
            },
            IGNORE => {
                for code in text.split(',').filter(|code| !code.trim().is_empty()) {
                    match code.parse() {
                        Ok(code) => marks.ignore.push(code),
                        Err(help) => report(
                            Code::MisplacedWave,
                            node,
                            format!("{id} cannot ignore `{}`", code.trim()),
                            &help,
                        ),
                    }
                }
            }
            _ => {
                if let Some(meant) = known().find(|known| is_near(key, known)) {
                    let message = format!("the annotation `{key}` of {id} has no effect");
                    report(Code::MisplacedWave, key_node, message, &format!("spell it `{meant}`"));
                }
            }
        }
    }
    marks.waves.shrink_to_fit();
    let beside_annotations = item.get("metadata").map(Node::entries).unwrap_or_default();
    for (key_node, _) in entries("labels").into_iter().chain(beside_annotations) {
        let key = key_node.text().unwrap_or_default();
        if let Some(meant) =
            known().find(|known| is_near(key, known) && item.annotation(known).is_none())
        {
            let message = format!("`{key}` of {id} is not an annotation, and has no effect");
            report(
                Code::MisplacedWave,
                key_node,
                message,
                &format!("move it to `metadata.annotations`, as `{meant}`"),
            );
        }
    }
    marks
}

/// The same letters, but for case, punctuation and one slip.
fn is_near(key: &str, known: &str) -> bool {
    fn letters(text: &str) -> impl DoubleEndedIterator<Item = char> {
        text.chars().filter(|next| !"-_. ".contains(*next)).map(|next| next.to_ascii_lowercase())
    }
    // One slip leaves at least one end as it was, which rules out most keys cheaply.
    key.len().abs_diff(known.len()) <= 2
        && (letters(key).take(2).eq(letters(known).take(2))
            || letters(key).rev().take(2).eq(letters(known).rev().take(2)))
        && strsim::osa_distance(
            &String::from_iter(letters(key)),
            &String::from_iter(letters(known)),
        ) <= usize::from(known.len() > 6)
}
