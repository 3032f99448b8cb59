//! What can be told of a repository from its files alone, with no build.

mod clusters;
mod holders;
mod outline;
mod search;

pub use clusters::{Discovery, likely_folders};
pub(crate) use holders::objects_in;
pub(crate) use outline::{Outline, Sketch};
pub(crate) use search::ClusterSearch;
