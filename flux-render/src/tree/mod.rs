//! A list of files and folders. Builds reach the disk only through one, which keeps them inside
//! the root.

mod disk;
mod file;
mod git;
mod revision;

use std::collections::BTreeMap;

pub use file::File;
pub use git::{Git, work_tree_around};
use itertools::Itertools;

use crate::path;

/// The names that kustomize accepts for a kustomization file.
pub const KUSTOMIZATION_NAMES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// New texts by path. `None` deletes a file.
pub type Changes = BTreeMap<String, Option<String>>;

/// One state of a repository: the disk, a commit or the index, with any edits laid over it.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    entries: BTreeMap<String, Entry>,
    /// The folders that belong to other repositories.
    nested: BTreeMap<String, Nested>,
    /// Whether an ArtifactGenerator has copied its files to other paths than they have in the
    /// repository.
    is_rearranged: bool,
}

/// What a path of a [`Tree`] is.
#[derive(Debug, Clone)]
pub enum Entry {
    /// It is in the tree as long as anything is in it.
    Folder,
    /// A plain file.
    File(File),
    /// Never followed, since an artifact holds no symlinks. It has its target, unless that is
    /// outside the root.
    Symlink(Option<String>),
    /// A folder that may hold anything, with the reason why we cannot look into it.
    Unseen(String),
}

/// Another repository inside this one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nested {
    /// One that Git records.
    Submodule,
    /// A clone or a worktree that only happens to lie here.
    Checkout,
}

impl Tree {
    /// A tree of files in memory, each a path and a text.
    pub fn of_texts(files: &[(&str, &str)]) -> Self {
        let entry = |(path, text): &(&str, &str)| {
            (path.to_string(), Entry::File(File::in_memory(path, text)))
        };
        Self::of(files.iter().map(entry))
    }

    /// A tree of these entries, and of the folders that lead to them.
    pub(crate) fn of(entries: impl IntoIterator<Item = (String, Entry)>) -> Self {
        let mut tree = Self::default();
        tree.insert(String::new(), Entry::Folder);
        for (path, entry) in entries {
            tree.insert(path, entry);
        }
        tree
    }

    pub(crate) fn insert(&mut self, path: String, entry: Entry) {
        for folder in path::ancestors(&path) {
            if self.entries.contains_key(folder) {
                break;
            }
            self.entries.insert(folder.to_owned(), Entry::Folder);
        }
        self.entries.insert(path, entry);
    }

    pub(crate) fn rearranged(self) -> Self {
        Self { is_rearranged: true, ..self }
    }

    /// The tree as it would be after `changes`.
    pub fn with(&self, changes: &Changes) -> Self {
        let mut tree = self.clone();
        for (path, text) in changes {
            match text {
                Some(text) => tree.insert(path.clone(), Entry::File(File::in_memory(path, text))),
                None => drop(tree.entries.remove(path)),
            }
        }
        tree
    }

    pub(crate) fn entry(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// The file at a path.
    pub fn file(&self, path: &str) -> Option<&File> {
        match self.entries.get(path)? {
            Entry::File(file) => Some(file),
            _ => None,
        }
    }

    /// Whether there is a folder at a path.
    pub fn is_folder(&self, path: &str) -> bool {
        matches!(self.entries.get(path), Some(Entry::Folder))
    }

    /// Whether there is a symlink at a path.
    pub fn is_symlink(&self, path: &str) -> bool {
        matches!(self.entries.get(path), Some(Entry::Symlink(_)))
    }

    /// Describes the symlink or the unreadable folder that `path` leads through, if there is one.
    pub(crate) fn why_unreachable(&self, path: &str) -> Option<String> {
        let mut way = std::iter::once(path).chain(path::ancestors(path));
        match way.find_map(|path| self.entries.get_key_value(path))? {
            (link, Entry::Symlink(None)) => {
                Some(format!("the symlink {link} leads out of the repository"))
            }
            (link, Entry::Symlink(Some(target))) => {
                Some(format!("{link} is a symlink, and Flux gets none: use {target} itself"))
            }
            (folder, Entry::Unseen(reason)) => Some(format!("{folder} {reason}")),
            (_, Entry::Folder | Entry::File(_)) => None,
        }
    }

    /// Every entry under a folder, at any depth.
    pub fn entries_in<'a>(
        &'a self,
        folder: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Entry)> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.entries
            .range(prefix.clone()..)
            .map(|(path, entry)| (path.as_str(), entry))
            .take_while(move |(path, _)| path.starts_with(&prefix))
            .filter(|(path, _)| !path.is_empty())
    }

    /// Every file under a folder, at any depth.
    pub fn files_in<'a>(
        &'a self,
        folder: &str,
    ) -> impl Iterator<Item = (&'a str, &'a File)> + use<'a> {
        self.entries_in(folder).filter_map(|(path, entry)| match entry {
            Entry::File(file) => Some((path, file)),
            _ => None,
        })
    }

    /// The nested repositories that `path` lies in, the nearest first.
    pub fn nested_around<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, Nested)> {
        path::ancestors(path).filter_map(|folder| Some((folder, *self.nested.get(folder)?)))
    }

    /// Whether a path belongs to no nested repository.
    pub fn is_own(&self, path: &str) -> bool {
        self.nested_at(path).is_none() && self.nested_around(path).next().is_none()
    }

    pub(crate) fn nested_at(&self, folder: &str) -> Option<Nested> {
        self.nested.get(folder).copied()
    }

    /// The kustomization files of a folder. With more than one, it does not build.
    pub fn kustomizations_in(&self, folder: &str) -> impl Iterator<Item = &File> {
        KUSTOMIZATION_NAMES.iter().filter_map(move |name| self.file(&path::child(folder, name)))
    }

    pub(crate) fn has_kustomization(&self, folder: &str) -> bool {
        self.kustomizations_in(folder).next().is_some()
    }

    /// What Flux includes from a folder that has no kustomization file, in its order: every YAML
    /// file at any depth, except that a subfolder with a kustomization file counts as one item.
    /// Symlinks and unreadable folders are listed too, for the caller to report.
    pub fn scan(&self, folder: &str) -> Vec<(&str, &Entry)> {
        let mut found: Vec<(&str, &Entry)> = Vec::new();
        let by_parts = self.entries_in(folder).sorted_by(|a, b| a.0.split('/').cmp(b.0.split('/')));
        for (path, entry) in by_parts {
            if found.last().is_some_and(|(taken, _)| path::below(taken, path).is_some()) {
                continue;
            }
            let counts = match entry {
                Entry::Folder => self.has_kustomization(path),
                Entry::File(_) => is_yaml(path),
                Entry::Symlink(_) => is_yaml(path) || !path::name(path).contains('.'),
                Entry::Unseen(_) => true,
            };
            if counts {
                found.push((path, entry));
            }
        }
        found
    }

    /// The folder of the repository that a folder of this tree is a copy of.
    pub(crate) fn folder_in_repository(&self, folder: &str) -> Option<String> {
        if !self.is_rearranged {
            return Some(folder.to_owned());
        }
        if let Some(kustomization) = self.kustomizations_in(folder).next() {
            return Some(path::parent(&kustomization.path).to_owned());
        }
        let (path, file) = self.files_in(folder).next()?;
        let home = file.path.strip_suffix(path::below(folder, path)?)?;
        Some(home.trim_end_matches('/').to_owned())
    }
}

/// Whether Flux takes a file of this name for a manifest.
pub fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_takes_a_folder_with_a_kustomization_file_whole() {
        let paths =
            ["a/x-y.yaml", "a/x/z.yml", "a/notes.json", "a/own/kustomization.yaml", "a/own/b.yaml"];
        let tree = Tree::of_texts(&paths.map(|path| (path, "")));
        let found = tree.scan("a").into_iter().map(|(path, _)| path).collect_vec();
        assert_eq!(found, ["a/own", "a/x/z.yml", "a/x-y.yaml"]);
    }
}
