//! Waves of HelmReleases that span builds, and a bridge between the two kinds.

use crate::support::Folder;
use crate::support::cluster::kubelet::{BROKEN, SLOW, WORKING};
use crate::support::cluster::manifests::{deployment, kustomization, object, release, write_chart};
use crate::support::cluster::{Cluster, Live, Scenario, Step};
use crate::support::registry::Registry;

/// Every applied object and Helm revision, with the ID that it would lose if it were made again.
fn applied(shop: &Scenario) -> String {
    let kinds = "deployments,secrets,helmreleases,kustomizations";
    let columns =
        "KIND:.kind,NAME:.metadata.name,ID:.metadata.uid,ENDS:.metadata.deletionTimestamp";
    shop.run(&format!("kubectl get {kinds} -n {} -o custom-columns={columns}", shop.name)).ok()
}

#[track_caller]
fn assert_unlock_removes_only_the_entries(shop: &Scenario) {
    let before = applied(shop);
    shop.run("syncwaves unlock").ok();
    shop.push();
    let record = shop.wait_until_ready();
    assert!(record.objects().all(|object| object.depends_on().is_empty()), "{record}");
    assert_eq!(applied(shop), before);
    assert_eq!(record.took(Step::Deleted).count(), 0);
    record.assert_no_failure();
}

#[test]
fn locked_releases_install_in_order_and_unlock_prunes_nothing() {
    let shop = Cluster::shared_with_helm().scenario("releases");
    shop.add_app_chart();
    shop.add("cluster", [kustomization("platform"), kustomization("apps")]);
    shop.add("platform", [release("storage", SLOW).wave(1), release("api", WORKING).wave(3)]);
    shop.add("apps", [release("network", WORKING).wave(1), release("database", WORKING).wave(2)]);
    shop.add("apps", [release("web", WORKING).wave(3)]);
    shop.run("syncwaves lock cluster").ok();

    shop.bootstrap();
    shop.wait_until("only the slow release holds up the later waves", |record| {
        record.all(&["network"], Live::is_ready)
            && record.all(&["database", "api", "web"], Live::is_blocked)
    });
    shop.finish_rollout("storage");
    shop.wait_until_ready().assert_order(&[
        &["storage", "network"],
        &["database"],
        &["api", "web"],
    ]);

    assert_unlock_removes_only_the_entries(&shop);
}

#[test]
fn a_bridge_orders_a_kustomization_between_two_releases() {
    let shop = Cluster::shared_with_helm().scenario("bridge");
    shop.configure("crossKind: bridge");
    shop.add_app_chart();
    shop.add("cluster", [kustomization("operators").spec("wait: true"), kustomization("apps")]);
    shop.add("cluster", [kustomization("config").wave(2).spec("wait: true")]);
    shop.add("operators", [release("operator", SLOW).wave(1)]);
    shop.add("config", [deployment("config", SLOW)]);
    shop.add("apps", [release("app", WORKING).wave(3)]);
    shop.run("syncwaves lock").ok();

    shop.bootstrap();
    shop.wait_until("the release holds up the rest", |record| {
        record.all(&["operator"], Live::has_started)
            && record.all(&["config", "apps"], Live::is_blocked)
    });
    shop.finish_rollout("operator");
    let record = shop.wait_until("the Kustomization has started", |record| {
        record.all(&["config"], Live::has_started)
    });
    assert!(record.get("app").is_none(), "{record}");
    shop.finish_rollout("config");
    shop.wait_until_ready().assert_order(&[&["operator"], &["config"], &["app"]]);

    assert_unlock_removes_only_the_entries(&shop);
}

#[test]
fn releases_of_charts_in_a_registry_install_in_order() {
    let (registry, chart) = (Registry::start(), Folder::new());
    write_chart(&chart, "app", "1.0.0", &[deployment("{{ .Release.Name }}", SLOW)]);
    registry.push("app:1.0.0", &chart);

    let shop = Cluster::shared_with_helm().scenario("registry");
    let source = object("source.toolkit.fluxcd.io/v1", "OCIRepository", "app")
        .spec(&format!("interval: 1h, url: '{}', insecure: true", registry.url("app")))
        .spec("ref: {tag: 1.0.0}, layerSelector: {operation: copy}");
    let from_registry = |name| {
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name)
            .spec("interval: 1h, chartRef: {kind: OCIRepository, name: app}")
    };
    shop.add("cluster", [source, kustomization("platform"), kustomization("apps")]);
    shop.add("platform", [from_registry("database").wave(1)]);
    shop.add("apps", [from_registry("api").wave(2)]);
    shop.run("syncwaves lock cluster").ok();

    shop.bootstrap();
    shop.finish_rollout("database");
    shop.finish_rollout("api");
    let record = shop.wait_until_ready();
    record.assert_order(&[&["database"], &["api"]]);
    record.assert_no_failure();
}

#[test]
fn status_names_the_release_that_failed() {
    let shop = Cluster::start_with_helm().scenario("shop");
    shop.add_app_chart();
    shop.add("cluster", [kustomization("apps")]);
    shop.add("apps", [release("database", BROKEN).wave(1).spec("timeout: 10s")]);
    shop.add("apps", [release("api", WORKING).wave(2), release("web", WORKING).wave(3)]);
    shop.run("syncwaves lock cluster").ok();

    shop.bootstrap();
    let record = shop.settle();
    assert!(record.all(&["api", "web"], |release| !release.has_started()), "{record}");
    let status = shop.run("syncwaves status --context admin").ok();
    let cause = "Cause: HelmRelease shop/database, which holds up 2 objects\n  InstallFailed: ";
    assert!(status.contains(cause) && status.matches("Cause: ").count() == 1, "{status}");
}
