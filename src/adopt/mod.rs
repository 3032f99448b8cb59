//! Deriving waves from hand-written dependencies. Pure, like the planner that it tries them on.

mod annotate;
mod layers;
mod parts;
mod unsafe_waits;

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use parts::Places;

use crate::config::{Config, Existing, Selector, Spec, Wave};
use crate::model::{Cluster, Id};
use crate::plan::{Plan, plan};
use crate::rules::dropped_dependency::lost_entries;

pub(crate) use annotate::annotate;

#[derive(Debug)]
pub(crate) struct Adoption {
    /// The user's config, with `existing` as the new waves need it.
    base: Config,
    pub(crate) places: Places,
    /// Objects with dependencies that get no wave, and why.
    pub(crate) left: BTreeMap<Id, String>,
    /// Objects that others still name by hand, because a whole wave cannot safely wait for them.
    pub(crate) by_hand: BTreeMap<Id, &'static str>,
}

pub(crate) fn adopt(config: &Config, clusters: &[Cluster], before: &[Plan<'_>]) -> Adoption {
    let (places, left) =
        parts::derive(config, &before.iter().map(|plan| &plan.order).collect_vec());
    let mut adoption = Adoption { base: config.clone(), places, left, by_hand: BTreeMap::new() };
    // Under `keep` no order can be lost, so each unsafe wait is cured by not making it.
    let can_keep = can_keep(before);
    if can_keep {
        adoption.base.spec.existing = Some(Existing::Keep);
    }
    while adoption.avoid_unsafe_waits(clusters, before)
        || !can_keep && adoption.leave_out_losers(clusters, before)
    {}

    adoption.base.spec.existing = config.spec.existing;
    if can_keep && !adoption.losers(clusters).is_empty() {
        adoption.base.spec.existing = Some(Existing::Keep);
    }
    adoption
}

/// `existing: keep` would bring back the entries that today's waves drop.
fn can_keep(before: &[Plan<'_>]) -> bool {
    before.iter().all(|plan| lost_entries(&plan.order).is_empty())
}

impl Adoption {
    /// What it adds to the config: `existing`, and the waves of the objects that `listed` lets through.
    pub(crate) fn additions(&self, listed: impl Fn(&Id) -> bool) -> Spec {
        let mut waves = BTreeMap::new();
        for (id, place) in self.places.iter().filter(|(id, _)| listed(id)) {
            let new = || Wave {
                wave: place.wave,
                group: Some(place.group.to_string()),
                ..Wave::default()
            };
            let wave = waves.entry((&place.group, place.wave)).or_insert_with(new);
            if place.blocking { &mut wave.members } else { &mut wave.non_blocking }
                .push(Selector::from(id));
        }
        let (existing, waves) = (self.base.spec.existing, waves.into_values().collect());
        Spec { existing, waves, ..Spec::default() }
    }

    /// The user's config, with all the new waves.
    pub(crate) fn config(&self) -> Config {
        let mut config = self.base.clone();
        config.spec.waves.extend(self.additions(|_| true).waves);
        config
    }

    /// Makes non-blocking what a whole wave must not wait for, and says whether there was any.
    fn avoid_unsafe_waits(&mut self, clusters: &[Cluster], before: &[Plan<'_>]) -> bool {
        let trial = self.config();
        let after = plan(&trial, clusters);
        let count = self.by_hand.len();
        for (before, after) in before.iter().zip(&after) {
            for (id, reason) in unsafe_waits::between(before, after) {
                if let Some(place) = self.places.get_mut(&id).filter(|place| place.blocking) {
                    place.blocking = false;
                    self.by_hand.insert(id, reason);
                }
            }
        }
        self.by_hand.len() > count
    }

    /// The new members that would no longer wait for something.
    fn losers(&self, clusters: &[Cluster]) -> Vec<Id> {
        let trial = self.config();
        let lost = plan(&trial, clusters).into_iter().flat_map(|plan| lost_entries(&plan.order));
        let losers = lost.map(|(object, _)| object.id.clone());
        losers.filter(|id| self.places.contains_key(id)).collect()
    }

    /// Takes those out of the waves, with the members that depend on them, and says whether there were any.
    fn leave_out_losers(&mut self, clusters: &[Cluster], before: &[Plan<'_>]) -> bool {
        let mut dependents = HashMap::<_, Vec<_>>::new();
        for Plan { order, .. } in before {
            for (_, object, wait) in order.all_entries() {
                dependents.entry(order.id(wait.to)).or_default().push(object.id.clone());
            }
        }
        let (mut pending, count) = (self.losers(clusters), self.places.len());
        while let Some(id) = pending.pop() {
            if self.places.remove(&id).is_some() {
                pending.extend(dependents.remove(&id).unwrap_or_default());
                self.by_hand.remove(&id);
                let reason =
                    "it needs `existing: keep`, which would bring back entries that the waves drop";
                self.left.insert(id, reason.to_owned());
            }
        }
        self.places.len() < count
    }
}
