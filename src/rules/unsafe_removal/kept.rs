//! Objects that are deleted although the new revision has them too, or although they are protected.

use flux_render::manifest::Skip;
use indexmap::IndexMap;

use super::{about, first_commit, is_accepted, orphan, pause_pruning, protection};
use crate::model::Resource;
use crate::removal::{Cause, Deletion, Key, Owner, Removal, is_harmless};
use crate::rules::prelude::*;

/// A deletion, and the same object in the new revision with its owner.
type Kept<'r, 'a> = (&'r Deletion<'a>, &'r Owner, &'a Resource);

pub(super) fn check(removal: &Removal<'_>) -> Vec<Finding> {
    [deleted_and_applied(removal), protected_in_vain(removal)].concat()
}

fn deleted_and_applied<'a>(removal: &Removal<'a>) -> Vec<Finding> {
    // The finding on a release covers what is in it.
    let mut reinstalled = removal.renamed().map(|(old, _)| old.id).collect_vec();
    reinstalled.extend(removal.retargeted().map(|(old, ..)| old.id));
    let is_covered = |deletion: &Deletion<'a>| match &deletion.owner {
        _ if deletion.container.is_some() => true,
        _ if deletion.is_by_an_upgrade() => false,
        owner @ Owner::Release(id) => {
            reinstalled.contains(&id)
                || removal.emptying(owner).is_some() && removal.after.manifest(owner).is_some()
        }
        _ => false,
    };
    let loses_something = |resource: &Resource| match Owner::declared_by(resource) {
        Some(ref release @ Owner::Release(ref id)) => {
            removal.emptying(release).is_some()
                && removal.before.lost_by_uninstalling(id).is_none_or(|lost| !lost.is_empty())
        }
        _ => !is_harmless(resource),
    };
    let mut by_cause = IndexMap::<_, Vec<_>>::new();
    for deletion in removal.all_deletions() {
        let key = Key::of(deletion.resource);
        let Some((heir, kept)) = removal.after.by_key.get(&key).map(|copies| &copies[0]) else {
            continue;
        };
        if loses_something(deletion.resource)
            && !is_covered(deletion)
            && !is_accepted(
                removal,
                deletion,
                removal.after.manifest(heir).into_iter().chain([*kept]),
            )
        {
            let cause = (&deletion.pruner, deletion.cause, &deletion.with);
            by_cause.entry(cause).or_default().push((deletion, heir, *kept));
        }
    }
    by_cause.values().map(|kept| finding(removal, kept)).collect()
}

fn finding<'a>(removal: &Removal<'a>, kept: &[Kept<'_, 'a>]) -> Finding {
    let (Deletion { pruner, cause, with, .. }, heir, _) = kept[0];
    let heirs = some_of(kept.iter().map(|(_, heir, _)| heir.path()).unique());
    let objects = count(kept.len(), "object");
    let theirs = format!("{objects} that {heirs} should keep");
    let protect = |owner: &Owner| {
        let is_skipped = |(own, ..): &Kept<'_, 'a>| Skip::of(own.resource.item()).is_some();
        let last = match owner {
            Owner::Kustomization(_) if kept.iter().any(is_skipped) => return pause_pruning(owner),
            Owner::Release(_) => "",
            _ => "; then remove the annotation",
        };
        first_commit(&protection(removal, owner, "each object"), last)
    };
    let (fault, help) = match (cause, with) {
        (Cause::Forced(field), _) => (
            format!("{pruner} has `force`, so it deletes {objects} to change `spec.{field}`"),
            "leave that field as it is; add an object of another name with the new value, copy the \
             data, and remove the old one in a later commit"
                .into(),
        ),
        (Cause::OldSpec(field), _) => (
            format!("{pruner} can build this commit with its old `{field}`, and then prunes {theirs}"),
            format!(
                "first commit the new `{field}` with copies of the files, and let Flux apply that; \
                 then remove the old files"
            ),
        ),
        (Cause::LastBuild, _) => (
            format!("{pruner} leaves Git, but can still build this commit, and then prunes {theirs}"),
            first_commit(&format!("`prune: false` on {}", pruner.path()), ""),
        ),
        (Cause::Taken, _) => (
            format!("{pruner} can apply this commit with its old spec, and so take over and later delete {theirs}"),
            if removal.emptying(pruner).is_some() { orphan(pruner) } else { pause_pruning(pruner) },
        ),
        (_, Some(gone)) => (
            format!("{gone} is deleted, so Flux can delete {theirs}"),
            match gone {
                Owner::Kustomization(_) => orphan(gone),
                _ => protect(gone),
            },
        ),
        (_, None) if matches!(pruner, Owner::Release(_)) => {
            (format!("the upgrade of {pruner} deletes {theirs}"), protect(pruner))
        }
        (_, None) => (format!("{pruner} can prune {theirs}"), protect(pruner)),
    };
    let resources = || kept.iter().map(|(.., resource)| *resource);
    about(removal, heir, format!("{fault}\n{}", some_of(resources())), help).involving(resources())
}

/// Kubernetes knows none of the annotations that protect an object from its owner.
fn protected_in_vain(removal: &Removal<'_>) -> Vec<Finding> {
    let mut by_container = IndexMap::<_, Vec<_>>::new();
    for (key, deletion @ Deletion { resource, owner, container, .. }) in &removal.deleted {
        // What stays in Git has a finding already.
        if removal.before.is_protected(owner, resource)
            && !is_harmless(resource)
            && !removal.after.by_key.contains_key(key)
            && !is_accepted(removal, deletion, *container)
            && let Some(container) = container
        {
            by_container.entry(Key::of(container)).or_default().push(*resource);
        }
    }
    let finding = |(key, protected): (Key<'_>, Vec<&Resource>)| {
        let Deletion { resource, owner, pruner, .. } = &removal.deleted[&key];
        let message = format!(
            "{resource} is deleted, and with it {} that Flux is told to keep\n{}",
            count(protected.len(), "object"),
            some_of(&protected)
        );
        let help = first_commit(&protection(removal, owner, &resource.to_string()), "")
            + "; to delete it all, first commit the removal of their protection";
        about(removal, pruner, message, help).involving(protected)
    };
    by_container.into_iter().map(finding).collect()
}
