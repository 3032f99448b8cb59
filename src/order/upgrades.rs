//! `gate: commit`. A release can see its dependency still Ready on the old version, but a
//! Kustomization waits until its dependency has applied the same commit. So the Kustomization of a
//! later release depends on that of an earlier one, which waits for it.

use std::collections::HashSet;

use super::graph::{Event, NodeId};
use super::maker::WaitMaker;
use super::nodes::Place;
use crate::model::{Kind, Reason};

pub(crate) fn add(maker: &mut WaitMaker<'_, '_>) {
    let order = maker.order;
    let mut behind_all = HashSet::new();
    // Early waves go first, since their dependencies can make those of later waves unnecessary.
    for later in order.in_wave_order().filter(|node| order.id(*node).kind == Kind::HelmRelease) {
        if follow_all_before(later, &behind_all, maker) {
            behind_all.insert(later);
        }
    }
}

/// Says whether its Kustomization now waits for every earlier release, as those of `behind_all` do.
///
/// A release that a commit does not change holds nothing back, so every earlier wave counts.
fn follow_all_before(
    later: NodeId,
    behind_all: &HashSet<NodeId>,
    maker: &mut WaitMaker<'_, '_>,
) -> bool {
    let order = maker.order;
    let place_of = |node: NodeId| order.nodes[node].place.as_ref();
    let builds = |node| order.nodes.manifests(node).map(|object| object.build);
    let mut is_behind_all = true;
    // If one member already waits for all earlier waves, only the rest of its own wave is left.
    let mut last_wave: Option<&Place> = None;

    let turn = order
        .dependencies(later)
        .filter(|(_, dependency)| dependency.reason == Reason::MaxParallel);
    for earlier in
        turn.map(|(_, dependency)| dependency.to).chain(order.earlier(later, Kind::HelmRelease))
    {
        if last_wave.is_some_and(|wave| place_of(earlier) != Some(wave)) {
            break;
        }
        // One apply changes both at once, and then `dependsOn` holds the later one back.
        let are_applied_together = builds(later).eq(builds(earlier));
        if are_applied_together
            || !maker.put_first(&[Event::Ready(earlier)], later, Reason::Upgrade)
        {
            is_behind_all = false;
        } else if behind_all.contains(&earlier) {
            last_wave = place_of(earlier).filter(|place| is_lower_in_group(place, place_of(later)));
        }
    }
    is_behind_all
}

fn is_lower_in_group(place: &Place, than: Option<&Place>) -> bool {
    than.is_some_and(|other| other.group == place.group && place.wave < other.wave)
}
