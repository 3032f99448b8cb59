//! What a repository holds beside the clusters that were rendered.

use std::collections::BTreeMap;

use crate::site::Site;

/// What builds that were not rendered use. A change there would reach them unseen.
#[derive(Debug, Default)]
pub struct Outside {
    /// The folders that they build, each with what leads there.
    pub folders: BTreeMap<String, Site>,
    /// The files that they read, each with one that does.
    pub files: BTreeMap<String, UnreadBuild>,
    /// Each file or folder that could hold another cluster and cannot be read, with the cause.
    pub unreadable: Vec<(String, String)>,
}

/// A build that was not rendered.
#[derive(Debug, Clone)]
pub struct UnreadBuild {
    /// The folder that it builds.
    pub folder: String,
    /// What leads there.
    pub site: Site,
}

/// A folder that leads to releases, Kustomizations or ResourceSets which were not read.
#[derive(Debug)]
pub struct UnreachedFolder {
    /// Its path.
    pub folder: String,
    /// Whether they would be read if it were a bootstrap folder. If not, its build leaves them out.
    pub could_be_a_cluster: bool,
    /// Each file, with how many of them it holds.
    pub files: Vec<(String, usize)>,
}
