//! Following a change through every deletion that it causes.

use std::collections::{HashSet, VecDeque};

use flux_render::manifest::Skip;
use indexmap::IndexMap;
use krm_fn::Value;

use super::force::refused_field;
use super::owners::{Key, Owner, Owners};
use super::release::{Release, Target};
use super::sparing::{emptied_with, is_suspended};
use crate::error::Result;
use crate::model::{Id, Resource};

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
    pub(crate) owner: Owner,
    /// The owner that stays, and that sets off this deletion.
    pub(crate) pruner: Owner,
    pub(crate) cause: Cause,
    /// The owner that `pruner` deletes, if this resource is deleted along with that one.
    pub(crate) with: Option<Owner>,
    /// The Namespace or the CRD whose deletion leads to this one.
    pub(crate) container: Option<&'a Resource>,
}

/// Why an owner that stays deletes something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// It has left the build, the render or the set.
    Left,
    /// The Kustomization can build the new commit with the old value of this field.
    OldSpec(&'static str),
    /// The Kustomization leaves its objects when it is deleted, but can build the new commit first.
    LastBuild,
    Uninstall(Target),
    /// This immutable field changes under `force`.
    Forced(&'static str),
}

/// Whether one Kustomization applies a commit only after another has.
type Follows<'f> = &'f dyn Fn(&Id, &Id) -> bool;

impl<'a> Deletion<'a> {
    fn by(owner: &Owner, resource: &'a Resource, cause: Cause) -> Self {
        let (owner, pruner) = (owner.clone(), owner.clone());
        Self { resource, owner, pruner, cause, with: None, container: None }
    }
}

impl<'a> Removal<'a> {
    pub(crate) fn between(
        before: Owners<'a>,
        after: Owners<'a>,
        follows: Follows<'_>,
    ) -> Result<Self> {
        let mut removal = Self { before, after, deleted: IndexMap::new() };
        let first = [removal.uninstalled(), removal.left(), removal.left_the_old_spec(follows)?];
        let mut by_owners: VecDeque<_> =
            first.into_iter().flatten().chain(removal.forced()).collect();
        // These come last, so that a deletion has the cause that a setting can prevent.
        let mut by_kubernetes = VecDeque::new();
        loop {
            let (deletion, is_spared) = match by_owners.pop_front() {
                Some(deletion) => (deletion.clone(), removal.is_spared(&deletion, follows)),
                None => match by_kubernetes.pop_front() {
                    Some(deletion) => (deletion, false),
                    None => return Ok(removal),
                },
            };
            let (key, before) = (Key::of(deletion.resource), &removal.before);
            if is_spared || removal.deleted.contains_key(&key) {
                continue;
            }
            if let Some(owner) = emptied_with(deletion.resource) {
                let with = deletion.with.clone().or(Some(owner.clone()));
                by_owners.extend(before.applied_by(&owner).into_iter().flatten().map(|resource| {
                    Deletion {
                        resource,
                        owner: owner.clone(),
                        with: with.clone(),
                        ..deletion.clone()
                    }
                }));
            }
            let container = deletion.container.or(Some(deletion.resource));
            by_kubernetes.extend(before.contents(deletion.resource).into_iter().map(
                |(owner, resource)| Deletion {
                    resource,
                    owner: owner.clone(),
                    container,
                    ..deletion.clone()
                },
            ));
            removal.deleted.insert(key, deletion);
        }
    }

    /// Controllers look at the object in the cluster, so only the old revision can protect it.
    fn is_spared(&self, deletion: &Deletion<'a>, follows: Follows<'_>) -> bool {
        let Deletion { resource, owner, pruner, cause, with, .. } = deletion;
        if matches!(cause, Cause::Forced(_)) && with.is_none() {
            return false;
        }
        // A Kustomization leaves what has the labels of another. Helm does not ask.
        let has_labelled = |(new, manifest): &(Owner, &Resource)| match (owner, pruner, new) {
            (
                Owner::Kustomization(old),
                Owner::Kustomization(pruner),
                Owner::Kustomization(new),
            ) => {
                new != old
                    && Skip::of(manifest.item()).is_none()
                    && (new == pruner && *cause == Cause::Left || follows(pruner, new))
            }
            _ => false,
        };
        self.before.is_protected(owner, resource)
            || self.after.by_key.get(&Key::of(resource)).into_iter().flatten().any(has_labelled)
    }

    /// A Kustomization or a set can get the commit before its spec, so both revisions count.
    pub(super) fn prunes(&self, owner: &Owner) -> bool {
        self.after.prunes(owner) || !matches!(owner, Owner::Release(_)) && self.before.prunes(owner)
    }

    /// What leaves the list of an owner that stays.
    fn left(&self) -> Vec<Deletion<'a>> {
        let mut left = Vec::new();
        for (owner, resources) in self.before.applied.iter().filter(|own| self.prunes(own.0)) {
            let Some(staying) = self.after.applied.get(owner) else { continue };
            let staying: HashSet<_> = staying.iter().map(|resource| Key::of(resource)).collect();
            let may_hide_it = self.has_a_new_unread_part(owner);
            let has_left = |resource: &&&'a Resource| {
                let key = Key::of(resource);
                !staying.contains(&key) && (!may_hide_it || self.after.by_key.contains_key(&key))
            };
            let leaving = resources.iter().filter(has_left);
            left.extend(leaving.map(|resource| Deletion::by(owner, resource, Cause::Left)));
        }
        left
    }

    /// A commit wakes every Kustomization of its source at once, so one can build the new files
    /// before its parent has given it the new spec. A build that fails prunes nothing.
    fn left_the_old_spec(&self, follows: Follows<'_>) -> Result<Vec<Deletion<'a>>> {
        let (Self { before, after, .. }, mut left) = (self, Vec::new());
        for (owner, build) in before.builds.iter().filter(|own| before.prunes(own.0)) {
            let Some(cause) = self.stale_spec(owner, follows) else { continue };
            let rebuilt = before.rendering.rebuild(&[build], &after.rendering.snapshot)?;
            let Some(Ok(staying)) = rebuilt.first() else { continue };
            let staying: HashSet<_> = staying.iter().map(|resource| Key::of(resource)).collect();
            let leaving = build.resources.iter().filter(|own| !staying.contains(&Key::of(own)));
            left.extend(leaving.map(|own| Deletion::by(owner, own, cause)));
        }
        Ok(left)
    }

    /// Why a Kustomization may build the new commit in another way than the new revision says.
    fn stale_spec(&self, owner: &Owner, follows: Follows<'_>) -> Option<Cause> {
        let old = self.before.manifest(owner)?;
        let Some(new) = self.after.manifest(owner) else {
            return emptied_with(old).is_none().then_some(Cause::LastBuild);
        };
        let field = ["path", "components"].into_iter().find(|field| {
            let value = |own: &Resource| Value::copy_of(own.item().at(&["spec", field])?).ok();
            value(old) != value(new)
        })?;
        let ids = owner.id().zip(self.after.parent(owner).and_then(Owner::id));
        let is_late = ids.is_some_and(|(own, parent)| own != parent && follows(own, parent));
        (!is_late).then_some(Cause::OldSpec(field))
    }

    fn uninstalled(&self) -> Vec<Deletion<'a>> {
        let mut deleted = Vec::new();
        for (old, _, target) in self.retargeted() {
            let owner = Owner::from(old.id);
            let all = self.before.applied_by(&owner).into_iter().flatten();
            deleted.extend(all.map(|own| Deletion::by(&owner, own, Cause::Uninstall(target))));
        }
        deleted
    }

    fn forced(&self) -> Vec<Deletion<'a>> {
        let forced = self.before.by_key.iter().filter_map(|(key, copies)| {
            // Copies that differ undo each other already.
            let ([(old_owner, old)], [(owner, new)]) =
                (&copies[..], &self.after.by_key.get(key)?[..])
            else {
                return None;
            };
            let field = refused_field(old, new)?;
            let is_forced = self.after.forces(owner, new)
                || old_owner == owner && self.before.forces(owner, old);
            let is_applied = !self.after.manifest(owner).is_some_and(is_suspended);
            (is_forced && is_applied).then(|| Deletion::by(owner, old, Cause::Forced(field)))
        });
        forced.collect()
    }

    /// The HelmReleases that stay and uninstall all the same, as they were and as they are.
    pub(crate) fn retargeted(&self) -> impl Iterator<Item = (&Release<'a>, &Release<'a>, Target)> {
        self.before.releases.values().filter_map(|old| {
            let new = self.after.releases.get(old.id).filter(|new| !is_suspended(new.manifest))?;
            Some((old, new, old.changed_target(new)?))
        })
    }

    /// The releases that are uninstalled while a HelmRelease of another name takes their place.
    pub(crate) fn renamed(&self) -> impl Iterator<Item = (&Release<'a>, &Release<'a>)> {
        let (before, after) = (&self.before.releases, &self.after.releases);
        let gone = before.values().filter(|old| {
            !after.contains_key(old.id) && self.emptying(&Owner::from(old.id)).is_some()
        });
        gone.filter_map(|old| {
            let mut added = after.values().filter(|new| !before.contains_key(new.id));
            let same = after.values().find(|new| old.is_stored_as(new));
            Some((old, same.or_else(|| added.find(|new| old.lives_on_as(new)))?))
        })
    }

    /// The deletion of an owner, if that deletes all that it has applied.
    pub(crate) fn emptying(&self, owner: &Owner) -> Option<&Deletion<'a>> {
        let manifest = self.before.manifest(owner).filter(|own| emptied_with(own).is_some())?;
        self.deleted.get(&Key::of(manifest))
    }

    /// The deletion of a resource or of its release, unless the new revision creates that again.
    pub(crate) fn end_of(&self, resource: &'a Resource) -> Option<&Deletion<'a>> {
        let end = |resource: &'a Resource| {
            let key = Key::of(resource);
            // A suspended release is not uninstalled.
            let is_final = !self.after.by_key.contains_key(&key) && !is_suspended(resource);
            self.deleted.get(&key).filter(|_| is_final)
        };
        let applier = resource.applier.as_ref().map(Owner::from);
        let release = applier.filter(|own| matches!(own, Owner::Release(_)));
        release.and_then(|own| end(self.before.manifest(&own)?)).or_else(|| end(resource))
    }

    /// Each resource that changes owner, with its old owner and its new one.
    pub(crate) fn moved(&self) -> impl Iterator<Item = (&'a Resource, &Owner, &Owner)> {
        self.before.by_key.iter().filter_map(|(key, old)| {
            let new = self.after.by_key.get(key)?;
            let stays = old.iter().any(|(owner, _)| new.iter().any(|(other, _)| other == owner));
            (!stays).then(|| (new[0].1, &old[0].0, &new[0].0))
        })
    }
}
