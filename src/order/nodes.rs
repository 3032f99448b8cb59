//! The objects of a cluster, numbered, each with its manifests and its place in the waves.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use flux_render::manifest::Skip;
use indexmap::IndexMap;
use itertools::Itertools;

use super::graph::NodeId;
use super::wait::Wait;
use crate::model::{Cluster, Condition, Forbidden, Id, Kind, ManifestId, Object};

/// The cluster's objects in order of their ids, then what is only named.
#[derive(Debug)]
pub(crate) struct Nodes<'a> {
    pub(super) cluster: &'a Cluster,
    by_id: ById,
}

type ById = IndexMap<Id, NodeData, foldhash::fast::RandomState>;

/// An object, however many manifests it has.
#[derive(Debug, Default)]
pub(crate) struct NodeData {
    /// It has none if it is only named.
    pub(crate) manifests: Vec<ManifestId>,
    pub(crate) place: Option<Place>,
    pub(crate) root: bool,
    /// It is taken to exist, whether or not it was seen.
    pub(crate) assumed: bool,
    /// The Kustomization that has to apply it before it can start.
    pub(crate) parent: Option<NodeId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) group: Arc<str>,
    pub(crate) wave: i64,
    pub(crate) blocking: bool,
}

impl<'a> Nodes<'a> {
    pub(super) fn new(cluster: &'a Cluster) -> Self {
        let mut by_id = ById::with_capacity_and_hasher(cluster.objects.len(), Default::default());
        for (manifest, object) in cluster.manifests() {
            by_id.entry(object.id.clone()).or_default().manifests.push(manifest);
        }
        by_id.sort_unstable_keys();
        Self { cluster, by_id }
    }

    /// The node of `id`, which is added if there is none.
    pub(super) fn name(&mut self, id: Id) -> NodeId {
        let entry = self.by_id.entry(id);
        let node = NodeId::new(entry.index());
        entry.or_default();
        node
    }

    pub(crate) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.len()).map(NodeId::new)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Id, &NodeData)> {
        self.by_id.iter()
    }

    pub(crate) fn find(&self, id: &Id) -> Option<NodeId> {
        self.by_id.get_index_of(id).map(NodeId::new)
    }

    /// The node of `id`, if it has a manifest.
    pub(crate) fn find_present(&self, id: &Id) -> Option<NodeId> {
        self.find(id).filter(|node| self.object(*node).is_some())
    }

    pub(crate) fn id(&self, node: NodeId) -> &Id {
        self.by_id.get_index(node.index()).expect("nodes are never removed").0
    }

    pub(crate) fn manifests(&self, node: NodeId) -> impl Iterator<Item = &'a Object> {
        self[node].manifests.iter().map(|manifest| &self.cluster[*manifest])
    }

    pub(super) fn object(&self, node: NodeId) -> Option<&'a Object> {
        self.manifests(node).next()
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = (NodeId, &'a Object)> {
        self.all().map_while(|node| Some((node, self.object(node)?)))
    }

    /// The Kustomizations that apply a node.
    pub(crate) fn appliers(&self, node: NodeId) -> Vec<NodeId> {
        let parents = self.manifests(node).filter_map(|object| object.parent.as_ref());
        let present = parents.filter_map(|parent| self.find_present(parent));
        present.filter(|parent| *parent != node).sorted().dedup().collect()
    }

    /// Whether a node exists without a Kustomization having to apply it.
    pub(crate) fn is_bootstrapped(&self, node: NodeId) -> bool {
        self.manifests(node).any(Object::is_bootstrapped)
    }

    pub(crate) fn is_suspended(&self, node: NodeId) -> bool {
        self.object(node).is_some_and(|object| object.suspended)
    }

    /// Whether its own annotation says that nobody is to wait for it.
    pub(super) fn is_marked_non_blocking(&self, node: NodeId) -> bool {
        self.manifests(node).any(|object| object.annotations.non_blocking)
    }

    /// The Kustomization that applies a node, the one that applies that, and so on.
    pub(crate) fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        // In a stream, the labels that name parents can form a loop.
        std::iter::successors(self[node].parent, |parent| self[*parent].parent).take(self.len())
    }

    /// The node itself if it is suspended, or else the nearest suspended Kustomization above it.
    pub(crate) fn suspended_at_or_above(&self, node: NodeId) -> Option<NodeId> {
        [node].into_iter().chain(self.ancestors(node)).find(|node| self.is_suspended(*node))
    }

    /// A suspended Kustomization that holds `target` back, and does not hold `dependent` too.
    pub(crate) fn suspended_above(&self, target: NodeId, dependent: NodeId) -> Option<NodeId> {
        let suspended = self.suspended_at_or_above(self[target].parent?)?;
        (suspended != dependent && !self.ancestors(dependent).contains(&suspended))
            .then_some(suspended)
    }

    /// Whether Flux is told to skip every manifest of a node.
    pub(crate) fn is_never_created(&self, node: NodeId) -> bool {
        let is_skipped = |object: &Object| object.skip.is_some_and(Skip::prevents_creation);
        self.object(node).is_some() && self.manifests(node).all(is_skipped)
    }

    /// A release that is created suspended gets no condition, which a health check takes for healthy.
    pub(crate) fn passes_for_healthy(&self, parent: NodeId, child: NodeId) -> bool {
        let spec = self.object(parent).and_then(|parent| parent.kustomization.as_ref());
        self.is_suspended(child)
            && self.id(child).kind == Kind::HelmRelease
            && !spec.is_some_and(|spec| spec.has_health_expression(Kind::HelmRelease))
    }

    /// What the controller makes of a dependency. One with additive expressions always tests for Ready.
    pub(super) fn condition(&self, wait: &Wait) -> Condition {
        let controller = self.cluster.controllers.of(self.id(wait.to).kind);
        match wait.condition {
            _ if controller.additive_expressions.is_some() => Condition::Ready,
            Condition::FirstAttempt => Condition::Install,
            other => other,
        }
    }

    /// Whether a wait of `node` for `target` cannot be written.
    pub(crate) fn is_forbidden(&self, node: NodeId, target: NodeId) -> bool {
        self.manifests(node).any(|object| object.limits.forbidden.covers(self.id(target)))
    }

    pub(super) fn can_name_all(&self, node: NodeId) -> bool {
        self.manifests(node).all(|object| matches!(object.limits.forbidden, Forbidden::None))
    }

    /// Flux looks for a dependency without a namespace beside the dependent.
    pub(crate) fn looked_up(&self, dependent: &Id, target: NodeId) -> Id {
        let target = self.id(target);
        match target.namespace() {
            Some(_) => target.clone(),
            None => target.in_namespace(&dependent.namespace),
        }
    }

    /// The node that `dependent` means by `target`. One with no namespace is found in any.
    pub(super) fn meant_by(&self, dependent: &Id, target: &Id) -> Option<NodeId> {
        let is_real = |node: &NodeId| self.object(*node).is_some() || self[*node].assumed;
        let exact = self.find(target);
        if exact.as_ref().is_some_and(is_real) || target.namespace != dependent.namespace {
            return exact;
        }
        self.find(&target.in_namespace("")).filter(is_real).or(exact)
    }
}

impl Index<NodeId> for Nodes<'_> {
    type Output = NodeData;

    fn index(&self, node: NodeId) -> &NodeData {
        &self.by_id[node.index()]
    }
}

impl IndexMut<NodeId> for Nodes<'_> {
    fn index_mut(&mut self, node: NodeId) -> &mut NodeData {
        &mut self.by_id[node.index()]
    }
}
