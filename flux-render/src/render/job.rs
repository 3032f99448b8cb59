//! All that decides what a Kustomization applies, except the files.

use super::destination::Destination;
use crate::build::Recipe;
use crate::manifest::Id;
use crate::substitute::{Names, Substitution};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Job {
    /// The Kustomization that asks for it. The bootstrap folder may have none.
    pub(super) owner: Option<Id>,
    pub(super) is_bootstrap: bool,
    pub(super) destination: Destination,
    pub(super) recipe: Recipe,
    pub(super) substitution: Substitution,
    /// The variables whose defaults decide the names of all that it builds.
    pub(super) guessed: Names,
}

impl Job {
    /// What applies its objects. Those of the bootstrap folder exist before any Kustomization runs,
    /// so they have none.
    pub(super) fn applier(&self) -> Option<Id> {
        self.owner.clone().filter(|_| !self.is_bootstrap)
    }
}
