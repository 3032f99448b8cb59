//! Needs as questions to the readiness model: does a provider come first, and can one at all?

mod guess;
mod providers;

use indexmap::IndexMap;
use itertools::Itertools;
pub(crate) use providers::Provider;
use providers::Providers;

use super::{NodeId, Plan};
use crate::config::Config;
use crate::flux::{Phase, Resource, Thing};
use crate::graph::{Choice, Event, Model};

/// One thing that the objects of one build, or one HelmRelease or Kustomization, wait for.
#[derive(Debug)]
pub(crate) struct Demand<'a> {
    pub(crate) thing: &'a Thing,
    /// What cannot start without it. None is the bootstrap folder.
    pub(crate) blocked: Option<NodeId>,
    phase: Phase,
    pub(crate) resources: Vec<&'a Resource>,
    /// If it comes late, Flux never tries again.
    pub(crate) stalls: bool,
    /// Any one of them will do.
    pub(crate) providers: Vec<Provider<'a>>,
    pub(crate) state: State<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum State<'a> {
    Preinstalled,
    /// A provider comes first.
    Ordered,
    /// A provider could come first, and nothing makes it.
    Unordered,
    /// The same, but its providers are only guessed.
    Guessed,
    /// Every provider comes with or after what needs it.
    Unmet(Loop),
    /// So do all that are known, but something that was not read may come first.
    UpToTheUnread,
    /// Nothing provides it, but this has the same name in another namespace.
    Misplaced(&'a Thing),
    /// Nothing is known to provide it.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Loop {
    ThroughWaits,
    /// The provider has needs of its own, which only come after.
    ThroughOtherNeeds,
}

impl<'a> Plan<'a> {
    /// Every need of the cluster, judged by the waits of `model`.
    pub(crate) fn demands(&self, config: &Config, model: &Model) -> Vec<Demand<'a>> {
        let mut providers = Providers::new(config, self);
        let mut demands = self.gather();
        for demand in &mut demands {
            demand.judge(&mut providers, model);
        }
        let mut open = demands.iter_mut().filter(|it| it.state == State::Unordered).collect_vec();
        let choices = open.iter().filter_map(|demand| demand.choice()).collect_vec();
        for (demand, is_in_loop) in open.iter_mut().zip(model.loops_through(&choices)) {
            if is_in_loop {
                demand.state = State::Unmet(Loop::ThroughOtherNeeds);
            }
        }
        for demand in &mut demands {
            let is_hopeless = matches!(demand.state, State::Unmet(_) | State::Misplaced(_));
            if is_hopeless && providers.unread.iter().any(|it| !demand.precedes(*it, model)) {
                demand.state =
                    if demand.providers.is_empty() { State::Unknown } else { State::UpToTheUnread };
            }
        }
        demands
    }

    fn gather(&self) -> Vec<Demand<'a>> {
        let mut demands = IndexMap::new();
        for resource in &self.cluster.inventory.resources {
            for need in &resource.needs {
                let blocked = match need.phase {
                    Phase::Apply => &resource.parent,
                    Phase::Reconcile => &resource.id,
                };
                let blocked = blocked.as_ref().and_then(|id| self.nodes.find(id));
                let demand =
                    demands.entry((&need.thing, blocked, need.phase)).or_insert_with(|| Demand {
                        thing: &need.thing,
                        blocked,
                        phase: need.phase,
                        resources: Vec::new(),
                        stalls: false,
                        providers: Vec::new(),
                        state: State::Unknown,
                    });
                demand.resources.push(resource);
                demand.stalls |= need.stalls;
            }
        }
        demands.into_values().collect()
    }
}

impl<'a> Demand<'a> {
    fn judge<'p>(&mut self, all: &mut Providers<'p, 'a>, model: &Model)
    where
        'a: 'p,
    {
        if all.is_preinstalled(self.thing) {
            self.state = State::Preinstalled;
            return;
        }
        let (known, guessed) = all.of(self.thing);
        let first = known.iter().chain(&guessed).find(|it| self.follows(it.event, model));
        let can_come_first = |providers: &[Provider<'a>]| {
            providers.iter().copied().filter(|it| !self.precedes(it.event, model)).collect_vec()
        };
        let (known_in_time, guessed_in_time) = (can_come_first(&known), can_come_first(&guessed));
        (self.state, self.providers) = match first {
            Some(provider) => (State::Ordered, vec![*provider]),
            None if !known_in_time.is_empty() => (State::Unordered, known_in_time),
            None if !guessed_in_time.is_empty() => (State::Guessed, guessed_in_time),
            None if !known.is_empty() => (State::Unmet(Loop::ThroughWaits), known),
            None => (all.namesake_of(self.thing).map_or(State::Unknown, State::Misplaced), known),
        };
    }

    /// Whether `event` is sure to have happened when the thing is needed. None is the bootstrap.
    fn follows(&self, event: Option<Event>, model: &Model) -> bool {
        match (self.blocked.map(Event::Start), event) {
            (_, None) => true,
            (None, Some(_)) => false,
            // Flux applies the CRDs and Namespaces of a build before the rest of it.
            (Some(own), Some(event)) if own == event => self.phase == Phase::Apply,
            (Some(own), Some(event)) => model.waits(own, event),
        }
    }

    /// Whether `event` cannot happen until the need is met.
    fn precedes(&self, event: Option<Event>, model: &Model) -> bool {
        match (self.blocked.map(Event::Start), event) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some(own), Some(event)) if own == event => self.phase == Phase::Reconcile,
            (Some(own), Some(event)) => model.waits(event, own),
        }
    }

    /// The wait for its first provider, unless the model has that wait or rules it out.
    pub(super) fn possible_wait(&self, model: &Model) -> Option<(Event, Event)> {
        let event = self.providers.first()?.event;
        let is_open = !self.follows(event, model) && !self.precedes(event, model);
        is_open.then_some((Event::Start(self.blocked?), event?))
    }

    /// Each demand that is unordered has one.
    pub(super) fn choice(&self) -> Option<Choice> {
        let any_of = self.providers.iter().filter_map(|provider| provider.event).collect();
        Some(Choice { waiting: Event::Start(self.blocked?), any_of })
    }
}
