//! One object waiting for another: where that is written, why, and what it asks for.

use krm_fn::Value;

use super::graph::{Event, NodeId};
use crate::config::{Config, Existing, Gate};
use crate::model::{Condition, Dependency, Field, Id, Object, Position, Reason, dependency_for};

/// A dependency or a health check. The object that waits is the one that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Wait {
    pub(crate) field: Field,
    pub(crate) to: NodeId,
    pub(crate) reason: Reason,
    pub(crate) condition: Condition,
    /// Its place in its list, if the object has it already.
    pub(crate) written: Option<Position>,
}

/// How a dependency gets into its manifest.
#[derive(Debug)]
pub(crate) enum Spelling {
    /// The written dependency, as it stands.
    Kept(Position),
    /// The written dependency, with this `readyExpr` in place of what it has.
    Regated(Position, Option<&'static str>),
    New(Value),
}

/// The condition of a planned dependency of `object`, given that of one which is already there.
pub(super) fn gated(
    config: &Config,
    object: &Object,
    reason: &Reason,
    written: Option<Condition>,
) -> Condition {
    match (written, config.gate(reason)) {
        (Some(written), _) if config.keeps_written_in_place() => written,
        (Some(Condition::Custom), _) => Condition::Custom,
        (Some(Condition::Ready), _) if config.existing() == Existing::Keep => Condition::Ready,
        (_, Gate::Install) if !object.limits.lacks_ready_expr => Condition::Install,
        _ => Condition::Ready,
    }
}

/// In each of these, `object` is the manifest that has the wait.
impl Wait {
    /// One that holds until its target is ready, and that no manifest has as a dependency.
    pub(crate) fn new(field: Field, to: NodeId, reason: Reason) -> Self {
        Self { field, to, reason, condition: Condition::Ready, written: None }
    }

    /// Whether syncwaves has yet to write it.
    pub(crate) fn is_new(&self) -> bool {
        self.written.is_none() && self.reason.is_ours()
    }

    /// The event of `from` that it holds back.
    pub(super) fn holds_back(&self, from: NodeId) -> Event {
        if self.field == Field::DependsOn { Event::Start(from) } else { Event::Ready(from) }
    }

    pub(crate) fn written_dependency<'a>(&self, object: &'a Object) -> Option<&'a Dependency> {
        Some(&object[self.written.filter(|_| self.field == Field::DependsOn)?])
    }

    /// The `readyExpr` that the dependency ends up with.
    pub(crate) fn ready_expr<'a>(&self, object: &'a Object) -> Option<&'a str> {
        match self.written_dependency(object) {
            Some(dependency) if dependency.condition() == self.condition => {
                dependency.ready_expr.as_deref()
            }
            _ => self.condition.ready_expr(object.id.kind),
        }
    }

    /// `dependent` and `target` are the two ids as the text that is being written knows them.
    pub(crate) fn spell(&self, object: &Object, dependent: &Id, target: &Id) -> Spelling {
        match self.written {
            Some(dependency) if object[dependency].condition() == self.condition => {
                Spelling::Kept(dependency)
            }
            Some(dependency) => {
                Spelling::Regated(dependency, self.condition.ready_expr(object.id.kind))
            }
            None => Spelling::New(dependency_for(dependent, target, self.ready_expr(object))),
        }
    }
}

impl Spelling {
    /// The whole dependency, given the items of the list as it is written. None if it lacks a kept one.
    pub(crate) fn into_value(self, written: &[Value]) -> Option<Value> {
        match self {
            Self::Kept(dependency) => written.get(dependency.position()).cloned(),
            Self::Regated(dependency, expression) => {
                let mut value = written.get(dependency.position())?.clone();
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
