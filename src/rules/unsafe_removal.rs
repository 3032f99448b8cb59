//! A change that makes Flux delete what is meant to stay, or delete in an order that hangs.
//! Deleting something on purpose is not a finding.

mod in_use;
mod kept;
mod releases;
mod skipped_crds;
mod unread;

pub(crate) use unread::not_compared;

use super::prelude::*;
use crate::model::{Resource, ignores};
use crate::removal::{Deletion, Owner, Removal, is_suspended};

/// `before` and `after` are the plans of the bootstrap folder's own cluster.
pub(crate) fn check<'a>(
    removal: &Removal<'a>,
    before: &Plan<'a>,
    after: &Plan<'a>,
) -> Vec<Finding> {
    let findings = [
        kept::check(removal),
        releases::check(removal),
        in_use::check(removal, before, after),
        unread::check(removal),
        skipped_crds::check(removal, after),
    ];
    let cluster = after.order.cluster.name();
    findings.into_iter().flatten().map(|finding| finding.in_cluster(cluster)).collect()
}

/// A finding on an owner, at its manifest if the new revision has one.
fn about(removal: &Removal<'_>, owner: &Owner, message: String, help: String) -> Finding {
    let mut finding = Finding::new(Code::UnsafeRemoval, message, help);
    finding.object = removal.after.nearest_id(owner).or(removal.before.nearest_id(owner)).cloned();
    removal.after.manifest(owner).iter().fold(finding, |finding, own| finding.at(&own.site))
}

/// The steps that make a change safe, where the first has to reach the cluster before it.
fn first_commit(first: &str, afterwards: &str) -> String {
    format!("first commit {first}, and let Flux apply that; then make this change{afterwards}")
}

/// The policy alone would let it prune what has left its folder, just before it is deleted.
fn orphan(kustomization: &Owner) -> String {
    let settings =
        format!("`prune: false` and `deletionPolicy: Orphan` on {}", kustomization.path());
    first_commit(&settings, "")
}

/// For objects that no annotation can be put on.
fn pause_pruning(kustomization: &Owner) -> String {
    let setting = format!("`prune: false` on {}", kustomization.path());
    first_commit(&setting, "; then turn pruning on again")
}

/// The annotation that keeps an owner from deleting `objects`, and where it goes.
fn protection(removal: &Removal<'_>, owner: &Owner, objects: &str) -> String {
    let (key, value) = owner.protection();
    let place = match owner {
        Owner::Kustomization(_) => String::new(),
        Owner::Release(_) => format!(", through the values or `postRenderers` of {owner}"),
        Owner::ResourceSet(_) => format!(", in the templates of {owner}"),
    };
    let is_idle = removal.before.manifest(owner).is_some_and(is_suspended);
    let resuming = if is_idle { format!(", with {} resumed", owner.path()) } else { String::new() };
    format!("the annotation `{key}: {value}` on {objects}{place}{resuming}")
}

fn accepts<'a>(resources: impl IntoIterator<Item = &'a Resource>) -> bool {
    resources.into_iter().any(|resource| ignores(resource.item(), Code::UnsafeRemoval))
}

/// A commit cannot annotate an object that it deletes, so the annotation also counts on the
/// owners involved, and on `others`.
fn is_accepted<'a>(
    removal: &Removal<'a>,
    deletion: &Deletion<'a>,
    others: impl IntoIterator<Item = &'a Resource>,
) -> bool {
    let old = [&deletion.owner].into_iter().chain(&deletion.with);
    let old = old.filter_map(|owner| removal.before.manifest(owner));
    let new = removal.after.manifest(&deletion.pruner);
    accepts(old.chain(new).chain([deletion.resource]).chain(others))
}
