//! The report on rebuilding a cluster, as data.

use serde::Serialize;

use crate::finding::Code;
use crate::model::{Id, Requirement};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RebuildView {
    pub(crate) api_version: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) clusters: Vec<ClusterRebuild>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClusterRebuild {
    pub(crate) name: String,
    /// No manifest declares it.
    pub(crate) guessed: bool,
    pub(crate) supply: Vec<SupplyView>,
    /// What no manifest gives, and an operator or an unread part may.
    pub(crate) unconfirmed: Vec<Unconfirmed>,
    /// How many objects come up.
    pub(crate) objects: usize,
    /// The longest chain, without the releases that their own Kustomization stands for.
    pub(crate) steps: Vec<Id>,
    pub(crate) retried: Retried,
    /// Those that are suspended or never created, with what waits for them.
    pub(crate) idle: Vec<Id>,
    pub(crate) stops: Vec<Stop>,
    pub(crate) unread: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SupplyView {
    pub(crate) need: Requirement,
    pub(crate) why: String,
    pub(crate) supplied_by: Option<String>,
    pub(crate) waiting: Vec<Id>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Unconfirmed {
    pub(crate) need: Requirement,
    pub(crate) why: String,
}

/// The objects whose first attempt can fail, since nothing puts a provider first.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Retried {
    pub(crate) objects: Vec<Id>,
    /// The longest pause of a Kustomization among them.
    pub(crate) slowest_seconds: Option<u64>,
    /// How many of them `fix` would order.
    pub(crate) fixable: usize,
}

/// Where the cluster stops, whatever is supplied.
#[derive(Debug, Serialize)]
pub(crate) struct Stop {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) help: String,
    pub(crate) place: Option<String>,
    /// The objects that never come up for it.
    pub(crate) behind: Vec<Id>,
}
