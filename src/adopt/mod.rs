//! Deriving waves from hand-written dependencies. Pure, like the planner that it tries them on.

mod layers;
mod parts;

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::check;
use crate::config::{Config, Existing, Selector, Wave};
use crate::finding::Code;
use crate::flux::{Cluster, Id};
use crate::graph::{Event, Model};
use crate::plan::{NodeId, Place, Plan, State, plan};

pub(crate) type Places = BTreeMap<Id, Place>;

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
    let (places, left) = parts::derive(config, before);
    let mut adoption = Adoption { base: config.clone(), places, left, by_hand: BTreeMap::new() };
    // Under `keep` no order can be lost, so each unsafe wait is cured by not making it.
    let can_keep = can_keep(before);
    if can_keep {
        adoption.base.spec.existing = Existing::Keep;
    }
    while adoption.avoid_unsafe_waits(clusters, before)
        || !can_keep && adoption.leave_out_losers(clusters, before)
    {}

    adoption.base.spec.existing = config.spec.existing;
    if can_keep && !adoption.losers(clusters).is_empty() {
        adoption.base.spec.existing = Existing::Keep;
    }
    adoption
}

/// `existing: keep` would bring back the entries that today's waves drop.
fn can_keep(before: &[Plan<'_>]) -> bool {
    before.iter().all(|plan| check::dropped(plan).is_empty())
}

fn is_nameable(id: &Id) -> bool {
    let read_back = Selector::from(id).text.parse::<Selector>();
    !id.is_unresolved() && read_back.is_ok_and(|read| read.id == *id)
}

impl Adoption {
    /// The user's config, with the waves of the objects that `listed` lets through.
    pub(crate) fn config(&self, listed: impl Fn(&Id) -> bool) -> Config {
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
        let mut config = self.base.clone();
        config.spec.waves.extend(waves.into_values());
        config
    }

    /// Makes non-blocking what a whole wave must not wait for, and says whether there was any.
    fn avoid_unsafe_waits(&mut self, clusters: &[Cluster], before: &[Plan<'_>]) -> bool {
        let trial = self.config(|_| true);
        let after = plan(&trial, clusters, &mut Vec::new());
        let count = self.by_hand.len();
        for (before, after) in before.iter().zip(&after) {
            for (id, reason) in unsafe_to_await(&trial, before, after) {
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
        let after = plan(&self.config(|_| true), clusters, &mut Vec::new());
        let losers = after.iter().flat_map(check::dropped).filter_map(|finding| finding.object);
        losers.filter(|id| self.places.contains_key(id)).collect()
    }

    /// Takes those out of the waves, with the members that depend on them, and says whether there were any.
    fn leave_out_losers(&mut self, clusters: &[Cluster], before: &[Plan<'_>]) -> bool {
        let mut dependents = HashMap::<_, Vec<_>>::new();
        for plan in before {
            for (_, object, edge) in plan.all_edges() {
                dependents.entry(plan.id(edge.to)).or_default().push(object.id.clone());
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

fn unsafe_to_await(
    config: &Config,
    before: &Plan<'_>,
    after: &Plan<'_>,
) -> Vec<(Id, &'static str)> {
    let mut found = Vec::new();
    for finding in check::unsafe_waits(config, after) {
        let reason = match finding.code {
            Code::NeverApplied => "a suspended Kustomization holds it",
            Code::SkippedDependency => "Flux is told not to create it",
            Code::SharedFolder => "a cluster that shares a folder lacks it",
            Code::UnmetNeed => "it needs what a later wave provides",
            _ => "that would deadlock",
        };
        found.extend(finding.awaited.into_iter().map(|id| (id, reason)));
    }
    let new_edges = || {
        after
            .all_edges()
            .filter(|(_, _, edge)| edge.written.is_none())
            .map(|(node, _, edge)| (node, edge.to))
    };
    if after.objects().any(|(_, object)| object.suspended) {
        let suspended =
            new_edges().filter_map(|(_, to)| after.object(to)).filter(|object| object.suspended);
        found.extend(suspended.map(|object| (object.id.clone(), "it is suspended")));
    }

    if let Some(with_needs) = with_needs(config, before, after) {
        let reversing = new_edges()
            .filter(|(from, to)| with_needs.waits(Event::Ready(*to), Event::Start(*from)));
        let reason = "it needs what a later wave provides";
        found.extend(reversing.map(|(_, to)| (after.id(to).clone(), reason)));
    }

    let [old, new] = [before, after].map(|plan| plan.model.chains(|_| 1));
    if found.is_empty() && after.depth() > before.depth() {
        // Parents that wait make chains longer than `dependsOn` alone shows.
        let is_new_delay = |&(from, to): &(NodeId, NodeId)| {
            new[to].ready + 1 == new[from].start
                && old.get(to).is_some_and(|target| target.ready >= old[from].start)
        };
        let targets: HashSet<_> = new_edges().filter(is_new_delay).map(|(_, to)| to).collect();
        found.extend(
            targets
                .into_iter()
                .map(|to| (after.id(to).clone(), "that would lengthen the longest chain")),
        );
    }
    found
}

/// The model of `after`, where each object also waits for the providers that could come first today.
fn with_needs(config: &Config, before: &Plan<'_>, after: &Plan<'_>) -> Option<Model> {
    let mut model = None;
    for demand in before.demands(config, &before.model) {
        let Some(start) = demand.blocked.map(Event::Start) else { continue };
        for provider in demand.providers.iter().filter_map(|provider| provider.event) {
            if demand.state != State::Ordered && !before.model.waits(provider, start) {
                model.get_or_insert_with(|| after.model.clone()).wait(start, provider);
            }
        }
    }
    model
}
