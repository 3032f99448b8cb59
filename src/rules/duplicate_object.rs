//! One object with several manifests.

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let repeated = order.nodes.all().filter(|node| order.nodes[*node].manifests.len() > 1);
    let finding = |node| {
        let (id, copies) = (order.id(node), order.nodes.manifests(node).collect_vec());
        let places = copies.iter().take(10).filter_map(|manifest| {
            let parent = manifest.parent.iter().map(|parent| format!(", applied by {parent}"));
            Some(format!("\n{}{}", manifest.site.describe()?, parent.format("")))
        });
        let message = format!("{id} is defined {} times{}", copies.len(), places.format(""));
        let help = "keep one: copies that differ overwrite each other in the cluster";
        Finding::new(Code::DuplicateObject, message, help).once_on(copies[1])
    };
    repeated.map(finding).collect()
}
