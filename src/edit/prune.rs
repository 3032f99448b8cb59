//! `adopt --prune`: the entries that the config generates, deleted from source files.

use std::collections::BTreeMap;

use itertools::Itertools;
use krm_fn::{EditError, Editor, ListItem, Node, Value};

use super::{Document, Edit, Edits, document};
use crate::adopt::{Pruning, Stay, Written};
use crate::config::Config;
use crate::error::Result;
use crate::flux::{Cluster, Dependency};
use crate::repo::{FileChange, Repository};

const LIST: &[&str] = &["spec", "dependsOn"];

/// A `dependsOn` as its file has it.
struct List {
    /// For each of its entries, that entry in every object that the document feeds.
    entries: Vec<Vec<Written>>,
    /// A patch appends to it, and so needs it to be there.
    is_extended: bool,
}

struct Shortened {
    kept: Vec<usize>,
    length: usize,
    stays_if_empty: bool,
}

/// All entries that an edit of their object's own file could delete.
pub(crate) fn prunable(repository: &Repository, clusters: &[Cluster]) -> Pruning {
    let mut pruning = Pruning::of_all_entries(clusters);
    let mut in_no_file = pruning.gone.clone();
    for ((file, _), list) in lists(repository) {
        for entry in list.entries.into_iter().flatten() {
            in_no_file.remove(&entry);
            if repository.unread().files.contains(file) {
                pruning.keep([entry], Stay::FeedsAnUnreadCluster);
            }
        }
    }
    pruning.keep(in_no_file, Stay::Patched);
    pruning
}

pub(crate) fn prune(
    repository: &Repository,
    config: &Config,
    clusters: &[Cluster],
) -> Result<(Pruning, Vec<FileChange>)> {
    let (mut pruning, lists) = (prunable(repository, clusters), lists(repository));
    loop {
        // An entry that stays can change what the needs generate, so each step starts the others again.
        let count = pruning.gone.len();
        pruning.keep_what_is_not_generated(config, clusters);
        for together in lists.values().flat_map(|list| &list.entries) {
            if !together.iter().all(|entry| pruning.gone.contains(entry)) {
                pruning.keep(together.iter().copied(), Stay::NeededByAnother);
            }
        }
        if pruning.gone.len() < count {
            continue;
        }

        let shortened = lists.iter().filter_map(|(at, list)| Some((*at, list.without(&pruning)?)));
        let mut edits = Edits { repository, by_document: shortened.collect() };
        let changes = edits.prove()?;
        for (_, list) in lists.iter().filter(|(at, _)| !edits.by_document.contains_key(at)) {
            pruning.keep(list.entries.iter().flatten().copied(), Stay::NotEditable);
        }
        if pruning.gone.len() == count {
            return Ok((pruning, changes));
        }
    }
}

/// The lists of the source files, but for those that a patch overwrites in some build.
fn lists(repository: &Repository) -> BTreeMap<Document<'_>, List> {
    let mut fed = BTreeMap::<_, Vec<_>>::new();
    for build in &repository.builds {
        for (id, manifest) in build.manifests() {
            if let Some(document) = document(manifest) {
                fed.entry(document).or_default().push((build.cluster.index(), id, manifest));
            }
        }
    }
    let mut lists = BTreeMap::new();
    for (document, manifests) in fed {
        let written = manifests[0].2.origin.as_ref().and_then(|origin| origin.written());
        let written = written.map_or(&[][..], |object| &object.depends_on);
        let built = || manifests.iter().map(|(_, _, manifest)| &manifest.object.depends_on);
        let starts_as_written = |list: &Vec<Dependency>| {
            let sites = list.iter().map(|entry| entry.site.line()).take(written.len());
            sites.eq(written.iter().map(|entry| entry.site.line()))
        };
        if !built().all(starts_as_written) {
            continue;
        }
        let in_each = |position| {
            let each = manifests.iter();
            each.map(|&(cluster, manifest, _)| Written { cluster, manifest, position }).collect()
        };
        let entries = (0..written.len()).map(in_each).collect();
        let is_extended = built().any(|list| list.len() > written.len());
        lists.insert(document, List { entries, is_extended });
    }
    lists
}

impl List {
    fn without(&self, pruning: &Pruning) -> Option<Shortened> {
        let kept = self.entries.iter().positions(|it| !pruning.gone.contains(&it[0])).collect_vec();
        let (length, stays_if_empty) = (self.entries.len(), self.is_extended);
        (kept.len() < length).then_some(Shortened { kept, length, stays_if_empty })
    }
}

impl Shortened {
    fn is_removed(&self) -> bool {
        self.kept.is_empty() && !self.stays_if_empty
    }
}

impl Edit for Shortened {
    fn write<'a>(&self, editor: &mut Editor<'a>, item: Node<'a>) -> Result<(), EditError> {
        if self.is_removed() {
            return editor.remove(item, LIST);
        }
        editor.set_list(item, LIST, self.kept.iter().copied().map(ListItem::Kept).collect())
    }

    fn expect_in(&self, built: &mut Value) {
        let Some(spec) = built.get_mut("spec") else { return };
        if let Some(Value::List(entries)) = spec.remove("dependsOn")
            && !self.is_removed()
        {
            let positions = self.kept.iter().copied().chain(self.length..entries.len());
            let kept = positions.filter_map(|position| entries.get(position).cloned());
            spec.insert("dependsOn", Value::List(kept.collect()));
        }
    }
}
