//! The lines of `provides` and `preinstalled`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::model::{Requirement, Site};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct RequirementLine {
    pub(crate) requirement: Requirement,
    #[serde(skip)]
    pub(crate) site: Site,
}

impl schemars::JsonSchema for RequirementLine {
    fn schema_name() -> Cow<'static, str> {
        "Requirement".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "type": "string",
            "description": "An API group, Namespace/NAME, or KIND/NAMESPACE/NAME for a Secret, a ConfigMap or a source.",
        })
    }
}
