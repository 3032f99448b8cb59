//! One object waiting for another: where that is written, why, and what it asks for.

use std::sync::Arc;

use krm_fn::Value;
use serde::{Deserialize, Serialize};

use super::graph::{Event, NodeId};
use crate::config::{Config, Existing, Gate, Route};
use crate::model::{Condition, Dependency, EntryId, Field, Id, Object, Requirement, entry_for};

/// An entry or a health check. The object that waits is the one that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Wait {
    pub(crate) field: Field,
    pub(crate) to: NodeId,
    pub(crate) reason: Reason,
    pub(crate) condition: Condition,
    /// Where the manifest has an entry for this target already.
    pub(crate) written: Option<EntryId>,
}

/// Why a wait is there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "reason", content = "for", rename_all = "camelCase")]
pub(crate) enum Reason {
    HandWritten,
    /// `wait: true`, which checks all that a Kustomization applies.
    Wait,
    Root,
    /// The target is in the wave before, or in the tail of a group that comes before.
    Wave,
    MaxParallel,
    /// It makes the first of these follow the second, which is of the other kind.
    Bridge(Arc<[Id; 2]>),
    /// It puts a provider of this first.
    Need(Arc<Requirement>),
    /// It orders the upgrades of the releases that the two apply.
    Upgrade,
    /// The Kustomization would otherwise hold a worker until the target has had one.
    Workers,
}

impl Reason {
    /// Whether it comes from what the objects are, and not from a wave.
    pub(crate) fn is_inferred(&self) -> bool {
        matches!(self, Self::Need(_) | Self::Workers)
    }

    /// In words, where a reader could not tell from the waves.
    pub(crate) fn purpose(&self) -> Option<String> {
        match self {
            Self::Need(requirement) => Some(format!("for {}", requirement.describe())),
            Self::Upgrade => Some("to order upgrades".to_owned()),
            Self::Workers => Some("to keep a worker free".to_owned()),
            _ => None,
        }
    }
}

/// How an entry gets into its manifest.
#[derive(Debug)]
pub(crate) enum Spelling {
    /// The written entry, as it stands.
    Kept(EntryId),
    /// The written entry, with this `readyExpr` in place of what it has.
    Regated(EntryId, Option<&'static str>),
    New(Value),
}

/// The condition of a planned entry, given that of the entry which is already there for it.
pub(super) fn gated(config: &Config, reason: &Reason, written: Option<Condition>) -> Condition {
    match (written, config.gate(reason.is_inferred())) {
        (Some(written), _) if config.route != Route::Lists => written,
        (Some(Condition::Custom), _) => Condition::Custom,
        (Some(Condition::Ready), _) if config.existing() == Existing::Keep => Condition::Ready,
        (_, Gate::Install) => Condition::Install,
        (_, Gate::Ready | Gate::Commit) => Condition::Ready,
    }
}

/// In each of these, `object` is the manifest that has the wait.
impl Wait {
    /// One that holds until its target is ready, and that no manifest has as an entry.
    pub(super) fn new(field: Field, to: NodeId, reason: Reason) -> Self {
        Self { field, to, reason, condition: Condition::Ready, written: None }
    }

    /// The event of `from` that it holds back.
    pub(super) fn holds_back(&self, from: NodeId) -> Event {
        if self.field == Field::DependsOn { Event::Start(from) } else { Event::Ready(from) }
    }

    pub(crate) fn written_entry<'a>(&self, object: &'a Object) -> Option<&'a Dependency> {
        Some(&object[self.written?])
    }

    /// The `readyExpr` that the entry ends up with.
    pub(crate) fn ready_expr<'a>(&self, object: &'a Object) -> Option<&'a str> {
        match self.written_entry(object) {
            Some(entry) if entry.condition() == self.condition => entry.ready_expr.as_deref(),
            _ => self.condition.ready_expr(object.id.kind),
        }
    }

    /// `dependent` and `target` are the two ids as the text that is being written knows them.
    pub(crate) fn spell(&self, object: &Object, dependent: &Id, target: &Id) -> Spelling {
        match self.written {
            Some(entry) if object[entry].condition() == self.condition => Spelling::Kept(entry),
            Some(entry) => Spelling::Regated(entry, self.condition.ready_expr(object.id.kind)),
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
