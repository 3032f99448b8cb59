//! A dependency that turns Ready before its workloads do: one warning, however many wait for it.

use std::cell::LazyCell;

use super::prelude::*;
use crate::model::Readiness;
use crate::order::graph::PerNode;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let releases = order.objects().filter(|(_, object)| object.id.kind == Kind::HelmRelease);
    let releases_of = releases
        .flat_map(|(node, _)| {
            order.nodes.appliers(node).into_iter().map(move |parent| (parent, node))
        })
        .into_group_map();
    let is_early = |node: NodeId| {
        order.object(node).is_some_and(|object| object.readiness == Readiness::Applied)
            && (order.id(node).kind == Kind::HelmRelease || releases_of.contains_key(&node))
            && order.added_health_checks(node).next().is_none()
    };
    let is_early: PerNode<_> = order.nodes.all().map(is_early).collect();
    // The entry for a need waits for all that the need takes.
    let waits =
        order.all_entries().filter(|(_, _, wait)| is_early[wait.to] && !wait.reason.is_need());
    let dependents = waits.map(|(node, _, wait)| (wait.to, (node, &wait.reason))).into_group_map();
    let children_of = LazyCell::new(|| {
        let with_parents =
            |node| order.nodes.appliers(node).into_iter().map(move |parent| (parent, node));
        order.nodes.all().flat_map(with_parents).into_group_map()
    });

    let mut findings = Vec::new();
    for (node, dependents) in dependents.into_iter().sorted_by_key(|(node, _)| *node) {
        let Some(object) = order.object(node) else { continue };
        let preexisting = dependents.iter().all(|(_, reason)| **reason == Reason::HandWritten);
        // A parent cannot wait for a child that depends on it.
        let outsiders = dependents.into_iter().map(|(dependent, _)| dependent).dedup();
        let outsiders =
            outsiders.filter(|other| !order.nodes.ancestors(*other).contains(&node)).collect_vec();
        if outsiders.is_empty() {
            continue;
        }
        let (workloads, help) = match releases_of.get(&node) {
            Some(releases) => (
                format!("its releases are ({})", names(order, releases)),
                how_to_await(order, node, releases, &children_of[&node]),
            ),
            None => (
                "its workloads are".to_owned(),
                "remove `disableWait` from `install` and `upgrade`".to_owned(),
            ),
        };
        let needed_by = names(order, &outsiders);
        let message =
            format!("{} turns Ready before {workloads}\nneeded by {needed_by}", object.id);
        let finding = Finding::new(Code::NotAwaited, message, help);
        findings.push(finding.on(object).made_of([object.id.to_string()]).preexisting(preexisting));
    }
    findings
}

/// Advice that cannot deadlock.
fn how_to_await(
    order: &Order<'_>,
    parent: NodeId,
    releases: &[NodeId],
    children: &[NodeId],
) -> String {
    let waits_for_parent = |child: &NodeId| order.graph.orders_readiness(*child, parent);
    let late = children.iter().copied().filter(waits_for_parent).collect_vec();
    if late.is_empty() {
        return "set `wait: true` on it, or list them in `healthChecks`".to_owned();
    }
    let safe = releases.iter().copied().filter(|release| !waits_for_parent(release)).collect_vec();
    let remedy = match safe[..] {
        [] => "move that to a later Kustomization first".to_owned(),
        _ => format!("list only {} in `healthChecks`", names(order, &safe)),
    };
    format!(
        "`wait` would deadlock on {}, which can be ready only after it: {remedy}",
        names(order, &late)
    )
}

fn names(order: &Order<'_>, nodes: &[NodeId]) -> String {
    some_of(nodes.iter().map(|node| order.id(*node).path()))
}
