//! Claims that bind only under a pod. Their wait runs backwards: whatever awaits such a claim
//! needs a pod that uses it to have been applied.

use std::collections::HashMap;

use flux_render::Destination;
use itertools::Itertools;

use super::inference::Applied;
use super::need::{Need, Provider, Verdict};
use super::verdict::Timing;
use crate::model::Requirement;
use crate::order::Event;
use crate::order::graph::Graph;

/// When the claims of a class are bound to a volume.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Immediate,
    WaitForFirstConsumer,
    /// The class is in no manifest. Those that come with a cluster often wait for a pod.
    Unknown,
}

pub(super) struct StorageClasses<'s>(HashMap<(&'s Destination, &'s Requirement), Binding>);

impl<'s> StorageClasses<'s> {
    pub(super) fn among(all: &'s [Applied<'_>]) -> Self {
        let mut classes = HashMap::new();
        for Applied { summary, demand, .. } in
            all.iter().filter(|own| own.demand.resource.header().kind == "StorageClass")
        {
            let binding = match (demand.is_a_guess, summary.waits_for_a_consumer) {
                (false, Some(true)) => Binding::WaitForFirstConsumer,
                (false, Some(false)) => Binding::Immediate,
                _ => Binding::Unknown,
            };
            for class in &summary.makes {
                let known = classes.entry((&demand.cluster, class)).or_insert(binding);
                if *known != binding {
                    *known = Binding::Unknown;
                }
            }
        }
        Self(classes)
    }

    /// A claim that names its volume, or has no class, binds at once.
    pub(super) fn binding_of(&self, claim: &Applied<'_>) -> Binding {
        let is_a_class = |wanted: &&Requirement| {
            **wanted == Requirement::DefaultClass || wanted.is_a("StorageClass")
        };
        claim.summary.wants.iter().find(is_a_class).map_or(Binding::Immediate, |class| {
            self.0.get(&(&claim.demand.cluster, class)).copied().unwrap_or(Binding::Unknown)
        })
    }
}

/// A claim and its pod come up side by side, and a dependency either way could stop both. So
/// neither need asks for one. They keep their providers, which no other wait may then hold back.
pub(super) fn leave_unordered(needs: &mut [Need<'_>], graph: &Graph) {
    let mut awaiting = HashMap::<_, Vec<_>>::new();
    for need in needs.iter_mut().filter(|need| !need.verdict.is_met()) {
        let Some(claim) = need.requirement.consumed_claim() else { continue };
        awaiting
            .entry((need.cluster.clone(), claim))
            .or_default()
            .extend(need.blocked.map(Event::node));
        let is_in_time = |guess: &&Provider<'_>| need.timing(guess, graph) != Timing::TooLate;
        let guesses = need.candidates.guessed.iter().filter(is_in_time).copied().collect_vec();
        if need.verdict != Verdict::Unordered && !guesses.is_empty() {
            (need.verdict, need.providers) = (Verdict::Moot, guesses);
        } else if need.candidates.is_a_guess || !matches!(need.verdict, Verdict::Unmet(_)) {
            need.verdict = Verdict::Moot;
        }
    }
    if awaiting.is_empty() {
        return;
    }
    for need in needs.iter_mut().filter(|need| need.verdict == Verdict::Unordered) {
        let awaiters = awaiting.get(&(need.cluster.clone(), need.requirement.clone()));
        let providers = need.possible_events().map(Event::node).collect_vec();
        if awaiters.is_some_and(|all| providers.iter().all(|provider| all.contains(provider))) {
            need.verdict = Verdict::Moot;
        }
    }
}
