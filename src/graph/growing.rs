//! A model that is asked before each new link whether that would close a loop.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Visitable};

use super::{Event, Link, Model};

/// Where links come in the order of the events, all questions together cost one search.
pub(crate) struct Growing {
    model: Model,
    /// It has found all that the events asked about so far wait for.
    search: Dfs<NodeIndex, <DiGraph<(), Link> as Visitable>::Map>,
}

impl Growing {
    pub(crate) fn new(model: Model) -> Self {
        Self { search: Dfs::empty(&model.events), model }
    }

    pub(crate) fn waits(&mut self, waiting: Event, awaited: Event) -> bool {
        self.explore(waiting);
        self.is_explored(awaited) && self.model.before(waiting).include(awaited)
    }

    pub(crate) fn add_wait(&mut self, waiting: Event, awaited: Event) {
        self.model.wait(waiting, awaited);
        if self.is_explored(waiting) {
            self.explore(awaited);
        }
    }

    fn explore(&mut self, event: Event) {
        self.search.move_to(event.index());
        while self.search.next(&self.model.events).is_some() {}
    }

    fn is_explored(&self, event: Event) -> bool {
        self.search.discovered[event.index().index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::NodeId;

    #[test]
    fn a_link_counts_also_behind_what_was_asked_before() {
        let [a, b, c] = [0, 1, 2].map(|object| Event::Ready(NodeId::new(object)));
        let mut model = Growing::new(Model::new(3));
        model.add_wait(a, b);
        assert!(model.waits(a, b) && !model.waits(a, c) && !model.waits(b, a));
        model.add_wait(b, c);
        assert!(model.waits(a, c));
    }
}
