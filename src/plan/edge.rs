//! One entry of a planned `dependsOn`: why it is there, what it waits for, and how it is written.

use krm_fn::Value;

use crate::config::{Existing, Gate};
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
    /// It puts a provider first: see [`super::Plan::additions`].
    Need,
    /// It orders the upgrades of the releases that the two apply.
    Upgrade,
}

/// How an edge gets into its manifest.
#[derive(Debug)]
pub(crate) enum Spelling {
    /// The written entry, as it stands.
    Kept(EntryId),
    /// The written entry, with this `readyExpr` in place of what it has.
    Regated(EntryId, Option<&'static str>),
    New(Value),
}

/// The condition of a planned edge, given that of the entry which is already there for it.
pub(super) fn gated(gate: Gate, existing: Existing, written: Option<Condition>) -> Condition {
    match (written, gate) {
        (Some(Condition::Custom), _) => Condition::Custom,
        (Some(Condition::Ready), _) if existing == Existing::Keep => Condition::Ready,
        (_, Gate::Install) => Condition::Install,
        (_, Gate::Ready | Gate::Commit) => Condition::Ready,
    }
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
            Some(entry) if object[entry].condition() == self.condition => Spelling::Kept(entry),
            Some(entry) => Spelling::Regated(entry, self.condition.ready_expr()),
            None => Spelling::New(entry_for(dependent, target, self.ready_expr(object))),
        }
    }
}

impl Spelling {
    /// The whole entry, given the items of the list as it is written. None if it lacks a kept one.
    pub(crate) fn into_value(self, written: &[Value]) -> Option<Value> {
        match self {
            Self::Kept(entry) => written.get(entry.position()).cloned(),
            Self::Regated(entry, expression) => {
                let mut value = written.get(entry.position())?.clone();
                value.remove("readyExpr");
                if let Some(expression) = expression {
                    value.insert("readyExpr", expression.into());
                }
                Some(value)
            }
            Self::New(value) => Some(value),
        }
    }
}
