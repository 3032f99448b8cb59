//! An entry of `dependsOn`, and what it asks of its target.

use super::Id;
use crate::finding::Site;

/// Holds back only an object that has never started: for that one it is Flux's own test for Ready.
pub(crate) const INSTALL_GATE: &str = "has(self.status.lastAttemptedRevision) || dep.metadata.generation == dep.status.observedGeneration && dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')";

#[derive(Debug, Clone)]
pub(crate) struct Dependency {
    pub(crate) target: Id,
    pub(crate) ready_expr: Option<String>,
    pub(crate) site: Site,
}

/// A written entry, by its place in its manifest's `dependsOn`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct EntryId(u32);

/// What an entry waits for, once its target exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Condition {
    /// The target is ready, at every reconciliation.
    Ready,
    /// The target is ready, until the dependent has started once: [`INSTALL_GATE`].
    Install,
    /// Anyone else's `readyExpr`, which may hold at any time.
    Custom,
}

impl Dependency {
    pub(crate) fn condition(&self) -> Condition {
        // Formatters fold a long line, and Flux takes an empty expression for none.
        match self.ready_expr.as_deref() {
            None | Some("") => Condition::Ready,
            Some(text) if text.split_whitespace().eq(INSTALL_GATE.split(' ')) => Condition::Install,
            Some(_) => Condition::Custom,
        }
    }
}

impl EntryId {
    pub(super) fn new(position: usize) -> Self {
        Self(u32::try_from(position).expect("the limit on input keeps lists short"))
    }

    pub(crate) fn position(self) -> usize {
        self.0 as usize
    }
}

impl Condition {
    /// The expression that syncwaves writes for it.
    pub(crate) fn ready_expr(self) -> Option<&'static str> {
        (self == Self::Install).then_some(INSTALL_GATE)
    }
}
