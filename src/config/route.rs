//! How a plan gets to the cluster. That decides what three fields of the config mean where unset.

use super::spec::{Existing, Gate, Needs, Spec};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Route {
    /// The function or a lock, which set whole lists.
    #[default]
    Lists,
    /// `fix`, which adds lines. Flux knows `readyExpr` unless the repository shows an older one.
    Fix { has_ready_expr: bool },
    /// Any other command, in a repository that `fix` has written to. A lock adds what is left.
    AfterFix,
}

impl Route {
    pub(crate) fn is_fix(self) -> bool {
        matches!(self, Self::Fix { .. })
    }

    pub(super) fn existing(self, spec: &Spec) -> Existing {
        spec.existing.unwrap_or(if self == Self::Lists {
            Existing::Replace
        } else {
            Existing::Keep
        })
    }

    pub(super) fn needs(self, spec: &Spec) -> Needs {
        spec.needs.unwrap_or(if self.is_fix() { Needs::Order } else { Needs::Report })
    }

    /// A running cluster is to pay nothing for an entry that nobody asked for.
    pub(super) fn gate(self, spec: &Spec, is_inferred: bool) -> Gate {
        let can_spare = is_inferred && self == Self::Fix { has_ready_expr: true };
        spec.gate.unwrap_or(if can_spare { Gate::Install } else { Gate::Ready })
    }
}
