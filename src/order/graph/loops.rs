//! Loops of events, none of which can ever happen.

use std::collections::{HashMap, HashSet, VecDeque};

use itertools::Itertools;
use petgraph::graph::{EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;

use super::Graph;
use super::event::{Event, Link, exists, object_of, starts};
use super::node::{NodeId, PerNode};

/// One object waiting for another.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LoopStep {
    pub(crate) from: NodeId,
    pub(crate) link: Link,
    pub(crate) to: NodeId,
}

/// A step on the way from one event to another.
#[derive(Debug, Clone, Copy)]
pub(crate) enum WayStep {
    Link(LoopStep),
    /// One of the further waits that the search was given, by its place among those.
    Further(usize),
}

impl Graph {
    /// A shortest way by which `waiting` waits for `awaited`, if the `further` pairs wait too.
    pub(crate) fn way(
        &self,
        waiting: Event,
        awaited: Event,
        further: &[(Event, Event)],
    ) -> Option<Vec<WayStep>> {
        let further = further.iter().enumerate();
        let further = further
            .map(|(number, (from, to))| (from.index(), (to.index(), WayStep::Further(number))))
            .into_group_map();
        let (mut reached_by, mut queue) = (HashMap::new(), VecDeque::from([waiting.index()]));
        while queue.front()? != &awaited.index() {
            let event = queue.pop_front()?;
            let links = self
                .events
                .edges(event)
                .map(|edge| (edge.target(), WayStep::Link(step_along(edge))));
            for (next, step) in links.chain(further.get(&event).into_iter().flatten().copied()) {
                if next != waiting.index() && !reached_by.contains_key(&next) {
                    reached_by.insert(next, (event, step));
                    queue.push_back(next);
                }
            }
        }
        let backwards = std::iter::successors(reached_by.get(&awaited.index()), |(event, _)| {
            reached_by.get(event)
        });
        let mut steps = backwards.map(|(_, step)| *step).collect_vec();
        steps.retain(|step| !matches!(step, WayStep::Link(LoopStep { link: Link::Itself, .. })));
        steps.reverse();
        Some(steps)
    }

    pub(crate) fn has_loops(&self) -> bool {
        self.components().iter().any(|events| events.len() > 1)
    }

    /// One short loop for each set of events that wait for each other.
    ///
    /// Where it can, the loop opens with a generated edge, or else with a link to or from a parent.
    pub(crate) fn loops(&self) -> Vec<Vec<LoopStep>> {
        let tangles = self.components().iter().filter(|events| events.len() > 1);
        tangles.filter_map(|events| self.loop_among(events)).collect()
    }

    fn loop_among(&self, events: &[NodeIndex]) -> Option<Vec<LoopStep>> {
        let inside: HashSet<_> = events.iter().collect();
        let edges_of =
            |event| self.events.edges(event).filter(|edge| inside.contains(&edge.target()));
        let rank = |link| match link {
            Link::DependsOn { hand_written: false } => 0,
            Link::AppliedBy | Link::Awaits | Link::AwaitsExistence => 1,
            Link::MadeAfter | Link::AwaitsThroughSet => 1,
            Link::DependsOn { hand_written: true } | Link::DependsOnExistence => 2,
            Link::Itself => 3,
        };
        let edges = events.iter().flat_map(|event| edges_of(*event));
        let first =
            edges.min_by_key(|edge| (rank(*edge.weight()), edge.source(), edge.target()))?;

        let mut reached_by = HashMap::from([(first.target(), first)]);
        let mut queue = VecDeque::from([first.target()]);
        while !reached_by.contains_key(&first.source()) {
            for edge in edges_of(queue.pop_front()?) {
                reached_by.entry(edge.target()).or_insert_with(|| {
                    queue.push_back(edge.target());
                    edge
                });
            }
        }
        let backwards = std::iter::successors(Some(reached_by[&first.source()]), |edge| {
            (edge.id() != first.id()).then(|| reached_by[&edge.source()])
        });
        let mut steps: Vec<_> =
            backwards.filter(|edge| *edge.weight() != Link::Itself).map(step_along).collect();
        steps.reverse();
        Some(steps)
    }

    /// For each object, whether its start waits for a loop, for one of `absent` to exist, or for
    /// one of `idle` to start.
    pub(crate) fn stuck_behind(&self, absent: &[NodeId], idle: &[NodeId]) -> PerNode<bool> {
        let mut stuck = vec![false; self.events.node_count()];
        absent.iter().for_each(|object| stuck[exists(*object).index()] = true);
        idle.iter().for_each(|object| stuck[starts(*object).index()] = true);
        for events in self.components() {
            for event in events {
                stuck[event.index()] |= events.len() > 1
                    || self.events.neighbors(*event).any(|awaited| stuck[awaited.index()]);
            }
        }
        let all = (0..self.objects).map(NodeId::new);
        all.map(|object| stuck[starts(object).index()]).collect()
    }
}

fn step_along(edge: EdgeReference<'_, Link>) -> LoopStep {
    LoopStep { from: object_of(edge.source()), link: *edge.weight(), to: object_of(edge.target()) }
}
