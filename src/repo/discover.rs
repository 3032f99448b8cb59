//! Finding the folders that clusters are bootstrapped from, where the user has named none.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::build::Footprint;
use super::job::Target;
use super::operator::Sync;
use super::outline::{Outline, Written};
use super::sources::{FLUX_SYSTEM, NamedSources};
use super::{KUSTOMIZATION_NAMES, Snapshot, path};
use crate::flux::SourceRef;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Discovery {
    pub(crate) folders: Vec<String>,
    /// A manifest says so; otherwise they are only where the Kustomizations begin.
    pub(crate) is_declared: bool,
    /// The source `flux-system` with the folder that it holds, if that is not the root.
    pub(crate) source: Option<(String, String)>,
}

struct Search<'a> {
    snapshot: &'a Snapshot,
    outline: Outline<'a>,
    kustomizations: Vec<Written>,
    syncs: &'a [Sync],
    /// The folder at which the paths of `flux-system` start.
    top: &'a str,
}

impl Discovery {
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        let (syncs, no_sources) = (Sync::all_in(snapshot), HashSet::new());
        let search_from = |top: &str| {
            let named = [NamedSources::flux_system_at(top)];
            let mut outline = Outline::new(snapshot, &named, &no_sources);
            let kustomizations = outline.kustomizations_in(snapshot.manifest_files());
            let search = Search { snapshot, outline, kustomizations, syncs: &syncs, top };
            (search.discovery(), search.pushed_folder())
        };
        match search_from("") {
            (_, Some(top)) => search_from(&top).0,
            (discovery, None) => discovery,
        }
    }
}

/// The topmost folders that hold anything of Flux's, for when no cluster was found.
pub(crate) fn likely_folders(snapshot: &Snapshot) -> Vec<&str> {
    let of_flux = snapshot.manifest_files().filter(|file| {
        file.text().is_ok_and(|source| source.text().contains(".toolkit.fluxcd.io/"))
    });
    let folders: BTreeSet<_> = of_flux.map(|file| path::parent(&file.path)).collect();
    let is_topmost = |folder: &&str| !path::ancestors(folder).any(|above| folders.contains(above));
    folders.iter().copied().filter(is_topmost).collect()
}

impl Search<'_> {
    fn discovery(&self) -> Discovery {
        let declared = self.declared();
        let is_declared = !declared.is_empty();
        let folders = if is_declared { declared } else { self.unreached() };
        let source = (!self.top.is_empty()).then(|| (FLUX_SYSTEM.to_owned(), self.top.to_owned()));
        Discovery { folders: folders.into_iter().collect(), is_declared, source }
    }

    /// An OCI artifact or a bucket often holds one folder of the repository: the only one that has
    /// most of the paths that are asked of `flux-system`, where the root does not.
    fn pushed_folder(&self) -> Option<String> {
        let is_pushed = |it: &SourceRef| it.name == FLUX_SYSTEM && it.kind != "GitRepository";
        let syncs = self.syncs.iter().filter(|sync| is_pushed(&sync.source));
        let written =
            self.kustomizations.iter().filter(|it| it.source.as_ref().is_some_and(is_pushed));
        let paths = written.flat_map(|it| &it.targets).map(|target| target.folder.clone());
        let paths = paths.chain(syncs.map(|sync| path::within("", &sync.path)));
        let paths = paths.filter(|path| !path.is_empty() && !path.contains("${")).collect_vec();

        let tree = &self.snapshot.tree;
        let has_most = |top: &&str| {
            let present = paths.iter().filter(|it| tree.is_folder(&path::child(top, it)));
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
        let syncs = self.syncs.iter().map(|it| path::within(self.top, &it.path));
        let mut declared: BTreeSet<_> =
            syncs.filter(|it| self.snapshot.tree.is_folder(it)).collect();
        let mut self_applying = BTreeMap::new();
        for written in self.kustomizations.iter().filter(|written| !written.is_remote) {
            for target in
                written.targets.iter().filter(|it| self.snapshot.tree.is_folder(&it.folder))
            {
                if &*written.id.name == FLUX_SYSTEM && self.is_bootstrap(written, target) {
                    declared.insert(target.folder.clone());
                } else if self.applies_itself(written, target) {
                    self_applying.insert(target.folder.clone(), &written.file);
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
    fn is_bootstrap(&self, written: &Written, target: &Target) -> bool {
        path::name(&written.file).starts_with("gotk-sync.")
            || self.builds_its_own_file(written, target)
            || path::name(&target.folder) != FLUX_SYSTEM && !self.is_applied_by_another(written)
    }

    fn applies_itself(&self, written: &Written, target: &Target) -> bool {
        path::is_in(&target.folder, &written.file) && self.builds_its_own_file(written, target)
    }

    /// The file may be a base or a patch that lies elsewhere.
    fn builds_its_own_file(&self, written: &Written, target: &Target) -> bool {
        self.outline.footprint(target, &target.folder).files.contains(&written.file)
    }

    fn is_applied_by_another(&self, written: &Written) -> bool {
        let mut others = self.kustomizations.iter().filter(|other| other.file != written.file);
        others.any(|other| self.footprints(other).any(|it| it.files.contains(&written.file)))
    }

    fn footprints(&self, written: &Written) -> impl Iterator<Item = Footprint> {
        written.targets.iter().flat_map(|target| {
            let folders = self.outline.folders(target).into_iter();
            folders.map(|folder| self.outline.footprint(target, &folder))
        })
    }

    fn footprint_of_folder(&self, folder: &str) -> Footprint {
        self.outline.footprint(&Target::default(), folder)
    }

    /// Through any number of Kustomizations.
    fn files_reached_from(&self, folder: &str) -> HashSet<String> {
        let by_file = self.kustomizations.iter().into_group_map_by(|written| &written.file);
        let mut pending = Vec::from_iter(self.footprint_of_folder(folder).files);
        let mut reached = HashSet::new();
        while let Some(file) = pending.pop() {
            if !reached.contains(&file) {
                let held = by_file.get(&file).into_iter().flatten();
                pending.extend(held.flat_map(|it| self.footprints(it)).flat_map(|it| it.files));
                reached.insert(file);
            }
        }
        reached
    }

    /// The outermost folders that hold Kustomizations which no Kustomization applies.
    fn unreached(&self) -> BTreeSet<String> {
        // A bootstrap Kustomization with a variable in its path would seem to apply every cluster.
        let is_template = |it: &Written| {
            &*it.id.name == FLUX_SYSTEM && it.targets.iter().any(|to| to.folder.contains("${"))
        };
        let appliers = || self.kustomizations.iter().filter(|it| !is_template(it));
        let footprints = appliers().flat_map(|it| self.footprints(it));
        let reached: HashSet<_> = footprints.flat_map(|footprint| footprint.files).collect();
        let holders = self.kustomizations.iter().map(|written| &*written.file);
        let holders: HashSet<_> = holders.filter(|file| !reached.contains(*file)).collect();
        let targets = appliers().flat_map(|written| &written.targets);
        let built: HashSet<_> = targets.flat_map(|target| self.outline.folders(target)).collect();

        let overlays = self.snapshot.manifest_files().map(|file| &*file.path).filter(|file| {
            KUSTOMIZATION_NAMES.contains(&path::name(file)) && !reached.contains(*file)
        });
        // What lies unlisted in a folder that is built is switched off, and no cluster.
        let is_switched_off = |folder: &str| {
            path::ancestors(folder).chain([folder]).any(|it| !it.is_empty() && built.contains(it))
        };
        let mut candidates = HashMap::new();
        for folder in holders.iter().copied().chain(overlays).map(path::parent).unique() {
            let footprint = self.footprint_of_folder(folder);
            let has_holder = footprint.files.iter().any(|it| holders.contains(&**it));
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
        let is_outermost =
            |folder: &&str| candidates.keys().all(|it| it == folder || !is_part_of(folder, it));
        candidates.keys().copied().filter(is_outermost).map(str::to_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::Tree;

    fn building(name: &str, path: &str) -> String {
        format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: {name}}}, \
             spec: {{path: {path}, sourceRef: {{kind: GitRepository, name: home}}}}}}"
        )
    }

    fn clusters(files: &[(&str, &str)]) -> Vec<String> {
        Discovery::of(&Snapshot::new(Tree::of_texts(files))).folders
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
