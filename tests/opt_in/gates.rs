//! Three waves of HelmReleases under each gate: the install, and a fix while wave 1 is broken.

use crate::support::cluster::kubelet::{BROKEN, SLOW, WORKING};
use crate::support::cluster::manifests::{kustomization, release, release_of, widget};
use crate::support::cluster::{Cluster, Live, Scenario};

const FIXED: &str = "working:fixed";

fn install_in_order(gate: &str) -> Scenario {
    let shop = Cluster::shared_with_helm().scenario(&format!("gate{gate}"));
    shop.configure(&format!("gate: {gate}"));
    shop.add_app_chart();
    shop.add("cluster", ["data", "backend", "frontend"].map(kustomization));
    shop.add("data", [release("database", SLOW).wave(1)]);
    shop.add("backend", [release("api", WORKING).wave(2)]);
    shop.add("frontend", [release("web", WORKING).wave(3)]);
    shop.run("syncwaves lock").ok();

    shop.bootstrap();
    let held_up = if gate == "commit" { ["backend", "frontend"] } else { ["api", "web"] };
    shop.wait_until("wave 1 holds up the others", |record| {
        record.all(&["database"], Live::has_started) && record.all(&held_up, Live::is_blocked)
    });
    shop.finish_rollout("database");
    let record = shop.wait_until_ready();
    record.assert_order(&[&["database"], &["api"], &["web"]]);
    record.assert_no_failure();
    shop
}

fn break_wave_1(shop: &Scenario) {
    shop.add("data", [release("database", BROKEN).wave(1).spec("timeout: 10s")]);
    shop.push();
    shop.wait_until("wave 1 has failed", |record| record.all(&["database"], Live::has_failed));
}

fn push_a_fix_to_wave_3(shop: &Scenario) {
    shop.add("frontend", [release("web", FIXED).wave(3)]);
    shop.push();
}

fn assert_the_fix_goes_out(shop: &Scenario) {
    let record = shop.wait_until("wave 3 is upgraded", |record| {
        record.all(&["web"], |web| web.is_ready() && web.text("/spec/values/image") == FIXED)
    });
    assert!(record.all(&["database"], Live::has_failed), "{record}");
    assert_eq!(shop.image_of("web"), FIXED);
}

fn assert_the_fix_waits_at(shop: &Scenario, blocked: &str) {
    shop.wait_until("wave 3 is held up", |record| record.all(&[blocked], Live::is_blocked));
    shop.reconcile(blocked);
    assert_eq!(shop.image_of("web"), WORKING);

    shop.add("data", [release("database", WORKING).wave(1)]);
    shop.push();
    shop.wait_until_ready();
    assert_eq!(shop.image_of("web"), FIXED);
}

#[test]
fn under_ready_waves_install_in_order_and_a_fix_waits() {
    let shop = install_in_order("ready");
    break_wave_1(&shop);
    // Wave 2 notices the failure, and passes it on, only when it next reconciles.
    shop.reconcile("api");
    push_a_fix_to_wave_3(&shop);
    assert_the_fix_waits_at(&shop, "web");
}

#[test]
fn under_commit_waves_install_in_order_and_a_fix_waits() {
    let shop = install_in_order("commit");
    break_wave_1(&shop);
    push_a_fix_to_wave_3(&shop);
    assert_the_fix_waits_at(&shop, "frontend");
}

#[test]
fn under_install_waves_install_in_order_and_a_fix_goes_out() {
    let shop = install_in_order("install");
    break_wave_1(&shop);
    shop.reconcile("api");
    push_a_fix_to_wave_3(&shop);
    assert_the_fix_goes_out(&shop);
}

#[test]
fn the_install_gate_holds_what_failed_its_first_attempt() {
    let shop = Cluster::shared_with_helm().scenario("attempted");
    shop.configure("gate: install");
    shop.add_app_chart();
    shop.add_chart("early", &[widget("absent.example.com", "first")]);
    shop.add("cluster", ["data", "backend"].map(kustomization));
    shop.add("data", [release("database", WORKING).wave(1)]);
    shop.add("backend", [release_of("api", "early").wave(2)]);
    shop.run("syncwaves lock").ok();
    shop.bootstrap();
    shop.wait_until("the first attempt has failed", |record| {
        record.all(&["api"], Live::has_failed)
    });
    break_wave_1(&shop);

    shop.add("backend", [release("api", FIXED).wave(2)]);
    shop.push();
    shop.wait_until("the correction is held", |record| {
        record.all(&["api"], |api| api.is_blocked() && api.text("/spec/values/image") == FIXED)
    });
    let record = shop.reconcile("api");
    assert!(record.all(&["api"], |api| api.has_started() && api.is_blocked()), "{record}");
    shop.add("data", [release("database", WORKING).wave(1)]);
    shop.push();
    shop.wait_until_ready();
}
