//! Why a wait cannot be made.

use super::graph::{Event, NodeId};
use crate::model::{Reason, Requirement};

/// `later` was to wait for `earlier`, and does not.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub(crate) later: NodeId,
    pub(crate) earlier: NodeId,
    pub(crate) reason: Reason,
    pub(crate) obstacle: Blamed,
}

impl Refusal {
    /// Whether it was to hold back `blocked` until there is a `requirement`.
    pub(crate) fn is_for(&self, blocked: Option<Event>, requirement: &Requirement) -> bool {
        blocked.map(Event::node) == Some(self.later)
            && matches!(&self.reason, Reason::Need(own) if **own == requirement.whole())
    }
}

/// An obstacle, and the object that has it.
pub(crate) type Blamed = (Obstacle, NodeId);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Obstacle {
    /// It is not applied by exactly one Kustomization that could wait in its place.
    NoStandIn,
    /// It does not wait for the release that it applies.
    DoesNotWait,
    Root,
    WaitsForItself,
    /// Its wait for this object would close a loop.
    Deadlock(NodeId),
    /// It has `wait`, under which Flux ignores a health check on this release.
    IgnoresHealthChecks(NodeId),
    /// Another copy of its manifest cannot have the wait.
    NotForEveryCopy,
    /// The wait cannot be written for it.
    Forbidden,
    /// Its hand-written `timeout` could end a check on this release, and has to stay.
    ShortTimeout(NodeId),
    /// It has a long `retryInterval`, and this release is retried without end.
    SlowRetry(NodeId),
    /// It is suspended, or lies under a suspended Kustomization.
    Suspended,
    /// It is marked non-blocking.
    NonBlocking,
    /// It is a provider, and would wait for this release, whose chart may need that.
    UnreadChart(NodeId),
    /// Its name holds a variable with no value.
    Unnamed,
    /// It has another source than this Kustomization.
    OtherSource(NodeId),
    /// It lists this Kustomization with a `readyExpr` of its own.
    OwnExpression(NodeId),
}
