//! The `results` of a `ResourceList`, as the KRM function specification defines them.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{EditError, Editor, ListItem, Value};

/// Something that a function tells its runner.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionResult {
    /// What happened.
    pub message: String,
    /// How much it matters.
    pub severity: Severity,
    /// The resource it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_ref: Option<ResourceRef>,
    /// The file it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<FileRef>,
    /// Anything else, for programs to read.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, String>,
}

/// How much a result matters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The function failed.
    #[default]
    Error,
    /// Worth a look.
    Warning,
    /// For the record.
    Info,
}

/// Names a resource.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceRef {
    /// Its `apiVersion`.
    pub api_version: String,
    /// Its `kind`.
    pub kind: String,
    /// Its namespace, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
}

/// Names a file.
#[derive(Debug, Clone, Serialize)]
pub struct FileRef {
    /// Its path, with forward slashes.
    pub path: String,
}

impl Editor<'_> {
    /// Adds to the `results` of a `ResourceList`. Other input has no place for them.
    pub fn add_results(&mut self, results: &[FunctionResult]) -> Result<(), EditError> {
        let Some(list) = self.stream().resource_list().filter(|_| !results.is_empty()) else {
            return Ok(());
        };
        let earlier = list.get("results").map_or(0, |results| results.items().count());
        let added =
            results.iter().map(|result| ListItem::New(Value::from(serde_json::json!(result))));
        self.set_list(list, &["results"], (0..earlier).map(ListItem::Kept).chain(added).collect())
    }
}
