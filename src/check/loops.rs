//! `cycle`, `deadlock` and `possible-deadlock`: objects that wait for each other for ever.

use std::collections::HashSet;

use itertools::Itertools;

use crate::finding::{Code, Finding};
use crate::flux::Condition;
use crate::graph::{Link, Step};
use crate::plan::{Plan, Reason, Waits};

/// A longer loop is cut short in the message.
const MAX_STEPS_SHOWN: usize = 30;

pub(super) fn cycles(plan: &Plan<'_>) -> Vec<Finding> {
    if !plan.model.has_loops() {
        return Vec::new();
    }
    // A cycle can hide in the tangle of a deadlock, so cycles get a search of their own.
    let certain = plan.cycles(|edge| plan.condition(edge) != Condition::Custom);
    let possible = plan.cycles(|_| true);
    let mut findings = certain.iter().map(|steps| finding(plan, Code::Cycle, steps)).collect_vec();
    findings.extend(only_possible(plan, &possible, &certain));
    findings
}

pub(super) fn deadlocks(plan: &Plan<'_>) -> Vec<Finding> {
    if !plan.model.has_loops() {
        return Vec::new();
    }
    let certain = plan.loops(Waits::Certain);
    let mut possible = plan.loops(Waits::Possible);
    possible.retain(|steps| is_through_parent(steps));
    let deadlocks = certain.iter().filter(|steps| is_through_parent(steps));
    let mut findings = deadlocks.map(|steps| finding(plan, Code::Deadlock, steps)).collect_vec();
    findings.extend(only_possible(plan, &possible, &certain));
    findings
}

fn is_through_parent(steps: &[Step]) -> bool {
    steps.iter().any(|step| !matches!(step.link, Link::DependsOn { .. }))
}

/// Warnings for the loops that someone else's `readyExpr` may break, and that no error covers.
fn only_possible(plan: &Plan<'_>, possible: &[Vec<Step>], certain: &[Vec<Step>]) -> Vec<Finding> {
    let reported: HashSet<_> = certain.iter().flatten().map(|step| step.from).collect();
    let has_expression = |step: &Step| {
        let mut edges = plan.edges(step.from).map(|(_, edge)| edge);
        edges.any(|edge| edge.to == step.to && edge.condition == Condition::Custom)
    };
    let open = possible.iter().filter(|steps| {
        steps.iter().any(has_expression) && !steps.iter().any(|step| reported.contains(&step.from))
    });
    open.map(|steps| finding(plan, Code::PossibleDeadlock, steps)).collect()
}

fn finding(plan: &Plan<'_>, code: Code, steps: &[Step]) -> Finding {
    let entry = |step: &Step| plan.edges(step.from).find(|(_, edge)| edge.to == step.to);
    let describe = |step: &Step| {
        let (from, to) = (plan.id(step.from), plan.id(step.to));
        match (step.link, entry(step)) {
            (Link::AppliedBy, _) => format!("{from} is applied by {to}"),
            (Link::AwaitsExistence, _) => format!("{from} waits until {to} exists"),
            (Link::DependsOn { .. } | Link::DependsOnExistence, Some((object, edge))) => {
                let written = edge.written.filter(|_| edge.reason == Reason::HandWritten);
                let origin = match written.map(|entry| object[entry].site.describe()) {
                    Some(Some(place)) => format!("hand-written, {place}"),
                    Some(None) => "hand-written".to_owned(),
                    None => "generated".to_owned(),
                };
                let is_custom = edge.condition == Condition::Custom;
                let expression = if is_custom { " through a `readyExpr`" } else { "" };
                format!("{from} depends on {to}{expression} ({origin})")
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
    let title = match code {
        Code::Cycle => "dependencies go in a circle",
        Code::PossibleDeadlock => {
            "objects wait for each other, unless a `readyExpr` lets one go ahead"
        }
        _ => "objects wait for each other through a parent",
    };
    let message = format!("{title}: {path}\n{}", shown.iter().map(describe).join("\n"));

    let generated =
        steps.iter().filter(|step| step.link == Link::DependsOn { hand_written: false });
    let awaited: HashSet<_> = generated.map(|step| plan.id(step.to).clone()).collect();
    let waits = steps.iter().any(|step| step.link == Link::Awaits);
    let help = match (awaited.is_empty(), waits) {
        _ if code == Code::PossibleDeadlock => {
            "remove one of these dependencies, or ignore `possible-deadlock` if the expression holds before its target is ready"
        }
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
    let dependencies = steps
        .iter()
        .filter(|step| matches!(step.link, Link::DependsOn { .. } | Link::DependsOnExistence))
        .filter_map(entry);
    if let Some((object, edge)) = dependencies.min_by_key(|(_, edge)| edge.written.is_none()) {
        finding =
            finding.on(object).at(edge.written.map_or(&object.site, |entry| &object[entry].site));
    } else if let Some(object) = plan.object(steps[0].from) {
        finding = finding.on(object);
    }
    finding
}
