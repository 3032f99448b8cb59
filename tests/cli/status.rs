//! `status`, on objects with the conditions that Flux writes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::applied_by;
use crate::support::{Folder, Run, kustomization, release};

const INSTALL_GATE: &str = "has(self.status.history) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')";

const READY: &str =
    "status: {lastAppliedRevision: v1, conditions: [{type: Ready, status: 'True'}]}\n";

fn failing(reason: &str, message: &str) -> String {
    let ready = json!({"type": "Ready", "status": "False", "reason": reason, "message": message});
    format!("status: {{conditions: [{ready}]}}\n")
}

fn blocked(target: &str, complaint: &str) -> String {
    failing("DependencyNotReady", &format!("dependency '{target}' {complaint}"))
}

fn layer(name: &str, spec: &str) -> String {
    kustomization(name, None, name, spec)
}

/// What `status` prints below its table.
fn causes(objects: &[String]) -> String {
    let status = Folder::new().pipe("syncwaves status", objects.concat()).ok();
    status[status.find("Cause: ").unwrap_or(status.len())..].to_owned()
}

#[test]
fn an_expression_holds_up_its_object_only_where_flux_says_so() {
    let depends_on =
        "dependsOn: [{name: metrics, readyExpr: 'true'}, {name: db, readyExpr: dep.ok}]";
    insta::assert_snapshot!(causes(&[
        release("a/metrics", None, "") + &failing("UpgradeFailed", "timed out"),
        release("a/db", None, "") + READY,
        release("a/api", None, depends_on)
            + &blocked("a/db", "is not ready according to readyExpr eval"),
    ]), @"
    Cause: HelmRelease a/db, which holds up 1 object
      it is ready
      it does not satisfy the readyExpr of a/api

    Cause: HelmRelease a/metrics, which holds up 0 objects
      UpgradeFailed: timed out
    ");
}

#[test]
fn the_install_gate_holds_up_only_what_has_never_been_installed() {
    let gated = format!("dependsOn: [{{name: db, readyExpr: \"{INSTALL_GATE}\"}}]");
    let upgrading = failing("Progressing", "upgrading")
        .replace("status: {", "status: {history: [{version: 1}], ");
    insta::assert_snapshot!(causes(&[
        release("a/db", None, "") + &failing("UpgradeFailed", "timed out"),
        release("a/new", None, &gated)
            + &blocked("a/db", "is not ready according to readyExpr eval")
                .replace("status: {", "status: {lastAttemptedRevision: v1, "),
        release("a/running", None, &gated) + &upgrading,
    ]), @"
    Cause: HelmRelease a/db, which holds up 1 object
      UpgradeFailed: timed out

    Cause: HelmRelease a/running, which holds up 0 objects
      Progressing: upgrading
    ");
}

#[test]
fn a_ready_dependency_on_an_old_revision_is_the_cause() {
    insta::assert_snapshot!(causes(&[
        layer("base", "suspend: true") + READY,
        layer("shop", "dependsOn: [{name: base}]")
            + &blocked("flux-system/base", "revision is not up to date"),
        layer("blog", "dependsOn: [{name: shop}]") + &blocked("flux-system/shop", "is not ready"),
    ]), @"
    Cause: Kustomization flux-system/base, which holds up 2 objects
      it is ready (it is suspended)
      it is at revision v1, and has to apply the current one before flux-system/shop can start
    ");
}

#[test]
fn an_outdated_message_of_flux_is_pointed_out() {
    let waiting = |name, spec| {
        release(name, None, &format!("dependsOn: [{{name: db}}], {spec}"))
            + &blocked("a/db", "is not ready")
    };
    let db = release("a/db", None, "") + READY;
    insta::assert_snapshot!(causes(&[db, waiting("a/api", ""), waiting("a/ui", "suspend: true")]), @"
    Cause: HelmRelease a/api, which holds up 0 objects
      DependencyNotReady: dependency 'a/db' is not ready
      that dependency is ready by now, and Flux will notice when it next checks

    Cause: HelmRelease a/ui, which holds up 0 objects
      DependencyNotReady: dependency 'a/db' is not ready (it is suspended)
    ");
}

#[test]
fn a_parent_that_waits_for_its_dependent_is_a_loop() {
    let timeout = "timeout waiting for: [Kustomization/flux-system/app status: 'InProgress']";
    insta::assert_snapshot!(causes(&[
        layer("base", "wait: true") + &failing("HealthCheckFailed", timeout),
        applied_by("base", &layer("app", "dependsOn: [{name: base}]"))
            + &blocked("flux-system/base", "is not ready"),
    ]), @"
    Cause: Kustomization flux-system/base, which holds up 1 object
      it waits in a loop: flux-system/base -> flux-system/app -> flux-system/base
      Kustomization flux-system/base checks the health of Kustomization flux-system/app
    ");
}

#[test]
fn an_absent_dependency_leads_to_the_parent_that_has_yet_to_apply_it() {
    let checks = "healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, namespace: flux-system, name: db}]";
    // Its wave would drop the dependency, but the cluster has it.
    let shop = kustomization("shop", Some(1), "shop", "dependsOn: [{name: db}]")
        + &blocked("flux-system/db", "not found");
    let with_parent =
        |spec: &str, status: String| causes(&[shop.clone(), layer("data", spec) + &status]);

    insta::assert_snapshot!(with_parent(checks, failing("BuildFailed", "no such file")), @"
    Cause: Kustomization flux-system/data, which holds up 2 objects
      BuildFailed: no such file
      it has yet to apply flux-system/db
    ");
    let behind_shop = format!("{checks}, dependsOn: [{{name: shop}}]");
    insta::assert_snapshot!(with_parent(&behind_shop, blocked("flux-system/shop", "is not ready")), @"
    Cause: Kustomization flux-system/data, which holds up 2 objects
      it waits in a loop: flux-system/data -> flux-system/shop -> flux-system/db -> flux-system/data
      Kustomization flux-system/db does not exist until Kustomization flux-system/data applies it
    ");
    let unknown = with_parent("", failing("BuildFailed", "no such file"));
    assert!(
        unknown.contains(
            "does not exist\n  it may be in a Kustomization that has yet to apply: flux-system/data"
        ),
        "{unknown}"
    );
}

/// A folder whose `kubectl` lists one release, and notes its arguments.
fn with_kubectl() -> Folder {
    let folder = Folder::with(&[
        ("objects.yaml", &release("a/db", None, "")),
        ("bin/kubectl", "#!/bin/sh\necho \"$*\" >>asked\ncat objects.yaml\n"),
    ]);
    folder.run("chmod +x bin/kubectl").ok();
    folder
}

#[test]
fn saved_output_reads_the_same_from_windows() {
    let objects = keda(&failing("InstallFailed", "secrets \"login\" not found"));
    let saved = format!("\u{feff}# before the upgrade\n{objects}").replace('\n', "\r\n");
    assert!(causes(std::slice::from_ref(&objects)).starts_with("Cause: Secret"));
    assert_eq!(causes(&[saved]), causes(&[objects]));
}

#[test]
fn saved_output_that_would_hide_objects_is_refused() {
    let list = "apiVersion: v1\nitems: []\nkind: List\n";
    let status = |text: &str| Folder::with(&[("saved", text)]).run("syncwaves status saved");
    status(&[list, list].join("---\n")).succeeds("Ready: 0 of 0");
    status(&list.repeat(2)).fails(2, "saved holds several outputs").fails(2, "`---`");
    status("NAME  STATUS\napps  Applied revision: main\n").fails(2, "-o yaml");
    status("Name:  apps\nKind:  Kustomization\n").fails(2, "-o yaml");
}

#[test]
fn kubectl_is_asked_only_when_nothing_is_piped_in() {
    let folder = with_kubectl();
    folder.shell("true | PATH=$PWD/bin:$PATH syncwaves status").fails(2, "holds no objects");
    assert!(!folder.path("asked").exists());
    folder.shell("PATH=$PWD/bin:$PATH syncwaves status </dev/null").succeeds("a/db");
}

#[test]
fn in_a_pod_kubectl_gets_no_flag_that_would_hide_the_service_account() {
    for (setting, has_timeout) in
        [("-u KUBERNETES_SERVICE_HOST", true), ("KUBERNETES_SERVICE_HOST=127.0.0.1", false)]
    {
        let folder = with_kubectl();
        folder
            .shell(&format!("PATH=$PWD/bin:$PATH env {setting} syncwaves status </dev/null"))
            .ok();
        assert_eq!(folder.read("asked").contains("--request-timeout"), has_timeout);
    }
}

#[test]
fn it_says_that_it_waits_for_an_idle_pipe() {
    let folder = Folder::new();
    let mut command = folder.command("syncwaves status");
    let mut status = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(status.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(said.starts_with("waiting for objects on stdin"), "{said}");
    assert_eq!(status.wait().unwrap().code(), Some(2));
}

#[test]
fn waves_come_from_the_config_map_or_are_said_to_be_missing() {
    let folder = Folder::with(&[("syncwaves.yaml", "spec: {configMap: order}")]);
    let db = release("a/db", None, "");
    let order =
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: order}\ndata: {sync-wave7: db}\n";
    folder.pipe("syncwaves status", db.clone() + order).succeeds("default  7");
    folder.pipe("syncwaves status", db).succeeds("`spec.configMap` are not shown");
}

fn source(name: &str) -> String {
    format!(
        "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: {name}, namespace: flux-system}}\n"
    )
}

fn lacking(kind: &str, group: &str) -> String {
    let message =
        format!("dry-run failed: no matches for kind \"{kind}\" in version \"{group}/v1\"");
    failing("ReconciliationFailed", &message)
}

fn keda(status: &str) -> String {
    release("ops/scaler", None, "").replace("spec: {", "spec: {chart: {spec: {chart: keda}}, ")
        + status
}

#[test]
fn a_failing_source_is_a_cause_and_hides_no_other() {
    insta::assert_snapshot!(causes(&[
        source("flux-system") + &failing("GitOperationFailed", "authentication required"),
        layer("old", "") + READY,
        layer("new", "") + &failing("ArtifactFailed", "Source artifact not found, retrying in 30s"),
        layer("typo", "") + &failing("ArtifactFailed", "kustomization path not found"),
    ]), @"
    Cause: GitRepository flux-system/flux-system, which holds up 3 objects
      GitOperationFailed: authentication required
      nothing new reaches flux-system/new, flux-system/old, flux-system/typo

    Cause: Kustomization flux-system/typo, which holds up 0 objects
      ArtifactFailed: kustomization path not found
    ");
}

#[test]
fn a_kustomization_behind_its_source_is_not_ready() {
    let fetched = READY.replace("lastAppliedRevision: v1", "artifact: {revision: v2}");
    let behind = causes(&[source("flux-system") + &fetched, layer("shop", "") + READY]);
    assert!(behind.contains("it is at revision v1, and its source at v2"), "{behind}");
}

#[test]
fn a_missing_kind_leads_to_its_provider_and_else_is_one_cause() {
    let users = [
        layer("shop", "") + &lacking("ScaledObject", "keda.sh"),
        layer("blog", "") + &lacking("ScaledJob", "keda.sh"),
    ];
    let with = |provider: String| causes(&[users.concat(), provider]);
    insta::assert_snapshot!(with(keda(&failing("InstallFailed", "timed out"))), @"
    Cause: HelmRelease ops/scaler, which holds up 2 objects
      InstallFailed: timed out
      flux-system/blog, flux-system/shop failed for want of the API group keda.sh, which it provides
    ");
    insta::assert_snapshot!(with(keda(READY)), @r#"
    Cause: the API group keda.sh, which holds up 2 objects
      flux-system/blog, flux-system/shop failed for want of it
      HelmRelease ops/scaler should provide it, and is ready
      Kustomization flux-system/blog says: ReconciliationFailed: dry-run failed: no matches for kind "ScaledJob" in version "keda.sh/v1"
    "#);
}

#[test]
fn json_has_each_cause_with_what_it_holds_up() {
    let objects = keda(&failing("InstallFailed", "timed out"))
        + &layer("shop", "")
        + &lacking("ScaledObject", "keda.sh");
    let report = Folder::new().pipe("syncwaves status --format json", objects).json();
    assert_eq!([&report["ready"], &report["objects"]], [0, 2]);
    let shop = json!({"kind": "Kustomization", "namespace": "flux-system", "name": "shop"});
    assert_eq!(report["causes"][0]["name"], "scaler");
    assert_eq!(report["causes"][0]["holdsUp"], json!([shop]));
}

/// `--wait` on a cluster that stays as it is. `before` is shell code that runs first in kubectl.
fn wait(limit: &str, objects: &[String], before: &str) -> Run {
    let folder = with_kubectl();
    folder.write("objects.yaml", objects.concat());
    folder.replace("bin/kubectl", "cat objects", &format!("{before}\ncat objects"));
    folder.shell(&format!("PATH=$PWD/bin:$PATH syncwaves status --wait {limit}"))
}

#[test]
fn a_wait_ends_early_only_where_no_retry_helps() {
    let stalled = keda(&failing("InstallFailed", "timed out"))
        .replace("conditions: [", "conditions: [{type: Stalled, status: 'True'}, ");
    let orphan = layer("shop", "dependsOn: [{name: db}]") + &blocked("flux-system/db", "not found");
    let paused = layer("db", "suspend: true");
    let applying = layer("base", "") + &failing("Progressing", "").replace("False", "Unknown");
    for hopeless in [stalled.clone(), orphan.clone(), orphan.clone() + &paused] {
        wait("1h", &[hopeless], "").fails(1, "waiting longer would not help");
    }
    for hopeful in [applied_by("base", &stalled), orphan] {
        wait("2s", &[hopeful, applying.clone()], "").fails(1, "not ready after 2s");
    }
    wait("1h", &[paused, keda(READY)], "").succeeds("Ready: 1 of 2");
}

#[test]
fn a_wait_outlasts_a_lost_connection() {
    let refuse = "{ echo 'connection refused' >&2; exit 1; }";
    let at_first = format!("[ \"$(wc -l <asked)\" -gt 2 ] || {refuse}");
    let run = wait("1h", &[keda(READY)], &at_first);
    assert!(run.code == 0 && run.stderr.contains("connection refused"), "{run:?}");
    wait("1s", &[keda(READY)], refuse).fails(2, "cannot reach a cluster");
}

#[test]
fn without_the_right_to_list_sources_it_goes_on_and_says_so() {
    let forbid = "case $2 in gitrep*) echo 'Error (Forbidden): no' >&2; exit 1; esac";
    wait("1h", &[layer("shop", "") + READY], forbid)
        .succeeds("no permission to list gitrepositories");
}
