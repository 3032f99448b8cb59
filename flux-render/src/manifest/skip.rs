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
    /// The strongest mark that a manifest has.
    pub fn of(item: Node<'_>) -> Option<Self> {
        let fields = ["labels", "annotations"].map(|field| item.at(&["metadata", field]));
        let is_set = |skip: &Self| {
            let (key, value) = skip.key_and_value();
            let mut written = fields.iter().flatten().filter_map(|field| field.text_at(&[key]));
            written.any(|written| written.eq_ignore_ascii_case(value))
        };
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

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, value) = self.key_and_value();
        write!(formatter, "`{}: {value}`", key.trim_start_matches(PREFIX))
    }
}
