//! Finding the folders that clusters are bootstrapped from, where the user has named none.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::build::Footprint;
use super::job::Target;
use super::operator::Sync;
use super::outline::{Outline, Written};
use super::sources::FLUX_SYSTEM;
use super::{KUSTOMIZATION_NAMES, Snapshot, path};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Discovery {
    pub(crate) folders: Vec<String>,
    /// A manifest says so; otherwise they are only where the Kustomizations begin.
    pub(crate) is_declared: bool,
}

struct Search<'a> {
    snapshot: &'a Snapshot,
    outline: Outline<'a>,
    kustomizations: Vec<Written>,
}

impl Discovery {
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        let own_sources = [FLUX_SYSTEM.to_owned()].into();
        let mut outline = Outline::new(snapshot, &[], &own_sources);
        let kustomizations = outline.kustomizations_in(snapshot.manifest_files());
        let search = Search { snapshot, outline, kustomizations };
        let declared = search.declared();
        let is_declared = !declared.is_empty();
        let folders = if is_declared { declared } else { search.unreached() };
        Self { folders: folders.into_iter().collect(), is_declared }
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
    /// The paths of FluxInstances, of `flux-system`, and of other Kustomizations that apply themselves.
    fn declared(&self) -> BTreeSet<String> {
        let syncs = Sync::all_in(self.snapshot).into_iter().map(|it| path::within("", &it.path));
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
            || self.applies_itself(written, target)
            || path::name(&target.folder) != FLUX_SYSTEM && !self.is_applied_by_another(written)
    }

    fn applies_itself(&self, written: &Written, target: &Target) -> bool {
        path::is_in(&target.folder, &written.file)
            && self.outline.footprint(target, &target.folder).files.contains(&written.file)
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
        let footprints = self.kustomizations.iter().flat_map(|it| self.footprints(it));
        let reached: HashSet<_> = footprints.flat_map(|footprint| footprint.files).collect();
        let holders = self.kustomizations.iter().map(|written| &*written.file);
        let holders: HashSet<_> = holders.filter(|file| !reached.contains(*file)).collect();
        let targets = self.kustomizations.iter().flat_map(|written| &written.targets);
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
            if !is_switched_off(folder) && footprint.files.iter().any(|it| holders.contains(&**it))
            {
                candidates.insert(folder, footprint.folders);
            }
        }
        let is_outermost = |folder: &&str| {
            candidates.iter().all(|(other, used)| {
                other == folder || !used.contains(*folder) && path::below(other, folder).is_none()
            })
        };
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
        ];
        assert_eq!(clusters(&files), ["fleet/one", "fleet/two"]);
    }
}
