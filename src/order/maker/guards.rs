//! What can stand in the way of a wait.

use std::collections::HashSet;

use itertools::Itertools;

use super::{PossibleProviders, WaitMaker};
use crate::model::{Field, Kind, Reason};
use crate::order::graph::{Event, NodeId};
use crate::order::obstacle::{Blamed, Obstacle};
use crate::order::timeouts;
use crate::order::wait::Wait;

impl WaitMaker<'_, '_> {
    /// What stands in the way of making all of `waits`, which put `earlier` before `later`.
    pub(super) fn vet(
        &mut self,
        waits: &[(NodeId, Wait)],
        later: NodeId,
        earlier: NodeId,
    ) -> Result<(), Blamed> {
        let (order, nodes) = (self.order, &self.order.nodes);
        for (position, &(from, ref wait @ Wait { to, .. })) in waits.iter().enumerate() {
            let mut awaited = waits[..=position].iter().map(|(_, wait)| Event::Ready(wait.to));
            let exists = order.object(to).is_some() || nodes[to].assumed;
            // A patch can write the name of a neighbour as the template that it is.
            let is_neighbour =
                order.object(from).map(|from| from.build) == order.object(to).map(|to| to.build);
            // All else is applied by the bootstrap's own Kustomization, though the graph has it from the start.
            let applies_itself =
                order.object(from).is_some_and(|own| own.parent.as_ref() == Some(&own.id));
            return Err(if nodes[from].root {
                (Obstacle::Root, from)
            } else if applies_itself && wait.field == Field::DependsOn
                || awaited.any(|event| self.cautious.waits(event, wait.holds_back(from)))
            {
                (Obstacle::Deadlock(to), from)
            } else if nodes.is_forbidden(from, to) {
                (Obstacle::Forbidden, from)
            } else if wait.field == Field::HealthChecks
                && nodes.manifests(from).any(|own| own.limits.keeps_its_timeout)
                && timeouts::is_too_short(order, from, to)
            {
                (Obstacle::ShortTimeout(to), from)
            } else if wait.field == Field::HealthChecks
                && timeouts::outlasts_any_check(order, from, to)
            {
                (Obstacle::SlowRetry(to), from)
            } else if self.agreement.rules_out(order, from, wait) {
                (Obstacle::NotForEveryCopy, from)
            } else if nodes.is_suspended(to) || nodes.suspended_above(to, from).is_some() {
                (Obstacle::Suspended, to)
            } else if !exists || nodes.is_never_created(to) {
                (Obstacle::NoStandIn, to)
            } else if order.id(to).is_unresolved() && !is_neighbour {
                (Obstacle::Unnamed, to)
            } else if let Some(freed) = self.non_blocking_under(to) {
                (Obstacle::NonBlocking, freed)
            } else {
                continue;
            });
        }
        self.risk_of_an_unseen_loop(waits, later, earlier).map_or(Ok(()), Err)
    }

    /// `node` or what its health checks cover, if that is marked non-blocking.
    fn non_blocking_under(&self, node: NodeId) -> Option<NodeId> {
        let (mut pending, mut seen) = (vec![node], HashSet::new());
        while let Some(next) = pending.pop() {
            if self.order.nodes.is_marked_non_blocking(next) {
                return Some(next);
            }
            let checked = self.order.health_checks(next).iter().map(|check| check.to);
            pending.extend(checked.filter(|checked| seen.insert(*checked)));
        }
        None
    }

    /// A release can have made its CRDs and still fail, for want of a kind that its chart uses. If
    /// the provider of that kind then waited for it to be ready, retries would no longer help.
    fn risk_of_an_unseen_loop(
        &self,
        waits: &[(NodeId, Wait)],
        later: NodeId,
        earlier: NodeId,
    ) -> Option<Blamed> {
        let PossibleProviders { of_apis, of_apis_for, for_pods, .. } = &self.providers;
        let (_, last) = waits.last().filter(|_| !of_apis.is_empty() || !for_pods.is_empty())?;
        // The waves ask for it, as they do for a dependency between two releases.
        if last.reason == Reason::NextWave {
            return None;
        }
        let (order, ordered, cautious) = (self.order, self.ordered.graph(), self.cautious.graph());
        let held: HashSet<_> =
            waits.iter().flat_map(|(from, wait)| cautious.behind(wait.holds_back(*from))).collect();
        let is_held = |node: &&NodeId| held.contains(&Event::Start(**node));
        of_apis.iter().chain(for_pods).find(is_held)?;

        let can_start_without = matches!(last.reason, Reason::Need(_))
            && !cautious.before(Event::Start(later)).contains(&Event::Start(earlier));
        // A wait that only spares a pod some waiting has to be safe for the pods of that chart too.
        let is_for_a_pod =
            matches!(&last.reason, Reason::Need(own) if can_start_without && own.can_be_a_pods());
        let providers =
            of_apis.iter().chain(for_pods.iter().filter(|_| is_for_a_pod)).filter(is_held);

        let awaited = waits.iter().flat_map(|(_, wait)| ordered.before(Event::Ready(wait.to)));
        let is_unread = |event: &Event| match *event {
            Event::Ready(node) => {
                order.id(node).kind == Kind::HelmRelease && !self.rendered.contains(&node)
            }
            Event::Start(_) => false,
        };
        let releases = awaited.filter(is_unread).sorted().dedup().collect_vec();
        // What `later` could not do without, or what the waves ask it to follow.
        let mut unavoidable =
            if can_start_without { HashSet::new() } else { ordered.before(Event::Start(earlier)) };
        if let Reason::Bridge(_) = last.reason {
            unavoidable.extend(ordered.before(Event::Ready(earlier)));
            unavoidable.extend(order.earlier(later, Kind::HelmRelease).map(Event::Ready));
        }
        let needs_later = cautious.behind(Event::Start(later));
        providers.unique().find_map(|&provider| {
            let (start, already) = (Event::Start(provider), ordered.before(Event::Start(provider)));
            let is_anyway = |release: &Event| {
                already.contains(release)
                    || needs_later.contains(&start) && unavoidable.contains(release)
            };
            let may_need_it = |release: &Event| {
                is_for_a_pod && for_pods.contains(&provider)
                    || of_apis_for.get(&release.node()).is_none_or(|own| own.contains(&provider))
            };
            let release = releases.iter().find(|own| !is_anyway(own) && may_need_it(own))?;
            Some((Obstacle::UnreadChart(release.node()), provider))
        })
    }
}
