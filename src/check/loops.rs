//! `cycle` and `deadlock`: objects that wait for each other for ever.

use std::collections::HashSet;

use itertools::Itertools;

use crate::finding::{Code, Finding};
use crate::graph::{Link, Step};
use crate::plan::{Plan, Reason};

/// A longer loop is cut short in the message.
const MAX_STEPS_SHOWN: usize = 30;

pub(super) fn cycles(plan: &Plan<'_>) -> Vec<Finding> {
    if plan.model.loops().is_empty() {
        return Vec::new();
    }
    // A cycle can hide in the tangle of a deadlock, so cycles get a search of their own.
    plan.dependency_model(|_| true)
        .loops()
        .iter()
        .map(|steps| finding(plan, Code::Cycle, steps))
        .collect()
}

pub(super) fn deadlocks(plan: &Plan<'_>) -> Vec<Finding> {
    let through_parent =
        |steps: &&Vec<Step>| steps.iter().any(|step| !matches!(step.link, Link::DependsOn { .. }));
    plan.model
        .loops()
        .iter()
        .filter(through_parent)
        .map(|steps| finding(plan, Code::Deadlock, steps))
        .collect()
}

fn finding(plan: &Plan<'_>, code: Code, steps: &[Step]) -> Finding {
    let entry = |step: &Step| plan.edges(step.from).find(|(_, edge)| edge.to == step.to);
    let describe = |step: &Step| {
        let (from, to) = (plan.id(step.from), plan.id(step.to));
        match (step.link, entry(step)) {
            (Link::AppliedBy, _) => format!("{from} is applied by {to}"),
            (Link::DependsOn { .. }, Some((object, edge))) => {
                let written = edge.written.filter(|_| edge.reason == Reason::HandWritten);
                let origin = match written.map(|entry| object[entry].site.describe()) {
                    Some(Some(place)) => format!("hand-written, {place}"),
                    Some(None) => "hand-written".to_owned(),
                    None => "generated".to_owned(),
                };
                format!("{from} depends on {to} ({origin})")
            }
            _ => format!("{from} waits until {to} is ready"),
        }
    };
    let shown = &steps[..steps.len().min(MAX_STEPS_SHOWN)];
    let gap = if shown.len() < steps.len() { " -> ..." } else { "" };
    let path = format!(
        "{}{gap} -> {}",
        shown.iter().map(|step| plan.id(step.from).path()).join(" -> "),
        plan.id(steps[0].from).path()
    );
    let title = if code == Code::Cycle {
        "dependencies go in a circle"
    } else {
        "objects wait for each other through a parent"
    };
    let message = format!("{title}: {path}\n{}", shown.iter().map(describe).join("\n"));

    let generated =
        steps.iter().filter(|step| step.link == Link::DependsOn { hand_written: false });
    let awaited: HashSet<_> = generated.map(|step| plan.id(step.to).clone()).collect();
    let waits = steps.iter().any(|step| step.link == Link::Awaits);
    let help = match (awaited.is_empty(), waits) {
        (true, false) => "remove one of these dependencies",
        (true, true) => {
            "remove one of these dependencies, or narrow the parent's `wait` to `healthChecks`"
        }
        (false, _) if code == Code::Cycle => {
            "remove a hand-written entry, or move an object to a wave that agrees with it"
        }
        (false, _) => "take the parent out of the waves, or give it a group of its own",
    };
    let mut finding = Finding::new(code, message, help)
        .preexisting(awaited.is_empty())
        .awaiting(awaited.into_iter().sorted());
    let dependencies =
        steps.iter().filter(|step| matches!(step.link, Link::DependsOn { .. })).filter_map(entry);
    if let Some((object, edge)) = dependencies.min_by_key(|(_, edge)| edge.written.is_none()) {
        finding =
            finding.on(object).at(edge.written.map_or(&object.site, |entry| &object[entry].site));
    } else if let Some(object) = plan.object(steps[0].from) {
        finding = finding.on(object);
    }
    finding
}
