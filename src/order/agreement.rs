//! One patch serves all objects that are built from one manifest of one folder. So these twins must
//! gain the same waits: what one needs the others get too, unless one of them cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::graph::NodeId;
use super::wait::{Field, Reason, Wait};
use super::{Order, timeouts};
use crate::model::{Id, Object};

/// A folder, and an id before substitution.
type Twins = (Arc<str>, Id);

/// A wait in terms that hold for all twins: its target is named as a patch would write it.
type Spelled = (Field, Id);

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Agreement {
    wanted: BTreeMap<Twins, BTreeMap<Spelled, Reason>>,
    ruled_out: BTreeSet<(Twins, Spelled)>,
    /// The longest that any of them needs or has, and whether one needs a change.
    timeouts: BTreeMap<Twins, (u64, bool)>,
}

/// A wait that an object has to take for its twins. Its cluster may lack the target.
pub(super) struct Obligation {
    pub(super) from: NodeId,
    pub(super) wait: Option<Wait>,
    key: (Twins, Spelled),
}

impl Agreement {
    pub(super) fn want(&mut self, order: &Order<'_>, from: NodeId, wait: &Wait) {
        for (twins, spelled) in keys(order, from, wait) {
            self.wanted.entry(twins).or_default().entry(spelled).or_insert(wait.reason.clone());
        }
    }

    pub(super) fn rule_out(&mut self, obligation: Obligation) {
        self.ruled_out.insert(obligation.key);
    }

    pub(super) fn asks_for(&self, order: &Order<'_>, from: NodeId, wait: &Wait) -> bool {
        keys(order, from, wait).any(|(twins, spelled)| {
            self.wanted.get(&twins).is_some_and(|wanted| wanted.contains_key(&spelled))
        })
    }

    pub(super) fn rules_out(&self, order: &Order<'_>, from: NodeId, wait: &Wait) -> bool {
        keys(order, from, wait).any(|key| self.ruled_out.contains(&key))
    }

    /// The `timeout` to give `node`, so that it serves its twins too. It tells `next` its own.
    pub(crate) fn timeout(&self, order: &Order<'_>, node: NodeId, next: &mut Self) -> Option<u64> {
        order.added_health_checks(node).next()?;
        let (object, needed) = (order.object(node)?, timeouts::needed(order, node));
        let Some(twins) = twins_of(object) else { return needed };
        let own = needed.or(object.kustomization.as_ref()?.timeout()).unwrap_or(0);
        let (longest, changes) = next.timeouts.entry(twins.clone()).or_default();
        (*longest, *changes) = (own.max(*longest), *changes || needed.is_some());
        self.timeouts.get(&twins).filter(|(_, changes)| *changes).map(|(longest, _)| *longest)
    }

    /// Health checks come first, since entries rest on them.
    pub(super) fn obligations(&self, order: &Order<'_>) -> Vec<Obligation> {
        let mut all = Vec::new();
        for (manifest, object) in order.cluster.manifests() {
            let Some(twins) = twins_of(object) else { continue };
            for (spelled @ (field, target), reason) in self.wanted.get(&twins).into_iter().flatten()
            {
                let mut neighbours =
                    object.build.iter().flat_map(|id| order.cluster.manifests_of(*id));
                let neighbour = neighbours.find(|(_, neighbour)| neighbour.raw_id() == target);
                let to = order.nodes.find(neighbour.map_or(target, |(_, neighbour)| &neighbour.id));
                all.push(Obligation {
                    from: order.node_of(manifest),
                    wait: to.map(|to| Wait::new(*field, to, reason.clone())),
                    key: (twins.clone(), spelled.clone()),
                });
            }
        }
        all.into_iter().sorted_by_key(|obligation| (obligation.key.1.0, obligation.from)).collect()
    }
}

fn twins_of(object: &Object) -> Option<Twins> {
    Some((object.folder_with_twins.clone()?, object.raw_id().clone()))
}

fn keys(order: &Order<'_>, from: NodeId, wait: &Wait) -> impl Iterator<Item = (Twins, Spelled)> {
    order.nodes.manifests(from).filter_map(move |object| {
        let twins = twins_of(object)?;
        let neighbour = order.nodes.manifests(wait.to).find(|target| target.build == object.build);
        Some((twins, (wait.field, neighbour.map_or(order.id(wait.to), Object::raw_id).clone())))
    })
}
