//! `cross-kind`: waves that put a HelmRelease and a Kustomization in an order that nothing enforces.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::obstacle::explain;
use crate::finding::{Code, Finding};
use crate::flux::Extent;
use crate::plan::{NodeId, Obstacle, Plan};

pub(super) fn unordered(plan: &Plan<'_>) -> Vec<Finding> {
    if plan.bridged { unbridged_pairs(plan) } else { one_for_each_group(plan) }
}

fn not_waited_for(plan: &Plan<'_>, later: NodeId) -> impl Iterator<Item = NodeId> {
    plan.earlier(later, plan.id(later).kind.other())
        .filter(move |earlier| !plan.model.orders(later, *earlier))
}

fn one_for_each_group(plan: &Plan<'_>) -> Vec<Finding> {
    let help = match plan.cluster.extent {
        Extent::Stream => {
            "give each kind its own group; `crossKind: bridge` orders them, but only `syncwaves lock` can do that"
        }
        _ => "set `crossKind: bridge`, or give each kind its own group",
    };
    let (mut findings, mut reported) = (Vec::new(), HashSet::new());
    for (later, object) in plan.objects() {
        let Some(place) =
            plan.nodes[later].place.as_ref().filter(|place| !reported.contains(&place.group))
        else {
            continue;
        };
        let Some(earlier) = not_waited_for(plan, later).next() else { continue };
        let message = format!(
            "group `{}` orders both kinds, and Flux depends only on its own\n{} does not wait for {}",
            place.group,
            object.id,
            plan.id(earlier),
        );
        findings.push(Finding::new(Code::CrossKind, message, help).on(object));
        reported.insert(&place.group);
    }
    findings
}

fn unbridged_pairs(plan: &Plan<'_>) -> Vec<Finding> {
    let mut by_obstacle = BTreeMap::<_, Vec<_>>::new();
    for (later, _) in plan.objects() {
        for earlier in not_waited_for(plan, later) {
            let obstacle =
                plan.bridge_for(later, earlier).err().unwrap_or(Obstacle::NoStandIn(later));
            by_obstacle.entry(obstacle).or_default().push((later, earlier));
        }
    }
    let finding = |(obstacle, pairs): (Obstacle, Vec<(NodeId, NodeId)>)| {
        let (culprit, cause, help) = explain(plan, obstacle);
        let lines = pairs.iter().map(|(later, earlier)| {
            format!("{} does not wait for {}", plan.id(*later), plan.id(*earlier))
        });
        let message =
            format!("no bridge between the kinds is safe: {cause}\n{}", lines.format("\n"));
        Some(
            Finding::new(Code::CrossKind, message, help)
                .on(plan.object(culprit).or(plan.object(pairs[0].0))?),
        )
    };
    by_obstacle.into_iter().filter_map(finding).collect()
}
