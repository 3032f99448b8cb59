//! Edges that exist, and still do not give the order that they seem to.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use itertools::Itertools;

use crate::finding::{Code, Finding};
use crate::flux::{Condition, Kind, Object, Readiness};

use crate::graph::PerNode;
use crate::plan::{NodeId, Plan, Reason};
use crate::words::{count, duration, some_of};

pub(super) fn cross_source(plan: &Plan<'_>) -> Vec<Finding> {
    let generated = plan.all_edges().filter(|(_, object, edge)| {
        object.id.kind == Kind::Kustomization
            && !matches!(edge.reason, Reason::HandWritten | Reason::Need)
            && edge.condition != Condition::Install
    });
    let mut first_of_pair = BTreeMap::new();
    for (_, object, edge) in generated {
        let Some(target) = plan.object(edge.to) else { continue };
        if let (Some(own), Some(other)) = (&object.source, &target.source)
            && own != other
        {
            first_of_pair.entry((own.min(other), own.max(other))).or_insert((object, target));
        }
    }
    // Many sources would give a warning for each pair of them, for one cause.
    let Some(((one, other), (object, target))) = first_of_pair.first_key_value() else {
        return Vec::new();
    };
    let more = match first_of_pair.len() - 1 {
        0 => String::new(),
        more => format!(", and so on for {} of sources", count(more, "more pair")),
    };
    let message = format!(
        "waves span several sources, so they order the first install but not each commit\n{} waits for {} across {one} and {other}{more}",
        object.id,
        target.id.path(),
    );
    vec![
        Finding::new(
            Code::CrossSource,
            message,
            "use one source for them, or ignore `cross-source` if the install order is enough",
        )
        .on(*object),
    ]
}

/// One warning for each dependency that turns Ready too early, however many wait for it.
pub(super) fn not_awaited(plan: &Plan<'_>) -> Vec<Finding> {
    let releases = plan.objects().filter(|(_, object)| object.id.kind == Kind::HelmRelease);
    let releases_of = releases
        .flat_map(|(node, _)| {
            plan.nodes.appliers(node).into_iter().map(move |parent| (parent, node))
        })
        .into_group_map();
    let is_early = |node: NodeId| {
        plan.object(node).is_some_and(|object| object.readiness == Readiness::Applied)
            && (plan.id(node).kind == Kind::HelmRelease || releases_of.contains_key(&node))
            && plan.additions.health_checks(node).next().is_none()
    };
    let is_early: PerNode<_> = plan.nodes.all().map(is_early).collect();
    // The entry for a need waits for all that the need takes.
    let edges =
        plan.all_edges().filter(|(_, _, edge)| is_early[edge.to] && edge.reason != Reason::Need);
    let dependents = edges.map(|(node, _, edge)| (edge.to, (node, edge.reason))).into_group_map();
    let children_of = LazyCell::new(|| {
        let with_parents = |node| plan.nodes.appliers(node).into_iter().map(move |it| (it, node));
        plan.nodes.all().flat_map(with_parents).into_group_map()
    });

    let mut findings = Vec::new();
    for (node, dependents) in dependents.into_iter().sorted_by_key(|(node, _)| *node) {
        let Some(object) = plan.object(node) else { continue };
        let preexisting = dependents.iter().all(|(_, reason)| *reason == Reason::HandWritten);
        // A parent cannot wait for a child that depends on it.
        let outsiders = dependents.into_iter().map(|(dependent, _)| dependent).dedup();
        let outsiders = outsiders.filter(|it| !plan.ancestors(*it).contains(&node)).collect_vec();
        if outsiders.is_empty() {
            continue;
        }
        let (workloads, help) = match releases_of.get(&node) {
            Some(releases) => (
                format!("its releases are ({})", names(plan, releases)),
                how_to_await(plan, node, releases, &children_of[&node]),
            ),
            None => (
                "its workloads are".to_owned(),
                "remove `disableWait` from `install` and `upgrade`".to_owned(),
            ),
        };
        let needed_by = names(plan, &outsiders);
        let message =
            format!("{} turns Ready before {workloads}\nneeded by {needed_by}", object.id);
        let finding = Finding::new(Code::NotAwaited, message, help);
        findings.push(finding.on(object).preexisting(preexisting));
    }
    findings
}

/// Advice that cannot deadlock.
fn how_to_await(
    plan: &Plan<'_>,
    parent: NodeId,
    releases: &[NodeId],
    children: &[NodeId],
) -> String {
    let waits_for_parent = |child: &NodeId| plan.model.orders_readiness(*child, parent);
    let late = children.iter().copied().filter(waits_for_parent).collect_vec();
    if late.is_empty() {
        return "set `wait: true` on it, or list them in `healthChecks`".to_owned();
    }
    let safe = releases.iter().copied().filter(|release| !waits_for_parent(release)).collect_vec();
    let remedy = match safe[..] {
        [] => "move that to a later Kustomization first".to_owned(),
        _ => format!("list only {} in `healthChecks`", names(plan, &safe)),
    };
    format!(
        "`wait` would deadlock on {}, which can be ready only after it: {remedy}",
        names(plan, &late)
    )
}

fn names(plan: &Plan<'_>, nodes: &[NodeId]) -> String {
    some_of(nodes.iter().map(|node| plan.id(*node).path()))
}

pub(super) fn short_timeouts(plan: &Plan<'_>) -> Vec<Finding> {
    let delays =
        plan.model.chains(|node| plan.cluster.controllers.poll_seconds(plan.id(node).kind));
    let has_new_edges = plan.all_edges().any(|(_, _, edge)| edge.written.is_none());
    let finding = |(node, object): (NodeId, &Object)| {
        let timeout = object.kustomization.as_ref()?.timeout()?;
        let delay =
            delays[node].ready.checked_sub(delays[node].start).filter(|delay| *delay > timeout)?;
        let message = format!(
            "{} times out after {}, but polling alone can delay what it waits for by {}",
            object.id,
            duration(timeout),
            duration(delay),
        );
        let help = "raise its `timeout`, or lower `--requeue-dependency` on the controllers";
        Some(Finding::new(Code::ShortTimeout, message, help).on(object).preexisting(!has_new_edges))
    };
    plan.objects().filter_map(finding).collect()
}
