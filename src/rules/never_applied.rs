//! A wave that waits for an object which a suspended Kustomization holds.

use std::collections::HashMap;

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |(parent, targets): (NodeId, Vec<NodeId>)| {
        let targets = targets.into_iter().sorted().dedup();
        let targets = targets.map(|target| order.id(target).clone()).collect_vec();
        let message = format!(
            "a wave would wait for {}, which the suspended {} never applies",
            some_of(&targets),
            order.id(parent)
        );
        let help = "make what it holds non-blocking, take that out of the waves, or resume the Kustomization";
        let finding = Finding::new(Code::NeverApplied, message, help);
        Some(finding.on(order.object(parent)?))
    };
    held(order).into_iter().sorted().filter_map(finding).collect()
}

/// Each suspended Kustomization, with the objects under it that new entries wait for.
pub(crate) fn held(order: &Order<'_>) -> HashMap<NodeId, Vec<NodeId>> {
    if !order.objects().any(|(_, object)| object.suspended) {
        return HashMap::new();
    }
    let generated = order.all_entries().filter(|(_, _, wait)| wait.written.is_none());
    let held = generated
        .filter_map(|(node, _, wait)| Some((order.nodes.suspended_above(wait.to, node)?, wait.to)));
    held.into_group_map()
}
