//! Clusters that come up only if `fix` leaves two layers unordered. No node runs here, so each test
//! does what Kubernetes would, once the condition for that holds.

use crate::support::cluster::kubelet::SLOW;
use crate::support::cluster::manifests::{crd, deployment, kustomization, object, widget};
use crate::support::cluster::{Cluster, Scenario};

const LAYER: &str = "wait: true, timeout: 10m, retryInterval: 2s";

#[track_caller]
fn wait_for(shop: &Scenario, object: &str) {
    shop.run(&format!("kubectl wait --for=create {object} -n {} --timeout=120s", shop.name)).ok();
}

#[test]
fn a_claim_that_binds_only_under_its_pod_comes_up_after_fix() {
    let shop = Cluster::shared().scenario("consumer");
    let class = object("storage.k8s.io/v1", "StorageClass", "first-consumer")
        .with("provisioner: disks.example.com, volumeBindingMode: WaitForFirstConsumer");
    let claim = object("v1", "PersistentVolumeClaim", "pages")
        .spec("storageClassName: first-consumer, accessModes: [ReadWriteOnce]")
        .spec("resources: {requests: {storage: 1Gi}}");
    let mounts =
        "template: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: pages}}]}}";
    shop.add("cluster", ["volumes", "journal"].map(|name| kustomization(name).spec(LAYER)));
    shop.add("cluster", [class]);
    shop.add("volumes", [claim]);
    shop.add("journal", [deployment("journal", SLOW).spec(mounts)]);
    shop.order_with("fix");

    shop.bootstrap();
    wait_for(&shop, "deployment/journal");
    wait_for(&shop, "pvc/pages");
    let bound = r#"--subresource status --type merge --patch {"status":{"phase":"Bound"}}"#;
    shop.run(&format!("kubectl patch pvc/pages -n {} {bound}", shop.name)).ok();
    shop.finish_rollout("journal");
    shop.wait_until_ready();
}

#[test]
fn a_priority_class_beside_an_object_of_its_operator_comes_up_after_fix() {
    let (shop, group) = (Cluster::shared().scenario("priority"), "priority.example.com");
    let class = object("scheduling.k8s.io/v1", "PriorityClass", "urgent").with("value: 1000");
    let operator =
        deployment("operator", SLOW).spec("template: {spec: {priorityClassName: urgent}}");
    shop.add("cluster", ["operator", "rules"].map(|name| kustomization(name).spec(LAYER)));
    shop.add("operator", [crd(group), operator]);
    shop.add("rules", [class, widget(group, "first")]);
    shop.order_with("fix");

    shop.bootstrap();
    wait_for(&shop, "priorityclass/urgent");
    wait_for(&shop, "deployment/operator");
    shop.finish_rollout("operator");
    shop.wait_until_ready();
}
