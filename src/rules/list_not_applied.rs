//! A list that the waves change, and that Flux is told not to update.

use flux_render::manifest::Skip;

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let changed = order.cluster.manifests().filter(|(manifest, _)| order.changes(*manifest));
    let finding = |(_, object): (_, &Object)| match object.skip {
        Some(skip) => Some(marked(object, skip)),
        None => ignored(order, object),
    };
    changed.filter_map(finding).collect()
}

fn marked(object: &Object, skip: Skip) -> Finding {
    let message = format!(
        "{} has {skip}, so where it exists Flux will not update its `dependsOn`",
        object.id
    );
    let help = "remove that annotation for one reconciliation, or edit `dependsOn` in the cluster";
    Finding::new(Code::ListNotApplied, message, help).on(object)
}

fn ignored(order: &Order<'_>, object: &Object) -> Option<Finding> {
    let id = &object.id;
    let parent = order.object(order.nodes.find(object.parent.as_ref()?)?)?;
    let mut rules = parent.kustomization.as_ref()?.ignores_lists_of.iter();
    let (target, site) = rules.find(|(target, _)| {
        target.names(id.kind.group(), id.kind.name(), id.namespace(), &id.name)
    })?;
    let has_selector = !target.label_selector.is_empty() || !target.annotation_selector.is_empty();
    let message = format!(
        "{} ignores the `dependsOn` of {id}{}, so an object that already exists keeps its old dependencies",
        parent.id,
        if has_selector { " if the rule's selector matches" } else { "" },
    );
    let help = "narrow the rule in `spec.ignore` so that it leaves out /spec/dependsOn";
    Some(Finding::new(Code::ListNotApplied, message, help).on(object).at(site))
}
