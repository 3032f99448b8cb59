//! The readiness model. Each object has three events, *exists*, *starts* and *is ready*, and an
//! edge says that one event waits for another.

mod choices;
mod closure;
mod growing;
mod loops;
mod node;

use std::sync::OnceLock;

pub(crate) use choices::Choice;
use closure::Closure;
pub(crate) use growing::Growing;
pub(crate) use loops::Step;
pub(crate) use node::{NodeId, PerNode};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeRef, Visitable};

/// Why one object waits for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    /// It starts after it exists, and is ready after it has started.
    Itself,
    /// It starts after the other is ready.
    DependsOn { hand_written: bool },
    /// It starts after the other exists. That is all that is sure of an entry with a `readyExpr`.
    DependsOnExistence,
    /// It exists after the other has started, and so applied it.
    AppliedBy,
    /// It is ready only after the other is, through `wait` or `healthChecks`.
    Awaits,
    /// It is ready only after the other exists, which then passes for healthy.
    AwaitsExistence,
}

/// The events that something can be needed at, or provided by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Event {
    /// A Kustomization applies its objects, or a release begins to install.
    Start(NodeId),
    Ready(NodeId),
}

impl Event {
    fn index(self) -> NodeIndex {
        match self {
            Self::Start(object) => starts(object),
            Self::Ready(object) => is_ready(object),
        }
    }
}

const EVENTS_PER_OBJECT: usize = 3;

fn exists(object: NodeId) -> NodeIndex {
    NodeIndex::new(EVENTS_PER_OBJECT * object.index())
}

fn starts(object: NodeId) -> NodeIndex {
    NodeIndex::new(EVENTS_PER_OBJECT * object.index() + 1)
}

fn is_ready(object: NodeId) -> NodeIndex {
    NodeIndex::new(EVENTS_PER_OBJECT * object.index() + 2)
}

fn object_of(event: NodeIndex) -> NodeId {
    NodeId::new(event.index() / EVENTS_PER_OBJECT)
}

/// Objects are numbered from 0 by the caller.
#[derive(Debug, Clone)]
pub(crate) struct Model {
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
pub(crate) struct Span {
    pub(crate) start: u64,
    pub(crate) ready: u64,
}

impl Model {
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
            Link::Awaits => (is_ready(from), is_ready(to)),
        };
        self.connect(waiting, link, awaited);
    }

    /// A wait that is no entry, parent or health check. [`Self::loops`] cannot name it.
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
        let mut others = self.events.neighbors(waiting.index()).filter(|it| *it != awaited.index());
        others.any(|other| self.closure().waits(other, awaited.index()))
    }

    /// Whether `later` cannot start until `earlier` is ready.
    pub(crate) fn orders(&self, later: NodeId, earlier: NodeId) -> bool {
        self.closure().waits(starts(later), is_ready(earlier))
    }

    /// Whether `later` cannot turn ready until `earlier` is.
    pub(crate) fn orders_readiness(&self, later: NodeId, earlier: NodeId) -> bool {
        self.closure().waits(is_ready(later), is_ready(earlier))
    }

    /// How many other objects cannot turn ready until `object` has started.
    pub(crate) fn blocked_by_no_start(&self, object: NodeId) -> usize {
        self.closure().ready_events_behind(starts(object)) - 1
    }

    /// How many other objects cannot turn ready while `object` is not.
    pub(crate) fn blocks(&self, object: NodeId) -> usize {
        self.closure().ready_events_behind(is_ready(object)) - 1
    }

    /// All that the start of `object` waits for. Unlike `orders`, it costs nothing to keep current.
    pub(crate) fn before_start(&self, object: NodeId) -> Prerequisites {
        self.prerequisites(starts(object))
    }

    pub(crate) fn before_ready(&self, object: NodeId) -> Prerequisites {
        self.prerequisites(is_ready(object))
    }

    pub(crate) fn before(&self, event: Event) -> Prerequisites {
        self.prerequisites(event.index())
    }

    fn prerequisites(&self, event: NodeIndex) -> Prerequisites {
        let mut search = Dfs::new(&self.events, event);
        while search.next(&self.events).is_some() {}
        Prerequisites(search.discovered)
    }

    /// The longest chains, where a dependency of object `n` costs `cost(n)`.
    pub(crate) fn chains(&self, cost: impl Fn(NodeId) -> u64) -> PerNode<Span> {
        let mut longest = vec![0; self.events.node_count()];
        for &event in self.components().iter().flatten() {
            let through = self.events.edges(event).map(|edge| {
                let step = if matches!(edge.weight(), Link::DependsOn { .. }) {
                    cost(object_of(event))
                } else {
                    0
                };
                longest[edge.target().index()] + step
            });
            longest[event.index()] = through.max().unwrap_or(0);
        }
        longest
            .chunks(EVENTS_PER_OBJECT)
            .take(self.objects)
            .map(|events| Span { start: events[1], ready: events[2] })
            .collect()
    }
}

/// The events that one event waits for, itself among them.
pub(crate) struct Prerequisites(<DiGraph<(), Link> as Visitable>::Map);

impl Prerequisites {
    pub(crate) fn include(&self, event: Event) -> bool {
        self.0[event.index().index()]
    }

    pub(crate) fn include_start_of(&self, object: NodeId) -> bool {
        self.0[starts(object).index()]
    }

    pub(crate) fn include_readiness_of(&self, object: NodeId) -> bool {
        self.0[is_ready(object).index()]
    }
}
