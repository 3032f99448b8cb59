//! What can be told of a repository from its files alone, with no build.

mod clusters;
mod outline;

pub use clusters::{Discovery, likely_folders};
pub(crate) use outline::{Outline, Sketch};
