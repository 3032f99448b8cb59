//! Reading a repository as Flux would, and writing to it.
//!
//! A [`Tree`] is what Git has, an artifact what Flux receives of it, a build what kustomize makes
//! of that, and an [`Output`] what Flux applies.

mod address;
mod artifact;
mod build;
mod compare;
mod discover;
mod git;
mod glob;
mod inventory;
mod job;
mod not_read;
mod operator;
mod origin;
mod outline;
mod output;
pub(crate) mod path;
mod reader;
mod settings;
mod shared;
mod sources;
mod substitute;
mod tree;
mod unread;
mod walk;
mod work_tree;
mod write;

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

pub(crate) use artifact::Snapshot;
use build::Footprint;
#[cfg(test)]
pub(crate) use build::Recorded;
pub(crate) use build::{Builder, Cache, Failure, Kustomize};
pub(crate) use compare::{Difference, difference};
pub(crate) use discover::{Discovery, likely_folders};
pub(crate) use git::{Git, work_tree_around};
use job::Job;
pub(crate) use job::Runner;
pub(crate) use output::{Manifest, Output, Resource};
use sources::NamedSources;
pub(crate) use substitute::variables_in;
pub(crate) use tree::{Changes, Entry, File, KUSTOMIZATION_NAMES, Tree, is_yaml};
use unread::Unread;
pub(crate) use work_tree::WorkTree;
pub(crate) use write::{FileChange, TEMPORARY_PREFIX};

use crate::error::Result;
use crate::finding::Finding;
use crate::flux::{Id, ManifestId};

/// The builds of some clusters, and what it takes to repeat them.
pub(crate) struct Repository {
    pub(crate) snapshot: Snapshot,
    pub(crate) builds: Vec<Build>,
    /// The Kustomizations that were not followed.
    pub(crate) unfollowed: Vec<Id>,
    /// What may hide objects that Flux applies. A command that writes refuses with these.
    pub(crate) blind_spots: Vec<Finding>,
    pub(crate) found: Found,
    runner: Runner,
    /// The sources that the user has named for each cluster, and the names of their own.
    named_sources: Vec<NamedSources>,
    own_sources: HashSet<String>,
    /// The files of all builds, failed ones too.
    reached: HashSet<String>,
    unread: OnceLock<Unread>,
}

/// What the repository told, where the user did not.
#[derive(Debug, Default)]
pub(crate) struct Found {
    /// Sources that are this repository by their URL.
    pub(crate) sources: BTreeSet<String>,
    /// The ConfigMaps and Secrets that gave variables.
    pub(crate) settings: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BuildId(usize);

/// A place among the clusters that were read, and so among their plans.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ClusterId(usize);

impl ClusterId {
    pub(crate) fn of<T>(self, each: &[T]) -> &T {
        &each[self.0]
    }

    pub(crate) fn of_mut<T>(self, each: &mut [T]) -> &mut T {
        &mut each[self.0]
    }
}

#[derive(Debug)]
pub(crate) struct Build {
    pub(crate) id: BuildId,
    pub(crate) job: Job,
    /// The bootstrap folder that led to it.
    pub(crate) entry: String,
    /// The Kustomizations that led to it, its own last.
    pub(crate) via: Vec<Id>,
    pub(crate) cluster: ClusterId,
    /// Where its manifests begin among the objects of that cluster.
    first_manifest: ManifestId,
    pub(crate) output: Output,
    pub(crate) footprint: Arc<Footprint>,
}

impl Build {
    pub(crate) fn manifests(&self) -> impl Iterator<Item = (ManifestId, &Manifest)> {
        let ids = (self.first_manifest.0..).map(ManifestId);
        ids.zip(self.output.manifests.iter().map(|manifest| &**manifest))
    }
}

impl Repository {
    /// Repeats some builds on other files.
    pub(crate) fn rebuild(
        &self,
        builds: &[&Build],
        snapshot: &Snapshot,
    ) -> Result<Vec<Result<Output, Failure>>> {
        self.runner.each(builds, |build| {
            self.runner.read(&build.job, &self.runner.build(&build.job.target, snapshot, false))
        })
    }

    /// Whether the build of a bootstrap folder gave any result.
    pub(crate) fn has_built(&self, entry: &str) -> bool {
        self.builds.iter().any(|build| build.entry == entry)
    }

    pub(crate) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.builds.iter().flat_map(|build| &build.output.resources).map(|resource| &**resource)
    }
}
