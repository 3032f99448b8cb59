//! The marks that users have stored. `testdata/stored/marks-v1` is as the first release wrote it.

use std::collections::BTreeMap;

use crate::support::{Folder, project};

const REPOSITORIES: [&str; 4] = ["waves", "upgrades", "workers", "needs"];

fn stored(name: &str) -> Folder {
    Folder::copy_of(&project("testdata/stored/marks-v1").join(name))
}

/// Each file but the config.
fn manifests(folder: &Folder) -> BTreeMap<String, String> {
    let paths = folder.files().into_keys().map(|path| path.to_str().unwrap().to_owned());
    paths.filter(|path| path != "syncwaves.yaml").map(|it| (it.clone(), folder.read(&it))).collect()
}

/// A marked line goes with the rest of its item.
fn without_marked_lines(text: &str) -> String {
    let mut is_ours = false;
    let is_hand_written = |line: &&str| {
        is_ours = line.contains("# syncwaves: ") || is_ours && line.starts_with("      ");
        !is_ours
    };
    text.split_inclusive('\n').filter(is_hand_written).collect()
}

#[test]
fn every_form_of_mark_is_among_them() {
    let all: String = manifests(&stored("")).into_values().collect();
    for words in [
        "added",
        "an earlier wave",
        "a root",
        "to take turns",
        "to order waves across kinds",
        "to order upgrades",
        "to keep a worker free",
        "ends the health check in time for the next commit",
        "for the API group widgets.example",
        "for the API group gadgets.example (--charts)",
        "for the namespace shop",
        "for Secret shop/login",
        "for ClusterIssuer own",
        "for a default StorageClass",
        "for a binding for ServiceAccount flux-system/deployer",
        "for the operator of cert-manager.io",
        "for the webhook of flux-system/guard",
    ] {
        assert!(all.contains(&format!(" # syncwaves: {words}\n")), "{words}");
    }
}

#[test]
fn none_has_to_be_written_anew() {
    for name in REPOSITORIES {
        stored(name).run("syncwaves fix --check").succeeds("no file has to change");
    }
}

#[test]
fn each_goes_with_its_reason() {
    for name in REPOSITORIES {
        let folder = stored(name);
        let config = "spec: {clusters: [{path: cluster}], annotations: [unused], needs: report}";
        folder.write("syncwaves.yaml", config);
        if name == "needs" {
            let partly = Folder::copy_of(&folder.path(""));
            partly.run("syncwaves fix").ok();
            let left = partly.read("cluster/layers.yaml");
            assert_eq!(left.matches("# syncwaves: for ").count(), 2, "{left}");
            assert_eq!(left.matches("(--charts)").count(), 2, "{left}");
            // With no chart left to download, a bare run has read all that there is.
            std::fs::remove_file(folder.path("cluster/charts.yaml")).unwrap();
        }
        let mut expected = manifests(&folder);
        expected.values_mut().for_each(|text| *text = without_marked_lines(text));
        assert_ne!(manifests(&folder), expected);
        folder.run("syncwaves fix").ok();
        assert_eq!(manifests(&folder), expected);
    }
}
