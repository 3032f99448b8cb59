//! The order that Flux gets, held against the one that is wanted.

use std::collections::HashMap;

use itertools::Itertools;

use super::graph::{Event, Graph, NodeId};
use super::wait::Wait;
use super::{Order, timeouts};
use crate::finding::MissingWait;
use crate::model::{Field, Id, Key, Reason};

/// A wait of ours, by the ids of its objects, since node numbers differ between two orders.
#[derive(Debug, Clone)]
pub(crate) struct WantedWait {
    pub(crate) from: Id,
    pub(crate) field: Field,
    pub(crate) to: Id,
    pub(crate) reason: Reason,
}

impl WantedWait {
    pub(crate) fn of(order: &Order<'_>, from: NodeId, wait: &Wait) -> Self {
        let (from, to) = (order.id(from).clone(), order.id(wait.to).clone());
        Self { from, field: wait.field, to, reason: wait.reason.clone() }
    }

    pub(crate) fn as_missing(&self) -> MissingWait {
        let (object, target) = (self.from.clone(), self.to.clone());
        MissingWait { object, field: self.field.key().name(), target, fixable: false }
    }
}

impl Order<'_> {
    /// Those that waves and needs call for, written or not.
    pub(crate) fn wanted_waits(&self) -> impl Iterator<Item = WantedWait> {
        self.nodes.all().flat_map(move |node| {
            let ours = self.waits(node).filter(|wait| wait.reason.is_ours());
            ours.map(move |wait| WantedWait::of(self, node, wait))
        })
    }

    /// Whether this order makes the one object wait for the other, directly or through others.
    pub(crate) fn gives(&self, wanted: &WantedWait) -> bool {
        let Some((from, to)) = self.ends_of(wanted) else { return false };
        match wanted.field {
            // It has to be direct: an object in between that a commit does not change holds nothing back.
            field if wanted.reason == Reason::Upgrade => {
                self.waits(from).any(|wait| (wait.field, wait.to) == (field, to))
            }
            Field::DependsOn => self.graph.orders(from, to),
            Field::HealthChecks => self.graph.waits(Event::Ready(from), Event::Ready(to)),
        }
    }

    /// Its graph, with these waits too.
    pub(crate) fn graph_with<'w>(&self, wanted: impl Iterator<Item = &'w WantedWait>) -> Graph {
        let mut graph = self.graph.clone();
        for (own, (from, to)) in wanted.filter_map(|own| Some((own, self.ends_of(own)?))) {
            let wait = Wait::new(own.field, to, own.reason.clone());
            graph.wait(wait.holds_back(from), Event::Ready(to));
        }
        graph
    }

    /// Gives each written wait the reason for which it is wanted, and adds the others.
    pub(crate) fn merge(&mut self, wanted: &[WantedWait]) {
        let found = wanted.iter().filter_map(|own| Some((self.ends_of(own)?, own)));
        let by_node = found.map(|((from, to), own)| (from, (to, own))).into_group_map();
        for (from, wanted) in by_node.into_iter().sorted_by_key(|(from, _)| *from) {
            let mut lacking: HashMap<_, _> =
                wanted.iter().map(|(to, own)| ((own.field, *to), &own.reason)).collect();
            let mut give_reason = |wait: &mut Wait| {
                if let Some(reason) = lacking.remove(&(wait.field, wait.to))
                    && wait.written.is_some()
                {
                    wait.reason = reason.clone();
                }
            };
            for &manifest in &self.nodes[from].manifests {
                self.dependencies[manifest].own_mut().for_each(&mut give_reason);
            }
            self.health_checks[from].iter_mut().for_each(give_reason);
            for (to, own) in wanted {
                if lacking.remove(&(own.field, to)).is_some() {
                    self.add(from, Wait::new(own.field, to, own.reason.clone()));
                }
            }
        }
        for (node, object) in self.nodes.objects() {
            let ours = object
                .kustomization
                .as_ref()
                .filter(|own| own.our_settings.contains(&Key::Timeout));
            let written = || ours?.written_timeout.seconds();
            self.timeouts
                .extend(timeouts::needed(self, node).or_else(written).map(|own| (node, own)));
        }
    }

    /// Copies the reasons why the wanted order lacks some waits. Node numbers agree only if the two
    /// orders have the same objects.
    pub(crate) fn take_refusals_of(&mut self, wanted: &Order<'_>) {
        let [own, theirs] = [&*self, wanted].map(|order| order.objects().map(|(_, own)| &own.id));
        if own.eq(theirs) {
            let refusals =
                wanted.refusals.iter().filter(|own| wanted.object(own.earlier).is_some());
            self.refusals = refusals.cloned().collect();
        }
    }

    /// The dependencies of a node, and then its health checks.
    pub(crate) fn waits(&self, node: NodeId) -> impl Iterator<Item = &Wait> {
        self.dependencies(node).map(|(_, wait)| wait).chain(self.health_checks(node))
    }

    fn ends_of(&self, wanted: &WantedWait) -> Option<(NodeId, NodeId)> {
        self.nodes.find(&wanted.from).zip(self.nodes.find(&wanted.to))
    }
}
