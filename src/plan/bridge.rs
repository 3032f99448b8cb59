//! `crossKind: bridge`. Flux depends only on its own kind, so a HelmRelease takes part in an order
//! with Kustomizations through the Kustomization that applies it.

use itertools::Itertools;

use super::{Edge, Plan, Rule};
use crate::flux::Kind;
use crate::graph::Link;

/// Why no edge can make one object wait for another of the other kind. Numbers are nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Obstacle {
    /// This object is not applied by exactly one Kustomization that could stand in for it.
    NoStandIn(usize),
    /// This Kustomization does not wait for the release that it applies.
    DoesNotWait(usize),
    /// This Kustomization would gain the edge, and roots are left alone.
    Root(usize),
    /// The edge from the first Kustomization to the second would close a loop.
    Deadlock(usize, usize),
    /// A cluster that shares the folder of the dependent lacks this Kustomization.
    NotEverywhere(usize),
    /// This Kustomization lies under a suspended one.
    Suspended(usize),
}

impl Plan<'_> {
    pub(super) fn bridge(&mut self) {
        let rank = |node: usize| {
            self.nodes[node]
                .place
                .as_ref()
                .map(|place| (self.groups.rank(&place.group), place.wave))
        };
        // Early waves go first, so that their edges spare the later ones theirs.
        let waved =
            self.objects().filter_map(|(node, _)| Some((rank(node)?, node))).sorted().collect_vec();
        for (_, later) in waved {
            let mut past = self.model.before_start(later);
            for earlier in self.earlier(later, self.id(later).kind.other()).collect_vec() {
                if past.is_ready(earlier) {
                    continue;
                }
                let Ok((from, to)) = self.bridge_for(later, earlier) else { continue };
                self.bridges.insert((from, to), (later, earlier));
                for copy in self.nodes[from].copies.clone() {
                    let object = &self.cluster.objects[copy];
                    let written =
                        object.depends_on.iter().position(|entry| entry.target == *self.id(to));
                    self.lists[copy].push(Edge {
                        to: to as u32,
                        written: written.map(|position| position as u32),
                        rule: Rule::Bridge,
                    });
                }
                self.model.link(from, Link::DependsOn { hand_written: false }, to);
                past = self.model.before_start(later);
            }
        }
    }

    /// The edge between Kustomizations that would make `later` wait for `earlier`.
    pub(crate) fn bridge_for(
        &self,
        later: usize,
        earlier: usize,
    ) -> Result<(usize, usize), Obstacle> {
        let from = match (self.id(later).kind, &self.appliers(later)[..]) {
            (Kind::Kustomization, _) => later,
            (Kind::HelmRelease, &[parent]) if !self.is_bootstrapped(later) => parent,
            (Kind::HelmRelease, _) => return Err(Obstacle::NoStandIn(later)),
        };
        let to = match self.id(earlier).kind {
            Kind::Kustomization => earlier,
            Kind::HelmRelease => {
                let parents = self.appliers(earlier);
                let first = *parents.first().ok_or(Obstacle::NoStandIn(earlier))?;
                let waits = |parent: &usize| self.model.before_ready(*parent).is_ready(earlier);
                parents.into_iter().find(waits).ok_or(if first == from {
                    Obstacle::Deadlock(from, from)
                } else {
                    Obstacle::DoesNotWait(first)
                })?
            }
        };
        let past = self.model.before_ready(to);
        if self.nodes[from].root {
            Err(Obstacle::Root(from))
        } else if past.has_started(from) {
            Err(Obstacle::Deadlock(from, to))
        } else if !self.can_see(from, to) {
            Err(Obstacle::NotEverywhere(to))
        } else if self.suspended_above(to, from).is_some() {
            Err(Obstacle::Suspended(to))
        } else {
            Ok((from, to))
        }
    }

    /// A suspended Kustomization that holds `target` back, and does not hold `dependent` too.
    pub(crate) fn suspended_above(&self, target: usize, dependent: usize) -> Option<usize> {
        let suspended = self
            .ancestors(target)
            .find(|parent| self.object(*parent).is_some_and(|parent| parent.suspended))?;
        (suspended != dependent && !self.ancestors(dependent).contains(&suspended))
            .then_some(suspended)
    }
}
