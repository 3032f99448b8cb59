//! CRDs, namespaces and Secrets that come late or never, against `check --needs` and `needs: order`.

use crate::support::cluster::Cluster;
use crate::support::cluster::late_providers::{
    Providers, assert_an_order_prevents_the_failures, assert_check_predicts_the_failures,
};
use crate::support::cluster::manifests::{crd, kustomization, namespace, secret, widget};

const CLUSTERS: u32 = 10;

#[test]
fn random_clusters_fail_where_check_predicts() {
    assert_check_predicts_the_failures(&Cluster::shared(), Providers::Kustomizations, CLUSTERS);
}

#[test]
fn after_lock_nothing_fails() {
    assert_an_order_prevents_the_failures(
        "lock",
        &Cluster::shared(),
        Providers::Kustomizations,
        CLUSTERS,
    );
}

#[test]
fn after_fix_nothing_fails() {
    assert_an_order_prevents_the_failures(
        "fix",
        &Cluster::shared(),
        Providers::Kustomizations,
        CLUSTERS,
    );
}

#[test]
fn what_has_an_unmet_need_never_comes_up() {
    let shop = Cluster::shared().scenario("unmet");
    // The CRD waits for what needs it.
    shop.add("cluster", [kustomization("widgets")]);
    shop.add("cluster", [kustomization("crds").spec("dependsOn: [{name: widgets}]")]);
    shop.add("widgets", [widget("unmet.example.com", "first")]);
    shop.add("crds", [crd("unmet.example.com")]);
    // The namespace comes from a child of what needs it.
    shop.add("cluster", [kustomization("tenant")]);
    shop.add("tenant", [secret("token").or_in("unmet-tenant"), kustomization("namespaces")]);
    shop.add("namespaces", [namespace("unmet-tenant")]);
    // The Secret is in the build that it is substituted into.
    let substitutes = "postBuild: {substituteFrom: [{kind: Secret, name: settings}]}";
    shop.add("cluster", [kustomization("settings").spec(substitutes)]);
    shop.add("settings", [secret("settings")]);

    let report = shop.run("syncwaves check cluster --format json").json();
    let findings = report["findings"].as_array().unwrap().iter();
    let unmet = findings.filter(|finding| finding["code"] == "unmet-need");
    let mut named: Vec<_> = unmet.map(|it| it["object"]["name"].as_str().unwrap()).collect();
    named.sort_unstable();
    assert_eq!(named, ["settings", "tenant", "widgets"], "{report:#}");

    shop.bootstrap();
    let record = shop.settle();
    assert!(record.all(&named, |object| object.has_failed()), "{record}");
}
