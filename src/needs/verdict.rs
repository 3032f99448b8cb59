//! Needs as questions to the readiness graph: does a provider come first, and can one at all?

use indexmap::IndexMap;
use itertools::Itertools;

use super::inventory::Inventory;
use super::need::{Candidates, Consequence, Doubt, Need, Provider, UnmetBecause, Verdict};
use super::preinstalled::Preinstalled;
use super::providers::{Providers, possible_providers};
use super::summary::may_make;
use super::{claims, loops};
use crate::model::UnreadPart;
use crate::order::graph::Graph;
use crate::order::graph::choices::Choice;
use crate::order::maker::PossibleProviders;
use crate::order::{Event, Order};

/// Every need of a cluster with its verdict, and the objects that may provide what is not known.
pub(crate) fn needs_of<'a>(
    inventory: &Inventory<'a>,
    order: &Order<'a>,
) -> (Vec<Need<'a>>, PossibleProviders) {
    let there = inventory.preinstalled(order.config, order.cluster);
    let needs = needs_beside(&there, inventory, order);
    let providers = possible_providers(&there, inventory, &needs, order);
    (needs, providers)
}

pub(super) fn needs_beside<'a>(
    there: &Preinstalled<'a>,
    inventory: &Inventory<'a>,
    order: &Order<'a>,
) -> Vec<Need<'a>> {
    let mut providers = Providers::new(there, inventory, order);
    let mut needs = IndexMap::with_hasher(foldhash::fast::RandomState::default());
    for demand in &inventory.demands {
        let blocked = demand.moment.event(&order.nodes);
        if let Some(operator) = &demand.reported_by {
            let operator = providers.of(&demand.cluster, operator, blocked, &order.nodes);
            if comes_after(&operator, blocked, &order.graph) {
                continue;
            }
        }
        for (requirement, through) in providers.chain_from(&demand.cluster, &demand.requirement) {
            if demand.reported_by.as_ref() == Some(requirement) {
                continue;
            }
            let key = (&demand.cluster, requirement, blocked, demand.is_of_a_build);
            let need = needs.entry(key).or_insert_with(|| {
                let mut candidates =
                    providers.of(&demand.cluster, requirement, blocked, &order.nodes);
                (candidates.is_of_a_build, candidates.is_a_guess) = (demand.is_of_a_build, true);
                candidates.is_of_an_unread_chart = true;
                // Operators copy Secrets between namespaces, so only Flux's own references can miss.
                let is_fluxs = demand.resource.id.is_some()
                    && through.is_empty()
                    && !demand.is_of_an_unread_chart;
                candidates.namesake.take_if(|_| !is_fluxs);
                Need {
                    requirement: requirement.clone(),
                    cluster: demand.cluster.clone(),
                    through: through.into_iter().cloned().collect(),
                    consequence: demand.consequence,
                    blocked,
                    resources: Vec::new(),
                    stalls: false,
                    verdict: Verdict::Unknown,
                    providers: Vec::new(),
                    doubt: None,
                    candidates,
                }
            });
            need.resources.push(demand.resource);
            need.stalls |= demand.stalls;
            need.consequence = need.consequence.min(demand.consequence);
            need.candidates.stage = need.candidates.stage.min(demand.stage);
            need.candidates.is_a_guess &= demand.is_a_guess;
            need.candidates.is_of_an_unread_chart &= demand.is_of_an_unread_chart;
        }
    }
    let mut needs = needs.into_values().collect_vec();
    // A name in values that nothing here makes may mean anything. A login is sure enough to ask for.
    needs.retain(|need| {
        let Candidates { is_of_an_unread_chart, known, .. } = &need.candidates;
        !is_of_an_unread_chart || !known.is_empty() || need.login_of().is_some()
    });
    judge(&mut needs, order);
    needs
}

/// Gives each need its verdict, by the waits that the order has now.
pub(crate) fn judge<'a>(needs: &mut [Need<'a>], order: &Order<'a>) {
    let in_doubt = judge_by(needs, &order.graph);
    let is_unmet = |need: &Need<'_>| matches!(need.verdict, Verdict::Unmet(_));
    if needs.iter().any(is_unmet) {
        let mut without_waves = needs.to_vec();
        judge_by(&mut without_waves, &order.hand_written_graph());
        for (need, before) in needs.iter_mut().zip(&without_waves) {
            if is_unmet(need) && !is_unmet(before) {
                need.verdict = Verdict::Unmet(UnmetBecause::Waves);
            }
        }
    }
    for need in needs.iter_mut() {
        // The copies of an object are one in the graph. Another copy may do without this.
        let copies = need.blocked.map_or(0, |event| order.nodes[event.node()].manifests.len());
        if is_unmet(need) && need.resources[0].id.is_some() && need.resources.len() < copies {
            need.verdict = Verdict::Moot;
        }
        need.doubt = need.doubt_in(order);
    }
    for position in in_doubt {
        needs[position].doubt = Some(Doubt::UnreadChart).filter(|_| is_unmet(&needs[position]));
    }
}

/// Gives the positions of those that are unmet only by the evidence of unread charts.
fn judge_by(needs: &mut [Need<'_>], graph: &Graph) -> Vec<usize> {
    for need in needs.iter_mut() {
        (need.verdict, need.providers) = need.verdict_by(graph);
    }
    let is_evidence = |need: &Need<'_>| need.candidates.is_of_an_unread_chart;
    let looping = loops::in_a_loop(needs, graph, |_| true);
    let surely = if looping.is_empty() {
        Vec::new()
    } else {
        loops::in_a_loop(needs, graph, |own| !is_evidence(own))
    };
    let too_late =
        needs.iter().positions(|own| is_evidence(own) && matches!(own.verdict, Verdict::Unmet(_)));
    let in_doubt = too_late
        .chain(looping.iter().copied().filter(|own| surely.binary_search(own).is_err()))
        .collect();
    for position in looping {
        needs[position].verdict = Verdict::Unmet(UnmetBecause::NeedsWhatComesAfter);
    }
    claims::leave_unordered(needs, graph);
    in_doubt
}

/// Whether all that is known to run an operator waits for `blocked`.
fn comes_after(operator: &Candidates<'_>, blocked: Option<Event>, graph: &Graph) -> bool {
    let is_later = |provider: &Provider<'_>| {
        provider
            .event
            .zip(blocked)
            .is_some_and(|(event, own)| event != own && graph.waits(event, own))
    };
    !operator.known.is_empty() && operator.known.iter().all(is_later)
}

/// When something is provided, seen from a need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    First,
    Open,
    /// It cannot happen until the need is met.
    TooLate,
}

impl<'a> Need<'a> {
    fn verdict_by(&self, graph: &Graph) -> (Verdict, Vec<Provider<'a>>) {
        let Candidates { is_preinstalled, known, suspended, checking, namesake, .. } =
            &self.candidates;
        let timed = |providers: &[Provider<'a>], timing| {
            let fits = |one: &&Provider<'a>| self.timing(one, graph) == timing;
            providers.iter().filter(fits).copied().collect_vec()
        };
        let (first, open) = (timed(known, Timing::First), timed(known, Timing::Open));
        let is_hopeless = open.is_empty() && !(known.is_empty() && suspended.is_empty());
        // A check that no known provider can satisfy only moves the failure.
        let checked = if is_hopeless { Vec::new() } else { timed(checking, Timing::First) };
        match first.first().or(checked.first()) {
            _ if *is_preinstalled => (Verdict::Preinstalled, Vec::new()),
            Some(provider) => (Verdict::Ordered, vec![*provider]),
            None if !open.is_empty() => (Verdict::Unordered, open),
            None if self.consequence == Consequence::Race => (Verdict::Moot, Vec::new()),
            None if !known.is_empty() => (Verdict::Unmet(UnmetBecause::ComesAfter), known.clone()),
            None if is_hopeless => (Verdict::Unmet(UnmetBecause::Suspended), suspended.clone()),
            None => {
                // One that comes only afterwards is a copy of the first, which is made by hand.
                let is_meant = |(_, event): &(_, Option<Event>)| {
                    event.zip(self.blocked).is_none_or(|(event, own)| !graph.waits(event, own))
                };
                let namesake = namesake.clone().filter(is_meant);
                (namesake.map_or(Verdict::Unknown, |(own, _)| Verdict::Misplaced(own)), Vec::new())
            }
        }
    }

    fn doubt_in(&self, order: &Order<'a>) -> Option<Doubt<'a>> {
        let guess = |timing| {
            let mut guessed = self.candidates.guessed.iter();
            let guess = guessed.find(|one| self.timing(one, &order.graph) == timing);
            Some(Doubt::Guess { event: guess?.event?, comes_first: timing == Timing::First })
        };
        let guess = || guess(Timing::First).or_else(|| guess(Timing::Open));
        let may_help = |part: &&UnreadPart| {
            may_make(&self.requirement).iter().any(|kind| part.may_hold(kind))
                && self.timing(&Provider::in_unread_part(part, &order.nodes), &order.graph)
                    != Timing::TooLate
        };
        match self.verdict {
            Verdict::Preinstalled | Verdict::Ordered | Verdict::Moot => None,
            Verdict::Unknown => guess(),
            _ if self.candidates.is_a_guess => Some(Doubt::Values),
            Verdict::Unordered => None,
            Verdict::Unmet(_) | Verdict::Misplaced(_) => guess()
                .or_else(|| order.cluster.unread_parts().iter().find(may_help).map(Doubt::Unread)),
        }
    }

    pub(super) fn timing(&self, provider: &Provider<'_>, graph: &Graph) -> Timing {
        // What an object provides by the time that it is ready, its own resources get by then.
        let is_in_time = provider.serves_at_once && self.candidates.is_of_a_build
            || matches!(self.blocked, Some(Event::Ready(_)));
        match (self.blocked, provider.event) {
            (own, event) if own == event && !is_in_time => Timing::TooLate,
            (_, None) => Timing::First,
            (None, Some(_)) => Timing::TooLate,
            (Some(own), Some(event)) if graph.waits(own, event) => Timing::First,
            (Some(own), Some(event)) if graph.waits(event, own) => Timing::TooLate,
            _ => Timing::Open,
        }
    }

    /// The wait that an unordered need is. A race is none: it ends well either way round.
    pub(super) fn choice(&self) -> Option<Choice> {
        if self.verdict != Verdict::Unordered || self.consequence == Consequence::Race {
            return None;
        }
        let any_of = self.providers.iter().filter_map(|provider| provider.event).collect();
        Some(Choice { waiting: self.blocked?, any_of })
    }
}
