//! One object with several manifests.

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let repeated = order.nodes.all().filter(|node| order.nodes[*node].manifests.len() > 1);
    let finding = |node| {
        let (id, copies) = (order.id(node), order.nodes.manifests(node).collect_vec());
        let places = copies.iter().take(10).filter_map(|manifest| {
            let parent = manifest
                .parent
                .as_ref()
                .map(|parent| format!(", applied by {parent}"))
                .unwrap_or_default();
            Some(format!("\n{}{parent}", manifest.site.describe()?))
        });
        let message = format!("{id} is defined {} times{}", copies.len(), places.format(""));
        let help = "keep one: copies that differ overwrite each other in the cluster";
        Finding::new(Code::DuplicateObject, message, help)
            .on(copies[1])
            .made_of([id.to_string()])
            .preexisting(true)
    };
    repeated.map(finding).collect()
}
