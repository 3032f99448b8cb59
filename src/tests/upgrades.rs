//! What `gate: commit` adds, and what it cannot.

use itertools::Itertools;

use super::fixture::*;
use crate::finding::{Finding, Scope};

/// The releases r1, r2 and so on, each in the wave of its number.
fn commit_gate(waves: usize) -> String {
    let waves = (1..=waves).map(|wave| format!("{{wave: {wave}, members: [r{wave}]}}")).join(",");
    format!("gate: commit, waves: [{waves}]")
}

/// A Kustomization for each of them, with these fields.
fn one_each(specs: &[&str]) -> Fixture {
    let mut all = repository();
    for (number, spec) in (1..).zip(specs) {
        all = all.build(&format!("k{number}"), spec, &[release(&format!("r{number}"), "")]);
    }
    all.with(&commit_gate(specs.len()))
}

#[test]
fn each_kustomization_follows_the_one_before_which_awaits_its_release() {
    assert_eq!(one_each(&["", "", ""]).additions(), "k1[r1] k2<k1 k2[r2] k3<k2");
    assert_eq!(
        one_each(&["wait: true", "dependsOn: [{name: k1}]", ""]).additions(),
        "k2[r2] k3<k2"
    );
    assert_eq!(one_each(&["", "", ""]).codes(Scope::Cluster), "");
}

#[test]
fn releases_of_one_kustomization_need_nothing_until_another_follows() {
    let both = repository().build("both", "", &[release("r1", ""), release("r2", "")]);
    assert_eq!(both.with(&commit_gate(2)).additions(), "");
    let all = both.build("last", "", &[release("r3", "")]).with(&commit_gate(3));
    assert_eq!(all.additions(), "both[r1] both[r2] last<both");
}

#[test]
fn a_pair_that_cannot_be_ordered_is_named_with_its_cause() {
    let around = repository().build("outer", "", &[release("r1", ""), release("r3", "")]);
    let around = around.build("inner", "", &[release("r2", "")]).with(&commit_gate(3));
    let bootstrapped = repository().bootstrap(release("r1", ""));
    let bootstrapped = bootstrapped.build("k2", "", &[release("r2", "")]).with(&commit_gate(2));
    for (all, cause, pair) in [
        (one_each(&["", "sourceRef: {kind: Bucket, name: second}"]), "has another source", [2, 1]),
        (one_each(&["", "dependsOn: [{name: k1, readyExpr: x}]"]), "has a `readyExpr`", [2, 1]),
        (bootstrapped, "not applied by exactly one Kustomization", [2, 1]),
        (around, "which waits for it", [3, 2]),
    ] {
        let pair = format!("default/r{} may upgrade before default/r{}", pair[0], pair[1]);
        assert_says(&all.finding("unordered-upgrade"), &[cause, &pair]);
        assert!(!all.findings(Scope::Cluster).iter().any(Finding::is_error), "{cause}");
    }
}

#[test]
fn releases_that_another_cluster_applies_are_not_taken_for_ordered() {
    let mut spoke = repository().with(&commit_gate(2));
    for number in [1, 2] {
        let (name, remote) = (format!("hub{number}"), "kubeConfig: {secretRef: {name: spoke}}");
        spoke = spoke.build(&name, remote, &[release(&format!("r{number}"), "")]);
    }
    assert_says(&spoke.finding("unordered-upgrade"), &["default/r2 may upgrade before default/r1"]);
}

#[test]
fn no_upgrade_is_ordered_against_a_need() {
    let first = repository().build("k1", "", &[release("r1", ""), widget(GROUP), crd("b.example")]);
    let (guessed, in_a_loop) = (release_of("widgets", ""), crd(GROUP) + &widget("b.example"));
    for provider in [crd(GROUP), guessed, in_a_loop] {
        let all = first.clone().build("k2", "", &[release("r2", ""), provider]);
        let all = all.with(&commit_gate(2));
        assert_eq!(all.additions(), "");
        let said = all.finding("unordered-upgrade");
        assert_says(&said, &["default/r2 may upgrade before default/r1"]);
    }
}

#[test]
fn every_member_of_every_earlier_wave_is_followed() {
    let waves = "{wave: 1, members: [r1]}, {wave: 2, members: [r2, r3]}, {wave: 3, members: [r4]}";
    let config = format!("gate: commit, waves: [{waves}]");
    assert_eq!(
        one_each(&[""; 4]).with(&config).additions(),
        "k1[r1] k2<k1 k2[r2] k3<k1 k3[r3] k4<k2 k4<k3"
    );
    // The second wave cannot pass the first one on.
    let elsewhere = "sourceRef: {kind: Bucket, name: second}";
    let all = one_each(&["", elsewhere, elsewhere, ""]).with(&config);
    assert_eq!(all.additions(), "k1[r1] k4<k1");
}

#[test]
fn a_chart_that_changes_past_its_kustomization_is_named() {
    let source = |name| {
        manifest("source.toolkit.fluxcd.io/v1", "OCIRepository", &format!("default/{name}"), "")
    };
    let tagged = |name| release(name, &format!("chartRef: {{kind: OCIRepository, name: {name}}}"));
    let from =
        |kind| release("r1", &format!("chart: {{spec: {{sourceRef: {{kind: {kind}, name: a}}}}}}"));
    let checked = "healthChecks: [{kind: OCIRepository, namespace: default, name: r1}]";
    for (spec, first, apart, cause) in [
        ("", tagged("r1") + &source("r1"), String::new(), Some("until its new tag is pulled")),
        ("wait: true", tagged("r1") + &source("r1"), String::new(), None),
        (checked, tagged("r1") + &source("r1"), String::new(), None),
        ("wait: true", tagged("r1"), source("r1"), Some("applied by different")),
        ("wait: true", from("GitRepository"), String::new(), Some("its chart in Git")),
        ("", from("HelmRepository"), String::new(), None),
    ] {
        let all =
            repository().build("k1", spec, &[first]).build("k2", "", &[tagged("r2"), source("r2")]);
        let all = all.bootstrap(apart).with(&commit_gate(2));
        match cause {
            Some(cause) => assert_says(&all.finding("unordered-upgrade"), &[cause, "default/r1"]),
            None => assert_eq!(all.codes(Scope::Cluster), "", "{spec}"),
        }
    }
}
