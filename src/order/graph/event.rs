//! The three events of an object, and the ways in which one waits for another.

use petgraph::graph::NodeIndex;

use super::node::NodeId;

/// Why one object waits for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    /// It starts after it exists, and is ready after it has started.
    Itself,
    /// It starts after the other is ready.
    DependsOn { hand_written: bool },
    /// It starts after the other exists. That is all that is sure of a dependency with a `readyExpr`.
    DependsOnExistence,
    /// It exists after the other has started, and so applied it.
    AppliedBy,
    /// It is ready only after the other is, through `wait` or `healthChecks`.
    Awaits,
    /// It is ready only after the other exists, which then passes for healthy.
    AwaitsExistence,
    /// It exists after the other is ready, since its ResourceSet depends on that.
    MadeAfter,
    /// It is ready only after the other is, since it waits for a ResourceSet that depends on that.
    AwaitsThroughSet,
}

/// The events that something can be needed at, or provided by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Event {
    /// A Kustomization applies its objects, or a release begins to install.
    Start(NodeId),
    Ready(NodeId),
}

impl Event {
    pub(crate) fn node(self) -> NodeId {
        let (Self::Start(node) | Self::Ready(node)) = self;
        node
    }

    pub(super) fn index(self) -> NodeIndex {
        match self {
            Self::Start(object) => starts(object),
            Self::Ready(object) => is_ready(object),
        }
    }
}

pub(super) const EVENTS_PER_OBJECT: usize = 3;

pub(super) fn exists(object: NodeId) -> NodeIndex {
    NodeIndex::new(EVENTS_PER_OBJECT * object.index())
}

pub(super) fn starts(object: NodeId) -> NodeIndex {
    NodeIndex::new(EVENTS_PER_OBJECT * object.index() + 1)
}

pub(super) fn is_ready(object: NodeId) -> NodeIndex {
    NodeIndex::new(EVENTS_PER_OBJECT * object.index() + 2)
}

pub(super) fn object_of(event: NodeIndex) -> NodeId {
    NodeId::new(event.index() / EVENTS_PER_OBJECT)
}
