//! The lines of `provides` and `preinstalled`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Requirement, Site};

/// An API group, Namespace/NAME, or KIND/NAMESPACE/NAME for a Secret, a ConfigMap or a source.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(!transparent, with = "String", rename = "Requirement")]
pub(crate) struct RequirementLine {
    pub(crate) requirement: Requirement,
    #[serde(skip)]
    pub(crate) site: Site,
}
