//! The lines of `provides` and `preinstalled`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::finding::Site;
use crate::flux::Thing;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct ThingLine {
    pub(crate) thing: Thing,
    pub(crate) site: Site,
}

impl From<Thing> for ThingLine {
    fn from(thing: Thing) -> Self {
        Self { thing, site: Site::default() }
    }
}

impl TryFrom<String> for ThingLine {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse::<Thing>().map(Self::from)
    }
}

impl From<ThingLine> for String {
    fn from(line: ThingLine) -> Self {
        line.thing.to_string()
    }
}

impl schemars::JsonSchema for ThingLine {
    fn schema_name() -> Cow<'static, str> {
        "Thing".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "type": "string",
            "description": "An API group, Namespace/NAME, or KIND/NAMESPACE/NAME for a Secret, a ConfigMap or a source.",
        })
    }
}
