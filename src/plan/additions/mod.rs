//! Entries and health checks beyond the waves': those of `gate: commit` and of `needs: order`.
//!
//! Flux depends only on its own kind, so both go through the Kustomizations that apply the objects.

mod agreement;
mod for_needs;
mod for_upgrades;

use std::collections::BTreeMap;

pub(super) use agreement::Agreement;
use itertools::Itertools;

use super::draft::Draft;
use super::{NodeId, Obstacle, Plan, Reason};
use crate::config::{Config, Gate, Needs};
use crate::flux::{Extent, Id, Kind, Object, Readiness, Thing};
use crate::graph::{Event, Growing, Model};

/// What was added to a plan, and what could not be.
#[derive(Debug, Default)]
pub(crate) struct Additions {
    made: BTreeMap<Addition, Purpose>,
    /// What another cluster adds in a shared folder, and this one cannot.
    refused: Vec<Addition<Id>>,
    /// By what is blocked, and by what.
    pub(crate) unordered_needs: BTreeMap<(NodeId, Thing), Obstacle>,
    /// The later and the earlier release.
    pub(crate) unordered_upgrades: Vec<(NodeId, NodeId, Obstacle)>,
}

/// Added to the first node, it makes that wait for the second.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Addition<N = NodeId> {
    pub(crate) field: Field,
    pub(crate) from: N,
    pub(crate) to: N,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Field {
    HealthChecks,
    DependsOn,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Purpose {
    Need(Thing),
    Upgrade,
}

/// Chooses additions on copies of the model, so that those which turn out needless can still go.
struct Adder<'p, 'a> {
    plan: &'p Plan<'a>,
    agreement: &'p Agreement,
    /// The plan with the additions so far.
    ordered: Model,
    /// That, and each need as a wait of its own. What would close a loop here is never added.
    cautious: Growing,
    additions: Additions,
}

impl Additions {
    pub(crate) fn purpose(&self, field: Field, from: NodeId, to: NodeId) -> Option<&Purpose> {
        self.made.get(&Addition { field, from, to })
    }

    /// The releases that a Kustomization gains in its `healthChecks`.
    pub(crate) fn health_checks(&self, from: NodeId) -> impl Iterator<Item = (NodeId, &Purpose)> {
        let first = Addition { field: Field::HealthChecks, from, to: NodeId::new(0) };
        let own = self.made.range(first..);
        own.take_while(move |(it, _)| (it.field, it.from) == (first.field, from))
            .map(|(addition, purpose)| (addition.to, purpose))
    }
}

impl Purpose {
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Need(thing) => format!("for {}", thing.describe()),
            Self::Upgrade => "to order upgrades".to_owned(),
        }
    }
}

impl Draft<'_> {
    pub(super) fn add_what_the_config_asks(&mut self, config: &Config, agreement: &Agreement) {
        let (plan, spec) = (&self.plan, &config.spec);
        if plan.cluster.extent == Extent::Stream
            || spec.gate != Gate::Commit && spec.needs != Needs::Order
        {
            return;
        }
        let (ordered, cautious) = (plan.model.clone(), Growing::new(plan.model.clone()));
        let mut adder =
            Adder { plan, agreement, ordered, cautious, additions: Additions::default() };
        let demands = adder.beware_of_needs(config);
        adder.add_what_was_agreed();
        if spec.gate == Gate::Commit {
            adder.order_upgrades();
        }
        if spec.needs == Needs::Order {
            adder.order_needs(&demands);
        }
        let additions = adder.additions;
        for (&Addition { field, from, to }, purpose) in &additions.made {
            match (field, purpose) {
                (Field::HealthChecks, _) => self.add_health_check(from, to),
                (Field::DependsOn, Purpose::Need(_)) => self.add_entry(from, to, Reason::Need),
                (Field::DependsOn, Purpose::Upgrade) => self.add_entry(from, to, Reason::Upgrade),
            }
        }
        self.plan.additions = additions;
    }
}

impl Addition {
    fn events(self) -> (Event, Event) {
        let waiting = match self.field {
            Field::HealthChecks => Event::Ready(self.from),
            Field::DependsOn => Event::Start(self.from),
        };
        (waiting, Event::Ready(self.to))
    }
}

impl Adder<'_, '_> {
    /// The Kustomization that stands in for a node: itself, or the one that applies a release.
    fn stand_in(&self, node: NodeId) -> Result<NodeId, Obstacle> {
        match (self.plan.id(node).kind, &self.plan.nodes.appliers(node)[..]) {
            (Kind::Kustomization, _) => Ok(node),
            (Kind::HelmRelease, &[parent]) if !self.plan.nodes.is_bootstrapped(node) => Ok(parent),
            (Kind::HelmRelease, _) => Err(Obstacle::NoStandIn(node)),
        }
    }

    /// A Kustomization that applies `release`, and the health check that it lacks to wait for it.
    fn awaiter_of(&self, release: NodeId) -> Result<(NodeId, Option<Addition>), Obstacle> {
        let parents = self.plan.nodes.appliers(release);
        let check = |from| Addition { field: Field::HealthChecks, from, to: release };
        match (parents.iter().find(|parent| self.has(check(**parent))), parents.first()) {
            (Some(&parent), _) => Ok((parent, None)),
            (None, Some(&parent)) => Ok((parent, Some(check(parent)))),
            (None, None) => Err(Obstacle::NoStandIn(release)),
        }
    }

    /// Whether the object has that entry or health check, or `wait` in its place.
    fn has(&self, addition: Addition) -> bool {
        let Addition { field, from, to } = addition;
        let awaits = |object: &Object| {
            let mut checks = object.local_health_checks().iter();
            object.readiness == Readiness::Children
                || checks.any(|check| check.target().as_ref() == Some(self.plan.id(to)))
        };
        self.additions.made.contains_key(&addition)
            || match field {
                Field::DependsOn => self.plan.edges(from).any(|(_, edge)| edge.to == to),
                Field::HealthChecks => self.plan.object(from).is_some_and(awaits),
            }
    }

    /// Makes all of the additions, or none. A health check comes before the entry that rests on it.
    fn add(&mut self, additions: &[Addition], purpose: &Purpose) -> Result<(), Obstacle> {
        let additions = additions.iter().copied().filter(|it| !self.has(*it)).collect_vec();
        let mut awaited_too = Vec::new();
        for &addition in &additions {
            self.obstacle_to(addition, &awaited_too).map_or(Ok(()), Err)?;
            awaited_too.push(addition.events().1);
        }
        for addition in additions {
            let (waiting, awaited) = addition.events();
            self.ordered.wait(waiting, awaited);
            self.cautious.add_wait(waiting, awaited);
            self.additions.made.insert(addition, purpose.clone());
        }
        Ok(())
    }

    fn obstacle_to(&mut self, addition: Addition, awaited_too: &[Event]) -> Option<Obstacle> {
        let (plan, Addition { from, to, .. }) = (self.plan, addition);
        let (waiting, awaited) = addition.events();
        let mut all_awaited = awaited_too.iter().chain([&awaited]);
        let is_seen = addition.field == Field::HealthChecks || plan.nodes.can_see(from, to);
        if plan.nodes[from].root {
            Some(Obstacle::Root(from))
        } else if all_awaited.any(|event| self.cautious.waits(*event, waiting)) {
            Some(Obstacle::Deadlock(from, to))
        } else if !is_seen || self.agreement.rules_out(plan, addition) {
            Some(Obstacle::NotEverywhere(to))
        } else if plan.nodes.is_suspended(to) || plan.suspended_above(to, from).is_some() {
            Some(Obstacle::Suspended(to))
        } else if plan.object(to).is_none() || plan.nodes.is_never_created(to) {
            Some(Obstacle::NoStandIn(to))
        } else if plan.id(to).is_unresolved() {
            Some(Obstacle::Unnamed(to))
        } else {
            None
        }
    }
}
