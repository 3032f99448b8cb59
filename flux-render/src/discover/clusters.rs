//! Finding the folders that clusters are bootstrapped from, where the user has named none.

use std::collections::BTreeSet;

use super::search::ClusterSearch;
use crate::artifact::{Bootstrap, Snapshot};
use crate::path;

/// The clusters that a repository shows.
#[derive(Debug)]
pub struct Discovery {
    /// The folders that a manifest names as bootstrap folders. If there are none, the guesses.
    pub bootstraps: Vec<Bootstrap>,
    /// Whether the root of the repository could be a bootstrap folder.
    pub root_may_be_one: bool,
}

impl Discovery {
    /// Reads the files, and builds nothing.
    pub fn of(snapshot: &Snapshot) -> Self {
        let (files, overlays) =
            (snapshot.flux_files().iter().collect(), snapshot.overlays().collect());
        let search = ClusterSearch::among(snapshot, files, overlays);
        let declared = search.declared(&snapshot.instance_syncs());
        // Without a kustomization file, the root would apply again what its Kustomizations build.
        let is_ruled_out = !declared.is_empty()
            || !snapshot.tree.has_kustomization("") && search.builds_any_folder();
        let bootstraps = match declared.is_empty() {
            true => search.guessed(),
            false => declared
                .into_iter()
                .map(|path| Bootstrap { path, ..Bootstrap::default() })
                .collect(),
        };
        let has_root = bootstraps.iter().any(|bootstrap| bootstrap.path.is_empty());
        Self { root_may_be_one: bootstraps.is_empty() || has_root || !is_ruled_out, bootstraps }
    }
}

/// The topmost folders that hold anything of Flux's, for when no cluster was found.
pub fn likely_folders(snapshot: &Snapshot) -> Vec<&str> {
    let of_flux = snapshot.flux_files().iter().filter(|file| {
        file.text().is_ok_and(|source| source.text().contains(".toolkit.fluxcd.io/"))
    });
    let folders: BTreeSet<_> = of_flux.map(|file| path::parent(&file.path)).collect();
    let is_topmost = |folder: &&str| !path::ancestors(folder).any(|above| folders.contains(above));
    folders.iter().copied().filter(is_topmost).collect()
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
