//! The `results` of a `ResourceList`, as the KRM function specification defines them.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::Serialize;

use crate::edit::{EditError, Editor, ListItem};
use crate::node::Node;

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

/// One line for a log, such as `warning: Pod web: it has no limits`.
impl fmt::Display for FunctionResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.severity {
            Severity::Error => "error: ",
            Severity::Warning => "warning: ",
            Severity::Info => "info: ",
        })?;
        if let Some(resource) = &self.resource_ref {
            write!(out, "{} {}: ", resource.kind, resource.name)?;
        }
        out.write_str(&self.message)
    }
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
    ///
    /// A result that names a resource and its file gains the `index` of that document in the file.
    pub fn add_results(&mut self, results: &[FunctionResult]) -> Result<(), EditError> {
        let Some(list) = self.stream().resource_list().filter(|_| !results.is_empty()) else {
            return Ok(());
        };
        let earlier = list.get("results").map_or(0, |results| results.items().count());
        let indices: HashMap<_, _> = self.stream().items().into_iter().filter_map(index).collect();
        let added = results.iter().map(|result| {
            let mut value = serde_json::json!(result);
            if let Some(index) = Document::of(result).and_then(|document| indices.get(&document)) {
                value["file"]["index"] = (*index).into();
            }
            ListItem::New(value.into())
        });
        self.set_list(list, &["results"], (0..earlier).map(ListItem::Kept).chain(added).collect())
    }
}

/// A resource in a file.
#[derive(PartialEq, Eq, Hash)]
struct Document<'a> {
    path: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> Document<'a> {
    fn of(result: &'a FunctionResult) -> Option<Self> {
        let resource = result.resource_ref.as_ref()?;
        Some(Self {
            path: &result.file.as_ref()?.path,
            kind: &resource.kind,
            namespace: resource.namespace.as_deref().unwrap_or_default(),
            name: &resource.name,
        })
    }
}

/// The place of an item in its file. The first document needs no index.
fn index(item: Node<'_>) -> Option<(Document<'_>, u64)> {
    let annotation = |name: &str| {
        item.annotation(&format!("internal.config.kubernetes.io/{name}"))
            .or_else(|| item.annotation(&format!("config.kubernetes.io/{name}")))
    };
    let index = annotation("index")?.parse().ok().filter(|index| *index > 0)?;
    let document = Document {
        path: annotation("path")?,
        kind: item.text_at(&["kind"])?,
        namespace: item.text_at(&["metadata", "namespace"]).unwrap_or_default(),
        name: item.text_at(&["metadata", "name"])?,
    };
    Some((document, index))
}
