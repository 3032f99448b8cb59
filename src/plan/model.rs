//! A plan as the controllers will run it: dependencies, and parents that apply and wait.

use itertools::Itertools;

use super::lists::Lists;
use super::{Edge, NodeId, Nodes, Plan};
use crate::flux::Readiness;
use crate::graph::{Link, Model, PerNode};

type Parents = PerNode<Option<NodeId>>;

impl Plan<'_> {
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
    pub(crate) fn dependency_model(&self, counts: impl Fn(Edge) -> bool) -> Model {
        of_entries(&self.nodes, &self.lists, counts)
    }
}

pub(super) fn build(
    nodes: &Nodes<'_>,
    lists: &Lists,
    parents: &Parents,
    awaited: &[(NodeId, NodeId)],
) -> Model {
    let mut model = of_entries(nodes, lists, |_| true);
    for node in nodes.all() {
        if let Some(parent) = parents[node] {
            model.link(node, Link::AppliedBy, parent);
        }
    }
    for &(parent, child) in awaited {
        model.link(parent, Link::Awaits, child);
    }
    model
}

fn of_entries(nodes: &Nodes<'_>, lists: &Lists, counts: impl Fn(Edge) -> bool) -> Model {
    let mut model = Model::new(nodes.len());
    model.reserve(lists.entry_count());
    for (node, _, edge) in lists.all(nodes).filter(|(_, _, edge)| counts(*edge)) {
        model.link(node, Link::DependsOn { hand_written: edge.written.is_some() }, edge.to);
    }
    model
}

pub(super) fn awaited(nodes: &Nodes<'_>) -> Vec<(NodeId, NodeId)> {
    let waits = |parent: &NodeId| {
        let parent = nodes.object(*parent);
        parent.is_some_and(|parent| matches!(parent.readiness, Readiness::Children { .. }))
    };
    let mut pairs = Vec::new();
    for (node, object) in nodes.objects() {
        pairs.extend(nodes.appliers(node).into_iter().filter(waits).map(|parent| (parent, node)));
        if let Readiness::Checks { targets, .. } = &object.readiness {
            // The controller leaves a Kustomization out of its own health check.
            let targets = targets.iter().filter_map(|target| nodes.find(target));
            pairs.extend(targets.filter(|target| *target != node).map(|target| (node, target)));
        }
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
    let is_suspended = |node: &NodeId| nodes.object(*node).is_some_and(|object| object.suspended);
    while !undecided.is_empty() {
        // A parent that waits for an undecided node cannot be judged yet.
        let stuck = build(nodes, lists, &parents, awaited).stuck_behind(&undecided);
        let usable = |node| {
            let free = nodes.appliers(node).into_iter().filter(|parent| !stuck[*parent]);
            free.min_by_key(is_suspended)
        };
        let mut decided =
            undecided.iter().filter_map(|&node| Some((node, usable(node)?))).collect_vec();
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
