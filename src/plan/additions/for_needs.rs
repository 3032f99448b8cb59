//! `needs: order`: the fewest additions that put a provider before each need.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Adder, Addition, Field, Purpose};
use crate::config::Config;
use crate::flux::Kind;
use crate::graph::Event;
use crate::plan::needs::{Demand, State};
use crate::plan::{NodeId, Obstacle};

impl<'a> Adder<'_, 'a> {
    /// Keeps every addition from putting a provider after what needs it. It gives the unordered
    /// demands, each with its earliest provider first, in an order that lets one entry serve many.
    pub(super) fn beware_of_needs(&mut self, config: &Config) -> Vec<Demand<'a>> {
        let all = self.plan.demands(config, &self.plan.model).into_iter();
        let (mut demands, others): (Vec<_>, Vec<_>) =
            all.partition(|demand| demand.state == State::Unordered);
        let choices = demands.iter().filter_map(Demand::choice).collect_vec();
        let schedule = self.plan.model.schedule(&choices);
        let step =
            |event: Option<Event>| event.and_then(|it| schedule.step_of(it)).unwrap_or(u32::MAX);
        for demand in &mut demands {
            demand.providers.sort_by_key(|provider| (step(provider.event), provider.event));
        }
        // A guess may be right, and of needs that wait for each other any one may be met by hand.
        for demand in demands.iter().chain(&others) {
            if let Some((waiting, awaited)) = demand.possible_wait(&self.plan.model) {
                self.cautious.add_wait(waiting, awaited);
            }
        }
        // A late provider often comes after the early ones already.
        demands.sort_by_key(|it| {
            (
                step(it.blocked.map(Event::Start)),
                it.blocked,
                Reverse(step(it.providers[0].event)),
                it.thing,
            )
        });
        demands
    }

    pub(super) fn order_needs(&mut self, demands: &[Demand<'a>]) {
        for demand in demands {
            let Some(blocked) = demand.blocked else { continue };
            let events =
                demand.providers.iter().filter_map(|provider| provider.event).collect_vec();
            let earlier = self.ordered.before(Event::Start(blocked));
            if events.iter().any(|event| earlier.include(*event)) {
                continue;
            }
            let purpose = Purpose::Need(demand.thing.whole());
            let mut obstacles = Vec::new();
            let is_ordered = events.into_iter().any(|event| {
                self.put_first(event, blocked, &purpose).map_err(|it| obstacles.push(it)).is_ok()
            });
            if !is_ordered {
                self.additions
                    .unordered_needs
                    .insert((blocked, demand.thing.clone()), obstacles[0]);
            }
        }
        self.drop_implied_entries();
    }

    fn put_first(
        &mut self,
        event: Event,
        blocked: NodeId,
        purpose: &Purpose,
    ) -> Result<(), Obstacle> {
        let (Event::Start(provider) | Event::Ready(provider)) = event;
        let entry = |from, to| Addition { field: Field::DependsOn, from, to };
        let (own_kind, its_kind) = (self.plan.id(blocked).kind, self.plan.id(provider).kind);
        if own_kind == its_kind {
            return self.add(&[entry(blocked, provider)], purpose);
        }
        let from = self.stand_in(blocked)?;
        let (to, check) = match its_kind {
            Kind::Kustomization => (provider, None),
            Kind::HelmRelease => self.awaiter_of(provider)?,
        };
        // It may await another release, which comes after this one.
        let check = check.filter(|_| !self.ordered.before(Event::Ready(to)).include(event));
        self.add(&check.into_iter().chain([entry(from, to)]).collect_vec(), purpose)
    }

    /// An entry is needless where its object waits for its target by another way too.
    fn drop_implied_entries(&mut self) {
        let (plan, agreement, ordered) = (self.plan, self.agreement, &self.ordered);
        self.additions.made.retain(|addition, purpose| {
            let (waiting, awaited) = addition.events();
            addition.field == Field::HealthChecks
                || *purpose == Purpose::Upgrade
                || agreement.asks_for(plan, *addition)
                || !ordered.waits_indirectly(waiting, awaited)
        });
    }
}
