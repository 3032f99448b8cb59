//! The tree that a commit of all changes would hold: what is on disk, less what Git ignores, plus
//! what Git has and did not check out.

use std::collections::HashSet;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::file::File;
use super::git::{FileMode, Git, is_work_tree};
use super::revision::entry_of;
use super::{Entry, Nested, Tree};
use crate::error::Result;
use crate::path;

impl Tree {
    pub(crate) fn read(root: &Path, git: Option<&Git>) -> Result<Self> {
        let Some(git) = git else { return Ok(walk(root, &HashSet::new())) };
        let (ignored, index) = rayon::join(|| git.ignored(), || git.index());
        let mut tree = walk(root, &ignored?);
        for listed in index? {
            if listed.mode == FileMode::Submodule {
                if tree.nested.insert(listed.path.clone(), Nested::Submodule).is_none() {
                    tree.insert(listed.path.clone(), entry_of(listed, git));
                }
            } else if listed.is_sparse {
                // Git commits no change to such a file, even where the disk has one.
                tree.insert(listed.path.clone(), entry_of(listed, git));
            }
        }
        tree.drop_empty_folders();
        Ok(tree)
    }

    /// Git cannot hold an empty folder, so Flux fails on a path that names one.
    fn drop_empty_folders(&mut self) {
        let is_content = |path: &str, entry: &Entry| {
            !matches!(entry, Entry::Folder) || self.nested.contains_key(path)
        };
        let contents = self.entries.iter().filter(|(path, entry)| is_content(path, entry));
        let contents: Vec<_> =
            contents.map(|(path, entry)| (path.clone(), entry.clone())).collect();
        self.entries = Self::of(contents).entries;
    }
}

fn walk(root: &Path, ignored: &HashSet<String>) -> Tree {
    let is_wanted = |found: &DirEntry| {
        found.file_name() != ".git"
            && path::from_system(root, found.path()).is_some_and(|path| !ignored.contains(&path))
    };
    let mut tree = Tree::of([]);
    for found in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_wanted) {
        let (place, entry) = match &found {
            Ok(found) => (found.path(), entry_on_disk(root, found)),
            Err(error) => {
                let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                let unseen = Entry::Unseen(format!("cannot be read: {cause}"));
                (error.path().unwrap_or(root), Some(unseen))
            }
        };
        let (Some(path), Some(entry)) = (path::from_system(root, place), entry) else { continue };
        if matches!(entry, Entry::Folder) && is_work_tree(place) {
            tree.nested.insert(path.clone(), Nested::Checkout);
        }
        tree.insert(path, entry);
    }
    tree
}

/// Pipes and devices are left out, as Git leaves them out.
fn entry_on_disk(root: &Path, found: &DirEntry) -> Option<Entry> {
    let kind = found.file_type();
    if kind.is_dir() {
        Some(Entry::Folder)
    } else if kind.is_symlink() {
        let target = found.path().canonicalize().ok();
        Some(Entry::Symlink(target.and_then(|target| path::from_system(root, &target))))
    } else if kind.is_file() {
        let path = path::from_system(root, found.path())?;
        Some(Entry::File(File::on_disk(&path, found.path().to_owned())))
    } else {
        None
    }
}
