//! `skipped-dependency` and `list-not-applied`: objects that Flux is told not to create or update.

use itertools::Itertools;

use crate::finding::{Code, Finding};
use crate::flux::{Object, Skip};
use crate::plan::{NodeId, Plan};
use crate::words::some_of;

pub(super) fn never_created(plan: &Plan<'_>) -> Vec<Finding> {
    if plan.cluster.objects.iter().all(|object| object.skip.is_none()) {
        return Vec::new();
    }
    let entries = plan.all_edges().map(|(node, _, edge)| (edge.to, (node, edge.written.is_none())));
    let checks = plan.awaited().iter().map(|&(parent, child)| (child, (parent, false)));
    let waiting = entries.chain(checks).filter(|(target, _)| plan.nodes.is_never_created(*target));
    let finding = |(target, waiting): (NodeId, Vec<(NodeId, bool)>)| {
        let object = plan.object(target)?;
        let message = format!(
            "{} is marked {}, so Flux never creates it\nneeded by {}",
            object.id,
            object.skip?,
            some_of(waiting.iter().map(|(node, _)| plan.id(*node).path()).unique()),
        );
        let help = "remove the mark or stop waiting for it; if something else creates it, ignore `skipped-dependency`";
        let has_new_entries = waiting.iter().any(|(_, is_new)| *is_new);
        let finding = Finding::new(Code::SkippedDependency, message, help).on(object);
        let awaited = has_new_entries.then(|| object.id.clone());
        Some(finding.preexisting(!has_new_entries).awaiting(awaited))
    };
    waiting.into_group_map().into_iter().sorted().filter_map(finding).collect()
}

/// The cluster is no worse off than without the waves, so these count as preexisting.
pub(super) fn never_updated(plan: &Plan<'_>) -> Vec<Finding> {
    let changed = plan.cluster.manifests().filter(|(manifest, _)| plan.changes(*manifest));
    let finding = |(_, object): (_, &Object)| match object.skip {
        Some(skip) => Some(marked(object, skip)),
        None => ignored(plan, object),
    };
    changed.filter_map(finding).map(|finding| finding.preexisting(true)).collect()
}

fn marked(object: &Object, skip: Skip) -> Finding {
    let message = format!(
        "{} is marked {skip}, so where it exists Flux will not update its `dependsOn`",
        object.id
    );
    let help = "remove the mark for one reconciliation, or edit the list in the cluster";
    Finding::new(Code::ListNotApplied, message, help).on(object)
}

fn ignored(plan: &Plan<'_>, object: &Object) -> Option<Finding> {
    let id = &object.id;
    let parent = plan.object(plan.nodes.find(object.parent.as_ref()?)?)?;
    let mut rules = parent.kustomization.as_ref()?.ignores_lists_of.iter();
    let (target, site) = rules.find(|(target, _)| {
        target.names(id.kind.group(), id.kind.name(), id.namespace(), &id.name)
    })?;
    let has_selector = target.label_selector.is_some() || target.annotation_selector.is_some();
    let message = format!(
        "{} ignores the `dependsOn` of {id}{}, so where that exists it keeps its old list",
        parent.id,
        if has_selector { " if the rule's selector matches" } else { "" },
    );
    let help = "narrow the rule in `spec.ignore` so that it leaves out /spec/dependsOn";
    Some(Finding::new(Code::ListNotApplied, message, help).on(object).at(site))
}
