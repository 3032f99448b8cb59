//! A dependency that turns Ready before its workloads do: one warning, however many wait for it.

use flux_render::manifest::Header;

use super::need_groups::BEFORE_A_MOVE;
use super::prelude::*;
use crate::model::{Readiness, Resource};
use crate::needs::is_a_database;
use crate::order::graph::PerNode;

const STOP_DISABLING: &str = "remove `disableWait` from `install` and `upgrade`";

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let with_parents =
        |node| order.nodes.appliers(node).into_iter().map(move |parent| (parent, node));
    let children_of = order.nodes.all().flat_map(with_parents).into_group_map();
    let releases_of = |node| {
        let children = children_of.get(&node).into_iter().flatten().copied();
        children.filter(|child| order.id(*child).kind == Kind::HelmRelease).collect_vec()
    };
    let is_early = |node: NodeId| {
        order.object(node).is_some_and(|object| object.readiness == Readiness::Applied)
            && (order.id(node).kind == Kind::HelmRelease || !releases_of(node).is_empty())
            && order.added_health_checks(node).next().is_none()
    };
    let is_early: PerNode<_> = order.nodes.all().map(is_early).collect();
    // A dependency for a need, or for a worker, does not rely on the workloads being ready.
    let is_enough = |wait: &Wait| matches!(wait.reason, Reason::Need(_) | Reason::Workers);
    let waits =
        order.all_dependencies().filter(|(_, _, wait)| is_early[wait.to] && !is_enough(wait));
    let dependents = waits.map(|(node, _, wait)| (wait.to, (node, &wait.reason))).into_group_map();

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
        let (mut workloads, mut help) = ("its workloads are".to_owned(), STOP_DISABLING.to_owned());
        if let releases @ [_, ..] = &releases_of(node)[..] {
            workloads = format!("its releases are ({})", order.names(releases.iter().copied()));
            help = how_to_await(order, node, &children_of[&node]);
        }
        let message = format!(
            "{} turns Ready before {workloads}\nneeded by {}",
            object.id,
            order.names(outsiders.iter().copied())
        );
        let dependents = outsiders.iter().map(|node| order.id(*node));
        let finding = Finding::new(Code::NotAwaited, message, help).involving(dependents);
        findings.push(finding.once_on(object).preexisting(preexisting));
    }
    findings
}

/// How to make the parent wait for its releases without a deadlock.
fn how_to_await(order: &Order<'_>, parent: NodeId, children: &[NodeId]) -> String {
    let is_late = |child: &NodeId| order.graph.waits(Event::Ready(*child), Event::Ready(parent));
    let (late, mut safe): (Vec<_>, Vec<_>) = children.iter().copied().partition(is_late);
    safe.retain(|child| order.id(*child).kind == Kind::HelmRelease);
    let remedy = match safe[..] {
        _ if late.is_empty() => {
            return "set `wait: true` on it, or list them in `healthChecks`".into();
        }
        [] => format!("move that to a later Kustomization first{BEFORE_A_MOVE}"),
        _ => format!("list only {} in `healthChecks`", order.names(safe)),
    };
    format!(
        "`wait` would deadlock on {}, which can be ready only after it: {remedy}",
        order.names(late)
    )
}

/// A new database has no status yet, which Flux takes for healthy unless an expression says otherwise.
pub(super) fn databases(order: &Order<'_>) -> Vec<Finding> {
    let dependents =
        order.all_dependencies().map(|(node, _, wait)| (wait.to, node)).into_group_map();
    let finding = |database: &Resource| {
        let Header { group, kind, name, .. } = database.header();
        let node = order.nodes.find(database.applier.as_ref()?)?;
        let (object, dependents) = (order.object(node)?, dependents.get(&node)?);
        let mut judged = object.kustomization.as_ref()?.health_expression_kinds.iter();
        let is_checked = object.readiness == Readiness::Children
            || object
                .local_health_checks()
                .iter()
                .any(|own| (&*own.check.kind, &*own.check.name.value) == (kind, name));
        if !is_checked || judged.any(|own| own.0 == group && ["", kind].contains(&&*own.1)) {
            return None;
        }
        let message = format!(
            "{} can turn Ready before {database} is up, which passes while it has no status\nneeded by {}",
            object.id,
            order.names(dependents.iter().copied())
        );
        let help = format!("give it one of `healthCheckExprs` for {kind}");
        let finding = Finding::new(Code::NotAwaited, message, help).on(object).preexisting(true);
        Some(finding.involving(dependents.iter().map(|own| order.id(*own))))
    };
    let all = order.cluster.resources.iter().filter(|own| is_a_database(own.header()));
    all.filter_map(|database| finding(database)).collect()
}
