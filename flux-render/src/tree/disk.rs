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
        let (tree, (index, _)) = rayon::join(
            || git.ignored().map(|ignored| walk(root, &ignored)),
            // Every reading asks for the remotes, and here they cost no time.
            || (git.index(), git.remotes()),
        );
        let mut tree = tree?;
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
        let is_content = |(path, entry): &(String, Entry)| {
            !matches!(entry, Entry::Folder) || self.nested.contains_key(path)
        };
        self.entries =
            Self::of(std::mem::take(&mut self.entries).into_iter().filter(is_content)).entries;
    }
}

fn walk(root: &Path, ignored: &HashSet<String>) -> Tree {
    let (mut tree, mut walker) = (Tree::of([]), WalkDir::new(root).min_depth(1).into_iter());
    while let Some(found) = walker.next() {
        let found = match found {
            Ok(found) => found,
            Err(error) => {
                let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                if let Some(path) = path::from_system(root, error.path().unwrap_or(root)) {
                    tree.insert(path, Entry::Unseen(format!("cannot be read: {cause}")));
                }
                continue;
            }
        };
        match path::from_system(root, found.path()) {
            Some(path) if path::name(&path) == ".git" => {
                let folder = path::parent(&path);
                if !folder.is_empty() && is_work_tree(&root.join(folder)) {
                    tree.nested.insert(folder.to_owned(), Nested::Checkout);
                }
            }
            Some(path) if !ignored.contains(&path) => {
                if let Some(entry) = entry_on_disk(root, &path, found) {
                    tree.insert(path, entry);
                }
                continue;
            }
            _ => {}
        }
        if found.file_type().is_dir() {
            walker.skip_current_dir();
        }
    }
    tree
}

/// Pipes and devices are left out, as Git leaves them out.
fn entry_on_disk(root: &Path, path: &str, found: DirEntry) -> Option<Entry> {
    let kind = found.file_type();
    if kind.is_dir() {
        Some(Entry::Folder)
    } else if kind.is_symlink() {
        let target = found.path().canonicalize().ok();
        Some(Entry::Symlink(target.and_then(|target| path::from_system(root, &target))))
    } else {
        kind.is_file().then(|| Entry::File(File::on_disk(path, found.into_path())))
    }
}
