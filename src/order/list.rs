//! One `dependsOn`. The members of a wave share their dependencies for the wave before, so N members
//! after M cost N + M until the lists are written out.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::graph::NodeId;
use super::wait::{Wait, gated};
use crate::config::Config;
use crate::model::Object;

/// One or more generated dependencies, by their targets. They differ in nothing else.
pub(super) type SharedDependencies = Arc<IndexMap<NodeId, Wait>>;

#[derive(Debug, Clone, Default)]
pub(crate) struct DependencyList {
    first: Vec<Wait>,
    shared: Option<SharedDependencies>,
    /// The written dependencies that take the place of shared ones, in order of position.
    already_written: Vec<(usize, Wait)>,
    last: Vec<Wait>,
}

impl DependencyList {
    pub(super) fn new(
        first: Vec<Wait>,
        shared: Option<SharedDependencies>,
        last: Vec<Wait>,
    ) -> Self {
        Self { first, shared, already_written: Vec::new(), last }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Wait> + Clone {
        let mut written = self.already_written.iter().peekable();
        let shared = self.shared.iter().flat_map(|shared| shared.values().enumerate());
        let middle = shared.map(move |(position, wait)| {
            written.next_if(|(at, _)| *at == position).map_or(wait, |(_, written)| written)
        });
        self.first.iter().chain(middle).chain(&self.last)
    }

    pub(crate) fn len(&self) -> usize {
        self.first.len() + self.shared.as_ref().map_or(0, |shared| shared.len()) + self.last.len()
    }

    /// Those that are not shared.
    pub(super) fn own_mut(&mut self) -> impl Iterator<Item = &mut Wait> {
        self.first.iter_mut().chain(&mut self.last)
    }

    pub(super) fn push(&mut self, wait: Wait) {
        self.last.push(wait);
    }

    /// The shared dependencies, if they pass a test, and so do the written ones that stand in for some.
    pub(super) fn shared_if(&self, passes: impl Fn(&Wait) -> bool) -> Option<&SharedDependencies> {
        let written_pass = self.already_written.iter().all(|(_, wait)| passes(wait));
        self.shared.as_ref().filter(|shared| written_pass && passes(&shared[0]))
    }

    /// The dependencies that are not shared, among them all that the manifest has already.
    pub(crate) fn own(&self) -> impl Iterator<Item = &Wait> {
        self.first.iter().chain(self.already_written.iter().map(|(_, wait)| wait)).chain(&self.last)
    }

    /// How many dependencies pass a test, which must not tell the shared ones apart.
    pub(super) fn count(&self, counts: impl Fn(&Wait) -> bool) -> usize {
        let own = self.own().filter(|wait| counts(wait)).count();
        match self.shared.as_ref().filter(|shared| counts(&shared[0])) {
            Some(shared) => own + shared.len() - self.already_written.len(),
            None => own,
        }
    }

    /// The dependencies of `written` in their places, if they are planned or else `stay`, and then the
    /// planned ones that it lacks.
    pub(super) fn added_to(&self, written: &Self, stays: impl Fn(&Wait) -> bool) -> Self {
        let mut planned: IndexMap<_, _> =
            self.iter().map(|wait| (wait.to, (wait, false))).collect();
        let mut list = Vec::new();
        for wait in written.iter() {
            match planned.get_mut(&wait.to) {
                Some((same, is_written)) => {
                    *is_written = true;
                    list.push(Wait { reason: same.reason.clone(), ..wait.clone() });
                }
                None => list.extend(stays(wait).then(|| wait.clone())),
            }
        }
        let lacking = planned.into_values().filter(|(_, is_written)| !is_written);
        list.extend(lacking.map(|(wait, _)| wait.clone()));
        Self::new(list, None, Vec::new())
    }

    /// These planned dependencies after the kept ones of `written`. A dependency that is there already moves.
    pub(super) fn merged_with(
        mut self,
        written: &Self,
        config: &Config,
        object: &Object,
        stays: impl Fn(&Wait) -> bool,
    ) -> Self {
        let mut unplaced = HashMap::new();
        for wait in written.iter() {
            unplaced.entry(wait.to).or_insert(wait);
        }
        let moved = |planned: &Wait, written: &Wait| {
            let condition = gated(config, object, &planned.reason, Some(written.condition));
            Wait { written: written.written, condition, ..planned.clone() }
        };
        for planned in self.first.iter_mut().chain(&mut self.last) {
            if let Some(written) = unplaced.remove(&planned.to) {
                *planned = moved(planned, written);
            }
        }
        if let Some(shared) = &self.shared {
            let in_shared = |written: &Wait| {
                let (position, _, planned) = shared.get_full(&written.to)?;
                Some((position, moved(planned, unplaced.remove(&written.to)?)))
            };
            let found = written.iter().filter_map(in_shared);
            self.already_written = found.sorted_by_key(|(position, _)| *position).collect();
        }
        let kept = written.iter().filter(|wait| stays(wait));
        self.first.splice(0..0, kept.filter_map(|wait| unplaced.remove(&wait.to)).cloned());
        self
    }
}
