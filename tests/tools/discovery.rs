//! Commands with no arguments, and what flux-operator creates.

use crate::flux::{
    assert_refused, built_edges, commit, git_source, one_build, pair, release_names,
};
use crate::support::{Folder, kustomization, release};

const URL: &str = "https://git.example.com/fleet";

/// Two folders that each could be a cluster, and one more file.
fn fleet(path: &str, text: &str) -> Folder {
    Folder::with(&[
        (
            "live/sync.yaml",
            &kustomization("apps", None, "apps", "dependsOn: [{name: flux-system}]"),
        ),
        ("apps/all.yaml", &pair()),
        ("retired/sync.yaml", &kustomization("old", None, "old", "")),
        ("old/a.yaml", &release("ns/old", None, "")),
        (path, text),
    ])
}

#[test]
fn a_cluster_is_where_flux_is_told_to_look() {
    let sync = format!("sync: {{kind: GitRepository, url: '{URL}', path: live}}");
    let bootstrap =
        git_source("flux-system", URL, "") + &kustomization("flux-system", None, "./live/", "");
    let instance = format!(
        "{{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, \
         metadata: {{name: flux, namespace: flux-system}}, spec: {{{sync}}}}}"
    );
    let chart = release("flux-system/flux", None, &format!("values: {{instance: {{{sync}}}}}"));
    for (path, text) in [
        ("live/flux-system/gotk-sync.yaml", bootstrap),
        ("live/instance.yaml", instance.clone()),
        ("terraform/instance.yaml", instance),
        ("live/flux.yaml", chart),
        ("install/values.yaml", format!("\u{feff}instance:\r\n  {sync}\r\n")),
    ] {
        let check = fleet(path, &text).run("syncwaves check --format json --ignore not-read");
        assert_eq!(
            (&*check.stderr, check.findings()),
            ("found 1 cluster: live\n", vec!["warning unwritten-wave".to_owned()]),
            "{path}"
        );
    }
}

#[test]
fn failing_that_each_folder_that_no_build_reaches_is_one() {
    let folder = fleet("apps/inner.yaml", &kustomization("inner", None, "old", ""));
    folder.run("syncwaves plan").succeeds("found 2 clusters: live, retired (a guess");
}

#[test]
fn an_artifact_may_hold_one_folder_of_the_repository() {
    let spec = "sourceRef: {kind: OCIRepository, name: flux-system}";
    let folder = Folder::with(&[
        ("deploy/clusters/live/sync.yaml", &kustomization("apps", None, "apps", spec)),
        ("deploy/apps/web.yaml", &kustomization("web", None, "web", spec)),
        ("deploy/web/all.yaml", &pair()),
    ]);
    let found = "found 1 cluster: deploy/clusters/live; paths that start at deploy\n";
    let guessed = found.replace(';', " (a guess, since no manifest declares one);");
    folder.run("syncwaves check").succeeds(&guessed);
    assert_eq!(release_names(&folder, ""), "a b");

    let sync = "{kind: OCIRepository, url: 'oci://example.com/fleet', path: clusters/live}";
    folder.write("install/values.yaml", format!("instance: {{sync: {sync}}}"));
    folder.replace("deploy/apps/web.yaml", "prune:", "dependsOn: [{name: flux-system}], prune:");
    let findings = folder.run("syncwaves check --format json").succeeds(found).findings();
    assert_eq!(findings, ["warning unwritten-wave"]);
}

#[test]
fn a_folder_or_the_config_wins_over_what_is_found() {
    let folder = fleet("live/own.yaml", &kustomization("flux-system", None, "live", ""));
    assert_eq!(release_names(&folder, ""), "a b");
    assert_eq!(release_names(&folder, "retired"), "old");
    folder.write("syncwaves.yaml", "spec: {clusters: [{path: retired}]}");
    assert_eq!(release_names(&folder, ""), "old");
}

#[test]
fn the_top_of_a_repository_stands_for_its_clusters() {
    let declared = fleet("live/own.yaml", &kustomization("flux-system", None, "live", ""));
    declared.run("syncwaves check .").succeeds("found 1 cluster: live\n");
    let undeclared = one_build("", &[pair()]);
    undeclared.write("mkdocs.yml", "site_name: fleet");
    undeclared.run("syncwaves check .").succeeds("found 1 cluster: cluster (a guess");
}

#[test]
fn every_command_works_bare_from_any_folder() {
    let folder = one_build("", &[pair()]);
    commit(&folder);
    for command in ["check", "plan", "why b", "adopt", "lock"] {
        folder
            .shell(&format!("cd apps; syncwaves {command}"))
            .succeeds("found 1 cluster: cluster (a guess");
    }
    assert_eq!(built_edges(&folder), "b<a");
}

#[test]
fn where_none_is_found_the_likely_folders_are_named() {
    let folder =
        Folder::with(&[("charts/web/a.yaml", &git_source("web", URL, "")), ("README.md", "")]);
    assert_refused(&folder, "syncwaves check", 2, "Flux's objects lie in charts/web");
    Folder::new().run("syncwaves check").fails(2, "no file here holds anything of Flux's");
}

#[test]
fn what_a_resource_set_makes_can_be_depended_on() {
    let with = |name: &str, target: &str| {
        let set = format!(
            "---\napiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {{name: dbs, namespace: ns}}\n\
             spec:\n  inputs: [{{team: red}}, {{team: blue}}]\n  resources:\n  \
             - {{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: '{name}', namespace: ns}}}}\n"
        );
        let waiting = release("ns/ui", None, &format!("dependsOn: [{{name: {target}}}]"));
        one_build("", &[set, waiting]).run("syncwaves check --format json")
    };
    assert_eq!(with("db-<< inputs.team >>", "db-blue").findings(), [""; 0]);
    assert_eq!(with("db-<< inputs.team >>", "db-green").findings(), ["error missing-dependency"]);
    let unreadable = with("db-<< inputs.team | upper >>", "db-green").succeeds("ns/dbs");
    assert_eq!(unreadable.findings(), ["warning missing-dependency", "warning not-read"]);
}
