//! Finding a built object in the file it came from. kustomize names the file, but not the line.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use krm_fn::{Node, Stream};

use super::build::Built;
use super::tree::File;
use super::{Tree, path};
use crate::error::parse_yaml;
use crate::finding::{Finding, Site};
use crate::flux::{self, Object};

const MAX_NAME_LENGTH: usize = 253;

/// An item of a source file.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub(crate) stream: Arc<Stream>,
    /// Its place among the file's items.
    pub(crate) item: usize,
    /// Labels that are written without quotes.
    pub(crate) plain_labels: Vec<(String, Site)>,
    /// A HelmRelease or a Kustomization as the file has it, and what is wrong with it there.
    written: Option<Arc<(Object, Vec<Finding>)>>,
}

struct Item {
    kind: String,
    namespace: String,
    site: Site,
    origin: Origin,
}

type ItemsByName = HashMap<String, Vec<Item>>;

pub(super) struct Origins<'a> {
    tree: &'a Tree,
    folder: &'a str,
    wave_keys: &'a [String],
    files: HashMap<&'a str, ItemsByName>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(tree: &'a Tree, folder: &'a str, wave_keys: &'a [String]) -> Self {
        Self { tree, folder, wave_keys, files: HashMap::new() }
    }

    /// Where `built` was written, as exactly as that can be told. `raw` is its parsed text.
    pub(super) fn find(&mut self, built: &Built, raw: Node<'_>) -> (Option<Origin>, Site) {
        let path = built.origin.as_ref().and_then(|origin| path::join(self.folder, origin));
        let Some(file) = path.and_then(|path| self.tree.file(&path)) else {
            return (None, Site::default());
        };
        let items = self.files.entry(&file.path).or_insert_with(|| index(file, self.wave_keys));
        match best_match(items, raw) {
            Some(item) => (Some(item.origin.clone()), item.site.clone()),
            None => (None, Site::in_file(&file.path)),
        }
    }
}

impl Origin {
    /// The HelmRelease or Kustomization as its file has it.
    pub(crate) fn written(&self) -> Option<&Object> {
        self.written.as_deref().map(|(object, _)| object)
    }
}

/// Points every site of `object` and `findings` into its source file. What a patch added gets the
/// object's `own` line. `raw` is the object before substitution.
pub(super) fn relocate(
    origin: Option<&Origin>,
    own: &Site,
    raw: &Object,
    object: &mut Object,
    findings: &mut [Finding],
) {
    let written = origin.and_then(Origin::written);
    let or_own = |site: Option<&Site>| site.unwrap_or(own).clone();
    object.site = own.clone();

    let entries = written.iter().flat_map(|written| &written.depends_on);
    let entries = entries.into_group_map_by(|entry| &entry.target.name);
    for (position, entry) in object.depends_on.iter_mut().enumerate() {
        let target = raw.depends_on.get(position).map_or(&entry.target, |raw| &raw.target);
        let namesakes = entries.get(&target.name).into_iter().flatten();
        let nearest = namesakes.min_by_key(|written| written.target != *target);
        entry.site = or_own(nearest.map(|written| &written.site));
    }
    for (wave, site) in &mut object.marks.waves {
        let mut waves = written.iter().flat_map(|written| &written.marks.waves);
        *site = or_own(waves.find(|(written, _)| written == wave).map(|(_, site)| site));
    }
    if let Some((_, site)) = &mut object.marks.group {
        let group = written.and_then(|written| written.marks.group.as_ref());
        *site = or_own(group.map(|(_, site)| site));
    }
    if let Some(spec) = &mut object.kustomization {
        let written = written.and_then(|written| written.kustomization.as_deref());
        let checks = written.iter().flat_map(|written| &written.health_checks);
        let checks: HashMap<_, _> = checks.map(|it| ((&it.kind, &it.name), &it.site)).collect();
        for check in &mut spec.health_checks {
            check.site = or_own(checks.get(&(&check.kind, &check.name)).copied());
        }
        for (position, (_, site)) in spec.ignores_lists_of.iter_mut().enumerate() {
            let rule = written.and_then(|written| written.ignores_lists_of.get(position));
            *site = or_own(rule.map(|(_, site)| site));
        }
    }
    let in_file = origin.and_then(|origin| origin.written.as_deref());
    let mut unmatched = in_file.iter().flat_map(|(_, findings)| findings).collect_vec();
    for finding in findings {
        let same = unmatched.iter().position(|written| written.code == finding.code);
        finding.site = or_own(same.map(|position| &unmatched.remove(position).site));
    }
}

fn index(file: &File, wave_keys: &[String]) -> ItemsByName {
    let mut items = ItemsByName::new();
    let Ok(stream) = file.text().and_then(|text| parse_yaml(text, &flux::fields())) else {
        return items;
    };
    let stream = Arc::new(stream);
    for (position, item) in stream.items().into_iter().enumerate() {
        let Some(name) = item.at(&["metadata", "name"]) else { continue };
        let mut findings = Vec::new();
        let written = flux::read_object(item, wave_keys, &mut findings);
        let labels = item.at(&["metadata", "labels"]).map(Node::entries).unwrap_or_default();
        let plain_labels = labels
            .into_iter()
            .filter(|(_, value)| value.is_plain())
            .map(|(_, value)| (value.text().unwrap_or_default().to_owned(), Site::of(value)));
        let origin = Origin {
            stream: Arc::clone(&stream),
            item: position,
            plain_labels: plain_labels.collect(),
            written: written.map(|object| Arc::new((object, findings))),
        };
        let (kind, namespace) = kind_and_namespace(item);
        // A quote shows a whole line, which in a Secret may hold its values.
        let site = if kind == "Secret" { Site::in_file(&file.path) } else { Site::of(name) };
        let item = Item { kind: kind.into(), namespace: namespace.into(), site, origin };
        items.entry(name.text().unwrap_or_default().to_owned()).or_default().push(item);
    }
    items
}

fn kind_and_namespace(item: Node<'_>) -> (&str, &str) {
    let text = |path: &[&str]| item.text_at(path).unwrap_or_default();
    (text(&["kind"]), text(&["metadata", "namespace"]))
}

/// By name, which may have gained a prefix or a suffix, and then by namespace.
fn best_match<'a>(items: &'a ItemsByName, raw: Node<'_>) -> Option<&'a Item> {
    let (kind, namespace) = kind_and_namespace(raw);
    let name = raw.text_at(&["metadata", "name"])?;
    let of_kind = |item: &&Item| item.kind == kind;
    let named = |name: &str| {
        items.get(name)?.iter().filter(of_kind).min_by_key(|item| item.namespace != namespace)
    };
    let only = || items.values().flatten().filter(of_kind).exactly_one().ok();
    let longest_part = || {
        let lengths = (1..=name.len().min(MAX_NAME_LENGTH)).rev();
        let spans =
            lengths.flat_map(|length| (0..=name.len() - length).map(move |at| at..at + length));
        spans.filter_map(|span| name.get(span)).find_map(named)
    };
    named(name).or_else(only).or_else(longest_part)
}
