//! A commit wakes every Kustomization of its source at once, so one can build the new files before
//! its parent has given it the new spec, or has deleted it. A build that fails changes nothing.

use std::sync::Arc;

use flux_render::manifest::Skip;
use krm_fn::Value;

use super::force::refused_field;
use super::owners::{Key, Owner};
use super::pruning::{Cause, Deletion, Follows, Removal};
use super::sparing::is_suspended;
use crate::error::Result;
use crate::model::Resource;

/// The fields that say which files a Kustomization builds.
const INPUTS: [&str; 2] = ["path", "components"];
/// The fields that say whether it deletes anything.
const SWITCHES: [&str; 3] = ["prune", "force", "suspend"];

impl<'a> Removal<'a> {
    /// It has to be known by now which Kustomizations are deleted.
    pub(super) fn by_old_specs(&self, follows: Follows<'_>) -> Result<Vec<Deletion<'a>>> {
        let (Self { before, after, .. }, mut deleted) = (self, Vec::new());
        for (owner, build) in &before.builds {
            let Some(cause) = self.stale_spec(owner, follows) else { continue };
            let rebuilt = before.rendering.rebuild(&[build], &after.rendering.snapshot)?;
            let Some(Ok(rebuilt)) = rebuilt.first() else { continue };
            if before.prunes(owner) {
                deleted.extend(self.leaving(owner, rebuilt.iter().map(Arc::as_ref), cause));
            }
            deleted.extend(rebuilt.iter().flat_map(|new| self.by_applying(owner, new)));
        }
        Ok(deleted)
    }

    /// Whether a Kustomization can be Ready with the commit, and yet lack what that gives it.
    pub(super) fn may_build_other_files(&self, owner: &Owner, follows: Follows<'_>) -> bool {
        matches!(self.stale_spec(owner, follows), Some(Cause::OldSpec(_)))
    }

    /// If a Kustomization can meet the commit with a spec that the new revision does not give it,
    /// the cause of what it prunes then.
    fn stale_spec(&self, owner: &Owner, follows: Follows<'_>) -> Option<Cause> {
        let old = self.before.manifest(owner).filter(|old| !is_suspended(old))?;
        let Some(new) = self.after.manifest(owner) else { return Some(Cause::LastBuild) };
        let differs = |field: &&str| {
            let value = |own: &Resource| Value::copy_of(own.item().at(&["spec", field])?).ok();
            value(old) != value(new)
        };
        let ids = owner.id().zip(self.after.parent(owner).and_then(Owner::id));
        if ids.is_some_and(|(own, parent)| own != parent && follows(own, parent)) {
            return None;
        }
        let switched = || SWITCHES.iter().any(differs).then_some(Cause::Left);
        INPUTS.into_iter().find(differs).map(Cause::OldSpec).or_else(switched)
    }

    /// What comes of it if `owner` applies `new` with its old spec.
    fn by_applying(&self, owner: &Owner, new: &Resource) -> Vec<Deletion<'a>> {
        let (Self { before, after, .. }, key) = (self, Key::of(new));
        let Some(old) = before.copies(&key).first().map(|copy| copy.1) else { return Vec::new() };
        let forced = refused_field(old, new).filter(|_| before.forces(owner, [old, new]));

        // Its labels are on the object from then on, whoever had it or is to get it.
        let lets_go = match after.manifest(owner) {
            Some(_) => after.prunes(owner) && after.copies(&key).iter().all(|own| own.0 != *owner),
            None => self.emptying(owner).is_some(),
        };
        let is_taken = lets_go
            && !after.copies(&key).is_empty()
            && Skip::of(new.item()).is_none()
            && !before.is_protected(owner, new);
        let causes = forced.map(Cause::Forced).into_iter().chain(is_taken.then_some(Cause::Taken));
        causes.map(|cause| Deletion::by(owner, old, cause)).collect()
    }
}
