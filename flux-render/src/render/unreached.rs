//! The objects of Flux that the repository holds and no build reaches.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::left_out::UnreachedFolder;
use super::rendering::Rendering;
use crate::discover::{ClusterSearch, objects_in};
use crate::path;
use crate::tree::File;

impl Rendering {
    /// The folders with such objects, likelier clusters first. Objects that a failed build leads to
    /// do not count, nor do those that are commented out.
    pub fn unreached(&self) -> &[UnreachedFolder] {
        self.unreached.get_or_init(|| Box::new(self.find_unreached()))
    }

    /// What the kustomization files in use list in a comment, as people do to switch it off.
    fn commented_out(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for file in self.snapshot.overlays().filter(|file| self.reached.contains(&file.path)) {
            let Ok(source) = file.text() else { continue };
            let items = source.text().lines().filter_map(|line| {
                let item = line
                    .trim()
                    .strip_prefix('#')?
                    .trim_start_matches(['#', ' '])
                    .strip_prefix('-')?;
                Some(item.split_whitespace().next()?.trim_matches(['"', '\'']))
            });
            paths.extend(items.filter_map(|item| path::join(path::parent(&file.path), item)));
        }
        paths.retain(|path| {
            self.snapshot.tree.file(path).is_some() || self.snapshot.tree.has_kustomization(path)
        });
        paths
    }

    fn find_unreached(&self) -> Vec<UnreachedFolder> {
        let (behind_failures, mut scanner) = (&self.behind_failures().files, self.scanner());
        let files = self.unreached_files().filter(|file| !behind_failures.contains_key(&file.path));
        let mut left: BTreeMap<_, (&File, _)> = BTreeMap::new();
        for file in files {
            let all_found = scanner.kustomizations_in([file].into_iter());
            let ours =
                all_found.iter().filter(|found| self.bootstraps_a_read_cluster(found)).count();
            if let objects @ 1.. = objects_in(file, &self.snapshot.tree).saturating_sub(ours) {
                left.insert(file.path.clone(), (file, objects));
            }
        }
        if left.is_empty() {
            return Vec::new();
        }
        let search = ClusterSearch::among(
            &self.snapshot,
            left.values().map(|(file, _)| *file).collect(),
            self.unreached_overlays().collect(),
        );
        for path in self.commented_out() {
            search.files_reached_through(&path).iter().for_each(|file| _ = left.remove(file));
        }
        let is_new =
            |folder: &String| self.clusters.iter().all(|own| own.name.bootstrap != *folder);
        let guessed = search.guessed().into_iter().map(|bootstrap| bootstrap.path);
        let mut folders = Vec::new();
        for folder in search.declared(&[]).into_iter().chain(guessed).filter(is_new) {
            let reached = search.files_reached_from(&folder).into_iter().sorted();
            let files = reached.filter_map(|file| Some((left.remove(&file)?.1, file)));
            let files = files.map(|(objects, file)| (file, objects)).collect_vec();
            folders.extend((!files.is_empty()).then_some(UnreachedFolder {
                folder,
                could_be_a_cluster: true,
                files,
            }));
        }
        let unlisted = left.into_iter().map(|(file, (_, objects))| (file, objects));
        let unlisted = unlisted
            .into_group_map_by(|(file, _)| path::parent(file).to_owned())
            .into_iter()
            .sorted();
        folders.extend(unlisted.map(|(folder, files)| UnreachedFolder {
            folder,
            could_be_a_cluster: false,
            files,
        }));
        folders
    }
}
