//! The planner: objects and config in, edges out. It does no I/O and sees no YAML.

mod bridge;
mod edges;
mod groups;
mod members;
mod model;
mod placement;
mod throttle;
mod waves;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(crate) use bridge::Obstacle;
use groups::Groups;
use indexmap::IndexMap;
use waves::Waves;

use crate::config::{Config, CrossKind};
use crate::finding::Finding;
use crate::flux::{Cluster, Dependency, Extent, Id, Object};
use crate::graph::Model;

/// The order of one cluster. Nodes are numbered by their place in `nodes`.
#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) cluster: &'a Cluster,
    /// The cluster's objects in order of their ids, then what is only named.
    pub(crate) nodes: IndexMap<Id, Node>,
    /// The final `dependsOn` of each of the cluster's manifests.
    pub(crate) lists: Vec<Vec<Edge>>,
    pub(crate) model: Model,
    /// Whether `crossKind: bridge` was carried out.
    pub(crate) bridged: bool,
    /// For the two ends of each bridge: the later and the earlier node that it orders.
    pub(crate) bridges: HashMap<(usize, usize), (usize, usize)>,
    waves: Waves,
    groups: Arc<Groups>,
}

/// An object, however many copies it has.
#[derive(Debug, Default)]
pub(crate) struct Node {
    /// Its manifests. It has none if it is only named.
    pub(crate) copies: Vec<usize>,
    pub(crate) place: Option<Place>,
    pub(crate) root: bool,
    /// It is taken to exist, whether or not it was seen.
    pub(crate) assumed: bool,
    /// The Kustomization that has to apply it before it can start.
    pub(crate) parent: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) group: Arc<str>,
    pub(crate) wave: i64,
    pub(crate) blocking: bool,
}

/// An entry of `dependsOn`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge {
    to: u32,
    /// Where the manifest has this entry already.
    written: Option<u32>,
    pub(crate) rule: Rule,
}

/// Why an entry is there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rule {
    HandWritten,
    Root,
    /// The target is in the wave before, or in the tail of a group that comes before.
    Wave,
    MaxParallel,
    /// It orders two objects of different kinds: see [`Plan::bridges`].
    Bridge,
}

impl Edge {
    pub(crate) fn to(self) -> usize {
        self.to as usize
    }

    pub(crate) fn written(self) -> Option<usize> {
        self.written.map(|position| position as usize)
    }

    /// `object` is the manifest that has this entry.
    pub(crate) fn ready_expr(self, object: &Object) -> Option<&str> {
        object.depends_on[self.written()?].ready_expr.as_deref()
    }
}

/// Plans each cluster apart.
pub(crate) fn plan<'a>(
    config: &Config,
    clusters: &'a [Cluster],
    findings: &mut Vec<Finding>,
) -> Vec<Plan<'a>> {
    let groups = Arc::new(Groups::new(config, findings));
    let mut found = HashSet::new();
    let mut plan_cluster = |cluster: &'a Cluster| {
        let mut own = Vec::new();
        let nodes = placement::place(config, cluster, &mut found, &mut own);
        let mut plan = Plan {
            cluster,
            waves: Waves::new(&nodes),
            nodes,
            lists: Vec::new(),
            model: Model::new(0),
            bridged: config.spec.cross_kind == CrossKind::Bridge
                && cluster.extent != Extent::Stream,
            bridges: HashMap::new(),
            groups: Arc::clone(&groups),
        };
        plan.draw_edges(config, &mut own);
        plan.choose_parents();
        plan.model = plan.build_model();
        if plan.bridged {
            plan.bridge();
        }
        findings.extend(own.into_iter().map(|finding| finding.in_cluster(cluster.name.as_deref())));
        plan
    };
    let plans: Vec<_> = clusters.iter().map(&mut plan_cluster).collect();
    findings.extend(members::found_nowhere(config, clusters, &found));
    findings.extend(groups::unknown(config, &plans));
    plans
}

impl<'a> Plan<'a> {
    pub(crate) fn id(&self, node: usize) -> &Id {
        self.nodes.get_index(node).expect("nodes are never removed").0
    }

    /// The first manifest of a node.
    pub(crate) fn object(&self, node: usize) -> Option<&'a Object> {
        self.nodes[node].copies.first().map(|&copy| &self.cluster.objects[copy])
    }

    /// The nodes that have a manifest, with the first one of each.
    pub(crate) fn objects(&self) -> impl Iterator<Item = (usize, &'a Object)> {
        (0..self.nodes.len()).map_while(|node| Some((node, self.object(node)?)))
    }

    /// The entries of all copies of a node, each with the manifest that has it.
    pub(crate) fn edges(&self, node: usize) -> impl Iterator<Item = (&'a Object, Edge)> {
        let of_copy = move |&copy: &usize| {
            self.lists[copy].iter().map(move |edge| (&self.cluster.objects[copy], *edge))
        };
        self.nodes[node].copies.iter().flat_map(of_copy)
    }

    /// Every entry in the cluster, with its node and its manifest.
    pub(crate) fn all_edges(&self) -> impl Iterator<Item = (usize, &'a Object, Edge)> {
        (0..self.nodes.len())
            .flat_map(|node| self.edges(node).map(move |(object, edge)| (node, object, edge)))
    }

    /// The object that Flux looks up for an entry of `dependent`.
    pub(crate) fn target(&self, dependent: &Id, edge: Edge) -> Id {
        let target = self.id(edge.to());
        if target.namespace().is_some() {
            target.clone()
        } else {
            target.in_namespace(&dependent.namespace)
        }
    }

    /// Whether the `dependsOn` of a manifest has to change.
    pub(crate) fn changes(&self, copy: usize) -> bool {
        let before = (0..self.cluster.objects[copy].depends_on.len()).map(Some);
        !self.lists[copy].iter().map(|edge| edge.written()).eq(before)
    }

    /// The hand-written entries of a manifest whose targets it no longer lists, with their nodes.
    pub(crate) fn dropped(&self, copy: usize) -> Vec<(&'a Dependency, usize)> {
        let object = &self.cluster.objects[copy];
        if object.depends_on.is_empty() || !self.changes(copy) {
            return Vec::new();
        }
        let listed: HashSet<_> = self.lists[copy].iter().map(|edge| edge.to()).collect();
        let entries = object
            .depends_on
            .iter()
            .filter_map(|entry| Some((entry, self.find(&object.id, &entry.target)?)));
        entries.filter(|(_, node)| !listed.contains(node)).collect()
    }

    /// The node that `dependent` means by `target`. One with no namespace is found in any.
    fn find(&self, dependent: &Id, target: &Id) -> Option<usize> {
        let is_real =
            |node: &usize| !self.nodes[*node].copies.is_empty() || self.nodes[*node].assumed;
        let exact = self.nodes.get_index_of(target);
        let beside = || {
            self.nodes
                .get_index_of(&target.in_namespace(""))
                .filter(|_| target.namespace == dependent.namespace)
        };
        exact.filter(is_real).or_else(|| beside().filter(is_real)).or(exact)
    }
}
