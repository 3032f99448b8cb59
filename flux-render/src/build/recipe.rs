//! What a Flux Kustomization asks kustomize to build.

use super::additions::Additions;
use crate::artifact::Artifact;

/// All that decides a build, but for the files. Substitution comes after it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub(crate) artifact: Artifact,
    /// The folder to build, as a path in the artifact.
    pub(crate) folder: String,
    pub(crate) additions: Additions,
    /// The values in the additions that came from `--var`, and may be a Secret's.
    pub(crate) secrets: Vec<String>,
}
