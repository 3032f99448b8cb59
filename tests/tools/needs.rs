//! `needs: order` under `flux build`, and the built-in API groups against a real API server.

use std::collections::BTreeSet;

use regex::Regex;

use crate::api_server::ApiServer;
use crate::flux::{built_edges, render, repository};
use crate::support::{Folder, documents, kustomization, project, release};

const SCALER: &str = "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\n\
                      metadata: {name: web, namespace: default}\n";

/// `apps` needs the release that `operators` applies. `spec` is more fields for `operators`.
fn operator_and_user(spec: &str) -> Folder {
    let kustomizations = [
        kustomization("operators", None, "operators", spec),
        kustomization("apps", None, "apps", ""),
    ];
    let files = [
        ("cluster/kustomization.yaml", "resources:\n  - sync.yaml\n"),
        ("operators/keda.yaml", &release("default/keda", None, "chart: {spec: {chart: keda}}")),
        ("apps/scaler.yaml", SCALER),
        ("syncwaves.yaml", "spec: {needs: order}"),
    ];
    repository(&kustomizations, &files)
}

/// The health checks that Flux builds from `cluster/`, as `owner:Kind/namespace/name`.
pub(crate) fn built_health_checks(folder: &Folder) -> String {
    let mut all = Vec::new();
    for object in documents(&render(folder, "cluster")) {
        let owner = object["metadata"]["name"].as_str().unwrap();
        for check in object["spec"]["healthChecks"].as_sequence().into_iter().flatten() {
            let target = ["kind", "namespace", "name"].map(|key| check[key].as_str().unwrap());
            all.push(format!("{owner}:{}", target.join("/")));
        }
    }
    all.join(" ")
}

#[test]
fn the_lock_adds_a_health_check_after_those_that_are_there() {
    let own = "healthChecks: [{apiVersion: apps/v1, kind: Deployment, namespace: a, name: b}]";
    for (spec, expected) in [
        ("", "operators:HelmRelease/default/keda"),
        ("healthChecks: []", "operators:HelmRelease/default/keda"),
        (own, "operators:Deployment/a/b operators:HelmRelease/default/keda"),
    ] {
        let folder = operator_and_user(spec);
        let unlocked = folder.files();
        let announced = "operators gains in its `healthChecks` HelmRelease default/keda";
        folder.run("syncwaves lock cluster").succeeds(announced);
        assert_eq!(built_edges(&folder), "apps<operators");
        assert_eq!(built_health_checks(&folder), expected);
        let lock = folder.read("cluster/syncwaves.lock");
        assert_eq!(lock.matches("# for the API group keda.sh").count(), 2, "{lock}");
        let left = folder.run("syncwaves check cluster --needs --format json").findings();
        assert_eq!(left, [""; 0], "the check comes with a `retryInterval`");

        folder.run("syncwaves unlock").ok();
        assert_eq!(folder.files(), unlocked);
    }
}

#[test]
fn a_kustomization_that_waits_gains_no_health_check() {
    let folder = operator_and_user("wait: true");
    folder.run("syncwaves lock cluster").ok();
    assert_eq!([built_edges(&folder), built_health_checks(&folder)], ["apps<operators", ""]);
}

#[test]
fn a_lock_never_hides_a_health_check_that_is_written_later() {
    let folder = operator_and_user("");
    folder.run("syncwaves lock cluster").ok();
    let check = "healthChecks: [{apiVersion: apps/v1, kind: Deployment, namespace: a, name: b}]";
    folder.replace(
        "cluster/sync.yaml",
        "path: 'operators',",
        &format!("path: operators, {check},"),
    );
    folder.run("syncwaves check cluster").fails(1, "stale-lock");
    folder.run("syncwaves lock cluster").ok();
    assert!(built_health_checks(&folder).starts_with("operators:Deployment/a/b operators:Helm"));
}

#[test]
fn the_lock_goes_with_the_need() {
    let folder = operator_and_user("");
    folder.run("syncwaves lock cluster").ok();
    folder.write("syncwaves.yaml", "spec: {needs: order, preinstalled: [keda.sh]}");
    folder.run("syncwaves lock cluster").succeeds("loses from its `healthChecks`");
    assert!(!folder.path("cluster/syncwaves.lock").exists());
}

#[test]
fn why_explains_the_entry_and_the_health_check() {
    let folder = operator_and_user("");
    folder
        .run("syncwaves why Kustomization/apps cluster")
        .succeeds("Kustomization flux-system/operators  for the API group keda.sh")
        .succeeds("the API group keda.sh  from HelmRelease default/keda, which comes first");
    folder
        .run("syncwaves why keda cluster")
        .succeeds("which syncwaves adds for the API group keda.sh");
}

#[test]
fn a_cluster_that_shares_the_folder_gets_the_same_additions() {
    let sync = kustomization("operators", None, "operators", "")
        + &kustomization("apps", None, "${CLUSTER}-apps", "");
    let top = |name: &str| {
        kustomization(
            "all",
            None,
            "shared",
            &format!("postBuild: {{substitute: {{CLUSTER: {name}}}}}"),
        )
    };
    let folder = Folder::with(&[
        ("cluster/sync.yaml", &top("plain")),
        ("scaled/sync.yaml", &top("scaled")),
        ("shared/sync.yaml", &sync),
        ("operators/keda.yaml", &release("default/keda", None, "chart: {spec: {chart: keda}}")),
        ("plain-apps/web.yaml", &release("default/web", None, "")),
        ("scaled-apps/scaler.yaml", SCALER),
        ("syncwaves.yaml", "spec: {needs: order, clusters: [{path: cluster}, {path: scaled}]}"),
    ]);
    folder.run("syncwaves lock --create").ok();
    assert_eq!(built_edges(&folder), "apps<operators");
    assert_eq!(built_health_checks(&folder), "operators:HelmRelease/default/keda");
}

#[test]
fn the_built_in_groups_are_those_of_the_api_server() {
    let server = ApiServer::start();
    let served = server.pipe("kubectl get --raw /apis", "").json();
    let served = served["groups"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    // Only its log names the groups that are off by default.
    let log = server.folder.read("kube-apiserver.log");
    let skipped = Regex::new(r#"API group "(.+)" is not enabled"#).unwrap();
    let skipped = skipped.captures_iter(&log).map(|found| found.get(1).unwrap().as_str());
    let listed = std::fs::read_to_string(project("src/needs/built-in-groups.txt")).unwrap();
    assert_eq!(listed.lines().collect::<BTreeSet<_>>(), served.chain(skipped).collect());
}
