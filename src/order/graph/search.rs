//! Questions that one search answers, for a graph that changes too often to keep its closure.

use std::collections::{HashMap, HashSet, VecDeque};

use petgraph::Direction;
use petgraph::graph::NodeIndex;
use petgraph::visit::{DfsPostOrder, NodeFiltered, Walker};

use super::Graph;
use super::event::{Event, is_ready, object_of, starts};

impl Graph {
    /// `event`, and all that it waits for.
    pub(crate) fn before(&self, event: Event) -> HashSet<Event> {
        self.search(event, Direction::Outgoing, |_| true).collect()
    }

    /// `event`, and all that waits for it.
    pub(crate) fn behind(&self, event: Event) -> HashSet<Event> {
        self.search(event, Direction::Incoming, |_| true).collect()
    }

    /// `event` and what it waits for, the nearest first. It goes on only past what `passes` lets it.
    pub(crate) fn nearest_before(
        &self,
        event: Event,
        passes: impl FnMut(Event) -> bool,
    ) -> impl Iterator<Item = Event> {
        self.search(event, Direction::Outgoing, passes)
    }

    /// The longest way from `since` to `until`, where each event on it takes `cost`.
    pub(crate) fn longest_between(
        &self,
        since: Event,
        until: Event,
        cost: impl Fn(Event) -> u64,
    ) -> u64 {
        let is_open = |index| self.event_at(index).is_none_or(|event| !self.waits(since, event));
        let open = NodeFiltered::from_fn(&self.events, is_open);
        let mut longest = HashMap::new();
        for index in DfsPostOrder::new(&open, until.index()).iter(&open) {
            let before = self.events.neighbors(index).filter_map(|other| longest.get(&other));
            let before = before.copied().max().unwrap_or(0);
            longest.insert(index, before + self.event_at(index).map_or(0, &cost));
        }
        longest.get(&until.index()).copied().unwrap_or(0)
    }

    fn search(
        &self,
        first: Event,
        direction: Direction,
        mut passes: impl FnMut(Event) -> bool,
    ) -> impl Iterator<Item = Event> {
        let (mut queue, mut seen) =
            (VecDeque::from([first.index()]), HashSet::from([first.index()]));
        let found = std::iter::from_fn(move || {
            let index = queue.pop_front()?;
            let event = self.event_at(index);
            if event.is_none_or(&mut passes) {
                let next = self.events.neighbors_directed(index, direction);
                queue.extend(next.filter(|next| seen.insert(*next)));
            }
            Some(event)
        });
        found.flatten()
    }

    /// Nothing outside the graph has a name for a junction, or for an object's existence.
    fn event_at(&self, index: NodeIndex) -> Option<Event> {
        match object_of(index) {
            object if object.index() >= self.objects => None,
            object if index == starts(object) => Some(Event::Start(object)),
            object => (index == is_ready(object)).then_some(Event::Ready(object)),
        }
    }
}
