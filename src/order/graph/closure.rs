//! Which events wait for which, however indirectly.
//!
//! A bit for each pair would grow with the square of the cluster. Numbered in depth-first order,
//! the events behind a wave form a few runs, so each set is stored as its runs.

use std::ops::Range;

use itertools::Itertools;
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Reversed};

use super::event::{Link, exists, is_ready, object_of};

/// The objects that cannot turn ready while one object is not, that object among them.
/// A graph gives each object a number of its own, so that such a set is a few runs of numbers.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outage {
    pub(crate) number: usize,
    pub(crate) runs: Vec<Range<usize>>,
}

#[derive(Debug, Clone)]
pub(super) struct Closure {
    number: Vec<u32>,
    component: Vec<usize>,
    /// For each component, the numbers of its own events and of all that wait for them.
    behind: Vec<Vec<Range<u32>>>,
    /// How many *is ready* events have a number below the index.
    ready_below: Vec<usize>,
}

impl Closure {
    pub(super) fn new(
        events: &DiGraph<(), Link>,
        objects: usize,
        components: &[Vec<NodeIndex>],
    ) -> Self {
        let (mut number, mut component) =
            (vec![0; events.node_count()], vec![0; events.node_count()]);
        let mut ready_below = vec![0];
        let mut search = DfsPostOrder::empty(Reversed(events));
        for (index, members) in components.iter().enumerate() {
            members.iter().for_each(|event| component[event.index()] = index);
            search.move_to(members[0]);
            while let Some(event) = search.next(Reversed(events)) {
                let next = ready_below.len() - 1;
                number[event.index()] = next as u32;
                let object = object_of(event);
                let is_a_ready_event = object.index() < objects && event == is_ready(object);
                ready_below.push(ready_below[next] + usize::from(is_a_ready_event));
            }
        }

        let mut behind: Vec<Vec<Range<u32>>> = vec![Vec::new(); components.len()];
        let mut runs = Vec::new();
        for (index, members) in components.iter().enumerate().rev() {
            // No caller asks what waits for an object to exist, so that is worked out but not kept.
            if let [event] = members[..]
                && event == exists(object_of(event))
                && events.neighbors(event).next().is_none()
            {
                continue;
            }
            for &event in members {
                runs.push(number[event.index()]..number[event.index()] + 1);
                for waiting in events.neighbors_directed(event, Direction::Incoming) {
                    runs.extend_from_slice(&behind[component[waiting.index()]]);
                }
            }
            // This sort finds the parts that are in order already, and only merges them.
            runs.sort_by_key(|run| run.start);
            let join = |a: Range<u32>, b: Range<u32>| {
                if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }
            };
            behind[index] = runs.drain(..).coalesce(join).collect();
        }
        Self { number, component, behind, ready_below }
    }

    pub(super) fn waits(&self, waiting: NodeIndex, awaited: NodeIndex) -> bool {
        let (runs, number) = (self.behind(awaited), self.number[waiting.index()]);
        runs.get(runs.partition_point(|run| run.end <= number))
            .is_some_and(|run| run.contains(&number))
    }

    pub(super) fn ready_events_behind(&self, event: NodeIndex) -> usize {
        self.ready_runs_behind(event).map(|run| run.len()).sum()
    }

    pub(super) fn outage(&self, ready: NodeIndex) -> Outage {
        Outage {
            number: self.ready_below[self.number[ready.index()] as usize],
            runs: self.ready_runs_behind(ready).filter(|run| !run.is_empty()).collect(),
        }
    }

    fn ready_runs_behind(&self, event: NodeIndex) -> impl Iterator<Item = Range<usize>> {
        let runs = self.behind(event).iter();
        runs.map(|run| self.ready_below[run.start as usize]..self.ready_below[run.end as usize])
    }

    fn behind(&self, event: NodeIndex) -> &[Range<u32>] {
        &self.behind[self.component[event.index()]]
    }
}
