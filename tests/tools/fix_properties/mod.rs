//! What `check`, `fix` and `lock` promise, on generated repositories and against `flux build`.
//!
//! `SYNCWAVES_SEEDS=100..200` runs other seeds than the few that are kept here.

mod built;
mod dice;
mod fleet;
mod manifests;
mod seeds;

use std::collections::BTreeSet;

use built::{Built, Wait};
use fleet::{CLUSTERS, Fleet};
use manifests::{GROUPS, REMOTE_GROUP};
use seeds::for_each_fleet;
use serde_json::Value as Json;

use crate::support::{Folder, Run, only_adds_lines};

/// With these, a run reads all that a fleet has.
const ALL: &str = "--charts --var REGION=north";

/// No run may take for ever: `timeout` gives another exit code than these two.
#[track_caller]
fn syncwaves(folder: &Folder, arguments: &str) -> Run {
    let run = folder.run(&format!("timeout 300 syncwaves {arguments}"));
    assert!(matches!(run.code, 0 | 1), "{arguments}: {run:?}");
    run
}

fn errors_on_what_flux_gets(fleet: &Fleet) -> Vec<Json> {
    let report = syncwaves(&fleet.folder, &format!("check --format json {ALL}")).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let errors = findings.filter(|own| own["severity"] == "error" && own["about"] == "applied");
    let keys = ["code", "cluster", "file", "line", "objects", "message"];
    errors.map(|error| keys.map(|key| error[key].clone()).into_iter().collect()).collect()
}

#[test]
fn waves_change_no_error_on_what_flux_gets() {
    let reached = ["a cycle", "a missing dependency", "no error", "an error beside marks"];
    for_each_fleet(&reached, |fleet| {
        let errors = errors_on_what_flux_gets(fleet);
        for cluster in CLUSTERS {
            let (built, name) = (Built::of(fleet, cluster), format!("clusters/{cluster}"));
            let report = syncwaves(&fleet.folder, &format!("check --format json {ALL} {name}"));
            let has = |code| report.findings().iter().any(|own| own.ends_with(code));
            let has_a_cycle = report.json()["findings"].as_array().unwrap().iter().any(|own| {
                own["code"] == "cycle" && own["about"] == "applied" && own["severity"] == "error"
            });
            assert_eq!(has_a_cycle, built.has_a_cycle(), "{report:?}");
            let lacks_one = built.naming_nothing().next().is_some();
            assert!(!lacks_one || has("missing-dependency"), "{report:?}");
            fleet.note(has_a_cycle, "a cycle");
            fleet.note(lacks_one, "a missing dependency");
        }
        fleet.note(errors.is_empty(), "no error");
        fleet.replace_everywhere("sync-wave", "unrelated");
        assert_eq!(errors_on_what_flux_gets(fleet), errors);

        // The same once `fix` has written, and the author has gone on without it.
        fleet.replace_everywhere("unrelated", "sync-wave");
        syncwaves(&fleet.folder, &format!("fix {ALL}"));
        (0..3).for_each(|_| fleet.change());
        let errors = errors_on_what_flux_gets(fleet);
        fleet.note(!errors.is_empty() && !marks(fleet).is_empty(), "an error beside marks");
        fleet.replace_everywhere("sync-wave", "unrelated");
        assert_eq!(errors_on_what_flux_gets(fleet), errors);
    });
}

/// Each marked line, after its file.
fn marks(fleet: &Fleet) -> BTreeSet<String> {
    let of = |path: &String| {
        let text = fleet.folder.read(path);
        let lines = text.lines().filter(|line| line.contains("# syncwaves: "));
        lines.map(|line| format!("{path}: {}", line.trim())).collect::<Vec<_>>()
    };
    fleet.written.keys().flat_map(of).collect()
}

fn note_marks(fleet: &mut Fleet, features: &[(&str, &str, &'static str)]) {
    let marks = marks(fleet);
    for (folder, words, feature) in features {
        fleet.note(marks.iter().any(|it| it.starts_with(folder) && it.contains(words)), feature);
    }
}

/// Runs `fix` twice, and holds what it leaves against Flux.
#[track_caller]
fn assert_fix_is_sound(fleet: &Fleet) {
    let first = syncwaves(&fleet.folder, &format!("fix {ALL}"));
    let files = fleet.folder.files();
    let second = syncwaves(&fleet.folder, &format!("fix {ALL}"));
    assert!(fleet.folder.files() == files && second.code == first.code, "{first:?} {second:?}");
    for (path, own) in fleet.written.iter().filter(|(_, own)| !own.contains("dependsOn: [")) {
        assert!(only_adds_lines(own.as_bytes(), fleet.folder.read(path).as_bytes()), "{path}");
    }
    for cluster in CLUSTERS {
        let built = Built::of(fleet, cluster);
        assert!(fleet.has_mistakes || !built.has_a_cycle());
        for wait in built.naming_nothing() {
            let name = |id: &str| id.rsplit(['/', '-']).next().unwrap().to_owned();
            let pair = (name(&wait.from), name(&wait.to));
            assert!(fleet.hand_written.contains(&pair), "{cluster}: {wait:?}\n{first:?}");
        }
    }
}

#[test]
fn fix_ends_settles_and_leaves_no_wait_that_names_nothing() {
    let written = [
        ("base/", "an earlier wave", "a wave in the base"),
        ("tenant/", "an earlier wave", "a wave for tenants"),
        ("", "for the API group", "a need"),
        ("", "- apiVersion: helm", "a health check"),
    ];
    let reached = [&written.map(|own| own.2)[..], &["a line whose target went"]].concat();
    for_each_fleet(&reached, |fleet| {
        assert_fix_is_sound(fleet);
        note_marks(fleet, &written);
        // A cluster with an error keeps its files, stale lines and all.
        if fleet.has_mistakes {
            return;
        }
        (0..3).for_each(|_| fleet.change());
        let before = marks(fleet);
        assert_fix_is_sound(fleet);
        fleet.note(!before.is_subset(&marks(fleet)), "a line whose target went");

        fleet.replace_everywhere("sync-wave", "unrelated");
        fleet.replace_everywhere("isUsed: true", "isUsed: false");
        for group in GROUPS.into_iter().chain([REMOTE_GROUP]) {
            fleet.replace_everywhere(&format!("{group}/v1\nkind: Thing"), "v1\nkind: ConfigMap");
        }
        let last = syncwaves(&fleet.folder, &format!("fix {ALL}"));
        for (path, own) in &fleet.written {
            assert_eq!(fleet.folder.read(path), *own, "{path}, with no reason left: {last:?}");
        }
    });
}

#[test]
fn a_run_that_reads_less_removes_nothing() {
    let written = [
        ("", "--charts", "a line that rests on a chart"),
        ("", "name: regional", "a line that rests on a variable"),
        ("base/", "- name: ", "a line that rests on both clusters"),
    ];
    for_each_fleet(&written.map(|own| own.2), |fleet| {
        syncwaves(&fleet.folder, &format!("fix {ALL}"));
        note_marks(fleet, &written);
        let (fuller, marked) = (Folder::copy_of(&fleet.folder.path("")), marks(fleet));
        let [one, two] = CLUSTERS.map(|cluster| format!("{ALL} clusters/{cluster}"));
        for flags in ["", "--charts", "--var REGION=north", &one, &two, "clusters/one"] {
            fleet.folder = Folder::copy_of(&fuller.path(""));
            let (run, left) = (syncwaves(&fleet.folder, &format!("fix {flags}")), marks(fleet));
            let lost: Vec<_> = marked.difference(&left).collect();
            assert!(lost.is_empty(), "`fix {flags}` removes {lost:#?}: {run:?}");
        }
    });
}

#[test]
fn fix_and_lock_give_flux_the_same_order() {
    for_each_fleet(&["equal dependencies", "equal health checks"], |fleet| {
        let config = "spec: {groupBy: namespace, existing: keep, needs: order, gate: ready}";
        fleet.folder.write("syncwaves.yaml", config);
        let unwritten = Folder::copy_of(&fleet.folder.path(""));
        let mut order_after = |command: &str| {
            fleet.folder = Folder::copy_of(&unwritten.path(""));
            let run = syncwaves(&fleet.folder, &format!("{command} {ALL}"));
            let gives_up = ["[cannot-", "[unread-cluster]"].map(|it| run.stderr.contains(it));
            let has_written_all = run.code == 0 && !gives_up.contains(&true);
            has_written_all.then(|| CLUSTERS.map(|cluster| Built::of(fleet, cluster).order()))
        };
        let Some(fixed) = order_after("fix") else { return };
        let Some(locked) = order_after("lock --create") else { return };
        // A health check in a shared manifest reaches every cluster, and one in a lock does not.
        let is_for_another_cluster = |wait: &&Wait| {
            wait.field == "healthChecks" && locked.iter().any(|order| order.contains(wait))
        };
        for (fixed, locked) in fixed.iter().zip(&locked) {
            let only_fixed = fixed.difference(locked).filter(|wait| !is_for_another_cluster(wait));
            let apart: Vec<_> = only_fixed.chain(locked.difference(fixed)).collect();
            assert!(apart.is_empty(), "{apart:#?}, where `fix` gives {fixed:#?}");
            fleet.note(fixed.len() > fleet.hand_written.len(), "equal dependencies");
            fleet.note(fixed.iter().any(|it| it.field == "healthChecks"), "equal health checks");
        }
    });
}
