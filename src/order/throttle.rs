//! `maxParallel`: the order in which the members of a wave take their turns.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use indexmap::IndexMap;
use itertools::Itertools;

use super::graph::{NodeId, PerNode};
use super::nodes::Nodes;
use super::waves::Waves;
use crate::config::{Config, Existing};

#[derive(Default)]
pub(super) struct Turns {
    queues: Vec<Queue>,
    /// For each throttled node: which queue it is in, and where.
    positions: HashMap<NodeId, (usize, usize)>,
}

/// The members of a wave in turn, and how many may go at once.
struct Queue {
    members: Vec<NodeId>,
    limit: usize,
}

impl Turns {
    /// `written` has each dependency of the manifests, from its object to its target.
    pub(super) fn new(
        config: &Config,
        nodes: &Nodes<'_>,
        waves: &Waves,
        written: impl Iterator<Item = (NodeId, NodeId)>,
    ) -> Self {
        let entries = config.spec.waves.iter().filter_map(|wave| {
            Some(((wave.group.as_deref(), wave.wave), wave.max_parallel?.get()))
        });
        let limits = entries.into_grouping_map().min();
        if limits.is_empty() {
            return Self::default();
        }
        let limit = |node: NodeId| {
            let place = nodes[node].place.as_ref().filter(|place| place.blocking)?;
            let of_group = limits.get(&(Some(&*place.group), place.wave));
            of_group.or(limits.get(&(None, place.wave))).copied()
        };

        let is_throttled = |node| limit(node).is_some();
        let (mut queues, mut positions) = (IndexMap::new(), HashMap::new());
        for node in in_kept_order(nodes, waves, written, config.existing(), is_throttled) {
            let (Some(limit), Some(place)) = (limit(node), &nodes[node].place) else { continue };
            let entry = queues.entry((nodes.id(node).kind, &place.group, place.wave));
            let number = entry.index();
            let queue = entry.or_insert(Queue { members: Vec::new(), limit });
            positions.insert(node, (number, queue.members.len()));
            queue.members.push(node);
        }
        Self { queues: queues.into_values().collect(), positions }
    }

    /// The member whose end lets `node` begin.
    pub(super) fn before(&self, node: NodeId, usable: impl Fn(NodeId) -> bool) -> Option<NodeId> {
        let &(queue, position) = self.positions.get(&node)?;
        let Queue { members, limit } = &self.queues[queue];
        members[..position].iter().copied().rev().filter(|member| usable(*member)).nth(limit - 1)
    }
}

/// Nodes after the targets of their kept dependencies, and otherwise by wave, namespace and name.
fn in_kept_order(
    nodes: &Nodes<'_>,
    waves: &Waves,
    written: impl Iterator<Item = (NodeId, NodeId)>,
    existing: Existing,
    is_throttled: impl Fn(NodeId) -> bool,
) -> Vec<NodeId> {
    let mut waiting_for = PerNode::from(vec![0; nodes.len()]);
    let mut dependents = PerNode::from(vec![Vec::new(); nodes.len()]);
    for (node, target) in written {
        if nodes[node].place.is_none() || existing == Existing::Keep {
            waiting_for[node] += 1;
            dependents[target].push(node);
        }
    }
    // Nodes that are no members go first, so that they do not change the turns of the members.
    let priority = |node: NodeId| {
        let rank = nodes[node].place.as_ref().map(|place| waves.rank(place));
        Reverse((is_throttled(node), rank, nodes.id(node), node))
    };
    let mut free: BinaryHeap<_> =
        nodes.all().filter(|node| waiting_for[*node] == 0).map(priority).collect();
    let mut order = Vec::new();
    while let Some(Reverse((.., node))) = free.pop() {
        order.push(node);
        for &dependent in &dependents[node] {
            waiting_for[dependent] -= 1;
            if waiting_for[dependent] == 0 {
                free.push(priority(dependent));
            }
        }
    }
    order
}
