//! `status`, on objects with the conditions that Flux writes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::applied_by;
use crate::support::{Folder, kustomization, release};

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
