//! What the place where an object's waits are written can and cannot take.

use std::collections::HashSet;

use flux_render::manifest::Id;

#[derive(Debug, Clone, Default)]
pub(crate) struct Limits {
    /// Copies of a manifest have the same number here, and have to gain the same waits.
    pub(crate) copy_of: Option<usize>,
    pub(crate) forbidden: Forbidden,
    /// Its API version has no `readyExpr`, or a cluster that it is built for does not know that.
    pub(crate) lacks_ready_expr: bool,
    /// A hand-written `timeout` stays, even if it is too short for a health check.
    pub(crate) keeps_its_timeout: bool,
}

/// The targets that an object cannot be made to wait for.
#[derive(Debug, Clone, Default)]
pub(crate) enum Forbidden {
    #[default]
    None,
    Some(HashSet<Id>),
    /// Its lists stay as they are.
    All,
}

impl Forbidden {
    pub(crate) fn covers(&self, target: &Id) -> bool {
        match self {
            Self::None => false,
            Self::Some(targets) => targets.contains(target),
            Self::All => true,
        }
    }
}
