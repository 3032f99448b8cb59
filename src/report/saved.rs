//! A plan as data: what `plan` prints as JSON or YAML, what `--diff` reads, and what the other formats draw.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::flux::{Id, Kind};
use crate::plan::{NodeId, Plan, Reason};

pub(crate) const API_VERSION: &str = "syncwaves/v1";

/// Users store these, so a field is only ever added, and with a default.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SavedPlan {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    #[serde(default)]
    pub(crate) clusters: Vec<Summary>,
    pub(crate) objects: Vec<Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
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
pub(crate) struct Entry {
    pub(crate) kind: Kind,
    pub(crate) namespace: Option<Arc<str>>,
    pub(crate) name: Arc<str>,
    pub(crate) cluster: Option<Arc<str>>,
    pub(crate) file: Option<String>,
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
    pub(crate) depends_on: Vec<Target>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Target {
    pub(crate) namespace: Option<Arc<str>>,
    pub(crate) name: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) ready_expr: Option<Cow<'static, str>>,
    #[serde(skip)]
    pub(crate) reason: Option<Reason>,
}

fn id(kind: Kind, namespace: &Option<Arc<str>>, name: &Arc<str>) -> Id {
    Id { kind, namespace: namespace.clone().unwrap_or_default(), name: Arc::clone(name) }
}

impl Entry {
    pub(crate) fn id(&self) -> Id {
        id(self.kind, &self.namespace, &self.name)
    }

    pub(crate) fn targets(&self) -> impl Iterator<Item = (Id, &Target)> {
        self.depends_on
            .iter()
            .map(|target| (id(self.kind, &target.namespace, &target.name), target))
    }
}

impl SavedPlan {
    /// Objects come after all that they wait for.
    pub(crate) fn new(plans: &[&Plan<'_>]) -> Self {
        let mut saved = Self {
            api_version: API_VERSION.into(),
            kind: "Plan".into(),
            clusters: Vec::new(),
            objects: Vec::new(),
        };
        for plan in plans {
            let (cluster, chains) =
                (plan.cluster.name.as_deref().map(Arc::from), plan.model.chains(|_| 1));
            let install_only = plan.install_only_edges();
            let mut entries = plan
                .objects()
                .map(|(node, _)| {
                    entry(plan, node, &cluster, chains[node].start + 1, install_only > 0)
                })
                .collect_vec();
            entries.sort_by(|a, b| (a.depth, &a.group, a.wave).cmp(&(b.depth, &b.group, b.wave)));
            let delays =
                plan.model.chains(|node| plan.cluster.controllers.poll_seconds(plan.id(node).kind));
            let waiting = entries.iter().filter(|entry| !entry.depends_on.is_empty());
            saved.clusters.push(Summary {
                name: cluster,
                depth: plan.depth(),
                edges: entries.iter().map(|entry| entry.depends_on.len()).sum(),
                install_only_edges: (install_only > 0).then_some(install_only),
                polling_seconds: delays.values().map(|delay| delay.ready).max().unwrap_or(0),
                intervals: waiting
                    .map(|entry| plan.cluster.controllers.poll_seconds(entry.kind))
                    .sorted()
                    .dedup()
                    .collect(),
            });
            saved.objects.append(&mut entries);
        }
        saved
    }

    pub(crate) fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        super::write_json(out, self)
    }

    /// Our own writer quotes what YAML 1.1 would read as another type.
    pub(crate) fn write_yaml(&self, out: &mut dyn Write) -> io::Result<()> {
        let yaml = |json| krm_fn::Value::from(json).to_string();
        let head =
            json!({"apiVersion": self.api_version, "kind": self.kind, "clusters": self.clusters});
        out.write_all(yaml(head).as_bytes())?;
        if self.objects.is_empty() {
            return writeln!(out, "objects: []");
        }
        // One object at a time, since a tree of the whole plan would be many times its size.
        writeln!(out, "objects:")?;
        for entry in &self.objects {
            let list = yaml(json!({"objects": [entry]}));
            out.write_all(list.trim_start_matches("objects:\n").as_bytes())?;
        }
        Ok(())
    }
}

fn entry(
    plan: &Plan<'_>,
    node: NodeId,
    cluster: &Option<Arc<str>>,
    depth: u64,
    has_install_gate: bool,
) -> Entry {
    let (id, place) = (plan.id(node), plan.nodes[node].place.as_ref());
    let known = |namespace: Arc<str>| Some(namespace).filter(|namespace| !namespace.is_empty());
    // Copies of an object can list the same target.
    let mut seen = HashSet::new();
    let edges = plan
        .edges(node)
        .filter(|(_, edge)| plan.nodes[node].manifests.len() == 1 || seen.insert(edge.to));
    let depends_on = edges.map(|(object, edge)| {
        let Id { namespace, name, .. } = plan.target(id, edge);
        let ready_expr = match edge.condition.ready_expr() {
            Some(our_own) => Some(Cow::Borrowed(our_own)),
            None => edge.ready_expr(object).map(|written| written.to_owned().into()),
        };
        Target { namespace: known(namespace), name, ready_expr, reason: Some(edge.reason) }
    });
    Entry {
        kind: id.kind,
        namespace: known(Arc::clone(&id.namespace)),
        name: Arc::clone(&id.name),
        cluster: cluster.clone(),
        file: plan.object(node).and_then(|object| object.site.file()).map(str::to_owned),
        group: place.map(|place| Arc::clone(&place.group)),
        wave: place.map(|place| place.wave),
        root: plan.nodes[node].root,
        blocking: place.is_none_or(|place| place.blocking),
        depth,
        blocks: plan.blocks(node),
        blocks_at_install: has_install_gate.then(|| plan.model.blocks(node)),
        depends_on: depends_on.collect(),
    }
}
