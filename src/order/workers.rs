//! A health check holds one of kustomize-controller's few workers until it ends. If all of them wait
//! for what other Kustomizations have yet to apply, nothing moves until they time out. Waiting for an
//! dependency costs no worker, so such a Kustomization depends on those others itself.

use std::cell::LazyCell;

use itertools::Itertools;

use super::Order;
use super::graph::{Event, Graph, NodeId};
use super::maker::WaitMaker;
use crate::model::{Kind, Reason};

pub(crate) fn add(maker: &mut WaitMaker<'_, '_>) {
    let (order, graph) = (maker.order, maker.graph().clone());
    let checkers = holding_a_worker(order, &graph);
    // An operator's chart may use another's kinds, so whoever checks one may be waiting too.
    let checks = order.all_health_checks().chain(maker.made_health_checks());
    let operators = checks.filter(|(_, release)| maker.may_provide_an_api(*release));
    let all =
        checkers.iter().copied().chain(operators.map(|(node, _)| node)).unique().collect_vec();
    if checkers.is_empty() || !could_hold_all(order, &graph, &all) {
        return;
    }
    let hand_written = LazyCell::new(|| order.hand_written_graph());
    for checker in checkers {
        let others = awaited_starts(order, &graph, checker).collect_vec();
        let is_our_doing =
            |other: &NodeId| !hand_written.waits(Event::Ready(checker), Event::Start(*other));
        let is_ours =
            others.iter().any(is_our_doing) || !holds_a_worker(order, &hand_written, checker);
        // With only some of the dependencies, it would hold a worker all the same.
        let mut can_follow =
            |other: &NodeId| maker.can_put_first(Event::Start(*other), checker, Reason::Workers);
        if is_ours && others.iter().all(&mut can_follow) {
            for other in others.into_iter().map(Event::Start) {
                if !maker.is_ordered(Event::Start(checker), other) {
                    maker.put_first(&[other], checker, Reason::Workers);
                }
            }
        }
    }
}

/// The Kustomizations that can hold a worker while another needs one, each after those that it waits for.
pub(crate) fn holding_a_worker(order: &Order<'_>, graph: &Graph) -> Vec<NodeId> {
    let kustomizations =
        order.objects().filter(|(_, object)| object.id.kind == Kind::Kustomization);
    let checkers =
        kustomizations.map(|(node, _)| node).filter(|node| holds_a_worker(order, graph, *node));
    let chains = LazyCell::new(|| graph.chains(|_| 1));
    checkers.sorted_by_key(|node| (chains[*node].ready, chains[*node].start)).collect()
}

/// Whether as many `checkers` as there are workers may wait at once. Those in one queue never do.
pub(crate) fn could_hold_all(order: &Order<'_>, graph: &Graph, checkers: &[NodeId]) -> bool {
    let mut ends_of_queues: Vec<NodeId> = Vec::new();
    checkers.iter().any(|&checker| {
        match ends_of_queues.iter_mut().find(|last| graph.orders(checker, **last)) {
            Some(last) => *last = checker,
            None => ends_of_queues.push(checker),
        }
        ends_of_queues.len() >= order.cluster.controllers.kustomize_workers()
    })
}

fn holds_a_worker(order: &Order<'_>, graph: &Graph, node: NodeId) -> bool {
    awaited_starts(order, graph, node).next().is_some()
}

/// The other Kustomizations that may start after `node`, and that it is ready only after.
fn awaited_starts(order: &Order<'_>, graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    let start = Event::Start(node);
    let is_open = move |event| event != start && !graph.waits(start, event);
    graph.nearest_before(Event::Ready(node), is_open).filter_map(move |event| match event {
        Event::Start(other) if is_open(event) => {
            order.object(other).filter(|other| other.id.kind == Kind::Kustomization).map(|_| other)
        }
        _ => None,
    })
}
