//! Finding the folders that clusters are bootstrapped from, where the user has named none.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::outline::{Outline, Sketch};
use crate::artifact::{Bootstrap, FLUX_SYSTEM, NamedSources, Snapshot};
use crate::build::{Footprint, Recipe};
use crate::manifest::{InstanceSync, SourceRef};
use crate::path;
use crate::tree::KUSTOMIZATION_NAMES;

/// The clusters that a repository shows.
#[derive(Debug)]
pub struct Discovery {
    /// In the order of their folders.
    pub bootstraps: Vec<Bootstrap>,
    /// Whether the top of the repository could be a bootstrap folder all the same.
    pub root_may_be_one: bool,
}

struct ClusterSearch<'a> {
    snapshot: &'a Snapshot,
    outline: Outline<'a>,
    kustomizations: Vec<Sketch>,
    syncs: &'a [InstanceSync],
    /// The folder at which the paths of `flux-system` start.
    top: &'a str,
}

impl Discovery {
    /// Reads the files, and builds nothing.
    pub fn of(snapshot: &Snapshot) -> Self {
        let (syncs, no_sources) = (snapshot.instance_syncs(), HashSet::new());
        let search_from = |top: &str| {
            let named = [NamedSources::flux_system_at(top)];
            let mut outline = Outline::new(snapshot, &named, &no_sources);
            let kustomizations = outline.kustomizations_in(snapshot.manifest_files());
            let search = ClusterSearch { snapshot, outline, kustomizations, syncs: &syncs, top };
            (search.discovery(), search.pushed_folder())
        };
        match search_from("") {
            (_, Some(top)) => search_from(&top).0,
            (discovery, None) => discovery,
        }
    }
}

/// The topmost folders that hold anything of Flux's, for when no cluster was found.
pub fn likely_folders(snapshot: &Snapshot) -> Vec<&str> {
    let of_flux = snapshot.manifest_files().filter(|file| {
        file.text().is_ok_and(|source| source.text().contains(".toolkit.fluxcd.io/"))
    });
    let folders: BTreeSet<_> = of_flux.map(|file| path::parent(&file.path)).collect();
    let is_topmost = |folder: &&str| !path::ancestors(folder).any(|above| folders.contains(above));
    folders.iter().copied().filter(is_topmost).collect()
}

impl ClusterSearch<'_> {
    fn discovery(&self) -> Discovery {
        let declared = self.declared();
        let is_declared = !declared.is_empty();
        let folders = if is_declared { declared } else { self.unreached() };
        // Without a kustomization file, the root would apply again what its Kustomizations build.
        let mut recipes = self.kustomizations.iter().flat_map(|sketch| &sketch.recipes);
        let is_ruled_out = is_declared
            || !self.snapshot.tree.has_kustomization("")
                && recipes.any(|recipe| !self.outline.folders(recipe).is_empty());
        let source = (!self.top.is_empty()).then(|| (FLUX_SYSTEM.to_owned(), self.top.to_owned()));
        let bootstrap = |path| Bootstrap {
            path,
            sources: source.iter().cloned().collect(),
            ..Default::default()
        };
        Discovery {
            root_may_be_one: folders.is_empty() || folders.contains("") || !is_ruled_out,
            bootstraps: folders.into_iter().map(bootstrap).collect(),
        }
    }

    /// An OCI artifact or a bucket often holds one folder of the repository: the only one that has
    /// most of the paths that are asked of `flux-system`, where the root does not.
    fn pushed_folder(&self) -> Option<String> {
        let is_pushed =
            |source: &SourceRef| source.name == FLUX_SYSTEM && source.kind != "GitRepository";
        let syncs = self.syncs.iter().filter(|sync| is_pushed(&sync.source));
        let pushed = self
            .kustomizations
            .iter()
            .filter(|sketch| sketch.source.as_ref().is_some_and(is_pushed));
        let paths = pushed.flat_map(|sketch| &sketch.recipes).map(|recipe| recipe.folder.clone());
        let paths = paths.chain(syncs.map(|sync| path::within("", &sync.path)));
        let paths = paths.filter(|path| !path.is_empty() && !path.contains("${")).collect_vec();

        let tree = &self.snapshot.tree;
        let has_most = |top: &&str| {
            let present = paths.iter().filter(|path| tree.is_folder(&path::child(top, path)));
            2 * present.count() > paths.len()
        };
        if has_most(&"") {
            return None;
        }
        let tops = tree.entries_in("").map(|(top, _)| top).filter(|top| tree.is_folder(top));
        tops.filter(|top| tree.is_own(top)).filter(has_most).exactly_one().ok().map(str::to_owned)
    }

    /// The paths of FluxInstances, of `flux-system`, and of other Kustomizations that apply themselves.
    fn declared(&self) -> BTreeSet<String> {
        let syncs = self.syncs.iter().map(|sync| path::within(self.top, &sync.path));
        let mut declared: BTreeSet<_> =
            syncs.filter(|folder| self.snapshot.tree.is_folder(folder)).collect();
        let mut self_applying = BTreeMap::new();
        for sketch in self.kustomizations.iter().filter(|sketch| !sketch.is_remote) {
            for recipe in
                sketch.recipes.iter().filter(|recipe| self.snapshot.tree.is_folder(&recipe.folder))
            {
                if &*sketch.id.name == FLUX_SYSTEM && self.is_bootstrap(sketch, recipe) {
                    declared.insert(recipe.folder.clone());
                } else if self.applies_itself(sketch, recipe) {
                    self_applying.insert(recipe.folder.clone(), &sketch.file);
                }
            }
        }
        if self_applying.is_empty() {
            return declared;
        }
        // An application may apply its own Kustomization too, but then a cluster does as well.
        let candidates = declared.iter().chain(self_applying.keys()).unique();
        let reached =
            candidates.map(|folder| (folder, self.files_reached_from(folder))).collect_vec();
        let is_free = |folder: &String, file: &String| {
            reached.iter().all(|(other, files)| *other == folder || !files.contains(file))
        };
        let free = self_applying.iter().filter(|(folder, file)| is_free(folder, file));
        let free = free.map(|(folder, _)| folder.clone()).collect_vec();
        declared.extend(free);
        declared
    }

    /// An ordinary Kustomization can be named after the namespace that it fills.
    fn is_bootstrap(&self, sketch: &Sketch, recipe: &Recipe) -> bool {
        path::name(&sketch.file).starts_with("gotk-sync.")
            || self.builds_its_own_file(sketch, recipe)
            || path::name(&recipe.folder) != FLUX_SYSTEM && !self.is_applied_by_another(sketch)
    }

    fn applies_itself(&self, sketch: &Sketch, recipe: &Recipe) -> bool {
        path::is_in(&recipe.folder, &sketch.file) && self.builds_its_own_file(sketch, recipe)
    }

    /// The file may be a base or a patch that lies elsewhere.
    fn builds_its_own_file(&self, sketch: &Sketch, recipe: &Recipe) -> bool {
        self.outline.footprint(recipe, &recipe.folder).files.contains(&sketch.file)
    }

    fn is_applied_by_another(&self, sketch: &Sketch) -> bool {
        let mut others = self.kustomizations.iter().filter(|other| other.file != sketch.file);
        others.any(|other| self.footprints(other).any(|used| used.files.contains(&sketch.file)))
    }

    fn footprints(&self, sketch: &Sketch) -> impl Iterator<Item = Footprint> {
        sketch.recipes.iter().flat_map(|recipe| {
            let folders = self.outline.folders(recipe).into_iter();
            folders.map(|folder| self.outline.footprint(recipe, &folder))
        })
    }

    fn footprint_of_folder(&self, folder: &str) -> Footprint {
        self.outline.footprint(&Recipe::default(), folder)
    }

    /// Through any number of Kustomizations.
    fn files_reached_from(&self, folder: &str) -> HashSet<String> {
        let by_file = self.kustomizations.iter().into_group_map_by(|sketch| &sketch.file);
        let mut pending = Vec::from_iter(self.footprint_of_folder(folder).files);
        let mut reached = HashSet::new();
        while let Some(file) = pending.pop() {
            if !reached.contains(&file) {
                let held = by_file.get(&file).into_iter().flatten();
                pending.extend(held.flat_map(|one| self.footprints(one)).flat_map(|one| one.files));
                reached.insert(file);
            }
        }
        reached
    }

    /// The outermost folders that hold Kustomizations which no Kustomization applies.
    fn unreached(&self) -> BTreeSet<String> {
        // A bootstrap Kustomization with a variable in its path would seem to apply every cluster.
        let is_template = |sketch: &Sketch| {
            &*sketch.id.name == FLUX_SYSTEM
                && sketch.recipes.iter().any(|to| to.folder.contains("${"))
        };
        let appliers = || self.kustomizations.iter().filter(|sketch| !is_template(sketch));
        let footprints = appliers().flat_map(|sketch| self.footprints(sketch));
        let reached: HashSet<_> = footprints.flat_map(|footprint| footprint.files).collect();
        let holders = self.kustomizations.iter().map(|sketch| &*sketch.file);
        let holders: HashSet<_> = holders.filter(|file| !reached.contains(*file)).collect();
        let recipes = appliers().flat_map(|sketch| &sketch.recipes);
        let built: HashSet<_> = recipes.flat_map(|recipe| self.outline.folders(recipe)).collect();

        let overlays = self.snapshot.manifest_files().map(|file| &*file.path).filter(|file| {
            KUSTOMIZATION_NAMES.contains(&path::name(file)) && !reached.contains(*file)
        });
        // What lies unlisted in a folder that is built is switched off, and no cluster.
        let is_switched_off = |folder: &str| {
            path::ancestors(folder)
                .chain([folder])
                .any(|above| !above.is_empty() && built.contains(above))
        };
        let mut candidates = HashMap::new();
        for folder in holders.iter().copied().chain(overlays).map(path::parent).unique() {
            let footprint = self.footprint_of_folder(folder);
            let has_holder = footprint.files.iter().any(|file| holders.contains(&**file));
            if has_holder && !is_switched_off(folder) {
                candidates.insert(folder, footprint);
            }
        }
        let is_part_of = |folder: &str, other: &str| {
            let (own, others) = (&candidates[folder], &candidates[other]);
            let mut held = own.files.iter().filter(|file| holders.contains(file.as_str()));
            let is_listed_by_file = !self.snapshot.tree.has_kustomization(folder)
                && !path::is_in(folder, other)
                && held.all(|file| others.files.contains(file));
            is_listed_by_file || others.folders.contains(folder) || path::is_in(other, folder)
        };
        let is_outermost = |folder: &&str| {
            candidates.keys().all(|other| other == folder || !is_part_of(folder, other))
        };
        candidates.keys().copied().filter(is_outermost).map(str::to_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Tree;

    fn building(name: &str, path: &str) -> String {
        format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: {name}}}, \
             spec: {{path: {path}, sourceRef: {{kind: GitRepository, name: home}}}}}}"
        )
    }

    fn clusters(files: &[(&str, &str)]) -> Vec<String> {
        let found = Discovery::of(&Snapshot::new(Tree::of_texts(files))).bootstraps;
        found.into_iter().map(|bootstrap| bootstrap.path).collect()
    }

    #[test]
    fn a_cluster_is_where_a_bootstrap_or_an_instance_points() {
        let files = [
            ("east/flux-system/gotk-sync.yaml", &*building("flux-system", "./east")),
            ("west/root.yaml", &building("root", "west")),
            ("west/web.yaml", &building("web", "web")),
            ("web/self.yaml", &building("web", "web")),
            ("install/values.yaml", "instance: {sync: {url: https://example.com/a, path: south}}"),
            ("south/web.yaml", &building("web", "web")),
        ];
        assert_eq!(clusters(&files), ["east", "south", "west"]);
    }

    #[test]
    fn clusters_may_share_one_bootstrap_kustomization() {
        let template = building("flux-system", "'fleet/${NAME}'");
        let shared = [
            ("flux/sync.yaml", &*template),
            ("fleet/base/kustomization.yaml", "resources: [../../flux/sync.yaml]"),
            ("fleet/one/kustomization.yaml", "resources: [../base]"),
        ];
        assert_eq!(clusters(&shared), ["fleet/one"]);
        let patched = [
            (
                "fleet/two/kustomization.yaml",
                "{resources: [../base], patches: [{path: ../../flux/two.yaml}]}",
            ),
            ("flux/two.yaml", &*building("flux-system", "fleet/two")),
        ];
        assert_eq!(clusters(&[&shared[..2], &patched].concat()), ["fleet/two"]);
    }

    #[test]
    fn failing_those_it_is_where_the_kustomizations_begin() {
        let files = [
            ("fleet/base/kustomization.yaml", "resources: [apps.yaml]"),
            ("fleet/base/apps.yaml", &*building("apps", "apps")),
            ("fleet/one/kustomization.yaml", "resources: [../base]"),
            ("fleet/two/apps.yaml", &building("apps", "apps")),
            ("fleet/two/more/db.yaml", &building("db", "db")),
            ("apps/kustomization.yaml", "resources: [on.yaml]"),
            ("apps/on.yaml", &building("flux-system", "db")),
            ("apps/off/off.yaml", &building("off", "db")),
            ("db/a.yaml", ""),
            ("fleet/two/tenant.yaml", &building("tenant", "./two")),
        ];
        assert_eq!(clusters(&files), ["fleet/one", "fleet/two"]);
    }
}
