//! Three waves of Kustomizations under each gate: the install, and a fix while wave 1 is broken.

use crate::support::cluster::kubelet::{BROKEN, SLOW, WORKING};
use crate::support::cluster::manifests::{config_map, deployment, kustomization};
use crate::support::cluster::{Cluster, Live, Scenario};

const FIXED: &str = "working:fixed";

fn install_in_order(gate: &str) -> Scenario {
    let shop = Cluster::shared().scenario(&format!("gate{gate}"));
    shop.configure(&format!("gate: {gate}"));
    for (name, wave, image) in [("database", 1, SLOW), ("api", 2, WORKING), ("web", 3, WORKING)] {
        shop.add("cluster", [kustomization(name).wave(wave).spec("wait: true")]);
        shop.add(name, [deployment(name, image)]);
    }
    shop.run("syncwaves lock").ok();

    shop.bootstrap();
    shop.wait_until("wave 1 holds up the others", |record| {
        record.all(&["database"], Live::has_started)
            && record.all(&["api", "web"], Live::is_blocked)
    });
    shop.finish_rollout("database");
    let record = shop.wait_until_ready();
    record.assert_order(&[&["database"], &["api"], &["web"]]);
    record.assert_no_failure();
    shop
}

fn break_wave_1_and_push_a_fix_to_wave_3(shop: &Scenario) {
    shop.add("database", [deployment("database", BROKEN)]);
    shop.push();
    shop.wait_until("wave 1 has failed", |record| record.all(&["database"], Live::has_failed));
    shop.add("web", [deployment("web", FIXED)]);
    shop.push();
}

fn assert_a_fix_waits_for_wave_1(shop: &Scenario) {
    break_wave_1_and_push_a_fix_to_wave_3(shop);
    let record = shop.settle();
    assert!(record.all(&["api", "web"], Live::is_blocked), "{record}");
    assert_eq!(shop.image_of("web"), WORKING);

    shop.add("database", [deployment("database", WORKING)]);
    shop.push();
    shop.wait_until_ready();
    assert_eq!(shop.image_of("web"), FIXED);
}

#[test]
fn under_ready_waves_install_in_order_and_a_fix_waits() {
    assert_a_fix_waits_for_wave_1(&install_in_order("ready"));
}

#[test]
fn under_commit_waves_install_in_order_and_a_fix_waits() {
    assert_a_fix_waits_for_wave_1(&install_in_order("commit"));
}

#[test]
fn under_install_waves_install_in_order_and_a_fix_goes_out() {
    let shop = install_in_order("install");
    break_wave_1_and_push_a_fix_to_wave_3(&shop);
    let commit = shop.commit();
    let has_the_fix =
        |it: &Live| it.is_ready() && it.text("/status/lastAppliedRevision").ends_with(&commit);
    shop.wait_until("only wave 1 is not Ready", |record| {
        record.all(&["database"], Live::has_failed) && record.all(&["api", "web"], has_the_fix)
    });
    assert_eq!(shop.image_of("web"), FIXED);
}

#[test]
fn the_install_gate_holds_what_failed_its_first_attempt() {
    let shop = Cluster::shared().scenario("attempted");
    shop.configure("gate: install");
    shop.add(
        "cluster",
        [kustomization("database").wave(1).spec("wait: true"), kustomization("api").wave(2)],
    );
    shop.add("database", [deployment("database", WORKING)]);
    shop.add("api", [config_map("api").or_in("absent")]);
    shop.run("syncwaves lock").ok();
    shop.bootstrap();
    shop.wait_until("the first attempt has failed", |record| {
        record.all(&["api"], Live::has_failed)
    });
    shop.add("database", [deployment("database", BROKEN)]);
    shop.push();
    shop.wait_until("wave 1 has failed", |record| record.all(&["database"], Live::has_failed));

    shop.add("api", [config_map("api")]);
    shop.push();
    let record = shop.settle();
    assert!(record.all(&["api"], |api| api.has_started() && api.is_blocked()), "{record}");
    shop.add("database", [deployment("database", WORKING)]);
    shop.push();
    shop.wait_until_ready();
}
