//! `crossKind: bridge`: waves between a HelmRelease and a Kustomization.

use std::sync::Arc;

use super::graph::Event;
use super::maker::WaitMaker;
use crate::model::Reason;

pub(crate) fn add(maker: &mut WaitMaker<'_, '_>) {
    let order = maker.order;
    // Early waves go first, since their dependencies can make those of later waves unnecessary.
    for later in order.in_wave_order() {
        for earlier in order.earlier(later, order.id(later).kind.other()) {
            if !maker.is_ordered(Event::Start(later), Event::Ready(earlier)) {
                let pair = Arc::new([later, earlier].map(|node| order.id(node).clone()));
                maker.put_first(&[Event::Ready(earlier)], later, Reason::Bridge(pair));
            }
        }
    }
}
