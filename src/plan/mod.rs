//! The planner: objects and config in, edges out. It does no I/O and sees no YAML.

mod additions;
mod bridge;
mod draft;
mod edge;
mod groups;
mod list;
mod lists;
mod members;
mod model;
mod needs;
mod nodes;
mod placement;
mod throttle;
mod waves;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use additions::{Additions, Agreement};
pub(crate) use additions::{Field, Purpose};
pub(crate) use bridge::Obstacle;
use draft::Draft;
pub(crate) use edge::{Edge, Reason, Spelling};
use groups::Groups;
use list::List;
use lists::Lists;
pub(crate) use model::Waits;
pub(crate) use needs::{Demand, Loop, State};
pub(crate) use nodes::{Node, Nodes, Place};
use waves::Waves;

use crate::config::{Config, CrossKind, Gate};
use crate::finding::Finding;
use crate::flux::{Cluster, Dependency, Extent, Id, Kind, ManifestId, Object};
pub(crate) use crate::graph::NodeId;
use crate::graph::{Model, PerNode};

/// The order of one cluster.
#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) nodes: Nodes<'a>,
    /// The order as it is meant. [`Plan::loops`] and [`Plan::blocks`] go by the other [`Waits`].
    pub(crate) model: Model,
    pub(crate) gate: Gate,
    /// For the two ends of each bridge: the later and the earlier node that it orders.
    pub(crate) bridges: HashMap<(NodeId, NodeId), (NodeId, NodeId)>,
    /// Whether `crossKind: bridge` applies to this cluster.
    pub(crate) bridged: bool,
    pub(crate) additions: Additions,
    waves: Waves,
    lists: Lists,
    /// The Kustomization that has to apply each node before it can start.
    parents: PerNode<Option<NodeId>>,
    /// Each Kustomization with each object that its `wait` or `healthChecks` covers.
    awaited: Vec<(NodeId, NodeId)>,
    /// The model of [`Waits::Running`], built when first asked for, and only if it differs.
    running: OnceLock<Option<Model>>,
}

/// Plans each cluster apart.
pub(crate) fn plan<'a>(
    config: &Config,
    clusters: &'a [Cluster],
    findings: &mut Vec<Finding>,
) -> Vec<Plan<'a>> {
    let mut agreement = Agreement::default();
    loop {
        let mut found = Vec::new();
        let plans = plan_each(config, clusters, &agreement, &mut found);
        if !agreement.learn_from(&plans) {
            findings.append(&mut found);
            return plans;
        }
    }
}

fn plan_each<'a>(
    config: &Config,
    clusters: &'a [Cluster],
    agreement: &Agreement,
    findings: &mut Vec<Finding>,
) -> Vec<Plan<'a>> {
    let groups = Arc::new(Groups::new(config, findings));
    let mut found_members = HashSet::new();
    let mut plans = Vec::new();
    for cluster in clusters {
        let mut own = Vec::new();
        let nodes = placement::place(config, cluster, &mut found_members, &mut own);
        let mut draft = Draft::new(config, nodes, Arc::clone(&groups), &mut own);
        if is_bridged(config, cluster) {
            draft.bridge();
        }
        draft.add_what_the_config_asks(config, agreement);
        plans.push(draft.finish());
        findings.extend(own.into_iter().map(|finding| finding.in_cluster(cluster.name.as_deref())));
    }
    findings.extend(members::found_nowhere(config, clusters, &found_members));
    findings.extend(groups::unknown(config, &plans));
    plans
}

/// A bridge goes through the Kustomization that applies a release, which takes a repository.
fn is_bridged(config: &Config, cluster: &Cluster) -> bool {
    config.spec.cross_kind == CrossKind::Bridge && cluster.extent != Extent::Stream
}

impl<'a> Plan<'a> {
    pub(crate) fn id(&self, node: NodeId) -> &Id {
        self.nodes.id(node)
    }

    /// The first manifest of a node.
    pub(crate) fn object(&self, node: NodeId) -> Option<&'a Object> {
        self.nodes.object(node)
    }

    /// The nodes that have a manifest, with the first one of each.
    pub(crate) fn objects(&self) -> impl Iterator<Item = (NodeId, &'a Object)> {
        self.nodes.objects()
    }

    pub(crate) fn node_of(&self, manifest: ManifestId) -> NodeId {
        self.nodes.find(&self.cluster[manifest].id).expect("every manifest has a node")
    }

    pub(crate) fn gains_health_checks(&self, manifest: ManifestId) -> bool {
        self.additions.health_checks(self.node_of(manifest)).next().is_some()
    }

    /// The final `dependsOn` of a manifest.
    pub(crate) fn list(&self, manifest: ManifestId) -> &List {
        &self.lists[manifest]
    }

    /// The entries of all manifests of a node, each with the manifest that has it.
    pub(crate) fn edges(&self, node: NodeId) -> impl Iterator<Item = (&'a Object, Edge)> {
        self.lists.of_node(&self.nodes, node)
    }

    /// Every entry in the cluster, with its node and its manifest.
    pub(crate) fn all_edges(&self) -> impl Iterator<Item = (NodeId, &'a Object, Edge)> {
        self.lists.all(&self.nodes)
    }

    /// The object that Flux looks up for an entry of `dependent`.
    pub(crate) fn target(&self, dependent: &Id, edge: Edge) -> Id {
        self.nodes.looked_up(dependent, edge.to)
    }

    /// Whether the `dependsOn` of a manifest has to change.
    pub(crate) fn changes(&self, manifest: ManifestId) -> bool {
        let object = &self.cluster[manifest];
        let planned = self.list(manifest).iter().map(|edge| (edge.written, edge.condition));
        let written = object.entries().map(|(entry, written)| (Some(entry), written.condition()));
        !planned.eq(written)
    }

    /// The hand-written entries of a manifest whose targets it no longer lists, with their nodes.
    pub(crate) fn dropped(&self, manifest: ManifestId) -> Vec<(&'a Dependency, NodeId)> {
        let object = &self.cluster[manifest];
        if object.depends_on.is_empty() || !self.changes(manifest) {
            return Vec::new();
        }
        let listed: HashSet<_> = self.list(manifest).own().map(|edge| edge.to).collect();
        let with_node =
            |entry: &'a Dependency| Some((entry, self.nodes.meant_by(&object.id, &entry.target)?));
        let entries = object.depends_on.iter().filter_map(with_node);
        entries.filter(|(_, node)| !listed.contains(node)).collect()
    }

    /// Every object of `kind` that should be ready before `node` starts, the nearest first.
    pub(crate) fn earlier(&self, node: NodeId, kind: Kind) -> impl Iterator<Item = NodeId> {
        self.nodes[node].place.iter().flat_map(move |place| self.waves.all_before(kind, place))
    }

    /// The members of waves that `node` passes over, because those waves have no blocking member.
    pub(crate) fn passed_over(&self, node: NodeId) -> Vec<NodeId> {
        let Some(own) = &self.nodes[node].place else { return Vec::new() };
        let waved = self.edges(node).filter(|(_, edge)| edge.reason == Reason::Wave);
        let places = waved.filter_map(|(_, edge)| self.nodes[edge.to].place.as_ref());
        let awaited: HashMap<_, _> = places.map(|place| (&place.group, place.wave)).collect();
        let is_passed_over = |place: &Place| match awaited.get(&place.group) {
            _ if place.blocking => false,
            wave if place.group == own.group => Some(&place.wave) > wave && place.wave < own.wave,
            wave => wave.is_some_and(|wave| place.wave > *wave),
        };
        let same_kind = self.nodes.all().filter(|other| self.id(*other).kind == self.id(node).kind);
        same_kind
            .filter(|other| self.nodes[*other].place.as_ref().is_some_and(is_passed_over))
            .collect()
    }

    /// The members that `node` would depend on if no other cluster shared its folder.
    pub(crate) fn out_of_sight(&self, node: NodeId) -> Vec<NodeId> {
        let is_shared = self.nodes.is_in_shared_folder(node);
        let (true, Some(place)) = (is_shared, &self.nodes[node].place) else { return Vec::new() };
        let kind = self.id(node).kind;
        let roots = self.waves.roots(kind).iter().copied();
        let members = roots.chain(self.waves.right_before(&self.nodes, kind, place, |_| true));
        members.filter(|member| !self.nodes.can_see(node, *member)).collect()
    }
}
