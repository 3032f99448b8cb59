//! `needs: order`: the fewest waits that put a provider before each need.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::need::{Consequence, Need, Provider};
use super::verdict::Timing;
use crate::order::graph::choices::Schedule;
use crate::order::maker::{Hazards, PossibleProviders, WaitMaker};
use crate::order::{Event, NodeId, Order, Reason};

/// An open need is a wait for the provider that can come earliest. A guess may be right, and of needs
/// that wait for each other any one may be met by hand.
pub(crate) fn hazards(
    needs: &[Need<'_>],
    providers: &PossibleProviders,
    order: &Order<'_>,
) -> Hazards {
    let schedule = schedule(needs, order);
    let waits = needs.iter().filter(|need| need.consequence != Consequence::Race);
    let open_needs = waits.filter_map(|need| {
        let is_open = |event: &Event| {
            need.timing(&Provider { event: Some(*event), ..Provider::default() }, &order.graph)
                == Timing::Open
        };
        let earliest =
            need.possible_events().filter(is_open).min_by_key(|event| turn(&schedule, *event));
        need.blocked.zip(earliest)
    });
    Hazards { open_needs: open_needs.collect(), providers: providers.clone() }
}

pub(crate) fn put_providers_first(needs: &[Need<'_>], maker: &mut WaitMaker<'_, '_>) {
    let schedule = schedule(needs, maker.order);
    let mut open = Vec::new();
    for need in needs.iter().filter(|need| need.calls_for_a_wait()) {
        let providers = need.possible_events().sorted_by_key(|event| turn(&schedule, *event));
        open.extend(need.blocked.map(|blocked| (need, blocked, providers.collect_vec())));
    }
    // One wait can rule out another, so the gravest needs go first. A late provider often comes
    // after the early ones already, so one dependency serves many needs.
    open.sort_by_key(|(need, blocked, providers)| {
        let provided = Reverse(turn(&schedule, providers[0]).0);
        (need.consequence, turn(&schedule, *blocked), provided, &need.requirement)
    });
    let only_releases = only_releases(maker.order);
    for (need, blocked, providers) in open {
        if !providers.iter().any(|provider| maker.is_ordered(blocked, *provider)) {
            let reason = Reason::Need(Arc::new(need.requirement.whole()));
            // Owners order Kustomizations, whose files are their cluster's own where a release is in
            // a shared base. It costs nothing if the release is the only one there.
            let parent = only_releases
                .get(&blocked.node())
                .filter(|_| need.candidates.is_of_an_unread_chart);
            if !parent.is_some_and(|parent| maker.try_to_put_first(&providers, *parent, &reason)) {
                maker.put_first(&providers, blocked.node(), reason);
            }
        }
    }
}

/// Each release that is the only object of its Kustomization, with that.
fn only_releases(order: &Order<'_>) -> HashMap<NodeId, NodeId> {
    let children = order.objects().filter_map(|(node, _)| Some((order.nodes[node].parent?, node)));
    let only =
        |(parent, all): (NodeId, Vec<NodeId>)| Some((all.into_iter().exactly_one().ok()?, parent));
    children.into_group_map().into_iter().filter_map(only).collect()
}

/// How the events would come about if each need were a wait.
fn schedule(needs: &[Need<'_>], order: &Order<'_>) -> Schedule {
    order.graph.schedule(&needs.iter().filter_map(Need::choice).collect_vec())
}

fn turn(schedule: &Schedule, event: Event) -> (u32, Event) {
    (schedule.step_of(event).unwrap_or(u32::MAX), event)
}
