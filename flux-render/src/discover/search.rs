//! Finding bootstrap folders: first those that a manifest names, and then those that nothing
//! applies.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::count::objects_in;
use super::launch;
use super::scanner::{FoundKustomization, Scanner};
use crate::artifact::{Artifact, Bootstrap, FLUX_SYSTEM, Sign, Snapshot, top};
use crate::build::{Footprint, Recipe};
use crate::manifest::InstanceSync;
use crate::path;
use crate::tree::{File, Tree};

pub(crate) struct ClusterSearch<'a> {
    snapshot: &'a Snapshot,
    scanner: Scanner<'a>,
    /// The files that may hold objects of Flux.
    files: Vec<&'a File>,
    /// The kustomization files.
    overlays: Vec<&'a File>,
    kustomizations: Vec<FoundKustomization>,
    by_file: HashMap<String, Vec<usize>>,
}

impl<'a> ClusterSearch<'a> {
    pub(crate) fn among(
        snapshot: &'a Snapshot,
        files: Vec<&'a File>,
        overlays: Vec<&'a File>,
    ) -> Self {
        let mut scanner = Scanner::new(snapshot, &[], HashSet::from([FLUX_SYSTEM.to_owned()]));
        let mut kustomizations = scanner.kustomizations_in(files.iter().copied());
        kustomizations.iter_mut().for_each(|found| look_for_its_top(found, &snapshot.tree));
        let by_file = kustomizations
            .iter()
            .enumerate()
            .map(|(index, own)| (own.file.clone(), index))
            .into_group_map();
        Self { snapshot, scanner, files, overlays, kustomizations, by_file }
    }

    pub(super) fn builds_any_folder(&self) -> bool {
        let mut recipes = self.kustomizations.iter().flat_map(|found| &found.recipes);
        recipes.any(|recipe| !self.scanner.folders(recipe).is_empty())
    }

    /// The paths of FluxInstances, of `flux-system`, and of other Kustomizations that apply themselves.
    pub(crate) fn declared(&self, syncs: &[InstanceSync]) -> BTreeSet<String> {
        let syncs = syncs.iter().filter_map(|sync| {
            Some(path::within(top::with_most(&[&sync.path], "", &self.snapshot.tree)?, &sync.path))
        });
        let mut declared: BTreeSet<_> =
            syncs.filter(|folder| self.snapshot.tree.is_folder(folder)).collect();
        let mut self_applying = BTreeMap::new();
        for found in self.kustomizations.iter().filter(|found| !found.is_remote) {
            for recipe in
                found.recipes.iter().filter(|recipe| self.snapshot.tree.is_folder(&recipe.folder))
            {
                if &*found.id.name == FLUX_SYSTEM && self.is_bootstrap(found, recipe) {
                    declared.insert(recipe.folder.clone());
                } else if self.applies_itself(found, recipe) {
                    self_applying.insert(recipe.folder.clone(), &found.file);
                }
            }
        }
        if self_applying.is_empty() {
            return declared;
        }
        // An application may apply its own Kustomization too. It is no cluster if another folder
        // applies that as well.
        let candidates = declared.iter().chain(self_applying.keys()).unique();
        let reached =
            candidates.map(|folder| (folder, self.files_reached_from(folder))).collect_vec();
        let is_applied_by_no_other = |folder: &String, file: &String| {
            reached.iter().all(|(other, files)| *other == folder || !files.contains(file))
        };
        let free =
            self_applying.iter().filter(|(folder, file)| is_applied_by_no_other(folder, file));
        let free = free.map(|(folder, _)| folder.clone()).collect_vec();
        declared.extend(free);
        declared
    }

    /// The bootstrap Kustomizations whose `path` is no folder, though their clusters are not retired:
    /// each lies beside the `declared` ones, if there are any.
    pub(super) fn misdirected(&self, declared: &BTreeSet<String>) -> Vec<Bootstrap> {
        let misdirected = |found: &FoundKustomization| {
            let (folder, own) =
                (&found.recipes.first()?.folder, path::parent(path::parent(&found.file)));
            let is_beside = |other: &String| path::parent(other) == path::parent(own);
            let is_misdirected = &*found.id.name == FLUX_SYSTEM
                && path::name(&found.file).starts_with("gotk-sync.")
                && !folder.contains(['$', '{', '<'])
                && !self.snapshot.tree.is_folder(folder)
                && !declared.contains(own)
                && (declared.is_empty() || declared.iter().any(is_beside));
            let (path, site) = (folder.clone(), found.site.clone());
            is_misdirected.then(|| Bootstrap { path, site, ..Bootstrap::default() })
        };
        let all = self.kustomizations.iter().filter_map(misdirected);
        all.unique_by(|own| own.path.clone()).collect()
    }

    /// The clusters that Terraform, Bicep or a command names, or failing those all that may be one.
    pub(super) fn launched_or_guessed(&self) -> Vec<Bootstrap> {
        let of_flux: HashSet<_> = self.files.iter().map(|file| &file.path).collect();
        let mut launched = launch::clusters(&self.snapshot.tree);
        launched.retain(|own| {
            let (input, footprint) = self.scanner.stage(&Recipe::default(), &own.path);
            let holds_flux = footprint.files.iter().any(|file| of_flux.contains(file));
            !own.layers.is_empty() || holds_flux && (input.is_some() || !launch::is_an_example(own))
        });
        let examples = launched.iter().filter(|own| launch::is_an_example(own));
        let around: HashSet<_> = examples.map(|own| path::parent(&own.path)).collect();
        let mut guessed = self.guessed();
        guessed.retain(|own| {
            launched.is_empty()
                || around.contains(path::parent(&own.path))
                    && launched.iter().all(|other| other.path != own.path)
        });
        [launched, guessed].concat()
    }

    /// Whether a Kustomization called `flux-system` is the one from `flux bootstrap`. An ordinary
    /// one can have that name too, after the namespace that it fills.
    fn is_bootstrap(&self, found: &FoundKustomization, recipe: &Recipe) -> bool {
        path::name(&found.file).starts_with("gotk-sync.")
            || self.builds_its_own_file(found, recipe)
            || path::name(&recipe.folder) != FLUX_SYSTEM && !self.is_applied_by_another(found)
    }

    fn applies_itself(&self, found: &FoundKustomization, recipe: &Recipe) -> bool {
        path::is_in(&recipe.folder, &found.file) && self.builds_its_own_file(found, recipe)
    }

    /// Whether its build includes the file that it is written in. That file may lie in another
    /// folder.
    fn builds_its_own_file(&self, found: &FoundKustomization, recipe: &Recipe) -> bool {
        self.scanner.footprint(recipe, &recipe.folder).files.contains(&found.file)
    }

    fn is_applied_by_another(&self, found: &FoundKustomization) -> bool {
        let mut others = self.kustomizations.iter().filter(|other| other.file != found.file);
        others.any(|other| self.footprints(other).any(|used| used.files.contains(&found.file)))
    }

    fn footprints(&self, found: &FoundKustomization) -> impl Iterator<Item = Footprint> {
        found.recipes.iter().flat_map(|recipe| {
            let folders = self.scanner.folders(recipe).into_iter();
            folders.map(|folder| self.scanner.footprint(recipe, &folder))
        })
    }

    fn footprint_of_folder(&self, folder: &str) -> Footprint {
        self.scanner.footprint(&Recipe::default(), folder)
    }

    /// The files that `folder` builds, and those that its Kustomizations build, and so on.
    pub(crate) fn files_reached_from(&self, folder: &str) -> HashSet<String> {
        self.files_reached(Vec::from_iter(self.footprint_of_folder(folder).files))
    }

    /// The same for a file or a folder.
    pub(crate) fn files_reached_through(&self, path: &str) -> HashSet<String> {
        match self.snapshot.tree.is_folder(path) {
            true => self.files_reached_from(path),
            false => self.files_reached(vec![path.to_owned()]),
        }
    }

    fn files_reached(&self, mut pending: Vec<String>) -> HashSet<String> {
        let mut reached = HashSet::new();
        while let Some(file) = pending.pop() {
            if !reached.contains(&file) {
                let held = self
                    .by_file
                    .get(&file)
                    .into_iter()
                    .flatten()
                    .map(|at| &self.kustomizations[*at]);
                pending.extend(held.flat_map(|one| self.footprints(one)).flat_map(|one| one.files));
                reached.insert(file);
            }
        }
        reached
    }

    /// The outermost folders with Kustomizations that nothing applies, and then those with releases.
    pub(crate) fn guessed(&self) -> Vec<Bootstrap> {
        // A bootstrap Kustomization with a variable in its path would seem to apply every cluster.
        let is_template = |found: &FoundKustomization| {
            &*found.id.name == FLUX_SYSTEM
                && found.recipes.iter().any(|to| to.folder.contains("${"))
        };
        let appliers = || self.kustomizations.iter().filter(|found| !is_template(found));
        let footprints = appliers().flat_map(|found| self.footprints(found));
        let mut reached: HashSet<_> = footprints.flat_map(|footprint| footprint.files).collect();
        let recipes = appliers().flat_map(|found| &found.recipes);
        let mut built: HashSet<_> =
            recipes.flat_map(|recipe| self.scanner.folders(recipe)).collect();

        let of_kustomizations =
            self.outermost(self.by_file.keys().map(String::as_str), &reached, &built);
        for folder in &of_kustomizations {
            reached.extend(self.footprint_of_folder(folder).files);
            built.insert(folder.clone());
        }
        let others = self
            .files
            .iter()
            .filter(|file| !reached.contains(&file.path) && !self.by_file.contains_key(&file.path));
        let others = others.filter(|file| objects_in(file, &self.snapshot.tree) > 0);
        let mut of_releases =
            self.outermost(others.map(|file| file.path.as_str()), &reached, &built);
        // A folder with no kustomization file would also apply the built folders below it, so it is
        // no cluster.
        let tree = &self.snapshot.tree;
        of_releases.retain(|folder| {
            tree.has_kustomization(folder) || !built.iter().any(|other| path::is_in(folder, other))
        });

        let with = |sign| move |path| Bootstrap { path, sign, ..Bootstrap::default() };
        let guesses = of_kustomizations.into_iter().map(with(Sign::Kustomizations));
        guesses.chain(of_releases.into_iter().map(with(Sign::Releases))).collect()
    }

    /// The folders that build some of the `wanted` files which are not `reached`, and that are not
    /// part of another such folder's build.
    fn outermost<'f>(
        &self,
        wanted: impl Iterator<Item = &'f str>,
        reached: &HashSet<String>,
        built: &HashSet<String>,
    ) -> BTreeSet<String> {
        let wanted: HashSet<_> = wanted.filter(|file| !reached.contains(*file)).collect();
        if wanted.is_empty() {
            return BTreeSet::new();
        }
        let tree = &self.snapshot.tree;
        let overlays =
            self.overlays.iter().map(|file| &*file.path).filter(|file| !reached.contains(*file));
        // A subfolder of a built folder that the build does not list has been switched off.
        let is_switched_off = |folder: &str| {
            path::ancestors(folder)
                .chain([folder])
                .any(|above| !above.is_empty() && built.contains(above))
        };
        // A kustomization file cannot be built if it holds a Flux Kustomization or a Component.
        let cannot_be_built = |file: &File| {
            self.by_file.contains_key(&file.path)
                || file.text().is_ok_and(|own| own.text().contains("kind: Component"))
        };
        let mut candidates = HashMap::new();
        for folder in wanted.iter().copied().chain(overlays).map(path::parent).unique() {
            if !is_switched_off(folder) && !tree.kustomizations_in(folder).any(cannot_be_built) {
                let footprint = self.footprint_of_folder(folder);
                if footprint.files.iter().any(|file| wanted.contains(&**file)) {
                    candidates.insert(folder, footprint);
                }
            }
        }
        let users = candidates.iter().flat_map(|(user, own)| {
            own.folders.iter().chain(&own.files).map(move |used| (used.as_str(), *user))
        });
        let users = users.into_group_map();
        let is_outermost = |(folder, own): &(&&str, &Footprint)| {
            let has_other_user =
                |used: &str| users.get(used).into_iter().flatten().any(|user| user != *folder);
            let mut held = own.files.iter().filter(|file| wanted.contains(file.as_str()));
            let is_listed_by_file = !tree.has_kustomization(folder)
                && held
                    .all(|file| users[file.as_str()].iter().any(|user| !path::is_in(folder, user)));
            let is_inside =
                |above: &str| candidates.contains_key(above) && !own.folders.contains(above);
            !has_other_user(folder) && !is_listed_by_file && !path::ancestors(folder).any(is_inside)
        };
        candidates.iter().filter(is_outermost).map(|(folder, _)| (*folder).to_owned()).collect()
    }
}

/// If the path does not exist at the root, looks for it in each folder down to the Kustomization's
/// own file. A match that holds that file counts only for `flux-system`: for any other, it may be a
/// folder of the same name in another repository.
fn look_for_its_top(
    FoundKustomization { id, file, recipes, .. }: &mut FoundKustomization,
    tree: &Tree,
) {
    for recipe in recipes.iter_mut().filter(|own| own.artifact == Artifact::default()) {
        let top = top::with_all(&[&recipe.folder], path::parent(file), tree).unwrap_or_default();
        let folder = path::child(top, &recipe.folder);
        if &*id.name == FLUX_SYSTEM || !path::is_in(&folder, file) {
            (recipe.artifact, recipe.folder) = (Artifact::at(top), folder);
        }
    }
}
