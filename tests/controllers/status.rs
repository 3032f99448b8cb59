//! `status` on the conditions that the controllers really write.

use itertools::Itertools;

use crate::support::cluster::kubelet::{BROKEN, WORKING};
use crate::support::cluster::manifests::{config_map, deployment, kustomization};
use crate::support::cluster::{Cluster, Live, Scenario};

/// The paragraphs of `status` that each name a cause.
fn causes(scenario: &Scenario) -> Vec<String> {
    let status = scenario.run("syncwaves status --context admin").ok();
    status.split("\nCause: ").skip(1).map(str::to_owned).collect()
}

#[track_caller]
fn assert_only_cause(scenario: &Scenario, headline: &[&str], detail: &str) {
    let causes = causes(scenario);
    let [cause] = &causes[..] else { panic!("not one cause:\n{}", causes.iter().join("\n")) };
    let first_line = cause.lines().next().unwrap();
    assert!(headline.iter().all(|words| first_line.contains(words)), "{cause}");
    assert!(cause.contains(detail), "{cause}");
}

/// The faults come one after another, since `status` reads the whole cluster.
#[test]
fn status_names_the_true_cause() {
    let shop = Cluster::start().scenario("shop");
    a_broken_first_wave(&shop);
    a_missing_dependency(&shop);
    a_deadlock(&shop);
}

fn a_broken_first_wave(shop: &Scenario) {
    for (name, wave) in [("cache", 1), ("database", 1), ("api", 2), ("web", 3)] {
        shop.add("cluster", [kustomization(name).wave(wave).spec("wait: true")]);
        shop.add(name, [config_map(name)]);
    }
    shop.add("database", [deployment("postgres", BROKEN)]);
    shop.run("syncwaves lock cluster").ok();
    shop.bootstrap();
    shop.wait_until("the first wave has failed", |record| {
        record.all(&["flux-system", "cache"], Live::is_ready)
            && record.all(&["database"], Live::has_failed)
            && record.all(&["api", "web"], Live::is_blocked)
    });
    assert_only_cause(shop, &["shop/database", "holds up 2 objects"], "Deployment/shop/postgres");

    shop.add("database", [deployment("postgres", WORKING)]);
    shop.push();
    shop.wait_until_ready();
    assert_eq!(causes(shop), [""; 0]);
}

fn a_missing_dependency(shop: &Scenario) {
    shop.add("cluster", [kustomization("mail").spec("dependsOn: [{name: queue}]")]);
    shop.add("cluster", [kustomization("newsletter").spec("dependsOn: [{name: mail}]")]);
    for name in ["queue", "mail", "newsletter"] {
        shop.add(name, [config_map(name)]);
    }
    shop.push();
    shop.settle();
    assert_only_cause(shop, &["shop/queue", "holds up 2 objects"], "does not exist");

    shop.add("cluster", [kustomization("queue")]);
    shop.push();
    shop.wait_until_ready();
    assert_eq!(causes(shop), [""; 0]);
}

/// A parent waits for a child that depends on it.
fn a_deadlock(shop: &Scenario) {
    shop.add("cluster", [kustomization("platform").spec("wait: true, timeout: 30s")]);
    shop.add("cluster", [kustomization("reports").spec("dependsOn: [{name: platform}]")]);
    shop.add("platform", [kustomization("tracing").spec("dependsOn: [{name: platform}]")]);
    for name in ["reports", "tracing"] {
        shop.add(name, [config_map(name)]);
    }
    shop.run("syncwaves check cluster").fails(1, "error[deadlock]");
    shop.push();
    shop.settle();
    assert_only_cause(shop, &["shop/platform"], "shop/tracing");
}
