//! The `SyncWaves` document. Its doc comments are the descriptions in the JSON Schema.
//!
//! Every scalar reaches these types as text, so that YAML, a ConfigMap and an env file read alike.

use std::num::NonZeroUsize;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_with::{As, Map, Same};

use super::line::RequirementLine;
use super::selector::Selector;
use crate::finding::Code;
use crate::model::{Site, parse_wave};

/// Argo-style sync waves for Flux.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schemars(title = "SyncWaves")]
pub(crate) struct Document {
    pub(crate) api_version: ApiVersion,
    pub(crate) kind: DocumentKind,
    pub(crate) metadata: serde_json::Map<String, serde_json::Value>,
    pub(crate) spec: Spec,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) enum ApiVersion {
    #[default]
    #[serde(rename = "syncwaves/v1")]
    V1,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) enum DocumentKind {
    #[default]
    SyncWaves,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct Spec {
    /// The annotations that hold a wave. Unset: `sync-wave` and `argocd.argoproj.io/sync-wave`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) annotations: Option<Vec<String>>,
    /// The wave of objects that have none. Unset, they are left alone.
    #[serde(deserialize_with = "optional_wave", skip_serializing_if = "Option::is_none")]
    pub(crate) default_wave: Option<i64>,
    /// Every object with a wave depends on these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) roots: Vec<Selector>,
    /// What makes an object's group where nothing names one. Unset, the group is `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) group_by: Option<GroupBy>,
    /// What becomes of hand-written dependencies in objects with a wave. Unset: `replace`, and for `fix` `keep`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) existing: Option<Existing>,
    /// What a generated dependency holds back. Unset: `ready`, and for the needs that `fix` orders `install`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gate: Option<Gate>,
    /// Objects known to exist outside what is read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) external: Vec<Selector>,
    /// Treat warnings as errors.
    #[serde(deserialize_with = "boolean", skip_serializing_if = "is_default")]
    pub(crate) strict: bool,
    /// Warnings not to raise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) ignore: Vec<Code>,
    /// A ConfigMap among the manifests that holds `sync-waveN` keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) config_map: Option<String>,
    #[serde(skip)]
    pub(crate) config_map_site: Site,
    /// What to do where waves order a HelmRelease against a Kustomization.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) cross_kind: CrossKind,
    /// Whether inferred needs get their dependencies too. Unset: `report`, and for `fix` `order`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) needs: Option<Needs>,
    /// What a release or a Kustomization provides once it is ready, where the known charts do not say.
    #[serde(with = "As::<Map<Same, Same>>", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "std::collections::BTreeMap<String, Vec<RequirementLine>>")]
    pub(crate) provides: Vec<(Selector, Vec<RequirementLine>)>,
    /// What is there before Flux starts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) preinstalled: Vec<RequirementLine>,
    /// The clusters of the repository.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) clusters: Vec<ClusterSpec>,
    /// Separate sequences of waves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) groups: Vec<Group>,
    /// Membership without annotations, and settings for a wave.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) waves: Vec<Wave>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Wave {
    /// Lower waves go first. Gaps cost nothing.
    #[serde(deserialize_with = "wave")]
    pub(crate) wave: i64,
    /// Unset: members keep their own group, and `maxParallel` holds in every group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) group: Option<String>,
    /// The objects in this wave.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) members: Vec<Selector>,
    /// Further members, which nobody waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) non_blocking: Vec<Selector>,
    /// How many blocking members may be under way at once.
    #[serde(default, deserialize_with = "positive", skip_serializing_if = "Option::is_none")]
    pub(crate) max_parallel: Option<NonZeroUsize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Group {
    pub(crate) name: String,
    /// The groups whose last waves this group's first wave waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) after: Vec<String>,
    #[serde(skip)]
    pub(crate) after_sites: Vec<Site>,
}

impl Group {
    pub(crate) fn after_with_sites(&self) -> impl Iterator<Item = (&String, Site)> {
        let sites = self.after_sites.iter().cloned();
        self.after.iter().zip(sites.chain(std::iter::repeat_with(Site::default)))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClusterSpec {
    /// The folder that the cluster is bootstrapped from, relative to the root.
    pub(crate) path: String,
    #[serde(skip)]
    pub(crate) site: Site,
    /// The sources that are this repository: a name or glob, and the folder that it holds.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "std::collections::BTreeMap<String, String>")]
    pub(crate) sources: IndexMap<String, String>,
    /// Values that stand in for `substituteFrom`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "std::collections::BTreeMap<String, String>")]
    pub(crate) vars: IndexMap<String, String>,
    /// What is there before Flux starts, in this cluster alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) preinstalled: Vec<RequirementLine>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum GroupBy {
    Namespace,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Existing {
    Replace,
    Keep,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CrossKind {
    #[default]
    Warn,
    Bridge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gate {
    /// Every reconciliation, while the dependency is not ready.
    Ready,
    /// Only an object that has never been installed. It needs Flux 2.7.
    Install,
    /// As `ready`, and upgrades too. It needs a repository.
    Commit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Needs {
    Report,
    Order,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn wave<'de, D: Deserializer<'de>>(input: D) -> Result<i64, D::Error> {
    parse_wave(&String::deserialize(input)?).map_err(Error::custom)
}

fn optional_wave<'de, D: Deserializer<'de>>(input: D) -> Result<Option<i64>, D::Error> {
    wave(input).map(Some)
}

fn positive<'de, D: Deserializer<'de>>(input: D) -> Result<Option<NonZeroUsize>, D::Error> {
    let text = String::deserialize(input)?;
    text.parse()
        .map(Some)
        .map_err(|_| Error::custom(format!("`{text}` is not a whole number of 1 or more")))
}

fn boolean<'de, D: Deserializer<'de>>(input: D) -> Result<bool, D::Error> {
    let text = String::deserialize(input)?;
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(Error::custom(format!("`{text}` is neither true nor false"))),
    }
}
