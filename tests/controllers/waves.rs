//! Waves of Kustomizations that span builds, through `fix`, and from `lock` to `unlock`.

use crate::support::cluster::kubelet::{SLOW, WORKING};
use crate::support::cluster::manifests::{deployment, kustomization};
use crate::support::cluster::{Cluster, Live, Record, Scenario, Step};

const WAVES: [&[&str]; 3] = [&["storage", "network"], &["database"], &["api", "web"]];

/// Three builds hold the waves, and no build holds a whole one but the second.
fn shop(name: &str) -> Scenario {
    let shop = Cluster::shared().scenario(name);
    let member = |name, wave| kustomization(name).wave(wave).spec("wait: true");
    shop.add("cluster", [kustomization("platform"), kustomization("apps"), member("network", 1)]);
    shop.add("platform", [member("storage", 1), member("api", 3)]);
    shop.add("apps", [member("database", 2), member("web", 3)]);
    shop.add("storage", [deployment("storage", SLOW)]);
    for name in ["network", "database", "api", "web"] {
        shop.add(name, [deployment(name, WORKING)]);
    }
    shop
}

/// Every applied object, with the ID that it would lose if it were pruned and made again.
fn applied(shop: &Scenario) -> String {
    let kinds = "deployments,kustomizations,gitrepositories";
    let columns =
        "KIND:.kind,NAME:.metadata.name,ID:.metadata.uid,ENDS:.metadata.deletionTimestamp";
    shop.run(&format!("kubectl get {kinds} -n {} -o custom-columns={columns}", shop.name)).ok()
}

fn come_up_in_order(shop: &Scenario) -> Record {
    shop.bootstrap();
    shop.wait_until("only the slow member holds up the later waves", |record| {
        record.all(&["network"], Live::is_ready)
            && record.all(&["database", "api", "web"], Live::is_blocked)
    });
    shop.finish_rollout("storage");
    let record = shop.wait_until_ready();
    record.assert_order(&WAVES);
    assert_eq!(record.get("database").unwrap().depends_on(), ["network", "storage"]);
    record
}

#[test]
fn fixed_waves_come_up_in_order() {
    let shop = shop("fixed");
    shop.order_with("fix");
    come_up_in_order(&shop).assert_no_failure();
}

#[test]
fn locked_waves_come_up_in_order_and_unlock_prunes_nothing() {
    let shop = shop("locked");
    shop.order_with("lock");
    come_up_in_order(&shop);

    let before = applied(&shop);
    shop.run("syncwaves unlock").ok();
    shop.push();
    let unlocked = shop.wait_until_ready();
    assert!(unlocked.objects().all(|object| object.depends_on().is_empty()), "{unlocked}");
    assert_eq!(applied(&shop), before);
    assert_eq!(unlocked.took(Step::Deleted).count(), 0);
    unlocked.assert_no_failure();
}

#[test]
fn without_a_lock_the_same_waves_order_nothing() {
    let shop = shop("unlocked");
    shop.bootstrap();
    let record = shop.wait_until("the last wave is Ready", |record| {
        record.all(WAVES[2], Live::is_ready) && record.all(&["storage"], Live::has_started)
    });
    assert!(!record.get("storage").unwrap().is_ready());

    shop.finish_rollout("storage");
    assert!(!shop.wait_until_ready().is_in_order("storage", "web"));
}

#[test]
fn locked_waves_order_a_later_commit_too() {
    let shop = shop("upgraded");
    shop.add("storage", [deployment("storage", WORKING)]);
    shop.run("syncwaves lock cluster").ok();
    shop.bootstrap();
    let installed = shop.wait_until_ready();

    for name in WAVES.concat() {
        shop.add(name, [deployment(name, "working:2")]);
    }
    shop.push();
    let upgraded = shop.wait_until_ready().since(&installed);
    upgraded.assert_order(&WAVES);
    upgraded.assert_no_failure();
}
