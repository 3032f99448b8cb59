//! Kustomizations whose health checks can hold every worker, while what they wait for needs one.

use super::obstacles::explain;
use super::prelude::*;
use crate::order::workers::{could_hold_all, holding_a_worker};

pub(super) fn check(evidence: &Evidence<'_>, order: &Order<'_>) -> Option<Finding> {
    let waiting = holding_a_worker(order, &order.graph);
    if !could_hold_all(order, &order.graph, &waiting) {
        return None;
    }
    let mut message = format!(
        "{} can hold all {} of kustomize-controller, while they wait for others that need one\n{}",
        count(waiting.len(), "Kustomization"),
        count(order.cluster.controllers.kustomize_workers(), "worker"),
        order.names(waiting.iter().copied()),
    );
    if let Some(refusal) = order.refusals.iter().find(|refusal| refusal.reason == Reason::Workers) {
        message += &format!("\nno dependency is safe: {}", explain(order, refusal.obstacle).0);
    }
    let help = "let them depend on those others, remove their `wait`, or raise `--concurrent` on the controller";
    let by_hand = order.hand_written_graph();
    let finding = Finding::new(Code::HeldWorkers, message, help).on_any(order.object(waiting[0]));
    let preexisting = could_hold_all(order, &by_hand, &holding_a_worker(order, &by_hand));
    let missing = evidence.missing(order, |reason| *reason == Reason::Workers);
    let finding =
        finding.for_want_of(missing).involving(waiting.iter().map(|node| order.id(*node)));
    Some(finding.made_of(["workers"]).preexisting(preexisting))
}
