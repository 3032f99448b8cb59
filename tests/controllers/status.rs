//! `status` on the conditions that the controllers really write.

use itertools::Itertools;

use crate::support::cluster::kubelet::{BROKEN, WORKING};
use crate::support::cluster::manifests::{
    Manifest, config_map, crd, deployment, kustomization, object, secret, widget,
};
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

#[test]
fn ten_failures_that_no_dependency_joins_have_one_cause() {
    let shop = Cluster::start().scenario("shop");
    shop.configure("");
    shop.add("cluster", [kustomization("operator").spec("wait: true")]);
    shop.add("operator", [config_map("operator")]);
    shop.bootstrap();
    shop.wait_until_ready();
    a_missing_crd(&shop);
    a_missing_secret(&shop);
    a_dead_webhook(&shop);
    a_failing_source(&shop);
}

fn users() -> Vec<String> {
    (0..10).map(|number| format!("user{number}")).collect()
}

/// Gives each user one more object and more fields, and waits until all have failed on that.
fn break_users(shop: &Scenario, spec: &str, content: impl Fn(&str) -> Manifest, words: &str) {
    for name in users() {
        shop.add("cluster", [kustomization(&name).spec(spec)]);
        shop.add(&name, [content(&name)]);
    }
    shop.push();
    shop.wait_until("each user has failed", |record| {
        let has_failed = |user: &Live| user.condition("Ready", "message").contains(words);
        users().iter().all(|name| record.all(&[name], has_failed))
    });
}

/// Pushes the cure, and has each user try again.
fn mend(shop: &Scenario) {
    shop.push();
    shop.wait_until("the operator has the commit", |record| {
        record.all(&["operator"], |own| {
            own.text("/status/lastAppliedRevision").ends_with(&shop.commit())
        })
    });
    shop.settle();
    shop.wait_until_ready();
    assert_eq!(causes(shop), [""; 0]);
}

fn a_missing_crd(shop: &Scenario) {
    let group = "status.example.com";
    // Its build is refused before the CRD is applied.
    let refused = object("v1", "Namespace", "Not_A_Name");
    shop.add("operator", [crd(group), refused.clone()]);
    break_users(shop, "", |name| widget(group, name), "no matches for kind");
    shop.wait_until("the operator has failed", |record| {
        record.all(&["operator"], Live::has_failed)
    });
    let headline = ["Kustomization shop/operator", "holds up 10 objects"];
    assert_only_cause(shop, &headline, "for want of the API group status.example.com");
    shop.remove("operator", &refused);
    mend(shop);
}

fn a_missing_secret(shop: &Scenario) {
    let spec = "postBuild: {substituteFrom: [{kind: Secret, name: settings}]}";
    break_users(shop, spec, config_map, "substitute from");
    shop.settle();
    assert_only_cause(shop, &["Secret shop/settings", "holds up 10 objects"], "substitute from");
    shop.add("operator", [secret("settings")]);
    mend(shop);
}

fn a_dead_webhook(shop: &Scenario) {
    let webhook = object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        "dead",
    )
    .with(
        "webhooks: [{name: check.example.com, admissionReviewVersions: [v1], sideEffects: None, \
             clientConfig: {service: {namespace: shop, name: absent}}, rules: [{apiGroups: [''], \
             apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]}]",
    );
    shop.add("operator", [webhook.clone()]);
    mend(shop);
    break_users(shop, "", |name| object("v1", "ServiceAccount", name), "failed calling webhook");
    shop.settle();
    assert_only_cause(
        shop,
        &["the webhook shop/absent", "holds up 10 objects"],
        "check.example.com",
    );
    shop.remove("operator", &webhook);
    mend(shop);
}

/// All that it feeds stays Ready.
fn a_failing_source(shop: &Scenario) {
    shop.add("cluster", [shop.source().spec("ref: {branch: gone}")]);
    shop.apply("cluster/flux-system.gitrepository.yaml");
    shop.wait_until("the source has failed", |record| {
        record
            .all(&["GitRepository/flux-system"], |own| own.condition("Ready", "status") == "False")
    });
    let headline = ["GitRepository shop/flux-system", "holds up 12 objects"];
    assert_only_cause(shop, &headline, "gone");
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

    // A poll is a line in the log of kubectl for each kind.
    shop.folder.write(
        "bin/kubectl",
        "#!/bin/sh\necho \"$*\" >>asked\nPATH=${PATH#*:} exec kubectl \"$@\"\n",
    );
    shop.folder
        .write("wait.sh", "chmod +x bin/kubectl; PATH=$PWD/bin:$PATH syncwaves status --wait 10m");
    shop.run("sh wait.sh").fails(1, "waiting longer would not help");
    assert_eq!(shop.folder.read("asked").matches("get kustomizations").count(), 2);
}
