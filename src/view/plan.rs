//! The shape of a plan in JSON and YAML. Users store it, so a field is only ever added, with a default.

use std::borrow::Cow;
use std::sync::Arc;

use flux_render::Site;
use flux_render::manifest::{Id, Kind};
use serde::{Deserialize, Serialize};

use crate::model::Requirement;

pub(crate) const API_VERSION: &str = "syncwaves/v1";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlanView {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    #[serde(default)]
    pub(crate) clusters: Vec<ClusterView>,
    /// Each comes after all that it waits for.
    pub(crate) objects: Vec<ObjectView>,
    /// What an entry or the config names, and no manifest has.
    #[serde(skip)]
    pub(crate) absent: Vec<ObjectView>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClusterView {
    pub(crate) name: Option<Arc<str>>,
    /// The objects in the longest chain.
    pub(crate) depth: u64,
    pub(crate) edges: usize,
    /// How many of them hold back an install, and nothing after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) install_only_edges: Option<usize>,
    pub(crate) polling_seconds: u64,
    /// The seconds between polls, of the kinds that have dependencies.
    #[serde(skip)]
    pub(crate) intervals: Vec<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ObjectView {
    pub(crate) kind: Kind,
    pub(crate) namespace: Option<Arc<str>>,
    pub(crate) name: Arc<str>,
    pub(crate) cluster: Option<Arc<str>>,
    pub(crate) file: Option<String>,
    #[serde(skip)]
    pub(crate) site: Site,
    pub(crate) group: Option<Arc<str>>,
    pub(crate) wave: Option<i64>,
    pub(crate) root: bool,
    pub(crate) blocking: bool,
    /// Its place in the longest chain that leads to it, from 1.
    #[serde(default)]
    pub(crate) depth: u64,
    /// How many objects of a running cluster its failure would block.
    #[serde(default)]
    pub(crate) blocks: usize,
    /// The same for a new cluster, where some entries hold at install only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) blocks_at_install: Option<usize>,
    pub(crate) depends_on: Vec<WaitView>,
    /// The Kustomizations that apply it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) parents: Vec<ObjectName>,
    /// What a Kustomization is ready only after. A release has none, and nor has an older plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) health_checks: Option<Vec<WaitView>>,
    /// Its own, and those of what it applies. No diff goes by them.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub(crate) needs: Vec<NeedView>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ObjectName {
    pub(crate) kind: Kind,
    pub(crate) namespace: Option<Arc<str>>,
    pub(crate) name: Arc<str>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WaitView {
    /// An entry has none: its target is of its object's kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) kind: Option<Kind>,
    pub(crate) namespace: Option<Arc<str>>,
    pub(crate) name: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) ready_expr: Option<Cow<'static, str>>,
    /// Whether the controller lets it hold back an install only.
    #[serde(skip)]
    pub(crate) is_install_only: bool,
    #[serde(flatten)]
    pub(crate) reason: Option<ReasonView>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "camelCase")]
pub(crate) enum ReasonView {
    HandWritten {
        #[serde(skip)]
        site: Option<Box<Site>>,
    },
    /// `wait: true`.
    Wait,
    Root,
    Wave,
    MaxParallel,
    Bridge {
        later: Box<ObjectName>,
        earlier: Box<ObjectName>,
    },
    Need {
        need: Arc<Requirement>,
    },
    Upgrade,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NeedView {
    pub(crate) need: Requirement,
    pub(crate) verdict: VerdictView,
    /// The known providers that the verdict speaks of. With none, an ordered need is the bootstrap's.
    pub(crate) providers: Vec<ObjectName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) guess: Option<ObjectName>,
    /// The object in another namespace that makes it misplaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) namesake: Option<Requirement>,
    /// The group and wave of the earliest provider that a wave could put first.
    #[serde(skip)]
    pub(crate) provided_in: Option<(Arc<str>, i64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum VerdictView {
    Ordered,
    Unordered,
    Unmet,
    Unknown,
}

fn id(kind: Kind, namespace: &Option<Arc<str>>, name: &Arc<str>) -> Id {
    Id { kind, namespace: namespace.clone().unwrap_or_default(), name: Arc::clone(name) }
}

impl ObjectView {
    pub(crate) fn id(&self) -> Id {
        id(self.kind, &self.namespace, &self.name)
    }

    /// Its entries, each with its target.
    pub(crate) fn targets(&self) -> impl Iterator<Item = (Id, &WaitView)> {
        self.depends_on.iter().map(|wait| (id(self.kind, &wait.namespace, &wait.name), wait))
    }

    /// Its health checks, each with its target.
    pub(crate) fn checked(&self) -> impl Iterator<Item = (Id, &WaitView)> {
        let checks = self.health_checks.iter().flatten();
        checks.map(|wait| (id(wait.kind.unwrap_or(self.kind), &wait.namespace, &wait.name), wait))
    }
}

impl ObjectName {
    pub(crate) fn id(&self) -> Id {
        id(self.kind, &self.namespace, &self.name)
    }
}

impl From<&Id> for ObjectName {
    fn from(id: &Id) -> Self {
        let namespace = id.namespace().map(|_| Arc::clone(&id.namespace));
        Self { kind: id.kind, namespace, name: Arc::clone(&id.name) }
    }
}
