//! A suspended object that keeps others from turning Ready on a new cluster.

use std::collections::BTreeMap;

use super::prelude::*;

/// Who waits on account of one suspended object.
#[derive(Default)]
struct HeldUp {
    /// Through a dependency or a health check that names the object itself.
    for_it: Vec<NodeId>,
    /// Each with the object that it waits for, which the suspended one would apply.
    for_what_it_holds: Vec<(NodeId, NodeId)>,
    through_waves: bool,
}

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    if !order.objects().any(|(_, object)| object.suspended) {
        return Vec::new();
    }
    let mut by_cause = BTreeMap::<NodeId, HeldUp>::new();
    for (node, _, wait) in order.all_dependencies() {
        if order.nodes.is_suspended(wait.to) && order.condition(wait) != Condition::Custom {
            let waiting = by_cause.entry(wait.to).or_default();
            waiting.for_it.push(node);
            waiting.through_waves |= wait.reason != Reason::HandWritten;
        }
    }
    for (parent, child) in order.all_health_checks() {
        if order.nodes.is_suspended(child) && !order.nodes.passes_for_healthy(parent, child) {
            by_cause.entry(child).or_default().for_it.push(parent);
        }
    }
    // A new dependency of this sort is `never-applied`.
    let written = order.all_dependencies().filter(|(_, _, wait)| wait.written.is_some());
    let waits = written.map(|(node, _, wait)| (node, wait.to));
    for (node, target) in waits.chain(order.all_health_checks()) {
        if let Some(suspended) = order.nodes.suspended_above(target, node) {
            by_cause.entry(suspended).or_default().for_what_it_holds.push((node, target));
        }
    }
    by_cause.into_iter().filter_map(|(node, waiting)| finding(order, node, &waiting)).collect()
}

fn finding(order: &Order<'_>, node: NodeId, waiting: &HeldUp) -> Option<Finding> {
    let object = order.object(node)?;
    let path = |node: NodeId| order.id(node).path();
    let blocked = count(order.graph.blocked_by_no_start(node), "object");
    let mut message = format!("{} is suspended, and can block {blocked}", object.id);
    if !waiting.for_it.is_empty() {
        message += &format!("\nneeded by {}", order.names(waiting.for_it.iter().copied()));
    }
    if !waiting.for_what_it_holds.is_empty() {
        let pairs = waiting.for_what_it_holds.iter().unique();
        let pairs = pairs.map(|(node, target)| format!("{} for {}", path(*target), path(*node)));
        message += &format!("\nit would have to apply {}", some_of(pairs));
    }
    let help =
        "resume it, or stop depending on it: an object that is created suspended never turns Ready";
    let held_up = waiting.for_what_it_holds.iter().flat_map(|(node, target)| [node, target]);
    Some(
        Finding::new(Code::Suspended, message, help)
            .once_on(object)
            .stopping([Hold::Start(object.id.clone())])
            .involving(waiting.for_it.iter().chain(held_up).map(|node| order.id(*node)))
            .preexisting(!waiting.through_waves),
    )
}
