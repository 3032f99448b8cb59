//! `maxParallel`: the order in which the members of a wave take their turns.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use itertools::Itertools;

use super::Plan;
use crate::config::{Config, Existing};

/// For each throttled node, the members of its wave in turn, and how many may go at once.
pub(super) struct Turns {
    queues: Vec<(Vec<usize>, usize)>,
    place: HashMap<usize, (usize, usize)>,
}

impl Turns {
    /// The member whose end lets `node` begin.
    pub(super) fn before(&self, node: usize, usable: impl Fn(usize) -> bool) -> Option<usize> {
        let &(queue, position) = self.place.get(&node)?;
        let (members, limit) = &self.queues[queue];
        members[..position].iter().copied().rev().filter(|member| usable(*member)).nth(limit - 1)
    }
}

impl Plan<'_> {
    /// `written` holds the targets of each manifest's hand-written entries.
    pub(super) fn turns(&self, config: &Config, written: &[Vec<usize>]) -> Turns {
        let entries = config.spec.waves.iter().filter_map(|wave| {
            Some(((wave.group.as_deref(), wave.wave), wave.max_parallel?.get()))
        });
        let limits = entries.into_grouping_map().min();
        let limit = |node: usize| {
            let place = self.nodes[node].place.as_ref().filter(|place| place.blocking)?;
            limits
                .get(&(Some(&*place.group), place.wave))
                .or(limits.get(&(None, place.wave)))
                .copied()
        };
        let mut turns = Turns { queues: Vec::new(), place: HashMap::new() };
        if limits.is_empty() {
            return turns;
        }
        let mut queue_of = HashMap::new();
        for node in self.in_kept_order(config.spec.existing, written, |node| limit(node).is_some())
        {
            let (Some(limit), Some(place)) = (limit(node), &self.nodes[node].place) else {
                continue;
            };
            let queue = *queue_of
                .entry((self.id(node).kind, &place.group, place.wave))
                .or_insert(turns.queues.len());
            if queue == turns.queues.len() {
                turns.queues.push((Vec::new(), limit));
            }
            turns.place.insert(node, (queue, turns.queues[queue].0.len()));
            turns.queues[queue].0.push(node);
        }
        turns
    }

    /// Nodes after the targets of their kept entries, and otherwise by wave, namespace and name.
    fn in_kept_order(
        &self,
        existing: Existing,
        written: &[Vec<usize>],
        throttled: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut waiting_for = vec![0; self.nodes.len()];
        let mut dependents = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self
            .nodes
            .values()
            .enumerate()
            .filter(|(_, node)| node.place.is_none() || existing == Existing::Keep)
        {
            for &target in node.copies.iter().flat_map(|&copy| &written[copy]) {
                waiting_for[index] += 1;
                dependents[target].push(index);
            }
        }
        // Others go first, so that they never hold a member back behind its neighbours.
        let priority = |node: usize| {
            let place = self.nodes[node]
                .place
                .as_ref()
                .map(|place| (self.groups.rank(&place.group), place.wave));
            Reverse((throttled(node), place, self.id(node), node))
        };
        let mut free: BinaryHeap<_> =
            waiting_for.iter().positions(|count| *count == 0).map(priority).collect();
        let mut order = Vec::new();
        while let Some(Reverse((.., node))) = free.pop() {
            order.push(node);
            for &dependent in &dependents[node] {
                waiting_for[dependent] -= 1;
                free.extend((waiting_for[dependent] == 0).then(|| priority(dependent)));
            }
        }
        order
    }
}
