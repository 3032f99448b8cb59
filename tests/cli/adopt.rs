//! `adopt` on rendered streams.

use proptest::prelude::*;

use crate::support::simulation::{Object, Stage, simulate};
use crate::support::{Folder, Run, documents, edges, kustomization, release, seeded};
use crate::{applied_by, configured};

/// Runs a command with the config that `adopt` proposes.
fn adopted(stream: &str, command: &str) -> Run {
    Folder::with(&[("waves.yaml", &configured("adopt -", "", stream).ok())])
        .pipe(&format!("syncwaves {command} --config waves.yaml"), stream)
}

#[test]
fn a_ready_expression_survives_even_across_waves() {
    let stream = release("a", None, "")
        + &release("b", None, "dependsOn: [{name: a}]")
        + &release("c", None, "dependsOn: [{name: a, readyExpr: 'x'}, {name: b}]");
    assert_eq!(documents(&adopted(&stream, "").ok())[2]["spec"]["dependsOn"][0]["readyExpr"], "x");
}

#[test]
fn an_object_with_a_missing_dependency_is_left_as_it_is() {
    let stream =
        release("a", None, "") + &release("b", None, "dependsOn: [{name: gone}, {name: a}]");
    configured("adopt -", "", &stream).succeeds("HelmRelease b: its dependency gone was not found");
    assert_eq!(adopted(&stream, "").ok(), stream);
}

#[test]
fn a_child_is_not_made_to_wait_for_its_waiting_parent() {
    let plain = |name, spec| kustomization(name, None, name, spec);
    let stream = [
        plain("parent", "wait: true"),
        plain("base", ""),
        applied_by("parent", &plain("child", "dependsOn: [{name: base}]")),
        plain("top", "dependsOn: [{name: parent}, {name: base}]"),
    ];
    configured("adopt -", "", &stream.concat()).succeeds("flux-system/parent: that would deadlock");
    assert_eq!(adopted(&stream.concat(), "check - --format json").findings(), [""; 0]);
}

#[test]
fn a_dependency_that_the_waves_dropped_stays_dropped() {
    let stream = [
        release("db", Some(1), ""),
        release("web", Some(2), "dependsOn: [{name: cache}]"),
        release("cache", None, ""),
        release("queue", None, "dependsOn: [{name: db}]"),
        release("worker", None, "dependsOn: [{name: queue}]"),
        release("logs", None, ""),
        release("agent", None, "dependsOn: [{name: logs}]"),
    ]
    .concat();
    configured("adopt -", "", &stream)
        .succeeds("2 objects in 2 waves")
        .succeeds("HelmRelease queue: it needs `existing: keep`");
    assert_eq!(edges(&adopted(&stream, "").ok()), edges(&configured("", "", &stream).ok()));
}

#[test]
fn names_from_an_env_file_still_count_as_external() {
    let folder = Folder::with(&[("syncwaves.env", "sync-wave0=vault")]);
    let config =
        folder.pipe("syncwaves adopt - --config syncwaves.env", release("a", None, "")).ok();
    assert_eq!(documents(&config)[0]["spec"], documents("{roots: [vault], external: [vault]}")[0]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_order_stays_and_nothing_waits_for_a_leaf(lists in prop::collection::vec(prop::collection::btree_set(0..9usize, 0..4), 2..10)) {
        let objects = |lists: Vec<Vec<usize>>| lists.into_iter().map(|depends_on| Object { depends_on, ..Object::default() }).collect::<Vec<_>>();
        let before = objects(lists.iter().enumerate().map(|(own, list)| list.range(..own).copied().collect()).collect());
        let manifest = |(own, object): (usize, &Object)| {
            let dependencies: String = object.depends_on.iter().map(|target| format!("{{name: r{target}}}, ")).collect();
            release(&format!("r{own}"), None, &format!("dependsOn: [{dependencies}]"))
        };
        let stream: String = before.iter().enumerate().map(manifest).collect();
        let lists = edges(&adopted(&stream, "").ok()).into_values();
        let after = objects(lists.map(|names| names.iter().map(|name| name[2..].parse().unwrap()).collect()).collect());
        for broken in 0..before.len() {
            let [old, new] = [&before, &after].map(|objects| simulate(objects, Some(broken)));
            prop_assert!(old.iter().zip(&new).all(|(old, new)| new <= old));
            prop_assert_eq!(old.contains(&Stage::Applied), new.contains(&Stage::Applied));
        }
        let depth = |run: Run| run.json()["clusters"][0]["depth"].clone();
        prop_assert_eq!(depth(adopted(&stream, "plan - --format json")), depth(configured("plan - --format json", "", &stream)));
    }
}
