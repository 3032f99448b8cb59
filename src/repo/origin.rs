//! Finding a built object in the file it came from. kustomize names the file, but not the line.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use krm_fn::{Node, Stream};

use super::{Tree, path};
use crate::error::parse_yaml;
use crate::finding::{Finding, Site};
use crate::flux::{self, Object};

/// An item of a source file.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub(crate) stream: Arc<Stream>,
    /// Its place among the file's items.
    pub(crate) item: usize,
    /// Labels that are written without quotes.
    pub(crate) plain_labels: Vec<(String, Site)>,
}

struct Written {
    origin: Origin,
    object: Object,
    findings: Vec<Finding>,
}

/// The objects of each file that was asked about, by name.
pub(super) struct Origins<'a> {
    tree: &'a Tree,
    folder: &'a str,
    wave_keys: &'a [String],
    files: HashMap<String, HashMap<Arc<str>, Vec<Written>>>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(tree: &'a Tree, folder: &'a str, wave_keys: &'a [String]) -> Self {
        Self { tree, folder, wave_keys, files: HashMap::new() }
    }

    /// Points every site of `object` and `findings` into its source file. What a patch added gets the object's own line.
    pub(super) fn locate(
        &mut self,
        item: Node<'_>,
        raw: &Object,
        object: &mut Object,
        findings: &mut [Finding],
    ) -> Option<Origin> {
        let file =
            item.origin().and_then(|origin| self.tree.file(&path::join(self.folder, &origin)?));
        let written = file.and_then(|file| {
            let objects = self
                .files
                .entry(file.path.clone())
                .or_insert_with(|| read(self.tree, file, self.wave_keys).unwrap_or_default());
            best_match(objects, raw)
        });
        let unmatched = || file.map_or_else(Site::default, |file| Site::in_file(&file.path));
        object.site = written.map_or_else(unmatched, |written| written.object.site.clone());
        let or_own = |site: Option<&Site>| site.unwrap_or(&object.site).clone();

        let entries = written.iter().flat_map(|written| &written.object.depends_on);
        let entries = entries.map(|entry| (&entry.target.name, entry)).into_group_map();
        for (position, entry) in object.depends_on.iter_mut().enumerate() {
            let target = raw.depends_on.get(position).map_or(&entry.target, |raw| &raw.target);
            let namesakes = entries.get(&target.name).into_iter().flatten();
            entry.site = or_own(
                namesakes
                    .min_by_key(|written| written.target != *target)
                    .map(|written| &written.site),
            );
        }
        let marks = written.map(|written| &written.object.marks);
        for (wave, site) in &mut object.marks.waves {
            *site = or_own(
                marks
                    .and_then(|marks| marks.waves.iter().find(|(written, _)| written == wave))
                    .map(|(_, site)| site),
            );
        }
        if let Some((_, site)) = &mut object.marks.group {
            *site = or_own(marks.and_then(|marks| marks.group.as_ref()).map(|(_, site)| site));
        }
        let mut alike = written.iter().flat_map(|written| &written.findings).collect_vec();
        for finding in findings {
            let same = alike
                .iter()
                .position(|written| written.code == finding.code)
                .map(|position| alike.remove(position));
            finding.site = or_own(same.map(|written| &written.site));
        }
        written.map(|written| written.origin.clone())
    }
}

fn read(
    tree: &Tree,
    file: &super::tree::File,
    wave_keys: &[String],
) -> Option<HashMap<Arc<str>, Vec<Written>>> {
    let stream = Arc::new(parse_yaml(tree.text(file).ok()?, &flux::fields()).ok()?);
    let written = stream.items().into_iter().enumerate().filter_map(|(position, item)| {
        let mut findings = Vec::new();
        let object = flux::read_object(item, wave_keys, &mut findings)?;
        let labels = item.at(&["metadata", "labels"]).map(Node::entries).unwrap_or_default();
        let plain = labels.into_iter().map(|(_, value)| value).filter(|value| value.is_plain());
        let plain_labels = plain
            .map(|value| (value.text().unwrap_or_default().to_owned(), Site::of(value)))
            .collect();
        let origin = Origin { stream: Arc::clone(&stream), item: position, plain_labels };
        Some((Arc::clone(&object.id.name), Written { origin, object, findings }))
    });
    Some(written.into_group_map())
}

/// By name, which may have gained a prefix or a suffix, and then by namespace.
fn best_match<'a>(
    objects: &'a HashMap<Arc<str>, Vec<Written>>,
    raw: &Object,
) -> Option<&'a Written> {
    let name = &*raw.id.name;
    let of_kind = |written: &&Written| written.object.id.kind == raw.id.kind;
    let named = |name: &str| {
        objects
            .get(name)?
            .iter()
            .filter(of_kind)
            .min_by_key(|written| written.object.id.namespace != raw.id.namespace)
    };
    let lengths = (1..=name.len().min(253)).rev();
    let parts = lengths.flat_map(|length| {
        (0..=name.len() - length).filter_map(move |start| name.get(start..start + length))
    });
    let only = || objects.values().flatten().filter(of_kind).exactly_one().ok();
    named(name).or_else(only).or_else(|| parts.into_iter().find_map(named))
}
