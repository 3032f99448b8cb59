//! A Kustomization that may time out before the waves that it waits for are through.

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let delays =
        order.graph.chains(|node| order.cluster.controllers.poll_seconds(order.id(node).kind));
    let has_new_dependencies = order.all_dependencies().any(|(_, _, wait)| wait.written.is_none());
    let finding = |(node, object): (NodeId, &Object)| {
        let timeout =
            order.timeouts.get(&node).copied().or(object.kustomization.as_ref()?.timeout())?;
        let delay =
            delays[node].ready.checked_sub(delays[node].start).filter(|delay| *delay > timeout)?;
        let message = format!(
            "{} times out after {}, but polling alone can delay what it waits for by {}",
            object.id,
            duration(timeout),
            duration(delay),
        );
        let help = "raise its `timeout`, or lower `--requeue-dependency` on the controllers";
        Some(
            Finding::new(Code::ShortTimeout, message, help)
                .once_on(object)
                .preexisting(!has_new_dependencies),
        )
    };
    order.objects().filter_map(finding).collect()
}
