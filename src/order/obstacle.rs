//! Why a wait cannot be made.

use super::graph::NodeId;
use super::wait::Reason;

/// `later` was to wait for `earlier`, and does not.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) later: NodeId,
    pub(crate) earlier: NodeId,
    pub(crate) reason: Reason,
    pub(crate) obstacle: Obstacle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Obstacle {
    /// This object is not applied by exactly one Kustomization that could stand in for it.
    NoStandIn(NodeId),
    /// This Kustomization does not wait for the release that it applies.
    DoesNotWait(NodeId),
    /// This Kustomization would gain the wait, and roots are left alone.
    Root(NodeId),
    /// A wait from the first object to the second would close a loop.
    Deadlock(NodeId, NodeId),
    /// A cluster that shares the folder of the dependent lacks this Kustomization.
    NotEverywhere(NodeId),
    /// One patch serves this object and a twin of it, which cannot have the wait.
    NotForItsTwin(NodeId),
    /// This object is suspended, or lies under a suspended Kustomization.
    Suspended(NodeId),
    /// The name of this object holds a variable with no value.
    Unnamed(NodeId),
    /// These two Kustomizations have different sources.
    OtherSource(NodeId, NodeId),
    /// The first Kustomization lists the second with a `readyExpr` of its own.
    OwnExpression(NodeId, NodeId),
}
