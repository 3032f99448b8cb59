//! The labels and annotations that keep Flux from applying an object.

use std::fmt;

use krm_fn::Node;

const PREFIX: &str = "kustomize.toolkit.fluxcd.io/";

/// How Flux is told to leave an object alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Skip {
    /// `reconcile: disabled`.
    ReconcileDisabled,
    /// `ssa: Ignore`.
    Ignore,
    /// It is created, and never updated.
    IfNotPresent,
}

impl Skip {
    /// The label or annotation that a manifest has. Of several, the one that holds back most.
    pub fn of(item: Node<'_>) -> Option<Self> {
        let is_set = |skip: &Self| has_mark(item, skip.key_and_value());
        [Self::ReconcileDisabled, Self::Ignore, Self::IfNotPresent].into_iter().find(is_set)
    }

    /// Whether Flux does not even create the object.
    pub fn prevents_creation(self) -> bool {
        self != Self::IfNotPresent
    }

    fn key_and_value(self) -> (&'static str, &'static str) {
        match self {
            Self::ReconcileDisabled => ("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
            Self::Ignore => ("kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
            Self::IfNotPresent => ("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"),
        }
    }
}

/// Whether Flux leaves an object in the cluster when its manifest goes.
pub fn is_never_pruned(item: Node<'_>) -> bool {
    has_mark(item, ("kustomize.toolkit.fluxcd.io/prune", "disabled"))
        || Skip::of(item).is_some_and(Skip::prevents_creation)
}

fn has_mark(item: Node<'_>, (key, value): (&str, &str)) -> bool {
    let mut written = ["labels", "annotations"]
        .into_iter()
        .filter_map(|field| item.text_at(&["metadata", field, key]));
    written.any(|written| written.eq_ignore_ascii_case(value))
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, value) = self.key_and_value();
        write!(formatter, "`{}: {value}`", key.trim_start_matches(PREFIX))
    }
}
