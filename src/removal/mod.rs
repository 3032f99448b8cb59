//! What Flux deletes when a cluster goes from one revision to the next, by kustomize-controller's rules.

mod finalizing;
mod owners;
mod pruning;

pub(crate) use finalizing::deletion_needs_provider;
pub(crate) use owners::{Key, Owners};
pub(crate) use pruning::{Deletion, Removal};
