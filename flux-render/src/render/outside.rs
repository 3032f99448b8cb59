//! What clusters outside this run use. A change there would reach a cluster that was not read.

use std::collections::HashSet;

use itertools::Itertools;

use super::rendering::{Outside, Rendering};
use crate::build::Recipe;
use crate::discover::Outline;
use crate::path;
use crate::site::Site;
use crate::tree::{Entry, File};

impl Rendering {
    /// What the Kustomizations that no build holds would use. It is worked out when first asked for.
    pub fn outside(&self) -> &Outside {
        self.outside.get_or_init(|| self.follow_unreached_kustomizations())
    }

    fn follow_unreached_kustomizations(&self) -> Outside {
        let mut outline = Outline::new(&self.snapshot, &self.named_sources, &self.own_sources);
        let recipes_in = |outline: &mut Outline<'_>, files: Vec<&File>| {
            let sketches = outline.kustomizations_in(files.into_iter()).into_iter();
            sketches.flat_map(|one| one.recipes.into_iter().map(move |to| (to, one.site.clone())))
        };
        let files = self.unreached_files().collect_vec();
        let mut scanned: HashSet<_> = files.iter().map(|file| file.path.clone()).collect();
        let mut pending =
            recipes_in(&mut outline, files).chain(self.siblings_of_entries()).collect_vec();
        let (mut outside, mut followed) = (Outside::default(), HashSet::new());
        let ours: HashSet<_> = self.builds.iter().flat_map(|build| &build.folder).collect();
        while let Some((recipe, site)) = pending.pop() {
            if !followed.insert(recipe.clone()) {
                continue;
            }
            // A variable in the path is taken to differ from ours where it can.
            let mut folders = outline.folders(&recipe);
            if !folders.iter().all(|folder| ours.contains(folder)) {
                folders.retain(|folder| !ours.contains(folder));
            }
            for folder in folders {
                let footprint = outline.footprint(&recipe, &folder);
                let new = footprint.files.iter().filter(|file| scanned.insert(file.to_string()));
                let new = new.filter_map(|file| self.snapshot.tree.file(file)).collect();
                pending.extend(recipes_in(&mut outline, new));
                for folder in footprint.folders {
                    outside.folders.entry(folder).or_insert_with(|| site.clone());
                }
                outside.files.extend(footprint.files);
            }
        }
        outside.unreadable = outline.unreadable;
        outside.unreadable.extend(self.unreadable_folders());
        outside
    }

    /// A cluster that an operator bootstraps has no Kustomization for its own folder.
    fn siblings_of_entries(&self) -> Vec<(Recipe, Site)> {
        let tree = &self.snapshot.tree;
        let entries =
            self.builds.iter().map(|build| &build.bootstrap).filter(|folder| !folder.is_empty());
        let mut siblings = Vec::new();
        for home in entries.map(|entry| path::parent(entry)).unique() {
            for (folder, _) in tree.entries_in(home).filter(|(path, _)| path::parent(path) == home)
            {
                let Some(file) = tree.kustomizations_in(folder).next() else { continue };
                if !self.reached.contains(&file.path) {
                    let recipe = Recipe { folder: folder.to_owned(), ..Recipe::default() };
                    siblings.push((recipe, Site::in_file(&file.path)));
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
