//! An order that is lost because clusters share a folder.

use std::collections::HashMap;

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |(member, nodes): (NodeId, Vec<NodeId>)| {
        let message = format!(
            "{} cannot wait for {}, which another cluster that shares the folder lacks\n{}",
            count(nodes.len(), "object"),
            order.id(member),
            order.names(nodes),
        );
        let help = "give each cluster an overlay of its own to build, make the member non-blocking, or ignore `shared-folder`";
        Some(Finding::new(Code::SharedFolder, message, help).once_on(order.object(member)?))
    };
    lost_members(order).into_iter().sorted().filter_map(finding).collect()
}

/// Each member with the objects that cannot wait for it.
pub(crate) fn lost_members(order: &Order<'_>) -> HashMap<NodeId, Vec<NodeId>> {
    let pairs = order.objects().flat_map(|(node, _)| {
        order.out_of_sight(node).into_iter().map(move |member| (member, node))
    });
    pairs.filter(|(member, node)| !order.graph.orders(*node, *member)).into_group_map()
}
