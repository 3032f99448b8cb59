//! What can be told of a repository from its files alone, with no build.

mod bicep;
mod clusters;
mod command;
mod count;
#[cfg(fuzzing)]
pub mod fuzzing;
mod helmfile;
mod launch;
mod scanner;
mod search;
mod terraform;

pub use clusters::{Discovery, likely_folders};
pub(crate) use count::objects_in;
pub use helmfile::EarlyRelease;
pub(crate) use helmfile::Helmfiles;
pub(crate) use scanner::{FoundKustomization, Scanner};
pub(crate) use search::ClusterSearch;
