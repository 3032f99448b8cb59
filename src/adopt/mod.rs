//! Deriving waves from hand-written dependencies, and trying them out with the planner.

mod annotate;
mod layers;
mod non_blocking;
mod parts;

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use parts::Places;

use crate::config::{Config, Existing, Selector, Spec, Wave};
use crate::model::Id;
use crate::plan::Plan;
use crate::rules::dropped_dependency::lost_dependencies;
use crate::write::Wanted;

pub(crate) use annotate::annotate;

/// Gives the order that a config would.
type Want<'a> = &'a dyn Fn(&Config) -> Wanted;

#[derive(Debug)]
pub(crate) struct Adoption {
    /// The user's config, with `existing` as the new waves need it.
    base: Config,
    pub(crate) places: Places,
    /// Objects with dependencies that get no wave, and why.
    pub(crate) left: BTreeMap<Id, String>,
    /// Objects that a whole wave cannot safely depend on, and why. Hand-written dependencies on
    /// them stay.
    pub(crate) by_hand: BTreeMap<Id, &'static str>,
}

pub(crate) fn adopt(config: &Config, want: Want<'_>, before: &[Plan<'_>]) -> Adoption {
    let (places, left) =
        parts::derive(config, &before.iter().map(|plan| &plan.order).collect_vec());
    let mut adoption = Adoption { base: config.clone(), places, left, by_hand: BTreeMap::new() };
    // Under `keep` no order is lost, so an unsafe dependency is avoided by not generating it.
    let can_keep = can_keep(before);
    if can_keep {
        adoption.base.spec.existing = Some(Existing::Keep);
    }
    while adoption.avoid_unsafe_dependencies(want, before)
        || !can_keep && adoption.leave_out_members_losing_order(want, before)
    {}

    adoption.base.spec.existing = config.spec.existing;
    if can_keep && !adoption.members_losing_order(want).is_empty() {
        adoption.base.spec.existing = Some(Existing::Keep);
    }
    adoption
}

/// `existing: keep` cannot be used if it would bring back dependencies that today's waves drop.
fn can_keep(before: &[Plan<'_>]) -> bool {
    before.iter().all(|plan| lost_dependencies(&plan.order).is_empty())
}

impl Adoption {
    /// What it adds to the config: `existing`, and the waves of the objects for which `listed` is true.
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

    /// Makes the members non-blocking that a whole wave must not depend on. Says if there were any.
    fn avoid_unsafe_dependencies(&mut self, want: Want<'_>, before: &[Plan<'_>]) -> bool {
        let trial = want(&self.config());
        let count = self.by_hand.len();
        for (cluster, before) in before.iter().enumerate() {
            for (id, reason) in non_blocking::required(before, &trial, cluster) {
                if let Some(place) = self.places.get_mut(&id).filter(|place| place.blocking) {
                    place.blocking = false;
                    self.by_hand.insert(id, reason);
                }
            }
        }
        self.by_hand.len() > count
    }

    /// The new members that would lose one of today's dependencies.
    fn members_losing_order(&self, want: Want<'_>) -> Vec<Id> {
        let trial = want(&self.config());
        let lost = trial.plans.all().iter().flat_map(|plan| lost_dependencies(&plan.order));
        let ids = lost.map(|(object, _)| object.id.clone());
        ids.filter(|id| self.places.contains_key(id)).collect()
    }

    /// Takes those members and their dependents out of the waves. Says if there were any.
    fn leave_out_members_losing_order(&mut self, want: Want<'_>, before: &[Plan<'_>]) -> bool {
        let mut dependents = HashMap::<_, Vec<_>>::new();
        for Plan { order, .. } in before {
            for (_, object, wait) in order.all_dependencies() {
                dependents.entry(order.id(wait.to)).or_default().push(object.id.clone());
            }
        }
        let (mut pending, count) = (self.members_losing_order(want), self.places.len());
        while let Some(id) = pending.pop() {
            if self.places.remove(&id).is_some() {
                pending.extend(dependents.remove(&id).unwrap_or_default());
                self.by_hand.remove(&id);
                let reason = "it needs `existing: keep`, which would bring back dependencies that the waves drop";
                self.left.insert(id, reason.to_owned());
            }
        }
        self.places.len() < count
    }
}
