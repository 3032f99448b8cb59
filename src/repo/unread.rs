//! What clusters outside this run use. A change there would reach a cluster that was not read.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::job::Target;
use super::outline::Outline;
use super::tree::{Entry, File};
use super::{Repository, path};
use crate::finding::Site;

#[derive(Debug, Default)]
pub(crate) struct Unread {
    /// Each with what leads there.
    pub(crate) folders: BTreeMap<String, Site>,
    pub(crate) files: BTreeSet<String>,
    /// Each file or folder that could hold another cluster and cannot be read, with the cause.
    pub(crate) unreadable: Vec<(String, String)>,
}

impl Repository {
    /// The repository's own YAML files that Flux could get, and that no build uses.
    pub(super) fn unreached_files(&self) -> impl Iterator<Item = &File> {
        self.snapshot.manifest_files().filter(|file| !self.reached.contains(&file.path))
    }

    pub(crate) fn unread(&self) -> &Unread {
        self.unread.get_or_init(|| self.follow_unreached_kustomizations())
    }

    fn follow_unreached_kustomizations(&self) -> Unread {
        let mut outline = Outline::new(&self.snapshot, &self.named_sources, &self.own_sources);
        let targets_in = |outline: &mut Outline<'_>, files: Vec<&File>| {
            let written = outline.kustomizations_in(files.into_iter()).into_iter();
            written.flat_map(|it| it.targets.into_iter().map(move |to| (to, it.site.clone())))
        };
        let files = self.unreached_files().collect_vec();
        let mut scanned: HashSet<_> = files.iter().map(|file| file.path.clone()).collect();
        let mut pending =
            targets_in(&mut outline, files).chain(self.siblings_of_entries()).collect_vec();
        let (mut unread, mut followed) = (Unread::default(), HashSet::new());
        let ours: HashSet<_> = self.builds.iter().flat_map(|build| &build.output.folder).collect();
        while let Some((target, site)) = pending.pop() {
            if !followed.insert(target.clone()) {
                continue;
            }
            // A variable in the path is taken to differ from ours where it can.
            let mut folders = outline.folders(&target);
            if !folders.iter().all(|folder| ours.contains(folder)) {
                folders.retain(|folder| !ours.contains(folder));
            }
            for folder in folders {
                let footprint = outline.footprint(&target, &folder);
                let new = footprint.files.iter().filter(|file| scanned.insert(file.to_string()));
                let new = new.filter_map(|file| self.snapshot.tree.file(file)).collect();
                pending.extend(targets_in(&mut outline, new));
                for folder in footprint.folders {
                    unread.folders.entry(folder).or_insert_with(|| site.clone());
                }
                unread.files.extend(footprint.files);
            }
        }
        unread.unreadable = outline.unreadable;
        unread.unreadable.extend(self.unreadable_folders());
        unread
    }

    /// A cluster that an operator bootstraps has no Kustomization for its own folder.
    fn siblings_of_entries(&self) -> Vec<(Target, Site)> {
        let tree = &self.snapshot.tree;
        let entries = self.builds.iter().map(|build| &build.entry).filter(|it| !it.is_empty());
        let mut siblings = Vec::new();
        for home in entries.map(|entry| path::parent(entry)).unique() {
            for (folder, _) in tree.entries_in(home).filter(|(it, _)| path::parent(it) == home) {
                let Some(file) = tree.kustomizations_in(folder).next() else { continue };
                if !self.reached.contains(&file.path) {
                    let target = Target { folder: folder.to_owned(), ..Target::default() };
                    siblings.push((target, Site::in_file(&file.path)));
                }
            }
        }
        siblings
    }

    /// A submodule is another repository, which has clusters of its own.
    fn unreadable_folders(&self) -> Vec<(String, String)> {
        let tree = &self.snapshot.tree;
        let unreadable = |(path, entry): (&str, &Entry)| match entry {
            Entry::Unseen(reason) if tree.is_own(path) => {
                Some((path.to_owned(), format!("{path} {reason}")))
            }
            _ => None,
        };
        tree.entries_in("").filter_map(unreadable).collect()
    }
}
