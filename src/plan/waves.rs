//! The blocking members of each wave, and which of them come before an object.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Node, Place, Plan};
use crate::flux::{Id, Kind};

/// Members are in order of namespace and name.
type Sequence = BTreeMap<i64, Vec<usize>>;

/// Each array is indexed by kind, since each kind is planned by itself.
#[derive(Debug, Default)]
pub(super) struct Waves {
    roots: [Vec<usize>; 2],
    groups: [HashMap<Arc<str>, Sequence>; 2],
}

impl Waves {
    pub(super) fn new(nodes: &IndexMap<Id, Node>) -> Self {
        let mut waves = Self::default();
        for (index, (id, node)) in nodes.iter().enumerate().sorted_by_key(|(_, (id, _))| *id) {
            if node.root {
                waves.roots[id.kind as usize].push(index);
            } else if let Some(Place { group, wave, blocking: true }) = &node.place {
                let sequence = waves.groups[id.kind as usize].entry(Arc::clone(group)).or_default();
                sequence.entry(*wave).or_default().push(index);
            }
        }
        waves
    }
}

impl Plan<'_> {
    pub(super) fn roots(&self, kind: Kind) -> &[usize] {
        &self.waves.roots[kind as usize]
    }

    /// The waves of a group below `limit`, the nearest first.
    fn waves_below(
        &self,
        kind: Kind,
        group: &str,
        limit: Option<i64>,
    ) -> impl Iterator<Item = &Vec<usize>> + use<'_> {
        use std::ops::Bound::{Excluded, Unbounded};
        let sequence = self.waves.groups[kind as usize].get(group);
        let range = (Unbounded, limit.map_or(Unbounded, Excluded));
        sequence
            .into_iter()
            .flat_map(move |sequence| sequence.range(range).rev())
            .map(|(_, members)| members)
    }

    /// What a member of `place` depends on: the nearest earlier wave, or else the tails that its group comes after.
    pub(super) fn wave_before(
        &self,
        kind: Kind,
        place: &Place,
        usable: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let nearest = |group: &str, limit| {
            let usable_members = |members: &Vec<usize>| {
                members.iter().copied().filter(|member| usable(*member)).collect_vec()
            };
            self.waves_below(kind, group, limit)
                .map(usable_members)
                .find(|members| !members.is_empty())
        };
        nearest(&place.group, Some(place.wave)).unwrap_or_else(|| {
            let mut tails = Vec::new();
            self.groups.walk_back(&place.group, |group| {
                nearest(group, None).map(|tail| tails.extend(tail)).is_none()
            });
            tails.sort_by_key(|&member| {
                (self.nodes[member].place.as_ref().map(|place| place.wave), self.id(member))
            });
            tails
        })
    }

    /// Every object of `kind` that should be ready before `node` starts, the nearest first.
    pub(crate) fn earlier(&self, node: usize, kind: Kind) -> impl Iterator<Item = usize> + use<'_> {
        self.nodes[node].place.iter().flat_map(move |place| {
            let mut groups = vec![(&*place.group, Some(place.wave))];
            self.groups.walk_back(&place.group, |group| {
                groups.push((group, None));
                true
            });
            let waves = groups
                .into_iter()
                .flat_map(move |(group, limit)| self.waves_below(kind, group, limit));
            waves.flatten().chain(self.roots(kind)).copied()
        })
    }

    /// Whether every cluster that shares the folder of `node` has `member`.
    pub(super) fn can_see(&self, node: usize, member: usize) -> bool {
        let mut peers = self.nodes[node]
            .copies
            .iter()
            .filter_map(|&copy| self.cluster.objects[copy].peers.as_ref());
        self.nodes[member].assumed || peers.all(|peers| peers.contains(self.id(member)))
    }
}
