//! The order in which to delete a cluster by hand.
//!
//! Each object has two moments: its teardown *begins*, and it is *gone*. All that it applies goes
//! between the two, and it begins only once all that needs it is gone.

use std::collections::{BinaryHeap, HashMap};

use itertools::Itertools;
use petgraph::Direction::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::plan::{ObjectView, PlanView};

/// Why one moment comes before another. In a loop the first of these gives way first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    Need,
    Dependency,
    Parent,
}

fn begins(object: usize) -> NodeIndex {
    NodeIndex::new(2 * object)
}

fn is_gone(object: usize) -> NodeIndex {
    NodeIndex::new(2 * object + 1)
}

impl PlanView {
    /// Children come before their parent, users before their providers, and Flux itself last.
    pub(crate) fn reverse(&mut self) {
        let mut turns = vec![usize::MAX; self.objects.len()];
        in_order(&self.objects)
            .into_iter()
            .enumerate()
            .for_each(|(turn, object)| turns[object] = turn);
        let objects =
            turns.into_iter().zip(self.objects.drain(..)).sorted_by_key(|(turn, _)| *turn);
        self.objects = objects.map(|(_, object)| object).collect();
        self.clusters.reverse();
    }
}

/// Of the moments that are free, that of the object which was installed last comes next.
fn in_order(objects: &[ObjectView]) -> Vec<usize> {
    let mut graph = ties(objects);
    [Tie::Need, Tie::Dependency, Tie::Parent].into_iter().for_each(|tie| untie(&mut graph, tie));
    let mut open = graph
        .node_indices()
        .map(|moment| graph.neighbors_directed(moment, Incoming).count())
        .collect_vec();
    let rank = |moment: NodeIndex| {
        let object = moment.index() / 2;
        (moment == begins(object), !objects[object].is_flux, moment)
    };
    let mut free: BinaryHeap<_> = graph.externals(Incoming).map(rank).collect();
    let mut order = Vec::new();
    while let Some((is_a_beginning, _, moment)) = free.pop() {
        order.extend((!is_a_beginning).then_some(moment.index() / 2));
        for next in graph.neighbors(moment) {
            open[next.index()] -= 1;
            free.extend((open[next.index()] == 0).then(|| rank(next)));
        }
    }
    order
}

fn ties(objects: &[ObjectView]) -> DiGraph<(), Tie> {
    let places: HashMap<_, _> =
        objects.iter().map(|own| (&own.cluster, &own.id)).zip(0..).collect();
    let place = |object: &ObjectView, id: &_| places.get(&(&object.cluster, id)).copied();
    let parent = |object: &usize| place(&objects[*object], objects[*object].parents.first()?);
    let lineage = |object| std::iter::successors(Some(object), parent).take(objects.len());
    let mut graph = DiGraph::new();
    for _ in objects {
        let (first, then) = (graph.add_node(()), graph.add_node(()));
        graph.add_edge(first, then, Tie::Parent);
    }
    for (own, object) in objects.iter().enumerate() {
        for parent in object.parents.iter().filter_map(|id| place(object, id)) {
            graph.add_edge(begins(parent), begins(own), Tie::Parent);
            graph.add_edge(is_gone(own), is_gone(parent), Tie::Parent);
        }
        let dependencies = object.targets().map(|(id, _)| (id, Tie::Dependency));
        let providers =
            object.needs.iter().flat_map(|need| &need.providers).map(|id| (id.clone(), Tie::Need));
        for (other, tie) in
            dependencies.chain(providers).filter_map(|(id, tie)| Some((place(object, &id)?, tie)))
        {
            if !object.is_flux && !lineage(own).contains(&other) && !lineage(other).contains(&own) {
                graph.add_edge(is_gone(own), begins(other), tie);
            }
        }
    }
    graph
}

/// Takes the ties of one sort out of every loop.
fn untie(graph: &mut DiGraph<(), Tie>, sort: Tie) {
    let mut tangles = vec![0; graph.node_count()];
    for (tangle, moments) in kosaraju_scc(&*graph).into_iter().enumerate() {
        moments.into_iter().for_each(|moment| tangles[moment.index()] = tangle);
    }
    let is_in_a_loop = |edge| {
        graph
            .edge_endpoints(edge)
            .is_some_and(|(from, to)| tangles[from.index()] == tangles[to.index()])
    };
    *graph = graph.filter_map(
        |_, ()| Some(()),
        |edge, tie| (*tie != sort || !is_in_a_loop(edge)).then_some(*tie),
    );
}
