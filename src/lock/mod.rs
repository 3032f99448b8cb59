//! Where `lock` places a wait: as a built-in kustomize patch, which stock Flux applies.

mod drift;
mod files;
mod folder;
mod format;
mod guards;
mod harm;
mod in_force;
mod link;
mod locker;
mod merges;
mod on_disk;
mod patches;
mod placer;
mod spelling;
mod unlock;

pub(crate) use drift::Drift;
pub(crate) use guards::needs_create;
pub(crate) use in_force::note_what_locks_give;
pub(crate) use locker::Locker;
pub(crate) use on_disk::LockFiles;
pub(crate) use unlock::Unlocking;
