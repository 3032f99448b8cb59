//! `crossKind: bridge`. Flux depends only on its own kind, so a HelmRelease takes part in an order
//! with Kustomizations through the Kustomization that applies it.

use itertools::Itertools;

use super::draft::Draft;
use super::{NodeId, Plan, Reason};
use crate::flux::Kind;

/// Why no entry can make one object wait for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Obstacle {
    /// This object is not applied by exactly one Kustomization that could stand in for it.
    NoStandIn(NodeId),
    /// This Kustomization does not wait for the release that it applies.
    DoesNotWait(NodeId),
    /// This Kustomization would gain the edge, and roots are left alone.
    Root(NodeId),
    /// The edge from the first Kustomization to the second would close a loop.
    Deadlock(NodeId, NodeId),
    /// A cluster that shares the folder of the dependent lacks this Kustomization.
    NotEverywhere(NodeId),
    /// This object is suspended, or lies under a suspended Kustomization.
    Suspended(NodeId),
    /// The name of this object holds a variable with no value.
    Unnamed(NodeId),
    /// These two Kustomizations have different sources.
    OtherSource(NodeId, NodeId),
    /// The first Kustomization lists the second with a `readyExpr` of its own.
    OwnExpression(NodeId, NodeId),
}

impl Draft<'_> {
    pub(super) fn bridge(&mut self) {
        let plan = &self.plan;
        let rank = |node: NodeId| Some(plan.waves.rank(plan.nodes[node].place.as_ref()?));
        // Early waves go first, so that their edges spare the later ones theirs.
        let waved = plan.objects().filter_map(|(node, _)| Some((rank(node)?, node))).sorted();
        for (_, later) in waved {
            let other_kind = self.plan.id(later).kind.other();
            let mut prerequisites = self.plan.model.before_start(later);
            for earlier in self.plan.earlier(later, other_kind).collect_vec() {
                if prerequisites.include_readiness_of(earlier) {
                    continue;
                }
                let Ok((from, to)) = self.plan.bridge_for(later, earlier) else { continue };
                self.plan.bridges.insert((from, to), (later, earlier));
                self.add_entry(from, to, Reason::Bridge);
                prerequisites = self.plan.model.before_start(later);
            }
        }
    }
}

impl Plan<'_> {
    /// The edge between Kustomizations that would make `later` wait for `earlier`.
    pub(crate) fn bridge_for(
        &self,
        later: NodeId,
        earlier: NodeId,
    ) -> Result<(NodeId, NodeId), Obstacle> {
        let from = match (self.id(later).kind, &self.nodes.appliers(later)[..]) {
            (Kind::Kustomization, _) => later,
            (Kind::HelmRelease, &[parent]) if !self.nodes.is_bootstrapped(later) => parent,
            (Kind::HelmRelease, _) => return Err(Obstacle::NoStandIn(later)),
        };
        let to = match self.id(earlier).kind {
            Kind::Kustomization => earlier,
            Kind::HelmRelease => {
                let parents = self.nodes.appliers(earlier);
                let first = *parents.first().ok_or(Obstacle::NoStandIn(earlier))?;
                let waits = |parent: &NodeId| {
                    self.model.before_ready(*parent).include_readiness_of(earlier)
                };
                parents.into_iter().find(waits).ok_or(if first == from {
                    Obstacle::Deadlock(from, from)
                } else {
                    Obstacle::DoesNotWait(first)
                })?
            }
        };

        if self.nodes[from].root {
            Err(Obstacle::Root(from))
        } else if self.model.before_ready(to).include_start_of(from) {
            Err(Obstacle::Deadlock(from, to))
        } else if !self.nodes.can_see(from, to) {
            Err(Obstacle::NotEverywhere(to))
        } else if self.suspended_above(to, from).is_some() {
            Err(Obstacle::Suspended(to))
        } else {
            Ok((from, to))
        }
    }

    /// A suspended Kustomization that holds `target` back, and does not hold `dependent` too.
    pub(crate) fn suspended_above(&self, target: NodeId, dependent: NodeId) -> Option<NodeId> {
        let suspended = self.ancestors(target).find(|parent| self.nodes.is_suspended(*parent))?;
        (suspended != dependent && !self.ancestors(dependent).contains(&suspended))
            .then_some(suspended)
    }
}
