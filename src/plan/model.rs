//! A plan as the controllers will run it: dependencies, and parents that apply and wait.

use itertools::Itertools;

use super::Plan;
use crate::flux::{Object, Readiness};
use crate::graph::{Link, Model};

impl Plan<'_> {
    /// The Kustomizations that apply a node.
    pub(crate) fn appliers(&self, node: usize) -> Vec<usize> {
        let parents = self.nodes[node]
            .copies
            .iter()
            .filter_map(|&copy| self.cluster.objects[copy].parent.as_ref());
        let present = parents
            .filter_map(|parent| self.nodes.get_index_of(parent))
            .filter(|parent| self.object(*parent).is_some());
        present.filter(|parent| *parent != node).sorted().dedup().collect()
    }

    /// The Kustomization that applies a node, the one that applies that, and so on.
    pub(crate) fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        // Labels in a stream can go in a circle.
        std::iter::successors(self.nodes[node].parent, |parent| self.nodes[*parent].parent)
            .take(self.nodes.len())
    }

    /// Whether a node is there without any parent's help.
    pub(super) fn is_bootstrapped(&self, node: usize) -> bool {
        let is_free = |object: &Object| {
            object.bootstrapped || object.parent.as_ref().is_none_or(|parent| *parent == object.id)
        };
        self.nodes[node].copies.iter().any(|&copy| is_free(&self.cluster.objects[copy]))
    }

    /// Of several parents any one will do, so each node gets one that can start if it has one.
    pub(super) fn choose_parents(&mut self) {
        let mut undecided = Vec::new();
        for node in (0..self.nodes.len()).filter(|node| !self.is_bootstrapped(*node)).collect_vec()
        {
            match self.appliers(node)[..] {
                [] => {}
                [only] => self.nodes[node].parent = Some(only),
                _ => undecided.push(node),
            }
        }
        while !undecided.is_empty() {
            // A parent that waits for an undecided node cannot be judged yet.
            let stuck = self.build_model().stuck_behind(&undecided);
            let usable = |node| {
                let free = self.appliers(node).into_iter().filter(|parent| !stuck[*parent]);
                free.min_by_key(|parent| {
                    self.object(*parent).is_some_and(|parent| parent.suspended)
                })
            };
            let mut decided =
                undecided.iter().filter_map(|&node| Some((node, usable(node)?))).collect_vec();
            if decided.is_empty() {
                decided = undecided.iter().map(|&node| (node, self.appliers(node)[0])).collect();
            }
            decided.into_iter().for_each(|(node, parent)| self.nodes[node].parent = Some(parent));
            undecided.retain(|node| self.nodes[*node].parent.is_none());
        }
    }

    pub(super) fn build_model(&self) -> Model {
        let mut model = self.dependency_model(|_, _| true);
        for (node, parent) in
            self.nodes.values().enumerate().filter_map(|(index, node)| Some((index, node.parent?)))
        {
            model.link(node, Link::AppliedBy, parent);
        }
        for (parent, child) in self.awaited() {
            model.link(parent, Link::Awaits, child);
        }
        model
    }

    /// Each Kustomization with each object that its `wait` or `healthChecks` covers.
    pub(crate) fn awaited(&self) -> Vec<(usize, usize)> {
        let waits = |parent: &usize| {
            self.object(*parent)
                .is_some_and(|parent| matches!(parent.readiness, Readiness::Children { .. }))
        };
        let mut pairs = Vec::new();
        for (node, object) in self.objects() {
            pairs
                .extend(self.appliers(node).into_iter().filter(waits).map(|parent| (parent, node)));
            if let Readiness::Checks { targets, .. } = &object.readiness {
                // The controller leaves a Kustomization out of its own health check.
                let targets = targets.iter().filter_map(|target| self.nodes.get_index_of(target));
                pairs.extend(targets.filter(|target| *target != node).map(|target| (node, target)));
            }
        }
        pairs
    }

    /// How many objects the longest chain has.
    pub(crate) fn depth(&self) -> u64 {
        self.model.chains(|_| 1).iter().map(|chain| chain.ready + 1).max().unwrap_or(0)
    }

    /// The model of `dependsOn` alone, with the entries that `counts` lets through.
    pub(crate) fn dependency_model(&self, counts: impl Fn(&Object, super::Edge) -> bool) -> Model {
        let mut model = Model::new(self.nodes.len());
        model.reserve(self.lists.iter().map(Vec::len).sum());
        for (node, _, edge) in self.all_edges().filter(|(_, object, edge)| counts(object, *edge)) {
            model.link(node, Link::DependsOn { hand_written: edge.written.is_some() }, edge.to());
        }
        model
    }
}
