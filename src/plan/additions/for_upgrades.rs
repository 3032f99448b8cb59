//! `gate: commit`. A release can see its dependency still Ready on the old version, but a
//! Kustomization waits until its dependency has applied the same commit. So the Kustomization of a
//! later release depends on that of an earlier one, which waits for it.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Adder, Addition, Field, Purpose};
use crate::flux::{Condition, Kind};
use crate::graph::PerNode;
use crate::plan::{Edge, NodeId, Obstacle, Place, Reason};

/// What is known so far of the order in which a commit is applied.
struct Commits {
    /// For each Kustomization, those that have to apply a commit before it does.
    follows: PerNode<Vec<NodeId>>,
    /// The releases whose Kustomization waits for every earlier release.
    behind_all: HashSet<NodeId>,
}

impl Adder<'_, '_> {
    pub(super) fn order_upgrades(&mut self) {
        let plan = self.plan;
        let mut follows = PerNode::filled(plan.nodes.len(), Vec::new());
        for (from, _) in plan.objects().filter(|(_, it)| it.id.kind == Kind::Kustomization) {
            for (_, edge) in plan.edges(from) {
                if plan.condition(edge) == Condition::Ready && self.share_a_source(from, edge.to) {
                    follows[from].push(edge.to);
                }
            }
        }
        let mut commits = Commits { follows, behind_all: HashSet::new() };
        let releases = plan.objects().filter(|(_, object)| object.id.kind == Kind::HelmRelease);
        let rank = |node: NodeId| Some(plan.waves.rank(plan.nodes[node].place.as_ref()?));
        // Early waves go first, so that their entries spare the later ones theirs.
        for (_, later) in releases.filter_map(|(node, _)| Some((rank(node)?, node))).sorted() {
            self.order_upgrades_before(later, &mut commits);
        }
    }

    /// A release that a commit leaves alone passes nothing on, so every earlier wave counts.
    fn order_upgrades_before(&mut self, later: NodeId, commits: &mut Commits) {
        let plan = self.plan;
        let place_of = |node: NodeId| plan.nodes[node].place.as_ref();
        let from = self.stand_in(later);
        let mut followed = PerNode::filled(plan.nodes.len(), false);
        if let Ok(from) = from {
            commits.mark_followed(from, &mut followed);
        }
        let mut is_behind_all = true;
        // Behind one member that is behind all before it, only the rest of its wave is left.
        let mut last_wave: Option<&Place> = None;

        let turn = plan.edges(later).filter(|(_, edge)| edge.reason == Reason::MaxParallel);
        for earlier in turn.map(|(_, edge)| edge.to).chain(plan.earlier(later, Kind::HelmRelease)) {
            if last_wave.is_some_and(|wave| place_of(earlier) != Some(wave)) {
                break;
            }
            // One apply changes both at once, and then `dependsOn` holds the later one back.
            if self.are_applied_together(later, earlier) {
                is_behind_all = false;
                continue;
            }
            let entry = match from.and_then(|from| self.order_upgrade(from, earlier, &followed)) {
                Ok(entry) => entry,
                Err(obstacle) => {
                    is_behind_all = false;
                    self.additions.unordered_upgrades.push((later, earlier, obstacle));
                    continue;
                }
            };
            if commits.behind_all.contains(&earlier) {
                last_wave = place_of(earlier).filter(|it| is_lower_in_group(it, place_of(later)));
            }
            if let Some(Addition { from, to, .. }) = entry {
                commits.follows[from].push(to);
                if last_wave.is_none() {
                    commits.mark_followed(to, &mut followed);
                }
                followed[to] = true;
            }
        }
        if is_behind_all {
            commits.behind_all.insert(later);
        }
    }

    /// The entry that it took, if any.
    fn order_upgrade(
        &mut self,
        from: NodeId,
        release: NodeId,
        followed: &PerNode<bool>,
    ) -> Result<Option<Addition>, Obstacle> {
        let (to, check) = self.awaiter_of(release)?;
        if !self.share_a_source(from, to) {
            return Err(Obstacle::OtherSource(from, to));
        }
        if from == to {
            return Err(Obstacle::Deadlock(from, to));
        }
        let entry = (!followed[to]).then_some(Addition { field: Field::DependsOn, from, to });
        let has_own_expression =
            |(_, edge): (_, Edge)| edge.to == to && self.plan.condition(edge) != Condition::Ready;
        if entry.is_some() && self.plan.edges(from).any(has_own_expression) {
            return Err(Obstacle::OwnExpression(from, to));
        }
        self.add(&check.into_iter().chain(entry).collect_vec(), &Purpose::Upgrade)?;
        Ok(entry)
    }

    /// It goes by ids, since a Kustomization with a `kubeConfig` is no node of this cluster.
    fn are_applied_together(&self, one: NodeId, other: NodeId) -> bool {
        let parents = |node| self.plan.nodes.manifests(node).map(|object| &object.parent);
        parents(one).eq(parents(other))
    }

    fn share_a_source(&self, one: NodeId, other: NodeId) -> bool {
        let source = |node| self.plan.object(node).and_then(|object| object.source.as_ref());
        source(one).is_some() && source(one) == source(other)
    }
}

fn is_lower_in_group(place: &Place, than: Option<&Place>) -> bool {
    than.is_some_and(|other| other.group == place.group && place.wave < other.wave)
}

impl Commits {
    /// Marks a Kustomization, and all that apply a commit before it.
    fn mark_followed(&self, kustomization: NodeId, followed: &mut PerNode<bool>) {
        let mut pending = vec![kustomization];
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut followed[next], true) {
                pending.extend(&self.follows[next]);
            }
        }
    }
}
