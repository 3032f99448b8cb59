//! Anything that can hold a cluster up.

use std::fmt;

use flux_render::manifest::SourceRef;
use serde::Serialize;

use crate::model::Id;

pub(super) const API_GROUP: &str = "APIGroup";
pub(super) const WEBHOOK: &str = "Webhook";

/// A Flux object, a source, or a thing that one of those lacks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct Subject {
    pub(super) kind: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) namespace: String,
    pub(super) name: String,
}

impl Subject {
    pub(super) fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    pub(super) fn path(&self) -> String {
        match &*self.namespace {
            "" => self.name.clone(),
            namespace => format!("{namespace}/{}", self.name),
        }
    }
}

impl From<&Id> for Subject {
    fn from(id: &Id) -> Self {
        Self::new(id.kind.name(), &id.namespace, &id.name)
    }
}

impl From<&SourceRef> for Subject {
    fn from(source: &SourceRef) -> Self {
        Self::new(&source.kind, &source.namespace, &source.name)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match &*self.kind {
            API_GROUP => "the API group",
            WEBHOOK => "the webhook",
            kind => kind,
        };
        write!(formatter, "{kind} {}", self.path())
    }
}
