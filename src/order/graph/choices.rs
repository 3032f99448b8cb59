//! Waits that any one of several events can end, as any provider meets a need.

use std::collections::{HashMap, VecDeque};

use petgraph::Direction;
use petgraph::algo::kosaraju_scc;

use super::Graph;
use super::event::{Event, Link};

#[derive(Debug)]
pub(crate) struct Choice {
    pub(crate) waiting: Event,
    pub(crate) any_of: Vec<Event>,
}

/// For each event that can happen, after how many steps it can at the earliest.
pub(crate) struct Schedule(Vec<Option<u32>>);

impl Schedule {
    pub(crate) fn step_of(&self, event: Event) -> Option<u32> {
        self.0[event.index().index()]
    }
}

impl Graph {
    /// How the events come about if each also waits for its choices.
    pub(crate) fn schedule(&self, choices: &[Choice]) -> Schedule {
        let events = &self.events;
        let mut open: Vec<_> =
            events.node_indices().map(|event| events.neighbors(event).count()).collect();
        let mut ended_by = HashMap::<_, Vec<_>>::new();
        for (number, choice) in choices.iter().enumerate() {
            open[choice.waiting.index().index()] += 1;
            choice
                .any_of
                .iter()
                .for_each(|event| ended_by.entry(event.index()).or_default().push(number));
        }
        let mut is_ended = vec![false; choices.len()];
        let mut steps = vec![None; events.node_count()];
        let free = events.node_indices().filter(|event| open[event.index()] == 0);
        let mut queue: VecDeque<_> = free.map(|event| (event, 0)).collect();
        while let Some((event, step)) = queue.pop_front() {
            steps[event.index()] = Some(step);
            let ending = ended_by.get(&event).into_iter().flatten();
            let ending = ending.filter(|number| !std::mem::replace(&mut is_ended[**number], true));
            let chosen = ending.map(|number| choices[*number].waiting.index());
            for waiting in events.neighbors_directed(event, Direction::Incoming).chain(chosen) {
                open[waiting.index()] -= 1;
                if open[waiting.index()] == 0 {
                    queue.push_back((waiting, step + 1));
                }
            }
        }
        Schedule(steps)
    }

    /// For each choice, whether it never ends because it is part of a loop.
    pub(crate) fn loops_through(&self, choices: &[Choice]) -> Vec<bool> {
        let schedule = self.schedule(choices);
        let is_endless =
            |choice: &&Choice| choice.any_of.iter().all(|event| schedule.step_of(*event).is_none());
        let mut events = self.events.clone();
        for choice in choices.iter().filter(is_endless) {
            for awaited in &choice.any_of {
                events.add_edge(choice.waiting.index(), awaited.index(), Link::Itself);
            }
        }
        let mut component = vec![0; events.node_count()];
        for (number, members) in kosaraju_scc(&events).into_iter().enumerate() {
            members.into_iter().for_each(|event| component[event.index()] = number);
        }
        let of = |event: &Event| component[event.index().index()];
        let is_in_loop =
            |choice: &Choice| choice.any_of.iter().any(|event| of(event) == of(&choice.waiting));
        choices.iter().map(|choice| is_endless(&choice) && is_in_loop(choice)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::order::graph::NodeId;

    fn choice(waiting: usize, any_of: &[usize]) -> Choice {
        let any_of = any_of.iter().map(|object| Event::Ready(NodeId::new(*object))).collect();
        Choice { waiting: Event::Start(NodeId::new(waiting)), any_of }
    }

    #[test]
    fn one_way_out_is_enough_and_only_the_loop_is_blamed() {
        let graph = Graph::new(4);
        let in_a_loop = [choice(0, &[1]), choice(1, &[0]), choice(2, &[1])];
        assert_eq!(graph.loops_through(&in_a_loop), [true, true, false]);
        let with_a_way_out = [choice(0, &[1]), choice(1, &[0, 3]), choice(2, &[1])];
        assert_eq!(graph.loops_through(&with_a_way_out), [false; 3]);
    }
}
