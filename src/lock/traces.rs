//! What earlier runs left in the repository, and the order in which files may safely change.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::file::{self, LOCK_NAME};
use super::link::unlink;
use crate::error::Result;
use crate::repo::{Changes, FileChange, KUSTOMIZATION_NAMES, TEMPORARY_PREFIX, Tree, path};

#[derive(Debug, Default)]
pub(crate) struct Traces {
    /// The text of each lock, by folder.
    pub(super) locks: BTreeMap<String, String>,
    /// The text of each generated kustomization file, by folder.
    pub(super) generated: BTreeMap<String, String>,
    /// What takes the repository back to before any `lock`.
    pub(crate) removal: Changes,
}

impl Traces {
    pub(crate) fn find(tree: &Tree) -> Result<Self> {
        let mut traces = Self::default();
        for path in tree.paths_in("").filter(|path| !tree.is_link(path)) {
            let (folder, name) = (path::parent(path).to_owned(), path::name(path));
            let is_kustomization = KUSTOMIZATION_NAMES.contains(&name);
            let is_ours = name == LOCK_NAME || name.starts_with(TEMPORARY_PREFIX);
            let Some(file) = tree.file(path).filter(|_| is_ours || is_kustomization) else {
                continue;
            };
            // A file that is not text is none of our writing; a build that needs it will say so.
            let text = tree.text(file).map(|source| source.text().to_owned()).unwrap_or_default();
            let restored = if is_ours {
                traces.locks.extend((name == LOCK_NAME).then_some((folder, text)));
                None
            } else if file::is_generated_kustomization(&text) {
                // What someone added by hand is not ours to delete.
                let own = (!file::is_unedited(&text))
                    .then(|| unlink(krm_fn::Source::new(path, file::without_header(&text))));
                traces.generated.insert(folder, text);
                own.transpose()?
            } else if text.contains(LOCK_NAME) {
                Some(unlink(krm_fn::Source::new(path, text))?)
            } else {
                continue;
            };
            traces.removal.insert(path.to_owned(), restored);
        }
        Ok(traces)
    }

    pub(crate) fn has_locks(&self) -> bool {
        !self.locks.is_empty()
    }
}

/// The changes that `tree` still needs, in an order after any part of which the repository builds:
/// nothing is listed before it exists, and nothing goes while it is listed.
pub(crate) fn in_safe_order(tree: &Tree, changes: Changes) -> Vec<FileChange> {
    let with_before = changes.into_iter().map(|(path, after)| {
        let before = tree
            .file(&path)
            .map(|file| tree.text(file).map(|source| source.text().to_owned()).unwrap_or_default());
        FileChange { path, before, after }
    });
    let needed = with_before.filter(|change| match (&change.before, &change.after) {
        (Some(before), Some(after)) => !file::says_the_same(before, after),
        (before, after) => before != after,
    });
    let order = |change: &FileChange| {
        let depth = change.path.matches('/').count() as isize;
        match (change.after.is_some(), KUSTOMIZATION_NAMES.contains(&path::name(&change.path))) {
            (true, false) => (0, 0),
            (true, true) => (1, -depth),
            (false, true) => (2, depth),
            (false, false) => (3, 0),
        }
    };
    needed.sorted_by_key(order).collect()
}
