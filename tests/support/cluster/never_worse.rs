//! Small clusters that Flux's defaults make easy to harm with a wait.

use serde_json::json;

use super::kubelet::WORKING;
use super::manifests::{config_map, crd, kustomization, release, release_of, widget};
use super::{Live, Record, Scenario};

const APPS: [&str; 8] = ["app1", "app2", "app3", "app4", "app5", "app6", "app7", "app8"];

/// Eight Kustomizations wait for releases of wave 2. The one that applies wave 1 is last in the queue.
pub(crate) fn start_with_more_waiting_than_workers(shop: &Scenario) {
    shop.add_app_chart();
    for (name, wave) in APPS.map(|app| (app, 2)).into_iter().chain([("storage", 1)]) {
        let folder = format!("{name}-files");
        shop.add("cluster", [kustomization(&folder).spec("wait: true")]);
        shop.add(&folder, [release(name, WORKING).wave(wave)]);
    }
    shop.run("syncwaves lock cluster").ok();
    shop.bootstrap();
}

/// Stands in for helm-controller, until `count` releases are Ready.
pub(crate) fn install_releases_by_hand(shop: &Scenario, count: usize) {
    let next = |record: &Record| {
        let mut releases = record.objects().filter(|object| object.kind() == "HelmRelease");
        releases
            .find(|release| {
                !release.is_ready() && record.all(&release.depends_on(), Live::is_ready)
            })
            .cloned()
    };
    for _ in 0..count {
        let release =
            next(&shop.wait_until("a release can start", |record| next(record).is_some())).unwrap();
        let ready = json!({
            "type": "Ready", "status": "True", "reason": "Installed", "message": "",
            "lastTransitionTime": "2025-01-01T00:00:00Z",
        });
        let status = json!({"status": {"observedGeneration": 1, "conditions": [ready]}});
        let target = format!("helmrelease/{} --namespace {}", release.name(), shop.name);
        shop.run(&format!(
            "kubectl patch {target} --subresource status --type merge --patch {status}"
        ))
        .ok();
        shop.wait_until("it is Ready", |record| record.all(&[release.name()], Live::is_ready));
    }
}

/// A release whose chart is mistyped gains a health check. Returns once the correction is applied.
pub(crate) fn correct_a_checked_release(shop: &Scenario) {
    let group = format!("{}.example.com", shop.name);
    let operator = |chart| release_of("operator", chart).spec("timeout: 10s");
    shop.configure(&format!("needs: order, gate: install, provides: {{operator: [{group}]}}"));
    shop.add_chart("operator", &[crd(&group)]);
    shop.add("cluster", ["operators", "widgets"].map(kustomization));
    shop.add("operators", [operator("operatro")]);
    shop.add("widgets", [widget(&group, "first")]);
    shop.run("syncwaves lock").succeeds("gains in its `healthChecks`");
    shop.bootstrap();
    shop.wait_until("the health check runs", |record| {
        record.all(&["operators"], |checking| checking.condition("Healthy", "status") == "Unknown")
    });

    shop.add("operators", [operator("operator")]);
    shop.push();
    shop.wait_until("the correction is applied", |record| {
        record.all(&["operator"], |release| {
            release.text("/spec/chart/spec/chart") == "./charts/operator"
        })
    });
}

/// The chart of one operator uses a kind of the other, whose folder uses a kind of the first.
pub(crate) fn start_operators_that_use_each_other(shop: &Scenario) {
    let [boards, metrics] =
        ["boards", "metrics"].map(|name| format!("{}-{name}.example.com", shop.name));
    shop.configure(&format!(
        "needs: order, provides: {{boards: [{boards}], metrics: [{metrics}]}}"
    ));
    shop.add_chart("boards", &[widget(&metrics, "monitor")]);
    shop.add_chart("metrics", &[config_map("metrics")]);
    for (name, group) in [("boards", &boards), ("metrics", &metrics)] {
        shop.add_crd_to_chart(name, &crd(group));
        shop.add("cluster", [kustomization(&format!("{name}-files")).spec("retryInterval: 2s")]);
        shop.add(&format!("{name}-files"), [release_of(name, name)]);
    }
    shop.add("metrics-files", [widget(&boards, "nodes")]);
    shop.add("cluster", [kustomization("sales")]);
    shop.add("sales", [widget(&boards, "sales")]);
    shop.run("syncwaves lock").succeeds("sales now waits for");
    shop.bootstrap();
}
