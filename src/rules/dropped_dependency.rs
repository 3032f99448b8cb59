//! A hand-written entry that goes, and whose order the waves do not imply.

use std::cell::LazyCell;

use super::prelude::*;
use crate::model::Dependency;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |(object, entry): (&Object, &Dependency)| {
        let (lost, remedy) = match entry.condition() {
            Condition::Custom => {
                (", and its `readyExpr` is lost", "put the target in the wave right before")
            }
            _ => ("", "put the target in an earlier wave"),
        };
        let message = format!("{} no longer waits for {}{lost}", object.id, entry.target.path());
        let help = format!("{remedy}, set `existing: keep`, or remove the entry");
        Finding::new(Code::DroppedDependency, message, help).on(object).at(&entry.site)
    };
    lost_entries(order).into_iter().map(finding).collect()
}

pub(crate) fn lost_entries<'a>(order: &Order<'a>) -> Vec<(&'a Object, &'a Dependency)> {
    // Someone else's `readyExpr` replaces the test for Ready, so an order does not carry through its entry.
    let graph =
        LazyCell::new(|| order.dependency_graph(|wait| wait.condition != Condition::Custom));
    let mut lost = Vec::new();
    for (manifest, object) in order.cluster.manifests() {
        for (entry, target) in order.dropped(manifest) {
            let node = order.node_of(manifest);
            // What an absent member depends on is written elsewhere, by the same waves.
            let through_absent = || {
                order.list(manifest).iter().any(|wait| order.object(wait.to).is_none())
                    && order.earlier(node, object.id.kind).contains(&target)
            };
            if entry.condition() == Condition::Custom
                || !(graph.orders(node, target) || through_absent())
            {
                lost.push((object, entry));
            }
        }
    }
    lost
}
