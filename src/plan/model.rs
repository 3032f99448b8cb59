//! A plan as the controllers will run it: dependencies, and parents that apply and wait.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::{Either, Itertools};

use super::lists::Lists;
use super::{Edge, NodeId, Nodes, Plan};
use crate::flux::{Condition, Readiness};
use crate::graph::{Link, Model, PerNode, Step};

type Parents = PerNode<Option<NodeId>>;

/// Which of the waits a model holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waits {
    /// The order as it is meant: each `readyExpr` asks for Ready, and nothing is suspended.
    Intended,
    /// All that may hold an object back on a new cluster.
    Possible,
    /// Only what is sure to, whatever anyone else's `readyExpr` asks.
    Certain,
    /// All that may hold an object back once everything is installed.
    Running,
}

impl Plan<'_> {
    fn model_of(&self, waits: Waits) -> Model {
        build(&self.nodes, &self.lists, &self.parents, &self.awaited, waits)
    }

    /// The waits that would be there without any generated entry.
    pub(crate) fn hand_written_model(&self) -> Model {
        let awaited = awaited(&self.nodes);
        build(&self.nodes, &self.lists.already_written(), &self.parents, &awaited, Waits::Intended)
    }

    /// The loops among `waits`, entry by entry.
    pub(crate) fn loops(&self, waits: Waits) -> Vec<Vec<Step>> {
        build(&self.nodes, &self.lists.spelled_out(), &self.parents, &self.awaited, waits).loops()
    }

    /// The loops of `dependsOn` alone, among the entries that `counts` lets through.
    pub(crate) fn cycles(&self, counts: impl Fn(Edge) -> bool) -> Vec<Vec<Step>> {
        let link = |edge| counts(edge).then(|| depends_on(edge));
        of_entries(&self.nodes, &self.lists.spelled_out(), link).loops()
    }

    /// What the controller makes of an edge.
    pub(crate) fn condition(&self, edge: Edge) -> Condition {
        self.nodes.condition(edge)
    }

    /// How many objects of a running cluster the failure of `node` would block.
    pub(crate) fn blocks(&self, node: NodeId) -> usize {
        let differs = || self.install_only_edges() > 0 || self.awaits_a_suspended_release();
        let running = self.running.get_or_init(|| differs().then(|| self.model_of(Waits::Running)));
        running.as_ref().unwrap_or(&self.model).blocks(node)
    }

    /// How many entries hold back an install, and nothing after it.
    pub(crate) fn install_only_edges(&self) -> usize {
        self.lists.count(|edge| self.condition(edge) == Condition::Install)
    }

    fn awaits_a_suspended_release(&self) -> bool {
        self.awaited.iter().any(|&(parent, child)| self.nodes.passes_for_healthy(parent, child))
    }

    /// The Kustomization that applies a node, the one that applies that, and so on.
    pub(crate) fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        // Labels in a stream can go in a circle.
        std::iter::successors(self.parents[node], |parent| self.parents[*parent])
            .take(self.nodes.len())
    }

    /// Each Kustomization with each object that its `wait` or `healthChecks` covers.
    pub(crate) fn awaited(&self) -> &[(NodeId, NodeId)] {
        &self.awaited
    }

    /// How many objects the longest chain has.
    pub(crate) fn depth(&self) -> u64 {
        self.model.chains(|_| 1).values().map(|chain| chain.ready + 1).max().unwrap_or(0)
    }

    /// The model of `dependsOn` alone, with the entries that `counts` lets through.
    /// It must go by their reason and condition, and not by their target.
    pub(crate) fn dependency_model(&self, counts: impl Fn(Edge) -> bool) -> Model {
        of_entries(&self.nodes, &self.lists, |edge| counts(edge).then(|| depends_on(edge)))
    }
}

pub(super) fn build(
    nodes: &Nodes<'_>,
    lists: &Lists,
    parents: &Parents,
    awaited: &[(NodeId, NodeId)],
    waits: Waits,
) -> Model {
    let mut model = of_entries(nodes, lists, |edge| match (waits, nodes.condition(edge)) {
        (Waits::Certain, Condition::Custom) => Some(Link::DependsOnExistence),
        (Waits::Running, Condition::Install) => None,
        _ => Some(depends_on(edge)),
    });
    for node in nodes.all() {
        if let Some(parent) = parents[node] {
            model.link(node, Link::AppliedBy, parent);
        }
    }
    for &(parent, child) in awaited {
        let is_healthy = waits != Waits::Intended && nodes.passes_for_healthy(parent, child);
        model.link(parent, if is_healthy { Link::AwaitsExistence } else { Link::Awaits }, child);
    }
    model
}

fn depends_on(edge: Edge) -> Link {
    Link::DependsOn { hand_written: edge.written.is_some() }
}

fn of_entries(nodes: &Nodes<'_>, lists: &Lists, link: impl Fn(Edge) -> Option<Link>) -> Model {
    let mut model = Model::new(nodes.len());
    let is_plain = |edge| matches!(link(edge), Some(Link::DependsOn { .. }));
    let mut junctions = HashMap::new();
    for node in nodes.all() {
        for list in nodes[node].manifests.iter().map(|manifest| &lists[*manifest]) {
            // Where a list waits for a whole wave alike, one link to that wave's junction says so.
            let edges = match list.shared_if(is_plain) {
                Some(shared) => {
                    let junction = junctions.entry(Arc::as_ptr(shared));
                    let junction =
                        *junction.or_insert_with(|| model.junction(shared.keys().copied()));
                    model.depend_on_all(node, junction);
                    Either::Left(list.own())
                }
                None => Either::Right(list.iter()),
            };
            for edge in edges {
                if let Some(link) = link(*edge) {
                    model.link(node, link, edge.to);
                }
            }
        }
    }
    model
}

pub(super) fn awaited(nodes: &Nodes<'_>) -> Vec<(NodeId, NodeId)> {
    let waits = |parent: &NodeId| {
        nodes.object(*parent).is_some_and(|parent| parent.readiness == Readiness::Children)
    };
    let mut pairs = Vec::new();
    for (node, object) in nodes.objects() {
        // `wait` passes over what Flux is told to skip.
        if !nodes.is_never_created(node) {
            let parents = nodes.appliers(node).into_iter().filter(waits);
            pairs.extend(parents.map(|parent| (parent, node)));
        }
        let checks = object.local_health_checks().iter();
        let targets = checks.filter_map(|check| nodes.find(&check.target()?));
        // The controller leaves a Kustomization out of its own health check.
        pairs.extend(targets.filter(|target| *target != node).map(|target| (node, target)));
    }
    pairs
}

/// Of several parents any one will do, so each node gets one that can start if it has one.
pub(super) fn choose_parents(
    nodes: &Nodes<'_>,
    lists: &Lists,
    awaited: &[(NodeId, NodeId)],
) -> Parents {
    let mut parents = PerNode::filled(nodes.len(), None);
    let mut undecided = Vec::new();
    for node in nodes.all().filter(|node| !nodes.is_bootstrapped(*node)) {
        match nodes.appliers(node)[..] {
            [] => {}
            [only] => parents[node] = Some(only),
            _ => undecided.push(node),
        }
    }
    let suspended = nodes.all().filter(|node| nodes.is_suspended(*node)).collect_vec();
    while !undecided.is_empty() {
        let model = build(nodes, lists, &parents, awaited, Waits::Certain);
        // A parent that waits for an undecided node cannot be judged yet.
        let with_free_parent = |idle: &[NodeId]| {
            let stuck = model.stuck_behind(&undecided, idle);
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
            parents[node] = Some(parent);
        }
        undecided.retain(|node| parents[*node].is_none());
    }
    parents
}
