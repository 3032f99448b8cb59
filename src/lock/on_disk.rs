//! The locks and generated files that a repository has now, and what would take them out.

use std::collections::{BTreeMap, HashMap};

use flux_render::{Changes, Entry, File, KUSTOMIZATION_NAMES, Tree, path};
use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream};

use super::format::{self, LOCK_NAME, generated};
use super::link::unlink;
use super::merges::split_at_markers;
use crate::edit::{FileChange, TEMPORARY_PREFIX};

#[derive(Debug, Default)]
pub(crate) struct LockFiles {
    /// By folder.
    pub(super) locks: BTreeMap<String, File>,
    /// The generated kustomization files that cannot simply go, by path, each with the reason.
    pub(super) kept: BTreeMap<String, KeptBecause>,
    /// The locks that stay listed and so are only emptied, by path, each with the cause.
    pub(super) emptied: BTreeMap<String, String>,
    /// What takes the repository back to before any `lock`, as far as every folder still builds.
    pub(crate) removal: Changes,
}

#[derive(Debug)]
pub(super) enum KeptBecause {
    Edited,
    /// This kustomization file uses its folder as a base.
    BaseOf(String),
}

/// What the kustomization files that stay will name.
#[derive(Default)]
struct Listings {
    /// Each path with a file that names it.
    by: HashMap<String, String>,
    /// Folders whose kustomization file may name anything, each with the cause.
    unknown: HashMap<String, String>,
}

impl LockFiles {
    /// Nothing changes in a folder that `is_frozen`.
    pub(crate) fn find(tree: &Tree, is_frozen: impl Fn(&str) -> bool) -> Self {
        let (mut files, mut listed) = (Self::default(), Listings::default());
        let mut texts = Vec::new();
        for (file, entry) in tree.entries_in("") {
            let (folder, name) = (path::parent(file), path::name(file));
            let mut unknown = |cause| listed.unknown.insert(folder.to_owned(), cause);
            match entry {
                Entry::File(lock) if name == LOCK_NAME => {
                    files.locks.insert(folder.to_owned(), lock.clone());
                }
                Entry::File(_) if name.starts_with(TEMPORARY_PREFIX) && !is_frozen(folder) => {
                    files.removal.insert(file.to_owned(), None);
                }
                _ if !KUSTOMIZATION_NAMES.contains(&name) => {}
                Entry::File(kustomization) => match kustomization.text() {
                    Ok(source) => texts.push((file, source.text().to_owned())),
                    Err(error) => drop(unknown(error.to_string())),
                },
                _ => drop(unknown(format!("{file} is a symlink"))),
            }
        }
        let is_file = |file: &str, name: &str| {
            path::join(path::parent(file), name).is_some_and(|path| tree.file(&path).is_some())
        };
        let has_generated = texts.iter().any(|(_, text)| generated::is_generated(text));
        let (mut removable, mut staying) = (Vec::new(), Vec::new());
        for (file, text) in texts {
            if !generated::is_generated(&text) || is_frozen(path::parent(file)) {
                staying.push((file, text));
            } else if split_at_markers(&text)
                .iter()
                .all(|version| generated::is_unedited(version, |name| is_file(file, name)))
            {
                removable.push((file, text));
            } else {
                files.kept.insert(file.to_owned(), KeptBecause::Edited);
                staying.push((file, generated::without_header(&text)));
            }
        }
        for (file, text) in staying {
            if is_frozen(path::parent(file)) {
                listed.add(file, &text);
            } else if has_generated || text.contains(LOCK_NAME) {
                files.keep_unlinked(file, text, &mut listed);
            }
        }
        // One that stays can list the folders below it, so the upper ones are decided first.
        for (file, text) in removable.into_iter().sorted_by_key(|(file, _)| file.len()) {
            match listed.by.get(path::parent(file)) {
                Some(user) => {
                    files.kept.insert(file.to_owned(), KeptBecause::BaseOf(user.clone()));
                    files.keep_unlinked(file, generated::without_header(&text), &mut listed);
                }
                None => drop(files.removal.insert(file.to_owned(), None)),
            }
        }
        for (folder, lock) in files.locks.iter().filter(|(folder, _)| !is_frozen(folder)) {
            let lister = listed.by.get(&lock.path).map(|file| format!("{file} lists it"));
            let cause = listed.unknown.get(folder).cloned().or(lister);
            let rest = cause.is_some().then(|| format::lock::EMPTIED.to_owned());
            files.removal.insert(lock.path.clone(), rest);
            files.emptied.extend(cause.map(|cause| (lock.path.clone(), cause)));
        }
        files
    }

    fn keep_unlinked(&mut self, file: &str, text: String, listed: &mut Listings) {
        if !text.contains(LOCK_NAME) && !self.kept.contains_key(file) {
            return listed.add(file, &text);
        }
        match unlink(Source::new(file, text)) {
            Ok(unlinked) => {
                listed.add(file, &unlinked);
                self.removal.insert(file.to_owned(), Some(unlinked));
            }
            Err(error) => drop(listed.unknown.insert(path::parent(file).into(), error.to_string())),
        }
    }

    pub(crate) fn has_locks(&self) -> bool {
        !self.locks.is_empty()
    }

    /// What removes the temporary files of a run that was killed.
    pub(crate) fn leftovers(&self, tree: &Tree) -> Vec<FileChange> {
        let mut files = self.removal.clone();
        files.retain(|file, _| path::name(file).starts_with(TEMPORARY_PREFIX));
        FileChange::all_to(tree, files).collect()
    }
}

impl Listings {
    fn add(&mut self, file: &str, text: &str) {
        let Ok(stream) = Stream::parse(Source::new(file, text), &Fields::all()) else { return };
        let fields = stream.documents().take(1).flat_map(Node::entries);
        let names = fields.flat_map(|(_, value)| value.items()).filter_map(Node::text);
        let paths = names.filter_map(|name| path::join(path::parent(file), name));
        self.by.extend(paths.map(|named| (named, file.to_owned())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINKED: &str = "resources: [a.yaml]\ntransformers:\n  - syncwaves.lock\n";

    /// What becomes of each file: `-` if it goes, `0` if it is emptied, `~` if it is edited.
    fn removal(files: &[(&str, &str)], frozen: &str) -> String {
        let found = LockFiles::find(&Tree::of_texts(files), |folder| folder == frozen);
        let sign = |text: &Option<String>| match text.as_deref() {
            None => '-',
            Some(format::lock::EMPTIED) => '0',
            Some(_) => '~',
        };
        found.removal.iter().map(|(file, text)| format!("{}{file}", sign(text))).join(" ")
    }

    #[test]
    fn a_lock_that_stays_listed_is_only_emptied() {
        let (lock, linked) = (("a/syncwaves.lock", ""), ("a/kustomization.yaml", LINKED));
        assert_eq!(removal(&[lock, linked], ""), "~a/kustomization.yaml -a/syncwaves.lock");
        let broken = ("a/kustomization.yaml", "transformers: [syncwaves.lock]\nx: [");
        assert_eq!(removal(&[lock, broken], ""), "0a/syncwaves.lock");
        let borrower = ("b/kustomization.yaml", "transformers: [../a/syncwaves.lock]");
        assert!(removal(&[lock, linked, borrower], "").contains("0a/syncwaves.lock"));
    }

    #[test]
    fn a_generated_file_stays_while_another_builds_on_it() {
        let [outer, inner] =
            ["./b", "./x.yaml"].map(|resource| generated::text(&[resource.into()]));
        let files = [("a/kustomization.yaml", &*outer), ("a/b/kustomization.yaml", &inner)];
        assert_eq!(removal(&files, ""), "-a/b/kustomization.yaml -a/kustomization.yaml");
        assert_eq!(removal(&files, "a"), "~a/b/kustomization.yaml");
        let with_overlay = [files[0], files[1], ("c/kustomization.yaml", "resources: [../a]")];
        assert_eq!(removal(&with_overlay, ""), "~a/b/kustomization.yaml ~a/kustomization.yaml");
    }
}
