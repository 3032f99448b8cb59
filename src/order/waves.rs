//! The blocking members of each wave, and which of them come before an object.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use itertools::Itertools;

use super::graph::NodeId;
use super::groups::{After, Groups};
use super::nodes::{Nodes, Place};
use crate::model::Kind;

/// The waves of one group. Members are in order of namespace and name.
type Sequence = BTreeMap<i64, Vec<NodeId>>;

/// Each array is indexed by kind, since each kind is planned by itself.
#[derive(Debug)]
pub(super) struct Waves {
    roots: [Vec<NodeId>; 2],
    sequences: [HashMap<Arc<str>, Sequence>; 2],
    after: [After; 2],
    groups: Groups,
}

impl Waves {
    pub(super) fn new(nodes: &Nodes<'_>, groups: Groups) -> Self {
        let mut waves = Self {
            roots: Default::default(),
            sequences: Default::default(),
            after: Default::default(),
            groups,
        };
        for node in nodes.all().sorted_by_key(|node| nodes.id(*node)) {
            let kind = nodes.id(node).kind as usize;
            if nodes[node].root {
                waves.roots[kind].extend((!nodes.is_marked_non_blocking(node)).then_some(node));
            } else if let Some(Place { group, wave, blocking: true }) = &nodes[node].place {
                let sequence = waves.sequences[kind].entry(Arc::clone(group)).or_default();
                sequence.entry(*wave).or_default().push(node);
            }
        }
        waves.after = waves
            .sequences
            .each_ref()
            .map(|sequences| waves.groups.among(|group| sequences.contains_key(group)));
        waves
    }

    pub(super) fn roots(&self, kind: Kind) -> &[NodeId] {
        &self.roots[kind as usize]
    }

    /// A key that sorts each place after all that it waits for.
    pub(super) fn rank(&self, place: &Place) -> (usize, i64) {
        (self.groups.rank(&place.group), place.wave)
    }

    /// The waves of a group below `limit`, the nearest first.
    fn below(
        &self,
        kind: Kind,
        group: &str,
        limit: Option<i64>,
    ) -> impl Iterator<Item = &Vec<NodeId>> + use<'_> {
        let sequence = self.sequences[kind as usize].get(group);
        let range = (Unbounded, limit.map_or(Unbounded, Excluded));
        let waves = sequence.into_iter().flat_map(move |sequence| sequence.range(range).rev());
        waves.map(|(_, members)| members)
    }

    /// What a member of `place` depends on: the nearest earlier wave, or else the tails of the
    /// groups that its group comes after.
    pub(super) fn right_before(
        &self,
        nodes: &Nodes<'_>,
        kind: Kind,
        place: &Place,
        usable: impl Fn(NodeId) -> bool,
    ) -> Vec<NodeId> {
        let usable_members = |members: &Vec<NodeId>| {
            members.iter().copied().filter(|member| usable(*member)).collect_vec()
        };
        let nearest = |group: &str, limit| {
            self.below(kind, group, limit).map(usable_members).find(|members| !members.is_empty())
        };
        if let Some(members) = nearest(&place.group, Some(place.wave)) {
            return members;
        }
        let mut tails = Vec::new();
        let has_no_tail = |group: &str| nearest(group, None).is_none();
        for group in self.after[kind as usize].walk_back(&place.group, has_no_tail) {
            tails.extend(nearest(group, None).unwrap_or_default());
        }
        let wave_of = |member: NodeId| nodes[member].place.as_ref().map(|place| place.wave);
        tails.sort_by_key(|&member| (wave_of(member), nodes.id(member)));
        tails
    }

    /// Every object of `kind` that should be ready before a member of `place` starts, the nearest first.
    pub(super) fn all_before<'a>(
        &'a self,
        kind: Kind,
        place: &'a Place,
    ) -> impl Iterator<Item = NodeId> {
        let own = self.below(kind, &place.group, Some(place.wave));
        let groups = self.after[kind as usize].walk_back(&place.group, |_| true);
        let waves = own.chain(groups.flat_map(move |group| self.below(kind, group, None)));
        waves.flatten().chain(self.roots(kind)).copied()
    }
}
