//! Sources, and references to them.
#![allow(missing_docs, reason = "the fields are those of Flux's API")]

use std::fmt;

use serde::Deserialize;

use super::spec::LocalRef;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceRef {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// The spec of a GitRepository. Other sources have some of its fields.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceSpec {
    pub url: String,
    pub r#ref: GitRef,
    pub ignore: String,
    pub sparse_checkout: Vec<String>,
    pub recurse_submodules: bool,
    pub include: Vec<Include>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GitRef {
    pub commit: String,
    pub name: String,
    pub semver: String,
    pub tag: String,
    pub branch: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Include {
    pub repository: LocalRef,
    pub to_path: Option<String>,
}

/// The spec of an ArtifactGenerator.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GeneratorSpec {
    pub sources: Vec<AliasedSource>,
    pub artifacts: Vec<OutputArtifact>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AliasedSource {
    pub alias: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OutputArtifact {
    pub name: String,
    pub copy: Vec<CopyOperation>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CopyOperation {
    pub from: String,
    pub to: String,
    pub exclude: Vec<String>,
    pub strategy: String,
}

impl SourceRef {
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// The source that an object in `namespace` means by it.
    pub fn seen_from(&self, namespace: &str) -> Self {
        let namespace = if self.namespace.is_empty() { namespace } else { &self.namespace };
        Self::new(&self.kind, namespace, &self.name)
    }
}

impl fmt::Display for SourceRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(formatter, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}
