//! One build as a value: an [`Input`] goes to a [`Builder`], and objects come back.

mod additions;
mod aliases;
mod builder;
mod cache;
mod kustomize;
mod lenient;
mod loose_patches;
mod recipe;
mod references;
mod schema;
mod split;
mod stage;
mod stand_ins;
mod unread;

pub(crate) use additions::Additions;
pub use builder::{Builder, Built, Failure, Fault, Input};
pub use cache::Cache;
pub use kustomize::Kustomize;
pub(crate) use loose_patches::with_loose_patches;
pub(crate) use recipe::Recipe;
pub(crate) use references::without_login;
pub use stage::Footprint;
pub(crate) use stage::Stage;
pub(crate) use stand_ins::build_with_stand_ins;
pub use unread::{Unread, UnreadPart};
