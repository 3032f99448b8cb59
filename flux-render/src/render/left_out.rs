//! What a repository holds beside the clusters that were rendered.

use std::collections::BTreeMap;

use crate::site::Site;

/// What builds that were not rendered use. A change there would reach them unseen.
#[derive(Debug, Default)]
pub struct Outside {
    /// The folders that they build, each with the manifest that asks for it.
    pub folders: BTreeMap<String, Site>,
    /// The files that they read, each with one build that reads it.
    pub files: BTreeMap<String, UnreadBuild>,
    /// Each file or folder that could hold another cluster and cannot be read, with the cause.
    pub unreadable: Vec<(String, String)>,
}

/// A build that was not rendered.
#[derive(Debug, Clone)]
pub struct UnreadBuild {
    /// The folder that it builds.
    pub folder: String,
    /// The manifest that asks for it.
    pub site: Site,
}

/// A folder that leads to releases, Kustomizations or ResourceSets which were not read.
#[derive(Debug)]
pub struct UnreachedFolder {
    /// Its path.
    pub folder: String,
    /// Whether reading it as a bootstrap folder would reach them. If not, its kustomization file
    /// does not list them.
    pub could_be_a_cluster: bool,
    /// Each file, with how many of them it holds.
    pub files: Vec<(String, usize)>,
}
