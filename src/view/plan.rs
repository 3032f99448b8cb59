//! The shape of a plan in JSON and YAML. Users store it, so a field is only ever added, with a default.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Id, Kind, Requirement, Site};
use crate::needs::Verdict;
use crate::order::Reason;
use crate::order::graph::Outage;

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
    /// What a dependency or the config names, and no manifest has.
    #[serde(skip)]
    pub(crate) absent: Vec<ObjectView>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClusterView {
    pub(crate) name: Option<Arc<str>>,
    /// The objects in the longest chain.
    pub(crate) depth: u64,
    /// Those objects in the order in which they start, with the parents and checks that lie between.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub(crate) longest_chain: Vec<Id>,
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
    #[serde(flatten)]
    pub(crate) id: Id,
    pub(crate) cluster: Option<Arc<str>>,
    pub(crate) file: Option<String>,
    #[serde(skip)]
    pub(crate) site: Site,
    pub(crate) group: Option<Arc<str>>,
    pub(crate) wave: Option<i64>,
    /// Whether it installs Flux, or is its bootstrap.
    #[serde(skip)]
    pub(crate) is_flux: bool,
    pub(crate) root: bool,
    pub(crate) blocking: bool,
    /// Its place in the longest chain that leads to it, from 1.
    #[serde(default)]
    pub(crate) depth: u64,
    /// How many objects of a running cluster its failure would block.
    #[serde(default)]
    pub(crate) blocks: usize,
    /// The same for a new cluster, where some dependencies hold at install only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) blocks_at_install: Option<usize>,
    /// Which objects its failure would block in a running cluster.
    #[serde(skip)]
    pub(crate) outage: Outage,
    #[serde(skip)]
    pub(crate) outage_at_install: Outage,
    pub(crate) depends_on: Vec<WaitView>,
    /// The Kustomizations that apply it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) parents: Vec<Id>,
    /// What a Kustomization is ready only after. A release has none, and nor has an older plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) health_checks: Option<Vec<WaitView>>,
    /// What it is given to bound the health checks that it gains.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) timeout: Option<String>,
    /// Its own, and those of what it applies. No diff goes by them.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub(crate) needs: Vec<NeedView>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WaitView {
    /// A dependency has none if its target is of its object's kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) kind: Option<Kind>,
    pub(crate) namespace: Option<Arc<str>>,
    pub(crate) name: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) ready_expr: Option<Cow<'static, str>>,
    #[serde(flatten)]
    pub(crate) reason: Option<Reason>,
    /// Whether Flux gets it only once `fix` or `lock` has run. No diff goes by it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unwritten: bool,
    /// For a hand-written dependency in a repository: the needs that it meets. No diff goes by them.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub(crate) meets: Option<Vec<Requirement>>,
    /// Whether the controller lets it hold back an install only.
    #[serde(skip)]
    pub(crate) is_install_only: bool,
    /// Where a manifest has it.
    #[serde(skip)]
    pub(crate) site: Option<Box<Site>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct NeedView {
    pub(crate) need: Requirement,
    /// The links that lead to it: for a driver, the claim and its class.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) through: Vec<Requirement>,
    /// The kubeconfig of the cluster that it is needed in, if that is another.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) behind: String,
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
    /// The known providers that the verdict speaks of, unless that is the bootstrap folder.
    pub(crate) providers: Vec<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) guess: Option<Id>,
    /// The group and wave of the earliest provider that a wave could put first.
    #[serde(skip)]
    pub(crate) provided_in: Option<(Arc<str>, i64)>,
}

impl ObjectView {
    /// Its dependencies, each with its target.
    pub(crate) fn targets(&self) -> impl Iterator<Item = (Id, &WaitView)> {
        self.depends_on.iter().map(|wait| (self.target_of(wait), wait))
    }

    /// Its health checks, each with its target.
    pub(crate) fn checked(&self) -> impl Iterator<Item = (Id, &WaitView)> {
        self.health_checks.iter().flatten().map(|wait| (self.target_of(wait), wait))
    }

    /// How many of its dependencies and health checks Flux does not get yet.
    pub(crate) fn unwritten(&self) -> usize {
        let waits = self.depends_on.iter().chain(self.health_checks.iter().flatten());
        waits.filter(|wait| wait.unwritten).count()
    }

    pub(crate) fn group_and_wave(&self) -> Option<(&str, i64)> {
        self.group.as_deref().zip(self.wave)
    }

    fn target_of(&self, WaitView { kind, namespace, name, .. }: &WaitView) -> Id {
        let namespace = namespace.clone().unwrap_or_default();
        Id { kind: kind.unwrap_or(self.id.kind), namespace, name: Arc::clone(name) }
    }
}
