//! A wave that waits for an object which a suspended Kustomization holds.

use std::collections::HashMap;

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |(parent, targets): (NodeId, Vec<NodeId>)| {
        let targets = targets.into_iter().sorted().dedup().map(|target| order.id(target));
        let suspended = order.object(parent)?;
        let message = format!(
            "a wave would wait for {}, which the suspended {} never applies",
            some_of(targets.clone()),
            suspended.id
        );
        let help = "make the objects that it applies non-blocking, take them out of the waves, or resume the Kustomization";
        Some(Finding::new(Code::NeverApplied, message, help).on(suspended).involving(targets))
    };
    under_suspended(order).into_iter().sorted().filter_map(finding).collect()
}

/// Each suspended Kustomization, with the objects under it that new dependencies wait for.
pub(crate) fn under_suspended(order: &Order<'_>) -> HashMap<NodeId, Vec<NodeId>> {
    if !order.objects().any(|(_, object)| object.suspended) {
        return HashMap::new();
    }
    let generated = order.all_dependencies().filter(|(_, _, wait)| wait.written.is_none());
    let held = generated
        .filter_map(|(node, _, wait)| Some((order.nodes.suspended_above(wait.to, node)?, wait.to)));
    held.into_group_map()
}
