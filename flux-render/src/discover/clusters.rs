//! Finding the folders that clusters are bootstrapped from, where the user has named none.

use std::collections::BTreeSet;

use super::launch::layered_clusters;
use super::search::ClusterSearch;
use crate::artifact::{Bootstrap, Layer, Sign, Snapshot};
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
        let named = |path: &String| Bootstrap { path: path.clone(), ..Bootstrap::default() };
        let mut bootstraps: Vec<_> = declared.iter().map(named).collect();
        bootstraps.extend(search.misdirected(&declared));
        if bootstraps.is_empty() {
            bootstraps = search.launched_or_guessed();
        }
        let has_root = bootstraps.iter().any(|bootstrap| bootstrap.path.is_empty());
        Self { root_may_be_one: bootstraps.is_empty() || has_root || !is_ruled_out, bootstraps }
    }

    /// The clusters that start from folders which the user has named. One that Terraform or Bicep
    /// gives further layers gets those, unless the user has named them as clusters too.
    pub fn of_named<'f>(
        snapshot: &Snapshot,
        folders: impl Iterator<Item = &'f str> + Clone,
    ) -> Vec<Bootstrap> {
        let mut layered = layered_clusters(&snapshot.tree);
        let is_named =
            |layer: &&Layer| folders.clone().any(|own| path::within("", &layer.path) == own);
        layered.retain(|cluster| cluster.layers.iter().filter(is_named).count() <= 1);
        let bootstrap = |folder: &str| {
            let found = layered.iter().find(|own| own.path == folder).cloned();
            Bootstrap { path: folder.to_owned(), sign: Sign::Named, ..found.unwrap_or_default() }
        };
        folders.clone().map(bootstrap).collect()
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
    fn a_folder_that_starts_flux_from_outside_is_preferred() {
        let with = |file, text: &str| {
            let (one, two) = (building("apps", "apps"), building("apps", "apps"));
            let folders =
                [("sites/one/a.yaml", &*one), ("sites/two/a.yaml", &two), ("attic/a.yaml", &two)];
            clusters(&[&folders[..], &[("apps/a.yaml", ""), (file, text)]].concat()).join(" ")
        };
        let terraform = |path| {
            format!(
                "\u{feff}# a\r\nresource \"flux_bootstrap_git\" \"a\" {{\r\n\tpath = {path}\r\n}}\r\n"
            )
        };
        let instance = "resource \"a\" \"flux\" {\n  body = yamlencode({spec = {sync = {path = \"sites/two\"}}})\n}";
        let bicep = "var own = {\r\n  folder: './sites/one' // flux\r\n}\r\nresource a 'b' = {\r\n  kustomizations: {\r\n    // old: { path: 'attic' }\r\n    all: {\r\n      path: own.folder\r\n    }\r\n  }\r\n}";
        let all = "attic sites/one sites/two";
        for (file, text, expected) in [
            ("main.tf", &*terraform("\"./sites/one\""), "sites/one"),
            ("main.tf", &terraform("\"sites/${var.name}\""), "sites/one sites/two"),
            ("main.tf", &terraform("var.path"), all),
            ("main.tf", &terraform("\"elsewhere\""), all),
            ("main.tf", &terraform(&"[".repeat(100_000)), all),
            ("main.tf", instance, "sites/two"),
            ("main.bicep", bicep, "sites/one"),
            ("start.sh", "flux bootstrap git \\\r\n  --path='sites/one'\r\n", "sites/one"),
            (
                "Makefile",
                "up:\n\tflux bootstrap github --path sites/$(NAME)",
                "sites/one sites/two",
            ),
            ("start.sh", "# flux bootstrap git --path=attic", all),
            ("README.md", "flux bootstrap git --path=sites/two", "sites/two sites/one"),
        ] {
            assert_eq!(with(file, text), expected, "{file}: {text:.200}");
        }
    }

    #[test]
    fn a_bootstrap_whose_path_is_no_folder_is_not_replaced_by_a_guess() {
        let files = [
            ("live/flux-system/gotk-sync.yaml", &*building("flux-system", "./lvie")),
            ("live/web.yaml", &building("web", "web")),
        ];
        assert_eq!(clusters(&files), ["lvie"]);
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
