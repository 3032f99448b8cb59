//! `never-applied` and `suspended`: waiting for a suspended object, or for what one holds.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::finding::{Code, Finding};
use crate::flux::Condition;
use crate::plan::{NodeId, Plan, Reason};
use crate::words::{count, some_of};

pub(super) fn never_applied(plan: &Plan<'_>) -> Vec<Finding> {
    if !has_suspended(plan) {
        return Vec::new();
    }
    let generated = plan.all_edges().filter(|(_, _, edge)| edge.written.is_none());
    let held = generated
        .filter_map(|(node, _, edge)| Some((plan.suspended_above(edge.to, node)?, edge.to)))
        .into_group_map();
    let finding = |(parent, targets): (NodeId, Vec<NodeId>)| {
        let targets = targets.into_iter().sorted().dedup();
        let targets = targets.map(|target| plan.id(target).clone()).collect_vec();
        let message = format!(
            "a wave would wait for {}, which the suspended {} never applies",
            some_of(&targets),
            plan.id(parent)
        );
        let help = "make what it holds non-blocking, take that out of the waves, or resume the Kustomization";
        let finding = Finding::new(Code::NeverApplied, message, help);
        Some(finding.on(plan.object(parent)?).awaiting(targets))
    };
    held.into_iter().sorted().filter_map(finding).collect()
}

/// Who waits on account of one suspended object.
#[derive(Default)]
struct Waiting {
    /// Through an entry or a health check that names the object itself.
    for_it: Vec<NodeId>,
    /// Each with the object that it waits for, which the suspended one would apply.
    for_what_it_holds: Vec<(NodeId, NodeId)>,
    through_waves: bool,
}

/// One warning for each suspended object that keeps others from turning Ready on a new cluster.
pub(super) fn suspended(plan: &Plan<'_>) -> Vec<Finding> {
    if !has_suspended(plan) {
        return Vec::new();
    }
    let mut by_cause = BTreeMap::<NodeId, Waiting>::new();
    for (node, _, edge) in plan.all_edges() {
        if plan.nodes.is_suspended(edge.to) && plan.condition(edge) != Condition::Custom {
            let waiting = by_cause.entry(edge.to).or_default();
            waiting.for_it.push(node);
            waiting.through_waves |= edge.reason != Reason::HandWritten;
        }
    }
    for &(parent, child) in plan.awaited() {
        if plan.nodes.is_suspended(child) && !plan.nodes.passes_for_healthy(parent, child) {
            by_cause.entry(child).or_default().for_it.push(parent);
        }
    }
    // A new entry of this sort is `never-applied`.
    let written = plan.all_edges().filter(|(_, _, edge)| edge.written.is_some());
    let waits = written.map(|(node, _, edge)| (node, edge.to));
    for (node, target) in waits.chain(plan.awaited().iter().copied()) {
        if let Some(holder) = plan.suspended_above(target, node) {
            by_cause.entry(holder).or_default().for_what_it_holds.push((node, target));
        }
    }
    by_cause.into_iter().filter_map(|(node, waiting)| finding(plan, node, &waiting)).collect()
}

fn finding(plan: &Plan<'_>, node: NodeId, waiting: &Waiting) -> Option<Finding> {
    let object = plan.object(node)?;
    let path = |node: NodeId| plan.id(node).path();
    let blocked = count(plan.model.blocked_by_no_start(node), "object");
    let mut message = format!("{} is suspended, and can block {blocked}", object.id);
    if !waiting.for_it.is_empty() {
        let names = some_of(waiting.for_it.iter().copied().unique().map(path));
        message += &format!("\nneeded by {names}");
    }
    if !waiting.for_what_it_holds.is_empty() {
        let pairs = waiting.for_what_it_holds.iter().unique();
        let pairs = pairs.map(|(node, target)| format!("{} for {}", path(*target), path(*node)));
        message += &format!("\nit would have to apply {}", some_of(pairs));
    }
    let help = "resume it or stop depending on it: one that is created suspended never turns Ready";
    Some(
        Finding::new(Code::Suspended, message, help).on(object).preexisting(!waiting.through_waves),
    )
}

fn has_suspended(plan: &Plan<'_>) -> bool {
    plan.objects().any(|(_, object)| object.suspended)
}
