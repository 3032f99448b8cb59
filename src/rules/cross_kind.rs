//! Waves that put a HelmRelease and a Kustomization in an order that nothing enforces.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::obstacles::explain;
use super::prelude::*;
use crate::config::CrossKind;
use crate::order::{Place, Refusal};

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let is_bridged =
        order.config.spec.cross_kind == CrossKind::Bridge && !order.cluster.is_stream();
    if is_bridged { unbridged_pairs(order) } else { one_for_each_group(order) }
}

fn one_for_each_group(order: &Order<'_>) -> Vec<Finding> {
    let help = if order.cluster.is_stream() {
        "give each kind its own group; `crossKind: bridge` orders them, but only `syncwaves fix` and `lock` can do that"
    } else {
        "set `crossKind: bridge`, or give each kind its own group"
    };
    let mut by_group = IndexMap::new();
    for (later, object) in order.objects() {
        let Some(Place { group, .. }) = &order.nodes[later].place else { continue };
        let mut earlier = order.earlier(later, object.id.kind.other());
        if !by_group.contains_key(group)
            && let Some(earlier) = earlier.find(|earlier| !order.graph.orders(later, *earlier))
        {
            let pair = describe(order, later, earlier);
            let message = format!(
                "group `{group}` has HelmReleases and Kustomizations, and Flux lets each depend only on its own kind\n{pair}"
            );
            by_group.insert(group, Finding::new(Code::CrossKind, message, help).on(object));
        }
    }
    by_group.into_values().collect()
}

fn unbridged_pairs(order: &Order<'_>) -> Vec<Finding> {
    let mut by_obstacle = BTreeMap::<_, Vec<_>>::new();
    for &Refusal { later, earlier, ref reason, obstacle } in &order.refusals {
        // A wait that was made after the refusal may order the two all the same.
        if matches!(reason, Reason::Bridge(_)) && !order.graph.orders(later, earlier) {
            by_obstacle.entry(obstacle).or_default().push([later, earlier]);
        }
    }
    let finding = |(obstacle @ (_, blamed), pairs): (_, Vec<[NodeId; 2]>)| {
        let (cause, help) = explain(order, obstacle);
        let lines =
            pairs.iter().map(|[later, earlier]| describe(order, *later, *earlier)).join("\n");
        let message = format!("`crossKind: bridge` cannot order these safely: {cause}\n{lines}");
        let ids = pairs.iter().flatten().map(|node| order.id(*node));
        Finding::new(Code::CrossKind, message, help).on_any(order.object(blamed)).involving(ids)
    };
    by_obstacle.into_iter().map(finding).collect()
}

fn describe(order: &Order<'_>, later: NodeId, earlier: NodeId) -> String {
    format!("{} does not wait for {}", order.id(later), order.id(earlier))
}
