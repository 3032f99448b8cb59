//! The lines of `provides` and `preinstalled`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Requirement, Site};

/// An API group, Namespace/NAME, or KIND/NAMESPACE/NAME for a Secret, a ConfigMap or a source. In
/// `preinstalled`, HelmRelease/NAMESPACE/NAME is a release that runs already.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(!transparent, with = "String", rename = "Requirement")]
pub(crate) struct RequirementLine {
    pub(crate) requirement: Requirement,
    #[serde(skip)]
    pub(crate) site: Site,
}
