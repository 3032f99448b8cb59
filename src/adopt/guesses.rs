//! The lines of `provides` and `preinstalled` that a repository suggests, for a person to review.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::{Config, Selector, Spec};
use crate::flux::{Cluster, Thing};
use crate::plan::{Demand, State, plan};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Guess {
    /// The name or the chart of an object suggests that it provides the thing.
    Provided,
    /// The cluster runs, although Flux cannot install the thing in time.
    TooLate,
    NoProvider,
}

pub(crate) type Guesses = BTreeMap<Thing, Guess>;

/// Adds the lines to `config`. `unordered` are the clusters without their hand-written entries.
pub(super) fn add(config: &mut Config, clusters: &[Cluster], unordered: &[Cluster]) -> Guesses {
    let mut guesses = Guesses::new();
    let mut providers = BTreeSet::new();
    for_each_demand(config, unordered, |_, demand| {
        if demand.state == State::Guessed
            && let Some(id) =
                demand.providers[0].resource.id.as_ref().filter(|id| super::is_nameable(id))
        {
            providers.insert((id.clone(), demand.thing.whole()));
        }
    });
    for (id, thing) in providers {
        config.spec.provides.entry(Selector::from(&id)).or_default().push(thing.clone().into());
        guesses.insert(thing, Guess::Provided);
    }

    for (thing, guess) in preinstalled(config, clusters) {
        config.spec.preinstalled.push(thing.clone().into());
        guesses.insert(thing, guess);
    }
    guesses
}

/// A line holds for every cluster, so there is none for what Flux can install in one of them.
fn preinstalled(config: &Config, clusters: &[Cluster]) -> Guesses {
    let mut by_cluster = BTreeMap::<Thing, BTreeMap<usize, Option<Guess>>>::new();
    for_each_demand(config, clusters, |cluster, demand| {
        let is_api = matches!(demand.thing, Thing::Api { .. });
        let is_known = clusters[cluster].inventory.unread.is_empty();
        let guess = match demand.state {
            State::Unmet(_) => Some(Guess::TooLate),
            State::Unknown if is_api && is_known => Some(Guess::NoProvider),
            _ => None,
        };
        let own = by_cluster.entry(demand.thing.whole()).or_default().entry(cluster).or_default();
        *own = own.or(guess);
    });
    let agreed = by_cluster.into_iter().filter_map(|(thing, guesses)| {
        let guesses: Option<Vec<_>> = guesses.into_values().collect();
        Some((thing, *guesses?.first()?))
    });
    agreed.filter(|(thing, _)| thing.to_string().parse().as_ref() == Ok(thing)).collect()
}

/// By the order of today, before `needs: order` adds to it.
fn for_each_demand(
    config: &Config,
    clusters: &[Cluster],
    mut visit: impl FnMut(usize, &Demand<'_>),
) {
    let mut today = config.clone();
    today.spec.needs = Spec::default().needs;
    for (cluster, plan) in plan(&today, clusters, &mut Vec::new()).iter().enumerate() {
        plan.demands(&today, &plan.model).iter().for_each(|demand| visit(cluster, demand));
    }
}
