//! What a Flux Kustomization asks kustomize to build.

use super::additions::Additions;
use crate::artifact::Artifact;

/// All that decides a build, but for the files. Substitution comes after it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub(crate) artifact: Artifact,
    /// In the artifact.
    pub(crate) folder: String,
    pub(crate) additions: Additions,
    /// The values in the additions that were given for variables, and may stand in for a Secret's.
    pub(crate) secrets: Vec<String>,
}
