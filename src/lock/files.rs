//! From a folder's patches to its files, and the order in which files may safely change.

use flux_render::{Changes, Entry, File, KUSTOMIZATION_NAMES, Snapshot, Tree, path};
use itertools::Itertools;

use super::folder::Folder;
use super::format::{self, LOCK_NAME, generated, lock};
use super::link;
use super::locker::Locker;
use super::patches::Patch;
use crate::edit::FileChange;
use crate::error::{Error, Result};
use crate::model::Site;
use crate::rules::cannot_lock::cannot_lock;

impl Locker<'_> {
    /// The lock, and the kustomization file that lists it. `base` has the locks of the folder's bases.
    pub(super) fn files(
        &self,
        folder: &Folder<'_>,
        base: &Snapshot,
        patches: &[Patch],
    ) -> Result<Changes> {
        if patches.is_empty() {
            return Ok(Changes::new());
        }
        let in_folder = |name| path::child(folder.path, name);
        let names = KUSTOMIZATION_NAMES.into_iter().chain([LOCK_NAME]);
        if let Some(link) = names.map(in_folder).find(|file| base.tree.is_symlink(file)) {
            let message = format!("{link} is a symlink, and Flux gets none");
            return Err(cannot_lock(message, "replace it with a file")
                .at(&Site::in_file(&link))
                .into());
        }
        let (kustomization, text) = match base.tree.kustomizations_in(folder.path).next() {
            Some(unlinked) => (unlinked.path.clone(), self.linked(unlinked)?),
            None => (in_folder(KUSTOMIZATION_NAMES[0]), generate(folder, base)?),
        };
        let (lock, served) = (in_folder(LOCK_NAME), self.builds_served(folder.path));
        for artifact in served.iter().map(|build| build.artifact().0).unique() {
            for file in [&lock, &kustomization] {
                if let Some(setting) = base.what_excludes(artifact, file) {
                    return Err(excluded(file, setting));
                }
            }
        }
        let current = self.on_disk.locks.get(folder.path).and_then(|lock| lock.text().ok());
        let current = current.as_ref().map(|source| source.text());
        let lock_text = lock::text(served, patches, current);
        Ok([(lock, Some(lock_text)), (kustomization, Some(text))].into())
    }

    fn linked(&self, unlinked: &File) -> Result<String> {
        let on_disk = self.work_tree.tree().file(&unlinked.path).unwrap_or(unlinked);
        // The link stays where the user has moved it.
        if link::is_linked_last(on_disk.text()?) {
            return Ok(on_disk.text()?.text().to_owned());
        }
        link::link(unlinked.text()?)
    }
}

/// It lists what the first build gets. If another gets something else, the proof fails.
fn generate(folder: &Folder<'_>, base: &Snapshot) -> Result<String> {
    let (artifact, top) = folder.builds[0].artifact();
    let artifact = base.open(artifact).map_err(|cause| Error::new(cause, ""))?;
    let found = artifact.scan(top).into_iter();
    let arriving = found.filter(|(_, entry)| matches!(entry, Entry::File(_) | Entry::Folder));
    Ok(generated::text(&arriving.map(|(found, _)| path::relative(top, found)).collect_vec()))
}

pub(super) fn excluded(file: &str, setting: &str) -> Error {
    let message =
        format!("{setting} excludes {file}, so Flux would not get it and the build would fail");
    cannot_lock(message, format!("add the line `!{}` to {setting}", path::name(file))).into()
}

/// The changes that `tree` still needs, in an order after any part of which the repository builds:
/// nothing is listed before it exists, and nothing goes while it is listed.
pub(super) fn in_safe_order(tree: &Tree, changes: Changes) -> Vec<FileChange> {
    let needed = |change: FileChange| match (&change.before, &change.after) {
        (Some(before), Some(after)) if format::says_the_same(before, after) => None,
        (Some(before), Some(after)) => {
            Some(FileChange { after: Some(format::under_preamble_of(before, after)), ..change })
        }
        _ => Some(change),
    };
    let turn = |change: &FileChange| {
        // A generated file can list the folders below it.
        let depth = change.path.matches('/').count() as isize;
        match (change.after.is_some(), KUSTOMIZATION_NAMES.contains(&path::name(&change.path))) {
            (true, false) => (0, 0),
            (true, true) => (1, -depth),
            (false, true) => (2, depth),
            (false, false) => (3, 0),
        }
    };
    FileChange::all_to(tree, changes).filter_map(needed).sorted_by_key(turn).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_listed_before_it_exists_or_goes_while_it_is_listed() {
        let old = ["x/kustomization.yaml", "x/y/kustomization.yaml", "x/syncwaves.lock"];
        let new = ["a/syncwaves.lock", "a/b/kustomization.yaml", "a/kustomization.yaml"];
        let removed = old.map(|file| (file.to_owned(), None));
        let changes =
            new.map(|file| (file.to_owned(), Some("new".to_owned()))).into_iter().chain(removed);
        let ordered =
            in_safe_order(&Tree::of_texts(&old.map(|file| (file, "old"))), changes.collect());
        assert_eq!(ordered.iter().map(|change| &*change.path).collect_vec(), [new, old].concat());
    }
}
