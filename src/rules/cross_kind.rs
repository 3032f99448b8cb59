//! Waves that put a HelmRelease and a Kustomization in an order that nothing enforces.

use std::collections::{BTreeMap, HashSet};

use super::obstacles::explain;
use super::prelude::*;
use crate::config::CrossKind;
use crate::order::{Obstacle, Refusal};

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let is_bridged =
        order.config.spec.cross_kind == CrossKind::Bridge && !order.cluster.is_stream();
    if is_bridged { unbridged_pairs(order) } else { one_for_each_group(order) }
}

fn not_waited_for(order: &Order<'_>, later: NodeId) -> impl Iterator<Item = NodeId> {
    order
        .earlier(later, order.id(later).kind.other())
        .filter(move |earlier| !order.graph.orders(later, *earlier))
}

fn one_for_each_group(order: &Order<'_>) -> Vec<Finding> {
    let help = match order.cluster.is_stream() {
        true => {
            "give each kind its own group; `crossKind: bridge` orders them, but only `syncwaves lock` can do that"
        }
        false => "set `crossKind: bridge`, or give each kind its own group",
    };
    let (mut findings, mut reported) = (Vec::new(), HashSet::new());
    for (later, object) in order.objects() {
        let Some(place) =
            order.nodes[later].place.as_ref().filter(|place| !reported.contains(&place.group))
        else {
            continue;
        };
        let Some(earlier) = not_waited_for(order, later).next() else { continue };
        let message = format!(
            "group `{}` orders both kinds, and Flux depends only on its own\n{} does not wait for {}",
            place.group,
            object.id,
            order.id(earlier),
        );
        findings.push(Finding::new(Code::CrossKind, message, help).on(object));
        reported.insert(&place.group);
    }
    findings
}

fn unbridged_pairs(order: &Order<'_>) -> Vec<Finding> {
    let mut by_obstacle = BTreeMap::<_, Vec<_>>::new();
    for &Refusal { later, earlier, ref reason, obstacle } in &order.refusals {
        // A wait that was made after the refusal may order the two all the same.
        if matches!(reason, Reason::Bridge(_)) && !order.graph.orders(later, earlier) {
            by_obstacle.entry(obstacle).or_default().push((later, earlier));
        }
    }
    let finding = |(obstacle, pairs): (Obstacle, Vec<(NodeId, NodeId)>)| {
        let (culprit, cause, help) = explain(order, obstacle);
        let lines = pairs.iter().map(|(later, earlier)| {
            format!("{} does not wait for {}", order.id(*later), order.id(*earlier))
        });
        let message =
            format!("no bridge between the kinds is safe: {cause}\n{}", lines.format("\n"));
        Some(
            Finding::new(Code::CrossKind, message, help)
                .on(order.object(culprit).or(order.object(pairs[0].0))?),
        )
    };
    by_obstacle.into_iter().filter_map(finding).collect()
}
