//! Which sources are this repository, and which of its files each hands to Flux.

use crate::flux::{assert_refused, commit, git_source, pair, release_names, repository};
use crate::support::{Folder, kustomization, release};

const URL: &str = "ssh://git@git.example.com/team/fleet.git";
const LOCK: &str = "syncwaves lock cluster --create";

/// A bootstrapped cluster that builds `apps/`, with more fields for its source.
fn with_source(spec: &str) -> Folder {
    let sync = [
        git_source("flux-system", URL, spec),
        kustomization("flux-system", None, "cluster", ""),
        kustomization("apps", None, "apps", ""),
    ];
    let files =
        [("apps/web/all.yaml", &*pair()), ("apps/db/c.yaml", &release("ns/c", Some(1), ""))];
    repository(&sync, &files)
}

/// Adds a Kustomization that builds one release from a source, all of one name.
fn add_tenant(folder: &Folder, name: &str, url: &str, spec: &str) {
    let reference = format!("sourceRef: {{kind: GitRepository, name: {name}}}");
    let sync = git_source(name, url, spec) + &kustomization(name, None, name, &reference);
    folder.write(&format!("cluster/{name}.yaml"), sync);
    folder.write(&format!("{name}/a.yaml"), release(&format!("tenant/{name}"), None, ""));
}

#[test]
fn a_source_is_this_repository_by_its_url_and_branch() {
    let folder = with_source("");
    add_tenant(&folder, "https", "https://Git.example.com/team/fleet/", "");
    add_tenant(&folder, "named", URL, "ref: {name: refs/heads/main}");
    add_tenant(&folder, "mirror", "https://mirror.example.com/fleet", "");
    add_tenant(&folder, "branch", URL, "ref: {branch: next}");
    add_tenant(&folder, "tag", URL, "ref: {branch: main, tag: v1}");
    add_tenant(&folder, "other", "https://git.example.com/team/fleet-two", "");
    assert_eq!(release_names(&folder, ""), "a b c https named");

    commit(&folder);
    folder.git("remote add backup git@mirror.example.com:fleet.git");
    assert_eq!(release_names(&folder, ""), "a b c https mirror named");
    folder
        .run("syncwaves check")
        .succeeds("this repository under the name https, mirror, named")
        .succeeds("not known to be this repository: branch, other, tag");
    assert_eq!(release_names(&folder, "--source flux-system --source tag"), "a b c tag");
}

#[test]
fn a_tenants_source_is_not_ours_by_its_name() {
    let folder = with_source("");
    add_tenant(&folder, "team", "https://git.example.com/team/own", "");
    let tenant =
        folder.read("cluster/team.yaml").replace("namespace: flux-system", "namespace: team");
    folder.write("cluster/team.yaml", tenant.replace("name: team", "name: flux-system"));
    for flags in ["", "--source flux-system"] {
        assert_eq!(release_names(&folder, flags), "a b c");
    }
}

#[test]
fn what_a_source_leaves_out_is_neither_listed_nor_waited_for() {
    for (spec, rules) in [
        ("ignore: /apps/db/", ""),
        ("ignore: '!all.yaml'", "apps/*/*.yaml"),
        ("", "\u{feff}# old\r\ndb/\r\n"),
    ] {
        let folder = with_source(spec);
        folder.write(".sourceignore", rules);
        folder.run(LOCK).ok();
        let files = folder.read("apps/kustomization.yaml") + &folder.read("apps/syncwaves.lock");
        assert!(files.contains("{name: a}") && !files.contains("db") && !files.contains("name: c"));
    }
}

#[test]
fn a_lock_that_would_not_arrive_is_refused() {
    for (spec, rules, setting) in [
        (
            r#"ignore: "/*\n!*.yaml""#,
            "",
            "`spec.ignore` of its source excludes apps/syncwaves.lock",
        ),
        ("", "*.lock", ".sourceignore excludes apps/syncwaves.lock"),
        ("", "/apps/kustomization.yaml", ".sourceignore excludes apps/kustomization.yaml"),
        ("sparseCheckout: [cluster, apps/web]", "", "`spec.sparseCheckout` of its source excludes"),
    ] {
        let folder = with_source(spec);
        folder.write(".sourceignore", rules);
        assert_refused(&folder, LOCK, 1, setting);
    }
}

#[test]
fn a_sparse_source_holds_only_its_folders() {
    let folder = with_source("sparseCheckout: [cluster, ./apps/web]");
    assert_eq!(release_names(&folder, ""), "a b");
    let without_apps = with_source("sparseCheckout: [cluster]");
    without_apps.run("syncwaves check").fails(1, "`spec.sparseCheckout` of its source excludes it");
}

#[test]
fn one_rule_of_ones_own_turns_the_default_rules_off() {
    let folder = with_source("");
    folder.write("apps/.sops.yaml", "creation_rules: []");
    folder.run("syncwaves check").ok();
    folder.write(".sourceignore", "*.md");
    folder.run("syncwaves check").fails(1, "Kustomization flux-system/apps does not build");
}

#[test]
fn what_another_source_includes_stops_a_lock() {
    let folder = with_source("include: [{repository: {name: other}, toPath: apps/shared}]");
    assert_refused(&folder, LOCK, 1, "apps/shared comes from another source");
}

/// A cluster that builds the top of an artifact made by these copies.
fn with_copies(copies: &[&str]) -> Folder {
    let copies = copies.iter().map(|from| format!("{{from: '@repo/{from}', to: '@artifact/'}}"));
    let generator = format!(
        "---\napiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\n\
         metadata: {{name: g, namespace: flux-system}}\n\
         spec:\n  sources: [{{alias: repo, kind: GitRepository, name: flux-system}}]\n  \
         artifacts: [{{name: made, copy: [{}]}}]\n",
        copies.collect::<Vec<_>>().join(", ")
    );
    let folder = with_source("");
    folder.replace(
        "cluster/sync.yaml",
        &kustomization("apps", None, "apps", ""),
        &(kustomization("apps", None, ".", "sourceRef: {kind: ExternalArtifact, name: made}")
            + &generator),
    );
    folder
}

#[test]
fn an_artifact_that_would_leave_the_lock_out_is_refused() {
    let folder = with_copies(&["apps/web/all.yaml"]);
    assert_eq!(release_names(&folder, ""), "a b");
    assert_refused(&folder, LOCK, 1, "cannot-lock");
}

#[test]
fn a_copy_that_finds_nothing_fails_the_build() {
    let folder = with_copies(&["apps/**", "gone/**"]);
    folder.run("syncwaves check").fails(1, "finds nothing to copy at `gone/**`");
}
