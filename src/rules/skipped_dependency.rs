//! Waiting for an object that Flux is told not to create.

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    if order.cluster.objects.iter().all(|object| object.skip.is_none()) {
        return Vec::new();
    }
    let dependencies =
        order.all_dependencies().map(|(node, _, wait)| (wait.to, (node, wait.written.is_none())));
    let checks = order.all_health_checks().map(|(parent, child)| (child, (parent, false)));
    let waiting =
        dependencies.chain(checks).filter(|(target, _)| order.nodes.is_never_created(*target));
    let finding = |(target, waiting): (NodeId, Vec<(NodeId, bool)>)| {
        let object = order.object(target)?;
        let message = format!(
            "{} has {}, so Flux never creates it\nneeded by {}",
            object.id,
            object.skip?,
            order.names(waiting.iter().map(|(node, _)| *node)),
        );
        let help = "remove that annotation or stop waiting for it; if something else creates it, ignore `skipped-dependency`";
        let has_new_dependencies = waiting.iter().any(|(_, is_new)| *is_new);
        let finding = Finding::new(Code::SkippedDependency, message, help)
            .on(object)
            .holding_up([Hold::Start(object.id.clone())])
            .involving(waiting.iter().map(|(node, _)| order.id(*node)));
        Some(finding.preexisting(!has_new_dependencies))
    };
    waiting.into_group_map().into_iter().sorted().filter_map(finding).collect()
}
