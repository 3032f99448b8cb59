//! The tree of a commit or of the index, straight from Git's objects.

use super::file::File;
use super::git::{FileMode, Git, Listed};
use super::{Entry, Tree};
use crate::path;

impl Tree {
    /// Nested repositories have objects of their own, so they count as `on_disk` has them.
    pub(crate) fn of_listing(listing: Vec<Listed>, git: &Git, on_disk: &Self) -> Self {
        let entries =
            listing.into_iter().map(|listed| (listed.path.clone(), entry_of(listed, git)));
        let mut tree = Self::of(entries);
        for (folder, nested) in &on_disk.nested {
            let top = on_disk.entry(folder).map(|entry| (folder.as_str(), entry));
            for (path, entry) in top.into_iter().chain(on_disk.entries_in(folder)) {
                tree.insert(path.to_owned(), entry.clone());
            }
            tree.nested.insert(folder.clone(), *nested);
        }
        tree
    }
}

pub(super) fn entry_of(listed: Listed, git: &Git) -> Entry {
    let file = File::in_git(&listed.path, git.blobs(), listed.hash);
    match listed.mode {
        FileMode::File => Entry::File(file),
        FileMode::Symlink => {
            let target = file.text().ok();
            Entry::Symlink(target.and_then(|to| path::join(path::parent(&listed.path), to.text())))
        }
        FileMode::Submodule => Entry::Unseen(
            "is a submodule that is not checked out; run `git submodule update --init`".into(),
        ),
    }
}
