//! One entry of a planned `dependsOn`: why it is there, what it waits for, and how it is written.

use krm_fn::Value;

use crate::flux::{Condition, Dependency, EntryId, Id, Object, entry_for};
use crate::graph::NodeId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge {
    pub(crate) to: NodeId,
    /// Where the manifest has an entry for this target already.
    pub(crate) written: Option<EntryId>,
    pub(crate) reason: Reason,
    pub(crate) condition: Condition,
}

/// Why an entry is there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    HandWritten,
    Root,
    /// The target is in the wave before, or in the tail of a group that comes before.
    Wave,
    MaxParallel,
    /// It orders two objects of different kinds: see [`super::Plan::bridges`].
    Bridge,
}

/// How an edge gets into its manifest.
#[derive(Debug)]
pub(crate) enum Spelling {
    /// The written entry, as it stands.
    Kept(EntryId),
    New(Value),
}

/// In each of these, `object` is the manifest whose list has the edge.
impl Edge {
    pub(crate) fn written_entry(self, object: &Object) -> Option<&Dependency> {
        Some(&object[self.written?])
    }

    /// The `readyExpr` that the entry ends up with.
    pub(crate) fn ready_expr(self, object: &Object) -> Option<&str> {
        match self.written_entry(object) {
            Some(entry) if entry.condition() == self.condition => entry.ready_expr.as_deref(),
            _ => self.condition.ready_expr(),
        }
    }

    /// `dependent` and `target` are the two ids as the text that is being written knows them.
    pub(crate) fn spell(self, object: &Object, dependent: &Id, target: &Id) -> Spelling {
        match self.written {
            Some(entry) => Spelling::Kept(entry),
            None => Spelling::New(entry_for(dependent, target, self.ready_expr(object))),
        }
    }
}

impl Spelling {
    /// The whole entry, given the items of the list as it is written. None if it lacks a kept one.
    pub(crate) fn into_value(self, written: &[Value]) -> Option<Value> {
        match self {
            Self::Kept(entry) => written.get(entry.position()).cloned(),
            Self::New(value) => Some(value),
        }
    }
}
