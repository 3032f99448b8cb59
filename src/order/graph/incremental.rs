//! A graph that is asked what waits for what while it gains links.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Visitable};

use super::Graph;
use super::event::{Event, Link};

type Search = Dfs<NodeIndex, <DiGraph<(), Link> as Visitable>::Map>;

/// Each new link would cost a [`Graph`] its whole closure. Here it only extends two searches, so
/// where links come in the order of the events, all questions together cost one search.
pub(crate) struct IncrementalGraph {
    graph: Graph,
    /// From every event that was asked about. What it does not find, none of them waits for.
    from_all: Search,
    from_last: Option<(Event, Search)>,
}

impl IncrementalGraph {
    pub(crate) fn new(graph: Graph) -> Self {
        Self { from_all: Dfs::empty(&graph.events), from_last: None, graph }
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.graph
    }

    pub(crate) fn waits(&mut self, waiting: Event, awaited: Event) -> bool {
        let events = &self.graph.events;
        let finds = |search: &mut Search| {
            while !has_found(search, awaited) && search.next(events).is_some() {}
            has_found(search, awaited)
        };
        self.from_all.stack.push(waiting.index());
        if !finds(&mut self.from_all) {
            return false;
        }
        self.from_last.take_if(|(last, _)| *last != waiting);
        let anew = || (waiting, Dfs::new(events, waiting.index()));
        finds(&mut self.from_last.get_or_insert_with(anew).1)
    }

    pub(crate) fn add_wait(&mut self, waiting: Event, awaited: Event) {
        self.graph.wait(waiting, awaited);
        let from_last = self.from_last.iter_mut().map(|(_, search)| search);
        for search in from_last.chain([&mut self.from_all]) {
            if has_found(search, waiting) {
                search.stack.push(awaited.index());
            }
        }
    }
}

fn has_found(search: &Search, event: Event) -> bool {
    search.discovered[event.index().index()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::order::graph::NodeId;

    #[test]
    fn a_link_counts_also_behind_what_was_asked_before() {
        let [a, b, c] = [0, 1, 2].map(|object| Event::Ready(NodeId::new(object)));
        let mut graph = IncrementalGraph::new(Graph::new(3));
        graph.add_wait(a, b);
        assert!(graph.waits(a, b) && !graph.waits(a, c));
        graph.add_wait(b, c);
        assert!(graph.waits(a, c) && !graph.waits(b, a));
    }
}
