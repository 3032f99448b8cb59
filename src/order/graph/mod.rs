//! The readiness graph. Each object has three events, *exists*, *starts* and *is ready*, and an
//! edge says that one event waits for another.

pub(crate) mod choices;
mod closure;
mod event;
pub(crate) mod incremental;
pub(crate) mod loops;
mod node;
mod search;
pub(crate) mod startup;

use std::sync::OnceLock;

use closure::Closure;
pub(crate) use closure::Outage;
use event::{EVENTS_PER_OBJECT, exists, is_ready, object_of, starts};
pub(crate) use event::{Event, Link};
use itertools::Itertools;
pub(crate) use node::{NodeId, PerNode};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

/// Objects are numbered from 0 by the caller.
#[derive(Debug, Clone)]
pub(crate) struct Graph {
    objects: usize,
    /// The events of each object in turn, and then the junctions.
    events: DiGraph<(), Link>,
    components: OnceLock<Vec<Vec<NodeIndex>>>,
    closure: OnceLock<Closure>,
}

/// The event that all of some objects are ready.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Junction(NodeIndex);

/// The longest wait before each event of an object.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ChainLength {
    pub(crate) start: u64,
    pub(crate) ready: u64,
}

impl Graph {
    pub(crate) fn new(objects: usize) -> Self {
        let mut events = DiGraph::with_capacity(EVENTS_PER_OBJECT * objects, 2 * objects);
        for object in (0..objects).map(NodeId::new) {
            for _ in 0..EVENTS_PER_OBJECT {
                events.add_node(());
            }
            events.add_edge(starts(object), exists(object), Link::Itself);
            events.add_edge(is_ready(object), starts(object), Link::Itself);
        }
        Self { objects, events, components: OnceLock::new(), closure: OnceLock::new() }
    }

    /// With a junction, N objects that wait for the same M take N + M links.
    /// [`Self::loops`] cannot name the steps through one.
    pub(crate) fn junction(&mut self, objects: impl Iterator<Item = NodeId>) -> Junction {
        let junction = self.events.add_node(());
        for object in objects {
            self.connect(junction, Link::Itself, is_ready(object));
        }
        Junction(junction)
    }

    pub(crate) fn depend_on_all(&mut self, from: NodeId, junction: Junction) {
        self.connect(starts(from), Link::DependsOn { hand_written: false }, junction.0);
    }

    pub(crate) fn link(&mut self, from: NodeId, link: Link, to: NodeId) {
        let (waiting, awaited) = match link {
            Link::Itself => (is_ready(from), starts(to)),
            Link::DependsOn { .. } => (starts(from), is_ready(to)),
            Link::DependsOnExistence => (starts(from), exists(to)),
            Link::AppliedBy => (exists(from), starts(to)),
            Link::AwaitsExistence => (is_ready(from), exists(to)),
            Link::MadeAfter => (exists(from), is_ready(to)),
            Link::Awaits | Link::AwaitsThroughSet => (is_ready(from), is_ready(to)),
        };
        self.connect(waiting, link, awaited);
    }

    /// A wait that is no dependency, parent or health check. [`Self::loops`] cannot name it.
    pub(crate) fn wait(&mut self, waiting: Event, awaited: Event) {
        self.connect(waiting.index(), Link::Itself, awaited.index());
    }

    fn connect(&mut self, waiting: NodeIndex, link: Link, awaited: NodeIndex) {
        self.events.add_edge(waiting, awaited, link);
        self.components.take();
        self.closure.take();
    }

    /// Events that wait for each other, those that wait for nothing first.
    fn components(&self) -> &[Vec<NodeIndex>] {
        self.components.get_or_init(|| kosaraju_scc(&self.events))
    }

    fn closure(&self) -> &Closure {
        self.closure.get_or_init(|| Closure::new(&self.events, self.objects, self.components()))
    }

    pub(crate) fn waits(&self, waiting: Event, awaited: Event) -> bool {
        self.closure().waits(waiting.index(), awaited.index())
    }

    /// Whether it would still wait without the links that lead straight there.
    pub(crate) fn waits_indirectly(&self, waiting: Event, awaited: Event) -> bool {
        let mut others =
            self.events.neighbors(waiting.index()).filter(|other| *other != awaited.index());
        others.any(|other| self.closure().waits(other, awaited.index()))
    }

    /// Whether `later` cannot start until `earlier` is ready.
    pub(crate) fn orders(&self, later: NodeId, earlier: NodeId) -> bool {
        self.closure().waits(starts(later), is_ready(earlier))
    }

    /// How many other objects cannot turn ready until `object` has started.
    pub(crate) fn blocked_by_no_start(&self, object: NodeId) -> usize {
        self.closure().ready_events_behind(starts(object)) - 1
    }

    /// How many other objects cannot turn ready while `object` is not.
    pub(crate) fn blocks(&self, object: NodeId) -> usize {
        self.closure().ready_events_behind(is_ready(object)) - 1
    }

    /// The objects that [`Self::blocks`] counts.
    pub(crate) fn outage(&self, object: NodeId) -> Outage {
        self.closure().outage(is_ready(object))
    }

    /// The longest chains, where a dependency of object `n` costs `cost(n)`.
    pub(crate) fn chains(&self, cost: impl Fn(NodeId) -> u64) -> PerNode<ChainLength> {
        let longest = self.longest_ways(cost);
        let of_objects = longest.chunks(EVENTS_PER_OBJECT).take(self.objects);
        of_objects.map(|events| ChainLength { start: events[1].0, ready: events[2].0 }).collect()
    }

    /// The objects along a chain with the most dependencies, in the order in which they start.
    pub(crate) fn longest_chain(&self) -> Vec<NodeId> {
        let longest = self.longest_ways(|_| 1);
        let starts = (0..self.objects).rev().map(|object| starts(NodeId::new(object)));
        let last = starts
            .max_by_key(|event| longest[event.index()].0)
            .filter(|last| longest[last.index()].0 > 0);
        let way = std::iter::successors(last, |event| longest[event.index()].1).take(longest.len());
        let objects = way.filter(|event| event.index() < EVENTS_PER_OBJECT * self.objects);
        let chain = objects
            .take_while_inclusive(|event| longest[event.index()].0 > 0)
            .map(object_of)
            .unique();
        chain.collect_vec().into_iter().rev().collect()
    }

    /// For each event, the length of the longest way to it, and the event before it on that way.
    fn longest_ways(&self, cost: impl Fn(NodeId) -> u64) -> Vec<(u64, Option<NodeIndex>)> {
        let mut longest = vec![(0, None); self.events.node_count()];
        for &event in self.components().iter().flatten() {
            let through = self.events.edges(event).map(|edge| {
                let is_a_dependency = matches!(edge.weight(), Link::DependsOn { .. });
                let step = if is_a_dependency { cost(object_of(event)) } else { 0 };
                (longest[edge.target().index()].0 + step, Some(edge.target()))
            });
            longest[event.index()] = through.max_by_key(|(length, _)| *length).unwrap_or_default();
        }
        longest
    }
}
