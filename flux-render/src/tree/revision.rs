//! The tree of a commit or of the index, straight from Git's objects.

use super::file::File;
use super::git::{FileMode, Git, Listed};
use super::{Entry, Nested, Tree};
use crate::path;

impl Tree {
    pub(crate) fn of_listing(listing: Vec<Listed>, git: &Git) -> Self {
        let mut tree = Self::of([]);
        tree.add_listing("", listing, git);
        tree
    }

    /// A submodule is read at the commit that the listing names, from its own objects.
    fn add_listing(&mut self, folder: &str, listing: Vec<Listed>, git: &Git) {
        for listed in listing {
            let path = path::child(folder, &listed.path);
            if listed.mode == FileMode::Submodule {
                self.nested.insert(path.clone(), Nested::Submodule);
                if let Some(inner) = git.submodule(&listed.path) {
                    let Ok(listing) = inner.commit(&listed.hash) else {
                        let reason = "is a submodule whose clone lacks that commit; fetch it there";
                        self.insert(path, Entry::Unseen(reason.into()));
                        continue;
                    };
                    self.add_listing(&path, listing, &inner);
                    continue;
                }
            }
            self.insert(path.clone(), entry_of(Listed { path, ..listed }, git));
        }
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
