//! Waits as the controllers will run them: dependencies, and parents that apply and check.

use std::collections::HashMap;
use std::sync::Arc;

use flux_render::manifest::SourceRef;
use itertools::{Either, Itertools};

use super::dependencies::DependencyLists;
use super::graph::{Graph, Link, NodeId, PerNode};
use super::nodes::Nodes;
use super::wait::Wait;
use crate::model::{Condition, Field, Maker, Position, Readiness, Reason};

/// For each Kustomization, the objects that its `wait` or its `healthChecks` cover.
pub(super) type HealthChecks = PerNode<Vec<Wait>>;

/// Which of the waits a graph holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scenario {
    /// The order as it is meant: each `readyExpr` asks for Ready, and nothing is suspended.
    Intended,
    /// All that may hold an object back on a new cluster.
    Possible,
    /// Only what is sure to, whatever anyone else's `readyExpr` asks.
    Certain,
    /// All that may hold an object back once everything is installed.
    Running,
}

pub(super) fn graph(
    nodes: &Nodes<'_>,
    dependencies: &DependencyLists,
    health_checks: &HealthChecks,
    scenario: Scenario,
) -> Graph {
    let mut graph =
        of_dependencies(nodes, dependencies, |wait| match (scenario, nodes.condition(wait)) {
            (Scenario::Certain, Condition::Custom) => Some(Link::DependsOnExistence),
            (Scenario::Running, Condition::Install) => None,
            _ => Some(depends_on(wait)),
        });
    for node in nodes.all() {
        if let Some(parent) = nodes[node].parent {
            graph.link(node, Link::AppliedBy, parent);
        }
        if let Some(Maker::Release(release)) =
            nodes.object(node).and_then(|own| own.made_by.as_ref())
        {
            nodes.find(release).into_iter().for_each(|own| graph.link(node, Link::AppliedBy, own));
        }
    }
    for node in nodes.all() {
        for &Wait { to, .. } in &health_checks[node] {
            let is_healthy = scenario != Scenario::Intended && nodes.passes_for_healthy(node, to);
            graph.link(node, if is_healthy { Link::AwaitsExistence } else { Link::Awaits }, to);
        }
    }
    link_through_sets(&mut graph, nodes);
    graph
}

fn link_through_sets(graph: &mut Graph, nodes: &Nodes<'_>) {
    let sets = &nodes.cluster.sets;
    if sets.iter().all(|set| set.starts_after.is_empty()) {
        return;
    }
    for (node, object) in nodes.objects() {
        let is_checked = |name: &SourceRef| {
            let mut checks = object.local_health_checks().iter().map(|own| &own.check);
            checks.any(|check| {
                SourceRef::new(&check.kind, &check.namespace, &check.name.value) == *name
            })
        };
        for (index, set) in sets.iter().enumerate() {
            let is_applied = set.applier.as_ref() == Some(&object.id);
            let link = if object.made_by == Some(Maker::ResourceSet(index)) {
                Link::MadeAfter
            } else if is_applied && object.readiness == Readiness::Children || is_checked(&set.name)
            {
                Link::AwaitsThroughSet
            } else {
                continue;
            };
            set.starts_after
                .iter()
                .filter_map(|id| nodes.find(id))
                .for_each(|to| graph.link(node, link, to));
        }
    }
}

pub(super) fn depends_on(wait: &Wait) -> Link {
    Link::DependsOn { hand_written: wait.written.is_some() }
}

pub(super) fn of_dependencies(
    nodes: &Nodes<'_>,
    dependencies: &DependencyLists,
    link: impl Fn(&Wait) -> Option<Link>,
) -> Graph {
    let mut graph = Graph::new(nodes.len());
    let is_plain = |wait: &Wait| matches!(link(wait), Some(Link::DependsOn { .. }));
    let mut junctions = HashMap::new();
    for node in nodes.all() {
        for list in nodes[node].manifests.iter().map(|manifest| &dependencies[*manifest]) {
            // Where a list waits for a whole wave alike, one link to that wave's junction says so.
            let waits = match list.shared_if(is_plain) {
                Some(shared) => {
                    let junction = junctions.entry(Arc::as_ptr(shared));
                    let junction =
                        *junction.or_insert_with(|| graph.junction(shared.keys().copied()));
                    graph.depend_on_all(node, junction);
                    Either::Left(list.own())
                }
                None => Either::Right(list.iter()),
            };
            for wait in waits {
                if let Some(link) = link(wait) {
                    graph.link(node, link, wait.to);
                }
            }
        }
    }
    graph
}

pub(super) fn written_health_checks(nodes: &Nodes<'_>) -> HealthChecks {
    let has_wait = |parent: &NodeId| {
        nodes.object(*parent).is_some_and(|parent| parent.readiness == Readiness::Children)
    };
    let mut checks = PerNode::from(vec![Vec::new(); nodes.len()]);
    for (node, object) in nodes.objects() {
        // `wait` passes over what Flux is told to skip, and reaches through a set only if that waits too.
        let is_reached = object.made_by.as_ref().is_none_or(
            |maker| matches!(maker, Maker::ResourceSet(set) if nodes.cluster.sets[*set].waits),
        );
        if is_reached && !nodes.is_never_created(node) {
            for parent in nodes.appliers(node).into_iter().filter(has_wait) {
                checks[parent].push(Wait::new(Field::HealthChecks, node, Reason::Wait));
            }
        }
        for (position, own) in object.local_health_checks().iter().enumerate() {
            // The controller leaves a Kustomization out of its own health check.
            let target = own.check.target().and_then(|id| nodes.find(&id));
            let Some(target) = target.filter(|target| *target != node) else { continue };
            let reason = own.mark.as_ref().map_or(Reason::HandWritten, |mark| mark.reason.clone());
            let written = Some(Position::new(position));
            checks[node].push(Wait { written, ..Wait::new(Field::HealthChecks, target, reason) });
        }
    }
    checks
}

/// Of several parents any one will do, so each node gets one that can start if it has one.
pub(super) fn choose_parents(
    nodes: &mut Nodes<'_>,
    dependencies: &DependencyLists,
    checks: &HealthChecks,
) {
    let mut undecided = Vec::new();
    for node in nodes.all().filter(|node| !nodes.is_bootstrapped(*node)).collect_vec() {
        match nodes.appliers(node)[..] {
            [] => {}
            [only] => nodes[node].parent = Some(only),
            _ => undecided.push(node),
        }
    }
    let suspended = nodes.all().filter(|node| nodes.is_suspended(*node)).collect_vec();
    while !undecided.is_empty() {
        let graph = graph(nodes, dependencies, checks, Scenario::Certain);
        // A parent that waits for an undecided node cannot be judged yet.
        let with_free_parent = |idle: &[NodeId]| {
            let stuck = graph.stuck_behind(&undecided, idle);
            let free = |node| nodes.appliers(node).into_iter().find(|parent| !stuck[*parent]);
            undecided.iter().filter_map(|&node| Some((node, free(node)?))).collect_vec()
        };
        let mut decided = with_free_parent(&suspended);
        if decided.is_empty() {
            decided = with_free_parent(&[]);
        }
        if decided.is_empty() {
            decided = undecided.iter().map(|&node| (node, nodes.appliers(node)[0])).collect();
        }
        for (node, parent) in decided {
            nodes[node].parent = Some(parent);
        }
        undecided.retain(|node| nodes[*node].parent.is_none());
    }
}
