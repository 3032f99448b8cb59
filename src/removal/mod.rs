//! What is deleted when a cluster goes from one revision to the next.
//!
//! ```text
//! revision ──► Owners: all that exists, each with its owner
//! two of those ──► Removal: what an owner lets go, and all that goes with that
//! ```

mod finalizing;
mod force;
mod harmless;
mod old_spec;
mod owners;
mod pruning;
mod release;
mod sparing;
mod tables;
mod unread;

pub(crate) use finalizing::deletion_needs_provider;
pub(crate) use harmless::is_harmless;
pub(crate) use owners::{Key, Owner, Owners, defined_kind};
pub(crate) use pruning::{Cause, Deletion, Removal};
pub(crate) use release::{Release, Target};
pub(crate) use sparing::is_suspended;
pub(crate) use unread::{UnreadLoss, changed_files, is_lacking};
