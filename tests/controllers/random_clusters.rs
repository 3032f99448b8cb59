//! Seeded random clusters on the controllers, against `check` and against the simulation.

use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::Value;

use crate::support::cluster::manifests::{Manifest, config_map, kustomization};
use crate::support::cluster::{Cluster, Live, Scenario};
use crate::support::samples;
use crate::support::simulation::{Object, Stage, simulate};

const CLUSTERS: u32 = 48;
const OBJECTS: usize = 6;

/// What a `dependsOn` entry asks of its target.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Entry {
    Plain,
    /// The `readyExpr` of `gate: install`. In a new cluster it restates Ready.
    Gate,
    /// Someone else's `readyExpr`, which restates Ready.
    IfReady,
    /// Someone else's `readyExpr`, which holds for any object that exists.
    IfExists,
}

impl Entry {
    fn yaml(self, target: usize) -> String {
        let ready = "dep.metadata.generation == dep.status.observedGeneration && \
                     dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')";
        let expression = match self {
            Self::Plain => return format!("{{name: {}}}", name(target)),
            Self::Gate => {
                "has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"
            }
            Self::IfReady => ready,
            Self::IfExists => "dep.metadata.generation > 0",
        };
        format!("{{name: {}, readyExpr: \"{expression}\"}}", name(target))
    }
}

#[derive(Debug, Clone)]
struct Member {
    parent: Option<usize>,
    depends_on: Vec<(usize, Entry)>,
    wait: bool,
    health_check: Option<usize>,
    suspended: bool,
}

fn member(own: usize) -> impl Strategy<Value = Member> {
    let other = (1..OBJECTS).prop_map(move |distance| (own + distance) % OBJECTS);
    let entry = prop::sample::select(&[
        Entry::Plain,
        Entry::Plain,
        Entry::Gate,
        Entry::IfReady,
        Entry::IfExists,
    ]);
    let entries = prop_oneof![5 => Just(0), 5 => Just(1), 1 => Just(2)].prop_flat_map({
        let other = other.clone();
        move |count| prop::collection::btree_map(other.clone(), entry.clone(), count)
    });
    let parts = (
        prop::option::weighted(0.6, 0..own.max(1)),
        entries,
        prop::bool::weighted(0.4),
        prop::option::weighted(0.2, other),
        prop::bool::weighted(0.06),
    );
    parts.prop_map(move |(parent, entries, wait, health_check, suspended)| Member {
        parent: parent.filter(|parent| *parent < own),
        depends_on: entries.into_iter().collect(),
        wait,
        health_check,
        suspended,
    })
}

fn members(stuck: bool) -> impl Strategy<Value = Vec<Member>> {
    (0..OBJECTS).map(member).collect_vec().prop_filter("the other outcome", move |members| {
        is_stuck(members, &simulated_stages(members, &[Entry::IfExists])) == stuck
    })
}

fn name(member: usize) -> String {
    format!("k{member}")
}

impl Member {
    fn manifest(&self, own: usize, namespace: &str) -> Manifest {
        let entry = |(target, entry): &(usize, Entry)| entry.yaml(*target);
        let check = |target: &usize| {
            let kind = "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization";
            format!("{{{kind}, namespace: {namespace}, name: {}}}", name(*target))
        };
        kustomization(&name(own))
            .spec(&format!("timeout: 30s, wait: {}, suspend: {}", self.wait, self.suspended))
            .spec(&format!("dependsOn: [{}]", self.depends_on.iter().map(entry).join(", ")))
            .spec(&format!("healthChecks: [{}]", self.health_check.iter().map(check).join(", ")))
    }

    /// The `lenient` entries ask only that their target exists.
    fn simulated(&self, lenient: &[Entry]) -> Object {
        let targets = |is_lenient: bool| {
            let entries = self.depends_on.iter();
            let chosen = entries.filter(|(_, entry)| lenient.contains(entry) == is_lenient);
            chosen.map(|(target, _)| *target).collect()
        };
        Object {
            parents: self.parent.into_iter().collect(),
            depends_on: targets(false),
            depends_on_existence: targets(true),
            wait: self.wait,
            health_checks: self.health_check.into_iter().collect(),
            suspended: self.suspended,
            ..Object::default()
        }
    }
}

fn write(cluster: &Arc<Cluster>, number: usize, members: &[Member]) -> Scenario {
    let scenario = cluster.scenario(&format!("random{number}"));
    for (own, member) in members.iter().enumerate() {
        let folder = member.parent.map_or("cluster".into(), name);
        scenario.add(&folder, [member.manifest(own, &scenario.name)]);
        scenario.add(&name(own), [config_map(&name(own))]);
    }
    scenario
}

fn stage(object: Option<&Live>) -> Stage {
    match object {
        None => Stage::Absent,
        Some(object) if object.is_ready() => Stage::Ready,
        Some(object) if object.has_started() => Stage::Started,
        Some(_) => Stage::Applied,
    }
}

fn simulated_stages(members: &[Member], lenient: &[Entry]) -> Vec<Stage> {
    simulate(&members.iter().map(|member| member.simulated(lenient)).collect_vec(), None)
}

/// The stages of those that never turn Ready, other than by being suspended themselves.
fn held_up(members: &[Member], stages: &[Stage]) -> Vec<Stage> {
    let running = members.iter().zip(stages).filter(|(member, _)| !member.suspended);
    running.map(|(_, stage)| *stage).filter(|stage| *stage != Stage::Ready).collect()
}

/// That a suspended Kustomization applies nothing is what its user asked for, so only an object
/// that exists can be stuck.
fn is_stuck(members: &[Member], stages: &[Stage]) -> bool {
    held_up(members, stages).iter().any(|stage| *stage != Stage::Absent)
}

/// How `check` is wrong about a cluster whose members got as far as `stages`.
fn fault_of_check(
    findings: &[Value],
    members: &[Member],
    stages: &[Stage],
) -> Option<&'static str> {
    let errors = findings.iter().filter(|finding| finding["severity"] == "error").collect_vec();
    let names_a_suspension = findings.iter().any(|finding| {
        let message = finding["message"].as_str().unwrap();
        let mut suspended = (0..OBJECTS).filter(|own| members[*own].suspended);
        message.contains("suspended") && suspended.any(|own| message.contains(&name(own)))
    });
    let raises_alarm = !errors.is_empty() || names_a_suspension;

    // `check` does not evaluate someone else's expression, so a loop that rests on one is a warning.
    let at_best = simulated_stages(members, &[Entry::IfExists, Entry::IfReady]);
    let warns_instead = !is_stuck(members, &at_best)
        && findings.iter().any(|finding| finding["code"] == "possible-deadlock");

    let mut ready = (0..OBJECTS).filter(|own| stages[*own] == Stage::Ready);
    if is_stuck(members, stages) && !raises_alarm && !warns_instead {
        Some("check is silent, though something never turns Ready")
    } else if raises_alarm && held_up(members, stages).is_empty() {
        Some("check raises an alarm, though nothing is held up")
    } else if ready.any(|own| errors.iter().any(|error| error["object"]["name"] == name(own))) {
        Some("check reports an error on an object that turns Ready")
    } else {
        None
    }
}

/// Where the simulation or `check` differs from what Flux did.
fn disagreement(scenario: &Scenario, members: &[Member], stages: &[Stage]) -> Option<String> {
    let simulated = simulated_stages(members, &[Entry::IfExists]);
    if simulated != stages {
        return Some(format!("the simulation gives {simulated:?}"));
    }
    let report = scenario.run("syncwaves check cluster --format json").json();
    let fault = fault_of_check(report["findings"].as_array().unwrap(), members, stages)?;
    Some(format!("{fault}:\n{}", scenario.run("syncwaves check cluster").stdout))
}

#[test]
fn check_and_the_simulation_agree_with_the_controllers() {
    // Left to chance, nearly all would be stuck. Those go first, since they take longest to settle.
    let clusters =
        [samples(CLUSTERS / 2, members(true)), samples(CLUSTERS / 2, members(false))].concat();
    // What is stuck retries for ever, which would slow down a shared cluster.
    let cluster = Cluster::start_with_many_workers();
    let faults = std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for (number, members) in clusters.iter().enumerate() {
            let scenario = write(&cluster, number, members);
            scenario.bootstrap();
            threads.push(scope.spawn(move || {
                let record = scenario.settle();
                let stages = (0..OBJECTS).map(|own| stage(record.get(&name(own)))).collect_vec();
                let fault = disagreement(&scenario, members, &stages)?;
                let members = members.iter().map(|member| format!("{member:?}")).join("\n");
                Some(format!("{}\n{members}\nFlux gives {stages:?}, and {fault}", scenario.name))
            }));
        }
        threads.into_iter().filter_map(|thread| thread.join().unwrap()).collect_vec()
    });
    assert!(faults.is_empty(), "{} disagree:\n\n{}", faults.len(), faults.join("\n\n"));
}
