//! What can be told of a repository from its files alone, with no build.

mod clusters;
mod count;
mod scanner;
mod search;

pub use clusters::{Discovery, likely_folders};
pub(crate) use count::objects_in;
pub(crate) use scanner::{FoundKustomization, Scanner};
pub(crate) use search::ClusterSearch;
