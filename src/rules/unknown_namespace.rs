//! A generated dependency of which only one side has a namespace.

use std::collections::BTreeMap;

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    if order.nodes.iter().map(|(id, _)| id.namespace().is_some()).all_equal() {
        return Vec::new();
    }
    let mut others = BTreeMap::new();
    for (node, _, wait) in
        order.all_dependencies().filter(|(_, _, wait)| wait.reason != Reason::HandWritten)
    {
        match (order.id(node).namespace(), order.id(wait.to).namespace()) {
            (None, Some(_)) => others.entry(node).or_insert(wait.to),
            (Some(_), None) => others.entry(wait.to).or_insert(node),
            _ => continue,
        };
    }
    let finding = |(bare, other)| {
        let object = order.object(bare)?;
        let message = format!(
            "{} has no namespace, but is ordered against {}, so Flux may not find the dependency",
            object.id,
            order.id(other).path()
        );
        let help = "set its namespace, or run syncwaves after the overlay that does";
        Some(Finding::new(Code::UnknownNamespace, message, help).on(object))
    };
    others.into_iter().filter_map(finding).collect()
}
