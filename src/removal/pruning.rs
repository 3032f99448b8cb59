//! Following a change through every deletion that it causes.

use std::collections::{HashSet, VecDeque};

use flux_render::manifest::is_never_pruned;
use indexmap::IndexMap;
use itertools::Itertools;

use super::owners::{Key, Owners, deletes_its_resources, is_suspended};
use crate::model::{Id, Kind, Resource};

pub(crate) struct Removal<'a> {
    pub(crate) before: Owners<'a>,
    pub(crate) after: Owners<'a>,
    /// All that Flux may delete, whether or not the new revision has it too.
    pub(crate) deleted: IndexMap<Key<'a>, Deletion<'a>>,
}

#[derive(Clone)]
pub(crate) struct Deletion<'a> {
    /// As the old revision has it.
    pub(crate) resource: &'a Resource,
    pub(crate) owner: Id,
    /// The Kustomization that stays, and whose pruning causes this deletion.
    pub(crate) pruner: Id,
    /// The Kustomization that `pruner` prunes, if this resource is deleted along with that one.
    pub(crate) with: Option<&'a Id>,
}

impl<'a> Removal<'a> {
    /// `follows` says whether one Kustomization applies a commit only after another has.
    pub(crate) fn between(
        before: Owners<'a>,
        after: Owners<'a>,
        follows: impl Fn(&Id, &Id) -> bool,
    ) -> Self {
        let mut removal = Self { before, after, deleted: IndexMap::new() };
        let mut pending = removal.pruned();
        let by_namespace = removal
            .before
            .by_key
            .iter()
            .filter(|(key, _)| key.header.kind == Kind::Kustomization.name());
        let by_namespace = by_namespace.into_group_map_by(|(key, _)| key.namespace());
        while let Some(deletion) = pending.pop_front() {
            let (key, Deletion { resource, pruner, .. }) = (Key::of(deletion.resource), &deletion);
            // Flux does not delete an object that another Kustomization has already labelled.
            let mut new_owners = removal.after.by_key.get(&key).into_iter().flatten();
            let is_taken_over = new_owners.any(|(owner, _)| {
                *owner != deletion.owner && (owner == pruner || follows(pruner, owner))
            });
            if is_taken_over
                || is_never_pruned(resource.item())
                || removal.deleted.contains_key(&key)
            {
                continue;
            }
            let inside =
                by_namespace.get(&key).into_iter().flatten().map(|(_, copies)| copies[0].1);
            for kustomization in
                inside.chain([*resource]).filter(|resource| deletes_its_resources(resource))
            {
                let Some(id) =
                    kustomization.id.as_ref().filter(|id| id.kind == Kind::Kustomization)
                else {
                    continue;
                };
                pending.extend(removal.before.applied.get(id).into_iter().flatten().map(
                    |resource| Deletion {
                        resource,
                        owner: id.clone(),
                        pruner: pruner.clone(),
                        with: deletion.with.or(Some(id)),
                    },
                ));
            }
            removal.deleted.insert(key, deletion);
        }
        removal
    }

    /// What leaves the build of a Kustomization that stays.
    fn pruned(&self) -> VecDeque<Deletion<'a>> {
        let (Self { before, after, .. }, mut pruned) = (self, VecDeque::new());
        for (owner, resources) in &before.applied {
            // A Kustomization can apply the commit before its parent has updated its spec.
            let prunes = before.prunes(owner) || after.prunes(owner);
            let Some(staying) =
                after.applied.get(owner).filter(|_| prunes && !self.has_a_new_unread_part(owner))
            else {
                continue;
            };
            let staying: HashSet<_> = staying.iter().map(|resource| Key::of(resource)).collect();
            let leaving = resources.iter().filter(|resource| !staying.contains(&Key::of(resource)));
            pruned.extend(leaving.map(|resource| Deletion {
                resource,
                owner: owner.clone(),
                pruner: owner.clone(),
                with: None,
            }));
        }
        pruned
    }

    /// If so, a resource that seems to have left the build may only have moved to that part.
    fn has_a_new_unread_part(&self, owner: &Id) -> bool {
        let mut parts = self.after.unread.get(owner).into_iter().flatten();
        parts.any(|part| self.before.unread.get(owner).is_none_or(|old| !old.contains(part)))
    }

    /// Whether the new revision has an unread part that the old one did not have.
    pub(crate) fn has_any_new_unread_part(&self) -> bool {
        self.after.unread.keys().any(|owner| self.has_a_new_unread_part(owner))
    }

    /// The deletion of a resource or of its release, unless the new revision creates that again.
    pub(crate) fn end_of(&self, resource: &'a Resource) -> Option<&Deletion<'a>> {
        let release = resource.applier.as_ref().filter(|id| id.kind == Kind::HelmRelease);
        let resource = release.map_or(Some(resource), |id| self.before.manifest(id))?;
        let key = Key::of(resource);
        // A suspended release is not uninstalled.
        self.deleted
            .get(&key)
            .filter(|_| !self.after.by_key.contains_key(&key) && !is_suspended(resource))
    }

    /// Each resource that changes owner, with its old owner and its new one.
    pub(crate) fn moved(&self) -> impl Iterator<Item = (&'a Resource, &Id, &Id)> {
        self.before.by_key.iter().filter_map(|(key, old)| {
            let new = self.after.by_key.get(key)?;
            let stays = old.iter().any(|(owner, _)| new.iter().any(|(other, _)| other == owner));
            (!stays).then(|| (new[0].1, &old[0].0, &new[0].0))
        })
    }
}
