//! Deriving waves from hand-written dependencies. Pure, like the planner that it tries them on.

mod layers;
mod parts;

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use crate::check;
use crate::config::{Config, Existing, Selector, Wave};
use crate::finding::Code;
use crate::flux::{Cluster, Id};
use crate::plan::{NodeId, Place, Plan, plan};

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
    let (places, left) = parts::derive(before);
    let mut adoption = Adoption { base: config.clone(), places, left, by_hand: BTreeMap::new() };
    // Under `keep` no order can be lost, so each unsafe wait is cured by not making it.
    adoption.base.spec.existing = Existing::Keep;
    loop {
        let trial = adoption.config(|_| true);
        let after = plan(&trial, clusters, &mut Vec::new());
        let unsafe_waits = before
            .iter()
            .zip(&after)
            .flat_map(|(before, after)| unsafe_to_await(&trial, before, after));
        let count = adoption.by_hand.len();
        for (id, reason) in unsafe_waits {
            if let Some(place) = adoption.places.get_mut(&id).filter(|place| place.blocking) {
                place.blocking = false;
                adoption.by_hand.insert(id, reason);
            }
        }
        if adoption.by_hand.len() == count {
            break;
        }
    }

    adoption.base.spec.existing = config.spec.existing;
    let trial = adoption.config(|_| true);
    let mut findings =
        plan(&trial, clusters, &mut Vec::new()).iter().flat_map(check::lists).collect_vec();
    findings.retain(|finding| {
        finding.object.as_ref().is_some_and(|id| adoption.places.contains_key(id))
    });
    if findings.iter().any(|finding| finding.code == Code::DroppedDependency) {
        adoption.base.spec.existing = Existing::Keep;
    }
    adoption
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
}

fn unsafe_to_await(
    config: &Config,
    before: &Plan<'_>,
    after: &Plan<'_>,
) -> Vec<(Id, &'static str)> {
    let mut found = Vec::new();
    for finding in check::cluster(config, after) {
        let reason = match finding.code {
            Code::NeverApplied => "a suspended Kustomization holds it",
            Code::SharedFolder => "a cluster that shares a folder lacks it",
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
    let suspended =
        new_edges().filter_map(|(_, to)| after.object(to)).filter(|object| object.suspended);
    found.extend(suspended.map(|object| (object.id.clone(), "it is suspended")));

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
