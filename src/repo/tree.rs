//! The files that Flux would receive. Builds reach the disk only through this list, which is what
//! keeps them inside the root.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use krm_fn::Source;
use walkdir::WalkDir;

use super::{Excluded, path};
use crate::error::{Result, read_text};

pub(crate) const KUSTOMIZATION_NAMES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// New texts by path. `None` deletes a file.
pub(crate) type Changes = BTreeMap<String, Option<String>>;

#[derive(Debug)]
pub(crate) struct Tree {
    root: PathBuf,
    entries: BTreeMap<String, Entry>,
    is_repository: bool,
    /// What `ArtifactGenerator`s make of this tree, by their rules.
    pub(super) artifacts: Mutex<HashMap<Arc<[super::sources::CopyRule]>, Arc<Tree>>>,
}

#[derive(Debug, Clone)]
enum Entry {
    Folder,
    File(File),
    /// A symlink, with its final target unless that is absent or outside the root.
    Link(Option<String>),
}

#[derive(Debug, Clone)]
pub(crate) struct File {
    /// Where it is in the repository. An artifact may hold it under another path.
    pub(crate) path: String,
    /// A text that stands in for the one on disk.
    text: Option<Arc<str>>,
}

impl Tree {
    pub(crate) fn read(root: &Path) -> Result<(Self, Excluded)> {
        let mut excluded = Excluded::new(root)?;
        let mut entries = BTreeMap::new();
        let mut walk = WalkDir::new(root).into_iter();
        while let Some(found) = walk.next() {
            let found = found.map_err(std::io::Error::from)?;
            let wanted = |path: &String| {
                path::name(path) != ".git" && !excluded.is_untracked_and_ignored(path)
            };
            let Some(path) = path::from_system(root, found.path()).filter(wanted) else {
                if found.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                continue;
            };
            let entry = if found.file_type().is_dir() {
                let rules = found.path().join(".sourceignore");
                if rules.symlink_metadata().is_ok_and(|rules| rules.is_file()) {
                    let rules = read_text(
                        &path::child(&path, ".sourceignore"),
                        fs_err::File::open(rules)?,
                    )?;
                    excluded.add_sourceignore(&path, rules.text());
                }
                Entry::Folder
            } else if excluded.is_left_out_by_flux(&path) {
                continue;
            } else if found.file_type().is_file() {
                Entry::File(File { path: path.clone(), text: None })
            } else {
                let target = found.path().canonicalize().ok().filter(|_| found.path_is_symlink());
                Entry::Link(target.and_then(|target| path::from_system(root, &target)))
            };
            entries.insert(path, entry);
        }
        Ok((
            Self {
                root: root.to_owned(),
                entries,
                is_repository: true,
                artifacts: Mutex::default(),
            },
            excluded,
        ))
    }

    /// The tree as it would be after `changes`.
    pub(crate) fn with(&self, changes: &Changes) -> Self {
        let mut entries = self.entries.clone();
        for (path, text) in changes {
            match text {
                Some(text) => entries.insert(
                    path.clone(),
                    Entry::File(File { path: path.clone(), text: Some(text.as_str().into()) }),
                ),
                None => entries.remove(path),
            };
        }
        Self { root: self.root.clone(), entries, is_repository: true, artifacts: Mutex::default() }
    }

    /// A tree of some of these files, under other paths.
    pub(super) fn rearranged(&self, files: BTreeMap<String, File>) -> Self {
        let mut entries = BTreeMap::from([(String::new(), Entry::Folder)]);
        for (path, file) in files {
            entries.extend(
                path.match_indices('/').map(|(end, _)| (path[..end].to_owned(), Entry::Folder)),
            );
            entries.insert(path, Entry::File(file));
        }
        Self { root: self.root.clone(), entries, is_repository: false, artifacts: Mutex::default() }
    }

    pub(super) fn is_repository(&self) -> bool {
        self.is_repository
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// `path` with its symlinks followed, if it exists.
    fn resolve(&self, path: &str) -> Option<String> {
        path.split('/').try_fold(String::new(), |folder, part| {
            let next = path::child(&folder, part);
            match self.entries.get(&next)? {
                Entry::Link(target) => target.clone(),
                _ => Some(next),
            }
        })
    }

    /// The real path of a folder.
    pub(crate) fn folder(&self, path: &str) -> Option<String> {
        self.resolve(path).filter(|path| matches!(self.entries.get(path), Some(Entry::Folder)))
    }

    pub(crate) fn file(&self, path: &str) -> Option<&File> {
        match self.entries.get(&self.resolve(path)?)? {
            Entry::File(file) => Some(file),
            _ => None,
        }
    }

    pub(crate) fn is_link(&self, path: &str) -> bool {
        matches!(self.entries.get(path), Some(Entry::Link(_)))
    }

    /// Every path under a folder, at any depth.
    pub(crate) fn paths_in<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let from_prefix = self.entries.range(prefix.clone()..).map(|(path, _)| path.as_str());
        from_prefix
            .take_while(move |path| path.starts_with(&prefix))
            .filter(|path| !path.is_empty())
    }

    /// The path of a folder's kustomization file.
    pub(crate) fn kustomization_in(&self, folder: &str) -> Option<String> {
        KUSTOMIZATION_NAMES
            .iter()
            .map(|name| path::child(folder, name))
            .find(|path| self.file(path).is_some())
    }

    /// What Flux builds in a folder with no kustomization file, in its order: every YAML file at
    /// any depth, but a subfolder that has a kustomization file as a whole.
    pub(crate) fn scan(&self, folder: &str) -> Vec<&str> {
        let mut found: Vec<&str> = Vec::new();
        for path in self.paths_in(folder).sorted_by(|a, b| a.split('/').cmp(b.split('/'))) {
            let is_resource = match self.entries[path] {
                _ if found.last().is_some_and(|taken| path::below(taken, path).is_some()) => false,
                Entry::Folder => self.kustomization_in(path).is_some(),
                _ => is_yaml(path),
            };
            found.extend(is_resource.then_some(path));
        }
        found
    }

    pub(crate) fn text(&self, file: &File) -> Result<Source> {
        match &file.text {
            Some(text) => Ok(Source::new(&file.path, &**text)),
            None => read_text(&file.path, fs_err::File::open(self.root.join(&file.path))?),
        }
    }

    pub(super) fn copy(&self, file: &File, to: &Path) -> std::io::Result<()> {
        match &file.text {
            Some(text) => fs_err::write(to, &**text),
            None => fs_err::copy(self.root.join(&file.path), to).map(drop),
        }
    }
}

pub(super) fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}
