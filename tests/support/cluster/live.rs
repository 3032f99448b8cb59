//! An object as the API server holds it.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

#[derive(Clone)]
pub(crate) struct Live(Arc<Value>);

impl Live {
    pub(super) fn new(object: Value) -> Self {
        Self(Arc::new(object))
    }

    /// The value at a JSON pointer, or null.
    pub(crate) fn at(&self, pointer: &str) -> &Value {
        self.0.pointer(pointer).unwrap_or(&Value::Null)
    }

    /// The string at a JSON pointer, or an empty one.
    pub(crate) fn text(&self, pointer: &str) -> &str {
        self.at(pointer).as_str().unwrap_or_default()
    }

    pub(crate) fn kind(&self) -> &str {
        self.text("/kind")
    }

    pub(crate) fn namespace(&self) -> &str {
        self.text("/metadata/namespace")
    }

    pub(crate) fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    /// Where the API server has it.
    pub(super) fn path(&self) -> String {
        let plural = format!("{}s", self.kind().to_lowercase()).replace("rys", "ries");
        let (version, namespace) = (self.text("/apiVersion"), self.namespace());
        format!("/apis/{version}/namespaces/{namespace}/{plural}/{}", self.name())
    }

    pub(super) fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }

    /// With one etcd, this orders the changes to all objects of all kinds.
    pub(super) fn version(&self) -> u64 {
        self.text("/metadata/resourceVersion").parse().unwrap()
    }

    /// Whether it is a Kustomization or a HelmRelease, the kinds that have `dependsOn`.
    pub(crate) fn is_orderable(&self) -> bool {
        matches!(self.kind(), "Kustomization" | "HelmRelease")
    }

    /// `id` is `Kind/name`, or only the name of a Kustomization or a HelmRelease.
    pub(crate) fn is(&self, id: &str) -> bool {
        match id.split_once('/') {
            Some((kind, name)) => self.kind() == kind && self.name() == name,
            None => self.is_orderable() && self.name() == id,
        }
    }

    /// The `status`, `reason` or `message` of a condition, or an empty string.
    pub(crate) fn condition(&self, condition: &str, field: &str) -> &str {
        let mut conditions = self.at("/status/conditions").as_array().into_iter().flatten();
        let found = conditions.find(|candidate| candidate["type"] == condition);
        found.and_then(|found| found[field].as_str()).unwrap_or_default()
    }

    pub(super) fn is_observed(&self) -> bool {
        self.at("/metadata/generation") == self.at("/status/observedGeneration")
    }

    /// Ready as a dependent sees it: for its current generation.
    pub(crate) fn is_ready(&self) -> bool {
        self.is_observed() && self.condition("Ready", "status") == "True"
    }

    /// Ready, and with this commit applied if it is a Kustomization of a Git repository.
    pub(super) fn is_ready_at(&self, commit: &str) -> bool {
        self.is_ready()
            && (self.text("/spec/sourceRef/kind") != "GitRepository"
                || self.text("/status/lastAppliedRevision").ends_with(commit))
    }

    pub(super) fn is_being_deleted(&self) -> bool {
        !self.at("/metadata/deletionTimestamp").is_null()
    }

    pub(crate) fn is_suspended(&self) -> bool {
        self.at("/spec/suspend") == true
    }

    /// Whether it has ever got past its dependencies.
    pub(crate) fn has_started(&self) -> bool {
        !self.text("/status/lastAttemptedRevision").is_empty()
    }

    /// Whether a dependency holds it back.
    pub(crate) fn is_blocked(&self) -> bool {
        self.condition("Ready", "reason") == "DependencyNotReady"
    }

    /// Whether its last reconciliation failed. Waiting is no failure: a release also waits for its
    /// chart to be built, and a chart that cannot be built has failed itself.
    pub(crate) fn has_failed(&self) -> bool {
        self.condition("Ready", "status") == "False"
            && !self.is_blocked()
            && self.condition("Ready", "reason") != "SourceNotReady"
    }

    /// The names in its `spec.dependsOn`.
    pub(crate) fn depends_on(&self) -> Vec<&str> {
        let entries = self.at("/spec/dependsOn").as_array().into_iter().flatten();
        entries.filter_map(|entry| entry["name"].as_str()).collect()
    }
}

impl fmt::Display for Live {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [status, reason, message] =
            ["status", "reason", "message"].map(|field| self.condition("Ready", field));
        write!(formatter, "{}/{}: Ready={status} {reason} {message}", self.kind(), self.name())
    }
}
