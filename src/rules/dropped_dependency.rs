//! A hand-written dependency that goes, and whose order the waves do not imply.

use std::cell::LazyCell;

use super::prelude::*;
use crate::model::Dependency;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |(object, dependency): (&Object, &Dependency)| {
        let (lost, remedy) = match dependency.condition() {
            Condition::Custom => {
                (", and its `readyExpr` is lost", "put the target in the wave right before")
            }
            _ => ("", "put the target in an earlier wave"),
        };
        let message =
            format!("{} no longer waits for {}{lost}", object.id, dependency.target.path());
        let help = format!("{remedy}, set `existing: keep`, or remove the dependency");
        Finding::new(Code::DroppedDependency, message, help).on(object).at(&dependency.site)
    };
    lost_dependencies(order).into_iter().map(finding).collect()
}

pub(crate) fn lost_dependencies<'a>(order: &Order<'a>) -> Vec<(&'a Object, &'a Dependency)> {
    // Someone else's `readyExpr` replaces the test for Ready, so an order does not carry through its dependency.
    let graph =
        LazyCell::new(|| order.dependency_graph(|wait| wait.condition != Condition::Custom));
    let mut lost = Vec::new();
    for (manifest, object) in order.cluster.manifests() {
        for (dependency, target) in order.dropped(manifest) {
            let node = order.node_of(manifest);
            // An absent member gets its dependencies elsewhere, from the same waves.
            let through_absent = || {
                order.list(manifest).iter().any(|wait| order.object(wait.to).is_none())
                    && order.earlier(node, object.id.kind).contains(&target)
            };
            if dependency.condition() == Condition::Custom
                || !(graph.orders(node, target) || through_absent())
            {
                lost.push((object, dependency));
            }
        }
    }
    lost
}
