//! A Kustomization with no `wait` turns Ready once it has applied its releases. So that the next wave
//! starts only after those, it gains a health check on each.

use std::collections::HashSet;

use super::maker::WaitMaker;
use crate::model::{Kind, Readiness};

pub(crate) fn add(maker: &mut WaitMaker<'_, '_>) {
    let order = maker.order;
    let of_waves =
        order.all_dependencies().filter(|(_, _, wait)| wait.reason.is_of_the_waves_alone());
    // A parent cannot wait for a child that depends on it.
    let of_outsiders =
        of_waves.filter(|(from, _, wait)| order.nodes[*from].parent != Some(wait.to));
    let awaited: HashSet<_> = of_outsiders.map(|(_, _, wait)| wait.to).collect();
    for (release, _) in order.objects().filter(|(_, object)| object.id.kind == Kind::HelmRelease) {
        for parent in order.nodes.appliers(release).into_iter().filter(|own| awaited.contains(own))
        {
            if order.object(parent).is_some_and(|own| own.readiness == Readiness::Applied) {
                maker.await_for_the_next_wave(parent, release);
            }
        }
    }
}
