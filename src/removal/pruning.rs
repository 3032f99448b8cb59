//! Following a change through every deletion that it causes.

use std::collections::{HashSet, VecDeque};

use flux_render::manifest::Skip;
use indexmap::IndexMap;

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
    /// Other ways in which some of that is deleted, and that would remain if the first were barred.
    further: IndexMap<Key<'a>, Vec<Deletion<'a>>>,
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
    /// The Kustomization leaves Git, but can still build the new commit.
    LastBuild,
    /// The Kustomization can apply it with its old spec, and then loses that spec or is deleted.
    Taken,
    Uninstall(Target),
    /// This immutable field changes under `force`.
    Forced(&'static str),
}

/// Whether one Kustomization applies a commit only after another has.
pub(super) type Follows<'f> = &'f dyn Fn(&Id, &Id) -> bool;

impl<'a> Deletion<'a> {
    pub(super) fn by(owner: &Owner, resource: &'a Resource, cause: Cause) -> Self {
        let (owner, pruner) = (owner.clone(), owner.clone());
        Self { resource, owner, pruner, cause, with: None, container: None }
    }

    fn is_forced(&self) -> bool {
        matches!(self.cause, Cause::Forced(_)) && self.with.is_none()
    }

    /// Whether Helm deletes it from a release that goes on.
    pub(crate) fn is_by_an_upgrade(&self) -> bool {
        matches!(self.pruner, Owner::Release(_)) && self.cause == Cause::Left && self.with.is_none()
    }

    /// Whether what prevents this deletion also prevents another one of the same object.
    fn covers(&self, other: &Self) -> bool {
        let way = |own: &Self| (own.is_forced(), own.is_by_an_upgrade());
        other.container.is_some()
            || way(self) == way(other) && (self.owner == other.owner || self.is_forced())
    }
}

impl<'a> Removal<'a> {
    pub(crate) fn between(
        before: Owners<'a>,
        after: Owners<'a>,
        follows: Follows<'_>,
    ) -> Result<Self> {
        let (deleted, further) = Default::default();
        let mut removal = Self { before, after, deleted, further };
        let first = [removal.uninstalled(), removal.left(), removal.forced()];
        let mut by_owners: VecDeque<_> = first.into_iter().flatten().collect();
        let mut knows_deleted_owners = false;
        // These come last, so that a deletion has the cause that a setting can prevent.
        let mut by_kubernetes = VecDeque::new();
        loop {
            if by_owners.is_empty() && !std::mem::replace(&mut knows_deleted_owners, true) {
                by_owners.extend(removal.by_old_specs(follows)?);
                by_owners.extend(removal.left_a_release_that_is_handed_on());
            }
            let deletion = match by_owners.pop_front() {
                Some(deletion) if removal.is_spared(&deletion, follows) => continue,
                Some(deletion) => deletion,
                None => match by_kubernetes.pop_front() {
                    Some(deletion) => deletion,
                    None => return Ok(removal),
                },
            };
            let (key, before) = (Key::of(deletion.resource), &removal.before);
            if let Some(first) = removal.deleted.get(&key) {
                let further = removal.further.entry(key).or_default();
                if !further.iter().chain([first]).any(|known| known.covers(&deletion)) {
                    further.push(deletion);
                }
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

    /// Each way in which an object is deleted.
    pub(crate) fn all_deletions(&self) -> impl Iterator<Item = &Deletion<'a>> {
        self.deleted.values().chain(self.further.values().flatten())
    }

    /// Controllers look at the object in the cluster, so only the old revision can protect it.
    fn is_spared(&self, deletion: &Deletion<'a>, follows: Follows<'_>) -> bool {
        let Deletion { resource, owner, pruner, cause, with, .. } = deletion;
        if deletion.is_forced() || *cause == Cause::Taken && with.is_none() {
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
                    && (new == pruner && *cause == Cause::Left
                        || follows(pruner, new)
                            && !self.may_build_other_files(&new.into(), follows))
            }
            _ => false,
        };
        self.before.is_protected(owner, resource)
            || self.after.copies(&Key::of(resource)).iter().any(has_labelled)
    }

    /// A Kustomization or a set can get the commit before its spec, so both revisions count.
    pub(super) fn prunes(&self, owner: &Owner) -> bool {
        self.after.prunes(owner) || !matches!(owner, Owner::Release(_)) && self.before.prunes(owner)
    }

    /// What leaves the list of an owner that stays.
    fn left(&self) -> Vec<Deletion<'a>> {
        let pruning = self.after.applied.iter().filter(|(owner, _)| match owner {
            // `by_old_specs` has what it prunes before it gets its new spec.
            Owner::Kustomization(_) => self.after.prunes(owner),
            _ => self.prunes(owner),
        });
        pruning
            .flat_map(|(owner, new)| self.leaving(owner, new.iter().copied(), Cause::Left))
            .collect()
    }

    /// A HelmRelease that takes over a release upgrades it, from the render of the old one.
    fn left_a_release_that_is_handed_on(&self) -> Vec<Deletion<'a>> {
        let handed_on = self.handed_on().filter_map(|(old, new)| {
            let heir = Some(Owner::from(new.id)).filter(|heir| self.after.prunes(heir))?;
            let staying = self.after.applied_by(&heir)?.iter().copied();
            Some(self.leaving(&Owner::from(old.id), staying, Cause::Left))
        });
        handed_on.flatten().collect()
    }

    /// What is on the old list of an owner, and not among `staying`.
    pub(super) fn leaving<'s>(
        &self,
        owner: &Owner,
        staying: impl Iterator<Item = &'s Resource>,
        cause: Cause,
    ) -> Vec<Deletion<'a>> {
        let staying: HashSet<_> = staying.map(Key::of).collect();
        let may_hide_it = self.has_a_new_unread_part(owner);
        let has_left = |resource: &&&'a Resource| {
            let key = Key::of(resource);
            !staying.contains(&key) && (!may_hide_it || self.after.by_key.contains_key(&key))
        };
        let leaving = self.before.applied_by(owner).into_iter().flatten().filter(has_left);
        leaving.map(|resource| Deletion::by(owner, resource, cause)).collect()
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
            let ([(_, old)], [(owner, new)]) = (&copies[..], self.after.copies(key)) else {
                return None;
            };
            let field = refused_field(old, new)?;
            let is_forced = self.after.forces(owner, [old, new]);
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

    /// The releases that a HelmRelease of another name takes over, or is meant to.
    fn handed_on(&self) -> impl Iterator<Item = (&Release<'a>, &Release<'a>)> {
        let (before, after) = (&self.before.releases, &self.after.releases);
        before.values().filter(|old| !after.contains_key(old.id)).filter_map(|old| {
            let mut added = after.values().filter(|new| !before.contains_key(new.id));
            let same = after.values().find(|new| old.is_stored_as(new));
            let alike = || added.find(|new| self.is_uninstalled(old) && old.lives_on_as(new));
            Some((old, same.or_else(alike)?))
        })
    }

    /// Those of them that are uninstalled.
    pub(crate) fn renamed(&self) -> impl Iterator<Item = (&Release<'a>, &Release<'a>)> {
        self.handed_on().filter(|(old, _)| self.is_uninstalled(old))
    }

    fn is_uninstalled(&self, release: &Release<'a>) -> bool {
        self.emptying(&Owner::from(release.id)).is_some()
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
