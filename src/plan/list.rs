//! One `dependsOn`. The members of a wave share their entries for the wave before, so N members
//! after M cost N + M until the lists are written out.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::edge::gated;
use super::{Edge, NodeId};
use crate::config::{Existing, Spec};

/// One or more generated entries, by their targets. They differ in nothing else.
pub(super) type SharedEntries = Arc<IndexMap<NodeId, Edge>>;

#[derive(Debug, Clone, Default)]
pub(crate) struct List {
    first: Vec<Edge>,
    shared: Option<SharedEntries>,
    /// What stands in for the shared entries that the manifest has already, in order of position.
    already_written: Vec<(usize, Edge)>,
    last: Vec<Edge>,
}

impl List {
    pub(super) fn new(first: Vec<Edge>, shared: Option<SharedEntries>, last: Vec<Edge>) -> Self {
        Self { first, shared, already_written: Vec::new(), last }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Edge> + Clone {
        let mut written = self.already_written.iter().peekable();
        let shared = self.shared.iter().flat_map(|shared| shared.values().enumerate());
        let middle = shared.map(move |(position, edge)| {
            written.next_if(|(at, _)| *at == position).map_or(edge, |(_, written)| written)
        });
        self.first.iter().chain(middle).chain(&self.last)
    }

    pub(crate) fn len(&self) -> usize {
        self.first.len() + self.shared.as_ref().map_or(0, |shared| shared.len()) + self.last.len()
    }

    pub(super) fn push(&mut self, edge: Edge) {
        self.last.push(edge);
    }

    /// The shared entries, if they pass a test, and so do the written ones that stand in for some.
    pub(super) fn shared_if(&self, passes: impl Fn(Edge) -> bool) -> Option<&SharedEntries> {
        let written_pass = self.already_written.iter().all(|(_, edge)| passes(*edge));
        self.shared.as_ref().filter(|shared| written_pass && passes(shared[0]))
    }

    /// The entries that are not shared, among them all that the manifest has already.
    pub(super) fn own(&self) -> impl Iterator<Item = &Edge> {
        self.first.iter().chain(self.already_written.iter().map(|(_, edge)| edge)).chain(&self.last)
    }

    /// How many entries pass a test, which must not tell the shared ones apart.
    pub(super) fn count(&self, counts: impl Fn(Edge) -> bool) -> usize {
        let own = self.own().filter(|edge| counts(**edge)).count();
        match self.shared.as_ref().filter(|shared| counts(shared[0])) {
            Some(shared) => own + shared.len() - self.already_written.len(),
            None => own,
        }
    }

    /// These planned entries after the kept ones of `written`. An entry that is there already moves.
    pub(super) fn merged_with(mut self, written: &Self, spec: &Spec) -> Self {
        let mut unplaced = HashMap::new();
        for edge in written.iter() {
            unplaced.entry(edge.to).or_insert(*edge);
        }
        let moved = |planned: Edge, written: Edge| {
            let condition = gated(spec.gate, spec.existing, Some(written.condition));
            Edge { written: written.written, condition, ..planned }
        };
        for planned in self.first.iter_mut().chain(&mut self.last) {
            if let Some(written) = unplaced.remove(&planned.to) {
                *planned = moved(*planned, written);
            }
        }
        if let Some(shared) = &self.shared {
            let in_shared = |written: &Edge| {
                let (position, _, planned) = shared.get_full(&written.to)?;
                Some((position, moved(*planned, unplaced.remove(&written.to)?)))
            };
            let found = written.iter().filter_map(in_shared);
            self.already_written = found.sorted_by_key(|(position, _)| *position).collect();
        }
        if spec.existing == Existing::Keep {
            let kept = written.iter().filter_map(|edge| unplaced.remove(&edge.to));
            self.first.splice(0..0, kept);
        }
        self
    }
}
