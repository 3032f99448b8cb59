//! Whole repositories, read and locked with recorded answers in place of kustomize.

use itertools::Itertools;

use super::scratch::*;
use crate::adopt::{adopt, annotate};
use crate::edit::write_all;
use crate::finding::{Finding, Scope};
use crate::workspace::Workspace;
use crate::workspace::since::Baseline;

/// Each object as `path file`.
fn objects(workspace: &Workspace) -> Vec<String> {
    let objects = workspace.clusters.iter().flat_map(|cluster| &cluster.objects);
    objects
        .map(|object| format!("{} {}", object.id.path(), object.site.file().unwrap()))
        .sorted()
        .collect()
}

fn messages(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{}: {}", finding.code, finding.message)).join("\n")
}

#[test]
fn a_cluster_is_found_and_each_object_keeps_its_file() {
    let workspace = workspace_of(Scratch::new().work_tree(), None).unwrap();
    assert_eq!(
        workspace.found.as_deref(),
        Some("found 1 cluster: cluster (a guess, since no manifest declares one)")
    );
    assert_eq!(
        objects(&workspace),
        [
            "flux-system/apps cluster/sync.yaml",
            "web/api apps/releases.yaml",
            "web/db apps/releases.yaml"
        ]
    );
    assert!(messages(&workspace.check(Scope::Cluster).unwrap()).starts_with("unwritten-wave"));
}

#[test]
fn what_flux_adds_and_substitutes_decides_the_names() {
    let scratch = Scratch::new();
    let from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let settings = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {ENV: live}}";
    let sync = building("apps", &format!("targetNamespace: shop, namePrefix: p-, {from}"));
    scratch.write("cluster/sync.yaml", &(sync + settings));
    scratch.write(RELEASES, &release("db-${ENV}", None, ""));
    let workspace = scratch.workspace();
    assert_eq!(objects(&workspace)[1], "shop/p-db-live apps/releases.yaml");
    assert_eq!(workspace.found.as_deref(), Some("found variables in ConfigMap vars"));
}

#[test]
fn a_build_fails_on_a_file_that_flux_does_not_get() {
    let scratch = Scratch::new();
    scratch.write(".sourceignore", "releases.yaml");
    let said = messages(&scratch.workspace().check(Scope::Cluster).unwrap());
    assert!(said.starts_with("build-failed") && said.contains("absent, ignored"), "{said}");
}

#[test]
fn a_lock_is_written_once_and_unlock_restores_every_byte() {
    let scratch = Scratch::new();
    let before = scratch.files();
    assert_eq!(scratch.lock().unwrap(), ["apps/syncwaves.lock", APPS]);
    assert!(scratch.files()["apps/syncwaves.lock"].ends_with("      - {name: db}\n"));
    assert!(scratch.lock().unwrap().is_empty());
    assert!(scratch.unlock().is_empty());
    assert_eq!(scratch.files(), before);
}

#[test]
fn a_lock_goes_stale_and_then_away_with_its_waves() {
    let scratch = Scratch::new();
    scratch.lock().unwrap();
    scratch.replace(RELEASES, "'2'", "'1'");
    let said = messages(&scratch.workspace().check(Scope::Cluster).unwrap());
    assert!(
        said.starts_with("stale-lock") && said.contains("no longer waits for web/db"),
        "{said}"
    );
    assert_eq!(scratch.lock().unwrap(), [APPS, "apps/syncwaves.lock"]);
    assert_eq!(scratch.files()[APPS], Scratch::new().files()[APPS]);
}

#[test]
fn a_lock_is_refused_where_it_would_do_harm() {
    let edited = Scratch::new();
    edited.lock().unwrap();
    edited.replace("apps/syncwaves.lock", "{name: db}", "{name: pg}");
    let excluded = Scratch::new();
    excluded.write(".sourceignore", "*.lock");
    let altering = Scratch::new();
    altering.replace(RELEASES, "'2'", "'2', version: 1.10");
    for (scratch, saying) in [
        (edited, "was edited by hand"),
        (excluded, ".sourceignore excludes apps/syncwaves.lock"),
        (altering, "would change `metadata.annotations.version`"),
    ] {
        let refusal = scratch.lock().unwrap_err().to_string();
        assert!(refusal.contains(saying), "{refusal}");
    }
}

#[test]
fn a_folder_of_a_cluster_that_was_not_read_stops_a_lock() {
    let scratch = Scratch::new();
    scratch.write("second/sync.yaml", &building("apps", ""));
    let workspace = scratch.workspace();
    let (refusals, _) = workspace.lock().unwrap().proposal.to_report();
    assert!(messages(&refusals).starts_with("unread-cluster"));
}

#[test]
fn unlock_empties_a_lock_that_a_broken_file_may_list() {
    let scratch = Scratch::new();
    scratch.lock().unwrap();
    scratch.replace(APPS, "resources:", "resources: [");
    assert!(messages(&scratch.unlock()).contains("apps/syncwaves.lock is only emptied"));
    assert!(scratch.files()["apps/syncwaves.lock"].lines().all(|line| line.starts_with('#')));
}

#[test]
fn stored_locks_are_current_as_they_are() {
    for name in ["lock-v1", "lock-v2"] {
        assert!(Scratch::stored(name).lock().unwrap().is_empty(), "{name}");
    }
}

#[test]
fn a_lock_moves_to_the_second_format_when_its_content_changes() {
    let [first, second] = ["lock-v1", "lock-v2"].map(|name| {
        let scratch = Scratch::stored(name);
        scratch.write("cluster/ui.yaml", &release("ui", Some(3), ""));
        assert_eq!(
            scratch.lock().unwrap(),
            ["cluster/syncwaves.lock", "cluster/kustomization.yaml"]
        );
        scratch.files()
    });
    assert!(first["cluster/syncwaves.lock"].contains("# format: 2\n"));
    assert!(first["cluster/kustomization.yaml"].contains("  - ./ui.yaml\n"));
    assert_eq!(first, second);
}

#[test]
fn annotate_writes_the_waves_that_the_entries_imply() {
    let scratch = Scratch::new();
    scratch.write(
        RELEASES,
        &(release("db", None, "") + &release("api", None, "dependsOn: [{name: db}]")),
    );
    let workspace = scratch.workspace();
    let want = |config: &_| workspace.want_as_lists(config);
    let adoption = adopt(&workspace.config, &want, want(&workspace.config).plans.all());
    let repository = workspace.repository.as_ref().unwrap();
    let annotated = annotate(&repository.rendering, &adoption.places, "sync-wave").unwrap();
    write_all(&repository.work_tree, &annotated.changes).unwrap();
    assert!(adoption.places.keys().all(|id| !annotated.rest.contains(id)));
    let text = &scratch.files()[RELEASES];
    let waves = text.split("sync-wave: ").skip(1).map(|rest| &rest[..3]).collect_vec();
    assert_eq!(waves, ["\"0\"", "\"1\""], "{text}");
}

#[test]
fn only_what_the_merge_base_lacks_is_new() {
    let scratch = Scratch::new();
    let waiting = |name| release(name, None, "dependsOn: [{name: gone}]");
    scratch.write(RELEASES, &waiting("old"));
    ["init --quiet", "add .", "commit --message first"]
        .into_iter()
        .for_each(|line| scratch.git(line));
    scratch.write(RELEASES, &(waiting("new") + &waiting("old")));

    let (now, old) = (scratch.workspace(), scratch.work_tree().at_merge_base("HEAD").unwrap());
    let baseline =
        Baseline::new("HEAD", flux_render::Tree::of_texts(&[]), workspace_of(old, Some("cluster")))
            .unwrap();
    let comparison = baseline.compare(&now, Scope::Cluster).unwrap();
    assert_eq!((comparison.new.len(), comparison.caveat), (1, None));
    assert!(messages(&comparison.new).contains("web/new"));
}

#[test]
fn a_patch_on_a_remote_base_that_was_left_out_loses_nothing_else() {
    let scratch = Scratch::new();
    let patch =
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, spec: {replicas: 2}}";
    let own = release("db", None, "suspend: true");
    scratch.write("apps/patch.yaml", &format!("{patch}\n{own}"));
    scratch.write(
        APPS,
        "resources: [releases.yaml, https://a.example/all.yaml]\npatches: [{path: patch.yaml}]\n",
    );
    let workspace = scratch.workspace();
    let suspended = workspace.clusters[0].objects.iter().filter(|object| object.suspended);
    assert_eq!(suspended.map(|object| object.id.path()).collect::<Vec<_>>(), ["web/db"]);
}
