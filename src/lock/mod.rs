//! The lock: a plan as built-in kustomize patches, which stock Flux applies.
//!
//! Nothing here writes. It works out the files, and proves them by building again.

mod charts;
mod drift;
mod files;
mod folder;
mod format;
mod guards;
mod judgement;
mod link;
mod locker;
mod merges;
mod on_disk;
mod patches;
mod proof;
mod proven;
mod spelling;
mod unlock;

pub(crate) use charts::LackingCharts;
pub(crate) use drift::Drift;
pub(crate) use guards::needs_create;
pub(crate) use judgement::Judged;
pub(crate) use locker::Locker;
pub(crate) use on_disk::LockFiles;
pub(crate) use unlock::Unlocking;
