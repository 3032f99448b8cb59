//! `adopt --minimal`: the needs order what they can, and exact waves say the rest of today's entries.

use std::collections::{BTreeSet, HashSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::exact::{self, Pair};
use super::pruning::{Pruning, Written};
use super::{Adoption, guesses, is_nameable, parts};
use crate::check::{self, Scope};
use crate::config::{Config, Existing, Gate, Needs};
use crate::finding::Code;
use crate::flux::{Cluster, Id};
use crate::plan::{Plan, Reason, plan};

/// `pruning` has the entries that could be deleted. The others get no wave.
pub(crate) fn minimal(
    config: &Config,
    clusters: &[Cluster],
    before: &[Plan<'_>],
    mut pruning: Pruning,
) -> Adoption {
    let mut base = with_minimal_settings(config, clusters, before);
    let guesses = guesses::add(&mut base, clusters, &pruning.apply_to(clusters));
    let pair = |entry: Written| (entry.dependent(clusters), &entry.entry(clusters).target);

    // Each pair gets one try in the waves. If that fails, its entries stay.
    let mut untried = fit_for_waves(pruning.gone.iter().copied().map(pair).collect(), before);
    let mut in_waves = BTreeSet::new();
    loop {
        let (places, groups) = exact::waves(&in_waves, parts::names_taken(config, before));
        let mut adoption = Adoption { places, guesses: guesses.clone(), ..Adoption::new(&base) };
        adoption.base.spec.groups.extend(groups);
        let (trial, pruned) = (adoption.config(|_| true), pruning.apply_to(clusters));
        let after = plan(&trial, &pruned, &mut Vec::new());

        let inexact = inexact_pairs(&adoption, &in_waves, before, &after);
        if !inexact.is_empty() {
            in_waves.retain(|pair| !inexact.contains(pair));
            continue;
        }
        let missed = pruning.missed(&trial, clusters, &after);
        if missed.is_empty() {
            return adoption;
        }
        let new: BTreeSet<_> =
            missed.iter().map(|(entry, _)| pair(*entry)).filter(|it| untried.remove(it)).collect();
        for (entry, reason) in missed.into_iter().filter(|(entry, _)| !new.contains(&pair(*entry)))
        {
            in_waves.remove(&pair(entry));
            pruning.keep([entry], reason);
        }
        in_waves.extend(new);
    }
}

fn with_minimal_settings(config: &Config, clusters: &[Cluster], before: &[Plan<'_>]) -> Config {
    let mut base = config.clone();
    if super::can_keep(before) {
        base.spec.existing = Existing::Keep;
    }
    if config.spec.gate == Gate::Ready {
        base.spec.gate = Gate::Install;
        let plans = plan(&base, clusters, &mut Vec::new());
        let mut findings = plans.iter().flat_map(|plan| check::cluster(&base, plan, Scope::Faults));
        if findings.any(|finding| finding.code == Code::UnsupportedGate) {
            base.spec.gate = Gate::Ready;
        }
    }
    base.spec.needs = Needs::Order;
    base
}

/// Those outside any cycle, between objects that the config can name and does not place yet.
fn fit_for_waves<'a>(mut pairs: BTreeSet<Pair<'a>>, before: &[Plan<'_>]) -> BTreeSet<Pair<'a>> {
    let components = kosaraju_scc(&DiGraphMap::<_, ()>::from_edges(&pairs));
    let in_cycles: HashSet<_> =
        components.into_iter().filter(|it| it.len() > 1).flatten().collect();
    let placed = parts::placed(before);
    let is_fit = |id: &Id| is_nameable(id) && !placed.contains(id) && !in_cycles.contains(id);
    pairs.retain(|(dependent, target)| dependent != target && is_fit(dependent) && is_fit(target));
    pairs
}

/// The pairs for which a wave would add a wait, or drop one. A wave holds for every cluster, and
/// their entries can differ.
fn inexact_pairs<'a>(
    adoption: &Adoption,
    in_waves: &BTreeSet<Pair<'a>>,
    before: &[Plan<'_>],
    after: &[Plan<'_>],
) -> BTreeSet<Pair<'a>> {
    let (mut inexact, mut misplaced) = (BTreeSet::new(), HashSet::new());
    for (before, after) in before.iter().zip(after) {
        let today: HashSet<_> =
            before.all_edges().map(|(_, object, edge)| (&object.id, before.id(edge.to))).collect();
        for (_, object, edge) in after.all_edges() {
            let pair = (&object.id, after.id(edge.to));
            let is_of_a_wave =
                matches!(edge.reason, Reason::Wave | Reason::Root | Reason::MaxParallel);
            if is_of_a_wave && adoption.places.contains_key(&object.id) && !today.contains(&pair) {
                match in_waves.get(&pair) {
                    Some(pair) => inexact.insert((pair.0.clone(), pair.1.clone())),
                    None => misplaced.insert(object.id.clone()),
                };
            }
        }
        misplaced.extend(check::dropped(after).into_iter().filter_map(|finding| finding.object));
    }
    let is_inexact = |&(dependent, target): &Pair<'_>| {
        misplaced.contains(dependent)
            || misplaced.contains(target)
            || inexact.contains(&(dependent.clone(), target.clone()))
    };
    in_waves.iter().copied().filter(is_inexact).collect()
}
