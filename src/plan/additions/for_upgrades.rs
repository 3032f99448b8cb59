//! `gate: commit`. A release can see its dependency still Ready on the old version, but a
//! Kustomization waits until its dependency has applied the same commit. So the Kustomization of a
//! later release depends on that of an earlier one, which waits for it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Adder, Addition, Field, Purpose};
use crate::flux::{Condition, Kind};
use crate::plan::{Edge, NodeId, Obstacle, Reason};

/// For each Kustomization, those that have to apply a commit before it does.
type FollowsCommitsOf = HashMap<NodeId, Vec<NodeId>>;

impl Adder<'_, '_> {
    pub(super) fn order_upgrades(&mut self) {
        let plan = self.plan;
        let mut follows = FollowsCommitsOf::new();
        for (from, _, edge) in plan.all_edges() {
            if plan.condition(edge) == Condition::Ready && self.share_a_source(from, edge.to) {
                follows.entry(from).or_default().push(edge.to);
            }
        }
        let releases = plan.objects().filter(|(_, object)| object.id.kind == Kind::HelmRelease);
        let rank = |node: NodeId| Some(plan.waves.rank(plan.nodes[node].place.as_ref()?));
        // Early waves go first, so that their entries spare the later ones theirs.
        for (_, later) in releases.filter_map(|(node, _)| Some((rank(node)?, node))).sorted() {
            let from = self.stand_in(later);
            let mut followed = from.map(|from| all_followed(&follows, from)).unwrap_or_default();
            // A release that a commit leaves alone passes nothing on, so every earlier wave counts.
            let turn = plan.edges(later).filter(|(_, edge)| edge.reason == Reason::MaxParallel);
            for earlier in
                turn.map(|(_, edge)| edge.to).chain(plan.earlier(later, Kind::HelmRelease))
            {
                // One apply changes both at once, and then `dependsOn` holds the later one back.
                if plan.nodes.appliers(later) == plan.nodes.appliers(earlier) {
                    continue;
                }
                match from.and_then(|from| self.order_upgrade(from, earlier, &followed)) {
                    Ok(Some(Addition { from, to, .. })) => {
                        follows.entry(from).or_default().push(to);
                        followed = all_followed(&follows, from);
                    }
                    Ok(None) => {}
                    Err(obstacle) => {
                        self.additions.unordered_upgrades.push((later, earlier, obstacle))
                    }
                }
            }
        }
    }

    /// The entry that it took, if any.
    fn order_upgrade(
        &mut self,
        from: NodeId,
        release: NodeId,
        followed: &HashSet<NodeId>,
    ) -> Result<Option<Addition>, Obstacle> {
        let (to, check) = self.awaiter_of(release)?;
        if !self.share_a_source(from, to) {
            return Err(Obstacle::OtherSource(from, to));
        }
        let entry =
            (!followed.contains(&to)).then_some(Addition { field: Field::DependsOn, from, to });
        let has_own_expression =
            |(_, edge): (_, Edge)| edge.to == to && self.plan.condition(edge) != Condition::Ready;
        if entry.is_some() && self.plan.edges(from).any(has_own_expression) {
            return Err(Obstacle::OwnExpression(from, to));
        }
        self.add(&check.into_iter().chain(entry).collect_vec(), &Purpose::Upgrade)?;
        Ok(entry)
    }

    fn share_a_source(&self, one: NodeId, other: NodeId) -> bool {
        let source = |node| self.plan.object(node).and_then(|object| object.source.as_ref());
        source(one).is_some() && source(one) == source(other)
    }
}

fn all_followed(follows: &FollowsCommitsOf, from: NodeId) -> HashSet<NodeId> {
    let (mut all, mut pending) = (HashSet::new(), vec![from]);
    while let Some(next) = pending.pop() {
        pending.extend(follows.get(&next).into_iter().flatten().filter(|it| all.insert(**it)));
    }
    all
}
