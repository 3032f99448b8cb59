//! What clusters outside this run use. A change there would reach a cluster that was not read.

use std::collections::HashSet;

use itertools::Itertools;

use super::left_out::{Outside, UnreadBuild};
use super::rendering::Rendering;
use crate::artifact::FLUX_SYSTEM;
use crate::build::Recipe;
use crate::discover::{Outline, Sketch};
use crate::path;
use crate::site::Site;
use crate::tree::{Entry, File};

impl Rendering {
    /// What the Kustomizations that no build holds would use. It is worked out when first asked for.
    pub fn outside(&self) -> &Outside {
        self.outside.get_or_init(|| self.beyond_the_clusters(Vec::new()))
    }

    /// That, and all else that may build a file here: Kustomizations that were not followed, as for
    /// a source pinned to a tag, and kustomization files that nothing names.
    pub fn all_unread(&self) -> Outside {
        let outline = self.outline();
        let unfollowed = self.unfollowed.iter().filter_map(|resource| {
            Some(Sketch { site: resource.site.clone(), ..outline.sketch(resource.item())? })
        });
        let overlays = self.unreached_overlays().map(overlay);
        self.beyond_the_clusters(overlays.chain(unfollowed.flat_map(recipes_of)).collect())
    }

    /// What the builds that failed use, and the Kustomizations in them.
    pub fn behind_failures(&self) -> Outside {
        let failed = self.failed.iter().map(|recipe| (recipe.clone(), Site::default()));
        self.follow(self.outline(), failed.collect(), HashSet::new())
    }

    pub(super) fn outline(&self) -> Outline<'_> {
        Outline::new(&self.snapshot, &self.named_sources, self.own_sources.clone())
    }

    fn beyond_the_clusters(&self, mut pending: Vec<(Recipe, Site)>) -> Outside {
        let (mut outline, files) = (self.outline(), self.unreached_files().collect_vec());
        let scanned = files.iter().map(|file| file.path.clone()).collect();
        pending.extend(self.recipes_in(&mut outline, files.into_iter()));
        pending.extend(self.siblings_of_entries());
        let mut outside = self.follow(outline, pending, scanned);
        outside.unreadable.extend(self.unreadable_folders());
        outside
    }

    /// The Kustomizations in the files that are `scanned` are among those `pending` already.
    fn follow(
        &self,
        mut outline: Outline<'_>,
        mut pending: Vec<(Recipe, Site)>,
        mut scanned: HashSet<String>,
    ) -> Outside {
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
                let new = new.filter_map(|file| self.snapshot.tree.file(file));
                pending.extend(self.recipes_in(&mut outline, new));
                for folder in footprint.folders {
                    outside.folders.entry(folder).or_insert_with(|| site.clone());
                }
                let build = UnreadBuild { folder, site: site.clone() };
                for file in footprint.files {
                    outside.files.entry(file).or_insert_with(|| build.clone());
                }
            }
        }
        Outside { unreadable: outline.unreadable, ..outside }
    }

    fn recipes_in<'f>(
        &self,
        outline: &mut Outline<'_>,
        files: impl Iterator<Item = &'f File>,
    ) -> Vec<(Recipe, Site)> {
        let sketches = outline.kustomizations_in(files).into_iter();
        sketches.filter(|sketch| !self.is_bootstrap_of_ours(sketch)).flat_map(recipes_of).collect()
    }

    /// It names a cluster that was read, and so is no other one, wherever its file lies.
    pub(super) fn is_bootstrap_of_ours(&self, sketch: &Sketch) -> bool {
        let is_ours =
            |recipe: &Recipe| self.clusters.iter().any(|own| own.name.bootstrap == recipe.folder);
        &*sketch.id.name == FLUX_SYSTEM && sketch.recipes.iter().any(is_ours)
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
                    siblings.push(overlay(file));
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

fn recipes_of(Sketch { recipes, site, .. }: Sketch) -> impl Iterator<Item = (Recipe, Site)> {
    recipes.into_iter().map(move |recipe| (recipe, site.clone()))
}

fn overlay(kustomization: &File) -> (Recipe, Site) {
    let folder = path::parent(&kustomization.path).to_owned();
    (Recipe { folder, ..Recipe::default() }, Site::in_file(&kustomization.path))
}
