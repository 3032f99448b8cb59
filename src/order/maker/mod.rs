//! The one place that makes an object wait for another: for bridges, upgrades, needs, workers
//! and advice.
//!
//! Flux depends only on its own kind, so a release takes part in an order with Kustomizations
//! through the Kustomization that applies it.

mod guards;

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Order;
use super::agreement::Agreement;
use super::graph::incremental::IncrementalGraph;
use super::graph::{Event, Graph, NodeId};
use super::obstacle::{Blamed, Obstacle, Refusal};
use super::wait::Wait;
use crate::config::Gate;
use crate::model::{Condition, Field, Kind, Object, Readiness, Reason};

/// Waits, each after the object that would have it. A health check comes before the dependency that
/// rests on it.
pub(crate) type Waits = Vec<(NodeId, Wait)>;

/// What the needs of a cluster mean for every wait.
#[derive(Default)]
pub(crate) struct Hazards {
    /// The pairs of events that no wait may put the wrong way round, the later first.
    pub(crate) open_needs: Vec<(Event, Event)>,
    pub(crate) providers: PossibleProviders,
}

/// The objects that may provide what a chart needs, in order.
#[derive(Debug, Clone, Default)]
pub(crate) struct PossibleProviders {
    pub(crate) of_apis: Vec<NodeId>,
    /// The same for a release whose chart can use only some API groups.
    pub(crate) of_apis_for: HashMap<NodeId, Vec<NodeId>>,
    /// Of classes, drivers, stores and the like.
    pub(crate) for_pods: Vec<NodeId>,
    /// The releases whose charts run nothing. A render would show no further need.
    pub(crate) without_pods: Vec<NodeId>,
}

/// It works on copies of the graph, so that waits which turn out needless can still go.
pub(crate) struct WaitMaker<'o, 'a> {
    pub(crate) order: &'o Order<'a>,
    agreement: &'o Agreement,
    /// The order with the waits made so far.
    ordered: IncrementalGraph,
    /// That, and each need as a wait of its own. What would close a loop here is never made.
    cautious: IncrementalGraph,
    /// Under `gate: commit`: which Kustomizations apply a commit only after which.
    commits: IncrementalGraph,
    providers: PossibleProviders,
    /// The releases that need nothing beyond what the hazards show.
    rendered: HashSet<NodeId>,
    made: BTreeMap<(Field, NodeId, NodeId), Wait>,
    /// Those among them that stay even if others imply them.
    kept: HashSet<(NodeId, NodeId)>,
    refusals: Vec<Refusal>,
}

impl<'o, 'a> WaitMaker<'o, 'a> {
    pub(crate) fn new(order: &'o Order<'a>, agreement: &'o Agreement, hazards: Hazards) -> Self {
        let rendered = order.cluster.fully_rendered().filter_map(|id| order.nodes.find(id));
        let mut maker = Self {
            order,
            agreement,
            ordered: IncrementalGraph::new(order.graph.clone()),
            cautious: IncrementalGraph::new(order.graph.clone()),
            commits: IncrementalGraph::new(Graph::new(order.nodes.len())),
            rendered: rendered.chain(hazards.providers.without_pods.iter().copied()).collect(),
            providers: hazards.providers,
            made: BTreeMap::new(),
            kept: HashSet::new(),
            refusals: Vec::new(),
        };
        for (waiting, awaited) in hazards.open_needs {
            maker.cautious.add_wait(waiting, awaited);
        }
        if order.config.spec.gate == Some(Gate::Commit) {
            order
                .all_dependencies()
                .for_each(|(from, _, dependency)| maker.note_commit_order(from, dependency));
        }
        maker
    }

    /// The order with the waits made so far.
    pub(super) fn graph(&self) -> &Graph {
        self.ordered.graph()
    }

    /// Each Kustomization with each release that it has been made to check.
    pub(super) fn made_health_checks(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        let checks = self.made.keys().filter(|(field, ..)| *field == Field::HealthChecks);
        checks.map(|(_, from, to)| (*from, *to))
    }

    pub(super) fn may_provide_an_api(&self, node: NodeId) -> bool {
        self.providers.of_apis.binary_search(&node).is_ok()
    }

    pub(crate) fn is_ordered(&mut self, later: Event, earlier: Event) -> bool {
        self.ordered.waits(later, earlier)
    }

    /// The waits that `later` lacks to start only after `earlier`. This makes none of them.
    pub(crate) fn waits_for(
        &mut self,
        earlier: Event,
        later: NodeId,
        reason: &Reason,
    ) -> Result<Waits, Blamed> {
        let (order, target, is_upgrade) = (self.order, earlier.node(), *reason == Reason::Upgrade);
        let (from, (to, is_awaited)) =
            if order.id(later).kind == order.id(target).kind && !is_upgrade {
                (later, (target, true))
            } else {
                (self.stand_in(later)?, self.awaiter_of(target, is_upgrade)?)
            };
        if is_upgrade && !self.share_a_source(from, to) {
            return Err((Obstacle::OtherSource(to), from));
        }
        if from == to {
            return Err((Obstacle::WaitsForItself, from));
        }
        let mut waits = Waits::new();
        if !is_awaited {
            // A wave adds no health check, since that would change when a Kustomization is Ready.
            if let Reason::Bridge(_) = reason {
                return Err((Obstacle::DoesNotWait, to));
            }
            if self.has_wait(to) {
                return Err((Obstacle::IgnoresHealthChecks(target), to));
            }
            waits.push((to, Wait::new(Field::HealthChecks, target, reason.clone())));
        }
        let is_listed = self.has(from, Field::DependsOn, to);
        match is_upgrade {
            true if self.commits.waits(Event::Ready(from), Event::Ready(to)) => {}
            true if is_listed => return Err((Obstacle::OwnExpression(to), from)),
            false if is_listed => {}
            _ => waits.push((from, Wait::new(Field::DependsOn, to, reason.clone()))),
        }
        self.vet(&waits, later, target).map(|()| waits)
    }

    /// Makes `later` wait for the first of `any_of` that it can, or else notes the refusal.
    pub(crate) fn put_first(&mut self, any_of: &[Event], later: NodeId, reason: Reason) -> bool {
        let mut first_refused = None;
        for &earlier in any_of {
            match self.waits_for(earlier, later, &reason) {
                Ok(waits) => {
                    waits.into_iter().for_each(|(from, wait)| self.make(from, wait));
                    return true;
                }
                Err(obstacle) => first_refused = first_refused.or(Some((earlier.node(), obstacle))),
            }
        }
        let refusal = |(earlier, obstacle)| Refusal { later, earlier, reason, obstacle };
        self.refusals.extend(first_refused.map(refusal));
        false
    }

    /// The same where there is another way, so a refusal is not noted.
    pub(crate) fn try_to_put_first(
        &mut self,
        any_of: &[Event],
        later: NodeId,
        reason: &Reason,
    ) -> bool {
        let is_made = self.put_first(any_of, later, reason.clone());
        self.refusals.pop_if(|_| !is_made);
        is_made
    }

    /// Gives `parent` a health check on `release`, if that is safe.
    pub(super) fn await_for_the_next_wave(&mut self, parent: NodeId, release: NodeId) {
        let check = Wait::new(Field::HealthChecks, release, Reason::NextWave);
        if !self.has(parent, check.field, release)
            && self.vet(&[(parent, check.clone())], parent, release).is_ok()
        {
            self.make(parent, check);
        }
    }

    /// Whether [`Self::put_first`] would succeed. If not, this notes the refusal.
    pub(super) fn can_put_first(&mut self, earlier: Event, later: NodeId, reason: Reason) -> bool {
        let Err(obstacle) = self.waits_for(earlier, later, &reason) else { return true };
        self.refusals.push(Refusal { later, earlier: earlier.node(), reason, obstacle });
        false
    }

    /// Makes the waits that a lock has, and that have to stay.
    pub(crate) fn keep_locked(&mut self) {
        let order = self.order;
        for (manifest, object) in order.cluster.manifests() {
            for kept in object.locked.iter().flat_map(|locked| &locked.waits) {
                let (from, field) = (order.node_of(manifest), kept.field);
                let to = order.nodes.find(&kept.target).expect("the order has named it");
                if !self.has(from, field, to) && !order.nodes.is_forbidden(from, to) {
                    self.kept.insert((from, to));
                    self.make(from, Wait::new(field, to, kept.mark.reason.clone()));
                }
            }
        }
    }

    /// Makes the waits that other copies have asked for, and rules out in `next` those that it cannot.
    pub(crate) fn keep_agreement(&mut self, next: &mut Agreement) {
        for obligation in self.agreement.obligations(self.order) {
            let from = obligation.from;
            match obligation.wait.clone() {
                // Flux ignores the check here, but the `timeout` that comes with it has to fit.
                Some(wait) if wait.field == Field::HealthChecks && self.has_wait(from) => {
                    self.made.insert((wait.field, from, wait.to), wait);
                }
                Some(wait) if self.has(from, wait.field, wait.to) => {}
                Some(wait) if self.vet(&[(from, wait.clone())], from, wait.to).is_ok() => {
                    self.make(from, wait)
                }
                _ => next.rule_out(obligation),
            }
        }
    }

    /// What was made and refused. Other copies of what gains a wait are asked in `next`.
    pub(crate) fn finish(self, next: &mut Agreement) -> (Waits, Vec<Refusal>) {
        let is_needless = |from, wait: &Wait| {
            wait.field == Field::DependsOn
                && wait.reason.is_inferred()
                && !self.kept.contains(&(from, wait.to))
                && !self.agreement.asks_for(self.order, from, wait)
                && self.ordered.graph().waits_indirectly(Event::Start(from), Event::Ready(wait.to))
        };
        let mut waits: Waits =
            self.made.into_iter().map(|((_, from, _), wait)| (from, wait)).collect();
        waits.retain(|(from, wait)| !is_needless(*from, wait));
        waits.iter().for_each(|(from, wait)| next.want(self.order, *from, wait));
        (waits, self.refusals)
    }

    /// The Kustomization that stands in for a node: itself, or the one that applies a release.
    fn stand_in(&self, node: NodeId) -> Result<NodeId, Blamed> {
        match (self.order.id(node).kind, &self.order.nodes.appliers(node)[..]) {
            (Kind::Kustomization, _) => Ok(node),
            (Kind::HelmRelease, &[parent]) if !self.order.nodes.is_bootstrapped(node) => Ok(parent),
            (Kind::HelmRelease, _) => Err((Obstacle::NoStandIn, node)),
        }
    }

    /// A Kustomization that is `node` or applies it, and whether that is ready only after it. An
    /// upgrade is awaited only `directly`: a release in between stays Ready meanwhile.
    fn awaiter_of(&mut self, node: NodeId, directly: bool) -> Result<(NodeId, bool), Blamed> {
        if self.order.id(node).kind == Kind::Kustomization {
            return Ok((node, true));
        }
        let parents = self.order.nodes.appliers(node);
        let awaiter = parents.iter().find(|parent| match directly {
            true => self.has(**parent, Field::HealthChecks, node),
            false => self.ordered.waits(Event::Ready(**parent), Event::Ready(node)),
        });
        let parent = awaiter.or(parents.first()).ok_or((Obstacle::NoStandIn, node))?;
        Ok((*parent, awaiter.is_some()))
    }

    /// Whether `from` has that dependency or health check, or `wait` in its place.
    fn has(&self, from: NodeId, field: Field, to: NodeId) -> bool {
        self.made.contains_key(&(field, from, to))
            || match field {
                Field::DependsOn => {
                    self.order.dependencies(from).any(|(_, dependency)| dependency.to == to)
                }
                _ => self.order.health_checks(from).iter().any(|check| check.to == to),
            }
    }

    fn has_wait(&self, node: NodeId) -> bool {
        self.order.object(node).is_some_and(|object| object.readiness == Readiness::Children)
    }

    fn make(&mut self, from: NodeId, wait: Wait) {
        self.ordered.add_wait(wait.holds_back(from), Event::Ready(wait.to));
        self.cautious.add_wait(wait.holds_back(from), Event::Ready(wait.to));
        self.note_commit_order(from, &wait);
        self.made.insert((wait.field, from, wait.to), wait);
    }

    fn note_commit_order(&mut self, from: NodeId, wait: &Wait) {
        if wait.field == Field::DependsOn
            && self.order.condition(wait) == Condition::Ready
            && self.share_a_source(from, wait.to)
        {
            self.commits.add_wait(Event::Ready(from), Event::Ready(wait.to));
        }
    }

    fn share_a_source(&self, one: NodeId, other: NodeId) -> bool {
        let source = |node| self.order.object(node).and_then(Object::source);
        source(one).is_some() && source(one) == source(other)
    }
}
