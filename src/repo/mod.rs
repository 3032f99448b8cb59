//! Reading a repository as Flux would, and writing to it.

mod additions;
mod build;
mod compare;
mod excluded;
mod kustomize;
mod origin;
pub(crate) mod path;
mod reader;
mod references;
mod sources;
mod stage;
mod substitute;
mod tree;
mod unread;
mod write;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use build::Job;
pub(crate) use build::{Manifest, Output};
pub(crate) use compare::difference;
pub(crate) use excluded::{Excluded, work_tree_around};
use itertools::Itertools;
pub(crate) use kustomize::Kustomize;
use reader::Reader;
use sources::Sources;
pub(crate) use stage::Failure;
use stage::Footprint;
pub(crate) use tree::{Changes, KUSTOMIZATION_NAMES, Tree};
use unread::Unread;
pub(crate) use write::{FileChange, TEMPORARY_PREFIX, write};

use crate::config::ClusterSpec;
use crate::error::Result;
use crate::finding::Finding;
use crate::flux::{Cluster, Id};

/// The builds of some clusters, and what it takes to repeat them.
pub(crate) struct Repository {
    pub(crate) tree: Arc<Tree>,
    pub(crate) builds: Vec<Build>,
    /// The Kustomizations that were not followed.
    pub(crate) unfollowed: Vec<Id>,
    kustomize: Kustomize,
    wave_keys: Vec<String>,
    sources: Vec<Sources>,
    /// The files of all builds, failed ones too.
    reached: HashSet<String>,
    unread: OnceLock<Unread>,
}

#[derive(Debug)]
pub(crate) struct Build {
    pub(crate) job: Job,
    /// The bootstrap folder that led to it.
    pub(crate) entry: String,
    /// The Kustomizations that led to it, its own last.
    pub(crate) via: Vec<Id>,
    pub(crate) cluster: usize,
    /// Where its manifests stand among the objects of that cluster.
    pub(crate) copies: Range<usize>,
    pub(crate) output: Output,
    pub(crate) footprint: Footprint,
}

impl Repository {
    /// The `path` of each spec is a folder of `tree`.
    pub(crate) fn read(
        tree: Tree,
        kustomize: Kustomize,
        specs: &[ClusterSpec],
        wave_keys: Vec<String>,
        findings: &mut Vec<Finding>,
    ) -> Result<(Self, Vec<Cluster>)> {
        let (builds, unfollowed, sources, reached, unread) = Default::default();
        let mut repository = Self {
            tree: Arc::new(tree),
            builds,
            unfollowed,
            kustomize,
            wave_keys,
            sources,
            reached,
            unread,
        };
        let mut clusters = Vec::new();
        for spec in specs {
            let sources = Reader::new(&mut repository, spec, &mut clusters, findings)?.read()?;
            repository.sources.push(sources);
        }
        repository.mark_shared_folders(&mut clusters);
        findings.extend(repository.left_out());
        Ok((repository, clusters))
    }

    /// Repeats some builds on other files.
    pub(crate) fn rebuild(
        &self,
        builds: &[usize],
        tree: &Arc<Tree>,
    ) -> Result<Vec<Result<Output, Failure>>> {
        let jobs = builds.iter().map(|&build| &self.builds[build].job).collect_vec();
        Ok(self.run(&jobs, tree)?.into_iter().map(|(output, _)| output).collect())
    }

    fn run(
        &self,
        jobs: &[&Job],
        tree: &Arc<Tree>,
    ) -> Result<Vec<(Result<Output, Failure>, Footprint)>> {
        self.kustomize.each(jobs, |job| job.run(&self.kustomize, tree, &self.wave_keys))
    }

    /// One lock serves every cluster that builds a folder, so it may name only what all of them have.
    fn mark_shared_folders(&self, clusters: &mut [Cluster]) {
        let ids = clusters
            .iter()
            .map(|cluster| {
                cluster.objects.iter().map(|object| object.id.clone()).collect::<HashSet<_>>()
            })
            .collect_vec();
        let by_folder = self
            .builds
            .iter()
            .filter_map(|build| Some((build.output.folder.as_ref()?, build)))
            .into_group_map();
        let mut common = HashMap::<_, Arc<HashSet<Id>>>::new();
        for builds in by_folder.values() {
            let sharing = builds.iter().map(|build| build.cluster).sorted().dedup().collect_vec();
            let [first, others @ ..] = &sharing[..] else { continue };
            if others.is_empty() {
                continue;
            }
            let in_all = || {
                Arc::new(
                    ids[*first]
                        .iter()
                        .filter(|id| others.iter().all(|other| ids[*other].contains(id)))
                        .cloned()
                        .collect(),
                )
            };
            let peers = common.entry(sharing.clone()).or_insert_with(in_all);
            for build in builds {
                // A neighbour whose name holds a variable is written as that template.
                let is_everywhere = |manifest: &&Manifest| {
                    builds.iter().all(|other| {
                        other
                            .output
                            .manifests
                            .iter()
                            .any(|twin| twin.raw_id.name == manifest.raw_id.name)
                    })
                };
                let neighbours = build
                    .output
                    .manifests
                    .iter()
                    .filter(|manifest| !peers.contains(&manifest.object.id))
                    .filter(is_everywhere);
                let mut peers = Arc::clone(peers);
                for neighbour in neighbours.collect_vec() {
                    Arc::make_mut(&mut peers).insert(neighbour.object.id.clone());
                }
                for object in &mut clusters[build.cluster].objects[build.copies.clone()] {
                    object.in_every_cluster = Some(Arc::clone(&peers));
                }
            }
        }
    }
}
