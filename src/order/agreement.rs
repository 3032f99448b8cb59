//! One patch, or one line in a manifest, can serve several copies of an object. So the copies must
//! gain the same waits: what one needs the others get too, unless one of them cannot have it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::graph::NodeId;
use super::wait::Wait;
use super::{Order, timeouts};
use crate::model::{Field, Id, Object, Reason};

/// A wait that all copies of a manifest share. Its target is named as the manifest would write it.
type Spelled = (Field, Id);
/// What copies have in common: the `copy_of` in their limits.
type Original = usize;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Agreement {
    wanted: BTreeMap<Original, BTreeMap<Spelled, Reason>>,
    ruled_out: BTreeSet<(Original, Spelled)>,
    /// The longest that any of them needs or has, and whether one needs a change.
    timeouts: BTreeMap<Original, (u64, bool)>,
}

/// A wait that an object has to take for the other copies. Its cluster may lack the target.
pub(super) struct Obligation {
    pub(super) from: NodeId,
    pub(super) wait: Option<Wait>,
    key: (Original, Spelled),
}

impl Agreement {
    pub(super) fn want(&mut self, order: &Order<'_>, from: NodeId, wait: &Wait) {
        for (original, spelled) in keys(order, from, wait) {
            self.wanted.entry(original).or_default().entry(spelled).or_insert(wait.reason.clone());
        }
    }

    pub(super) fn rule_out(&mut self, obligation: Obligation) {
        self.ruled_out.insert(obligation.key);
    }

    pub(super) fn asks_for(&self, order: &Order<'_>, from: NodeId, wait: &Wait) -> bool {
        let is_asked_in_full = || self.is_agreed_in_full(order, from, wait);
        keys(order, from, wait).any(|key| self.is_wanted(&key)) || is_asked_in_full()
    }

    pub(super) fn rules_out(&self, order: &Order<'_>, from: NodeId, wait: &Wait) -> bool {
        keys(order, from, wait).any(|key| self.ruled_out.contains(&key))
            && !self.is_agreed_in_full(order, from, wait)
    }

    /// Whether a copy in another namespace asks for the same target, and so names its namespace.
    fn is_agreed_in_full(&self, order: &Order<'_>, from: NodeId, wait: &Wait) -> bool {
        keys(order, from, wait).any(|(original, _)| {
            let key = (original, (wait.field, order.id(wait.to).clone()));
            self.is_wanted(&key) && !self.ruled_out.contains(&key)
        })
    }

    fn is_wanted(&self, (original, spelled): &(Original, Spelled)) -> bool {
        self.wanted.get(original).is_some_and(|wanted| wanted.contains_key(spelled))
    }

    /// The `timeout` to give `node`, so that it serves the other copies too. It tells `next` its own.
    pub(crate) fn timeout(&self, order: &Order<'_>, node: NodeId, next: &mut Self) -> Option<u64> {
        order.added_health_checks(node).next()?;
        let (object, needed) = (order.object(node)?, timeouts::needed(order, node));
        let Some(original) = object.limits.copy_of else { return needed };
        let own = needed.or(object.kustomization.as_ref()?.timeout()).unwrap_or(0);
        let (longest, changes) = next.timeouts.entry(original).or_default();
        (*longest, *changes) = (own.max(*longest), *changes || needed.is_some());
        self.timeouts.get(&original).filter(|(_, changes)| *changes).map(|(longest, _)| *longest)
    }

    /// Health checks come first, since a dependency on a Kustomization may be useless without its checks.
    pub(super) fn obligations(&self, order: &Order<'_>) -> Vec<Obligation> {
        let mut all = Vec::new();
        for (manifest, object) in order.cluster.manifests() {
            let (Some(original), from) = (object.limits.copy_of, order.node_of(manifest)) else {
                continue;
            };
            for (spelled @ (field, name), reason) in
                self.wanted.get(&original).into_iter().flatten()
            {
                let is_its_business = |to: &NodeId| match field {
                    Field::HealthChecks => order.nodes.appliers(*to).contains(&from),
                    Field::DependsOn => !has_its_own(order, object, *to),
                };
                let to = order.named_by(object, name).filter(is_its_business);
                all.push(Obligation {
                    from,
                    wait: to.map(|to| Wait::new(*field, to, reason.clone())),
                    key: (original, spelled.clone()),
                });
            }
        }
        all.into_iter().sorted_by_key(|obligation| (obligation.key.1.0, obligation.from)).collect()
    }
}

/// Whether `target` belongs to another tenant, and `object` has a copy of it in its own build.
fn has_its_own(order: &Order<'_>, object: &Object, target: NodeId) -> bool {
    let is_elsewhere =
        |target: &&Object| target.build != object.build && target.limits.copy_of.is_some();
    let Some(target) = order.object(target).filter(is_elsewhere) else { return false };
    let mut neighbours = object.build.iter().flat_map(|build| order.cluster.manifests_of(*build));
    neighbours.any(|(_, neighbour)| neighbour.limits.copy_of == target.limits.copy_of)
}

fn keys(order: &Order<'_>, from: NodeId, wait: &Wait) -> impl Iterator<Item = (Original, Spelled)> {
    order.nodes.manifests(from).filter_map(move |object| {
        Some((object.limits.copy_of?, (wait.field, order.name_for(object, wait.field, wait.to))))
    })
}
