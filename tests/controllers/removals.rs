//! The harm that `unsafe-removal` names, the commits that it advises, and `plan --reverse`.

use crate::support::cluster::kubelet::{SLOW, WORKING};
use crate::support::cluster::manifests::*;
use crate::support::cluster::{Cluster, Scenario};
use crate::support::daemon::eventually;

const CHECK: &str = "syncwaves check cluster --since HEAD";

fn claim() -> Manifest {
    object("v1", "PersistentVolumeClaim", "data")
        .spec("accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}")
}

/// Each name that the query finds, and `(deleted)` after one that waits for its finalizers.
fn listed(shop: &Scenario, query: &str) -> String {
    let template =
        "{{range.items}}{{.metadata.name}}{{if.metadata.deletionTimestamp}}(deleted){{end}}{{end}}";
    shop.run(&format!("kubectl get {query} -n {} -o go-template={template}", shop.name)).ok()
}

fn start(shop: &Scenario) {
    shop.bootstrap();
    shop.wait_until_ready();
}

#[track_caller]
fn push_as_safe(shop: &Scenario) {
    shop.run(CHECK).succeeds("0 errors");
    shop.push();
    shop.wait_until_ready();
}

/// The new Kustomization has a dependency to wait for, as most have, so the old one is faster.
fn rename(shop: &Scenario, status: i32, saying: &str) {
    shop.remove("cluster", &kustomization("old"));
    shop.add("cluster", [kustomization("new").spec("path: ./old, dependsOn: [{name: base}]")]);
    shop.add("base", [deployment("slow", SLOW)]);
    shop.run(CHECK).ends(status, saying);
    shop.push();
    shop.wait_until("the old one is gone", |record| record.get("old").is_none());
    shop.finish_rollout("slow");
    shop.wait_until_ready();
}

fn with_a_claim(name: &str) -> Scenario {
    let shop = Cluster::shared().scenario(name);
    shop.add("cluster", [kustomization("base").spec("wait: true"), kustomization("old")]);
    shop.add("base", [config_map("base")]);
    shop.add("old", [claim(), config_map("old")]);
    start(&shop);
    shop
}

#[test]
fn a_rename_deletes_a_claim() {
    let shop = with_a_claim("renamed");
    rename(&shop, 1, "`deletionPolicy: Orphan` on renamed/old");
    assert_eq!(listed(&shop, "pvc"), "data(deleted)");
}

#[test]
fn a_rename_after_orphaning_keeps_it() {
    let shop = with_a_claim("orphaned");
    shop.add("cluster", [kustomization("old").spec("deletionPolicy: Orphan")]);
    push_as_safe(&shop);
    rename(&shop, 0, "0 errors");
    assert_eq!(listed(&shop, "pvc"), "data");
}

fn move_to_a_later_one(shop: &Scenario, claim: Manifest) {
    shop.remove("old", &claim);
    shop.add("cluster", [kustomization("new").spec("dependsOn: [{name: old}]")]);
    shop.add("new", [claim]);
}

#[test]
fn a_move_deletes_a_claim() {
    let shop = with_a_claim("moved");
    move_to_a_later_one(&shop, claim());
    shop.run(CHECK).fails(1, "`kustomize.toolkit.fluxcd.io/prune: disabled`");
    shop.push();
    shop.wait_until_ready();
    assert_eq!(listed(&shop, "pvc"), "data(deleted)");
}

#[test]
fn a_move_of_a_protected_claim_keeps_it() {
    let shop = with_a_claim("protected");
    let protected =
        claim().with("metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}");
    shop.add("old", [protected.clone()]);
    push_as_safe(&shop);
    move_to_a_later_one(&shop, protected);
    push_as_safe(&shop);
    shop.add("new", [claim()]);
    push_as_safe(&shop);
    assert_eq!(listed(&shop, "pvc --selector kustomize.toolkit.fluxcd.io/name=new"), "data");
}

/// An operator and one object that it has to finalize, each in a Kustomization of its own.
struct Operator {
    shop: Scenario,
    group: String,
}

impl Operator {
    fn start(name: &str, spec_of_users: &str) -> Self {
        let (shop, group) = (Cluster::shared().scenario(name), format!("{name}.example.com"));
        let users = kustomization("gadgets").spec(spec_of_users);
        shop.add("cluster", [kustomization("platform"), users]);
        shop.add("platform", [kustomization("operator")]);
        shop.add("operator", [crd(&group), deployment("operator", WORKING), config_map("stays")]);
        let finalized = widget(&group, "one").with("metadata: {finalizers: [example.com/clean]}");
        shop.add("gadgets", [finalized, config_map("stays-too")]);
        start(&shop);
        Self { shop, group }
    }

    fn widgets(&self) -> String {
        listed(&self.shop, &format!("widgets.{}", self.group))
    }

    /// No pod runs here, so this does the operator's work, as long as its Deployment exists.
    fn finalize(&self) {
        if listed(&self.shop, "deployments") == "operator" && self.widgets() == "one(deleted)" {
            let target = format!("widgets.{}/one -n {}", self.group, self.shop.name);
            let patch = r#"{"metadata":{"finalizers":null}}"#;
            self.shop.run(&format!("kubectl patch {target} --type merge --patch {patch}")).ok();
        }
    }

    fn remove_the_user(&self) {
        self.shop.remove("gadgets", &widget(&self.group, "one"));
    }

    fn remove_the_provider(&self) {
        self.shop.remove("operator", &crd(&self.group));
        self.shop.remove("operator", &deployment("operator", WORKING));
    }

    fn is_defined(&self) -> bool {
        !listed(&self.shop, &format!("crd --field-selector metadata.name=widgets.{}", self.group))
            .is_empty()
    }
}

const AFTER_THE_OPERATOR: &str = "dependsOn: [{name: operator}]";

#[test]
fn a_provider_that_goes_with_its_user_leaves_that_hanging() {
    let operator = Operator::start("together", AFTER_THE_OPERATOR);
    operator.remove_the_user();
    operator.remove_the_provider();
    operator.shop.run(CHECK).fails(1, "delete the objects that need it in one commit");
    operator.shop.push();
    operator.shop.wait_until_ready();
    operator.finalize();
    assert_eq!(operator.widgets(), "one(deleted)");
    assert!(operator.is_defined());
}

#[test]
fn a_provider_that_goes_after_its_user_leaves_nothing() {
    let operator = Operator::start("inturn", AFTER_THE_OPERATOR);
    operator.remove_the_user();
    push_as_safe(&operator.shop);
    operator.finalize();
    operator.remove_the_provider();
    push_as_safe(&operator.shop);
    eventually("the CRD is gone", || !operator.is_defined());
}

#[test]
fn deleting_in_the_reverse_order_leaves_nothing() {
    // The user has no dependency on the operator, and the operator is nested more deeply.
    let operator = Operator::start("teardown", "retryInterval: 2s");
    let shop = &operator.shop;
    let plan = shop.run("syncwaves plan cluster --reverse --format json").json();
    for object in plan["objects"].as_array().unwrap() {
        let name = object["name"].as_str().unwrap();
        shop.run(&format!("kubectl delete kustomization/{name} -n teardown --timeout 2m")).ok();
        operator.finalize();
    }
    let all = "kustomizations,gitrepositories,deployments,configmaps";
    eventually("all is gone", || !operator.is_defined() && listed(shop, all).is_empty());
}
