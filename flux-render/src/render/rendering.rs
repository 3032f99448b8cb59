//! All that some clusters would apply, and what it takes to build any of it again.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use indexmap::IndexSet;
use once_cell::race::OnceBox;

use super::destination::ClusterName;
use super::job::Job;
use super::left_out::{Outside, UnreachedFolder};
use super::missing_tool::MissingTool;
use super::neighbours::Neighbours;
use super::rendered_chart::RenderedChart;
use super::renderer::Renderer;
use super::resource::Resource;
use super::resource_set::ResourceSet;
use crate::artifact::{Artifact, NamedSources, Sign, Snapshot};
use crate::build::{Failure, Footprint, Recipe, UnreadPart};
use crate::discover::EarlyRelease;
use crate::error::{Error, Result};
use crate::manifest::{Id, SourceRef};
use crate::substitute::Mode;
use crate::tree::File;

/// What Flux would apply from one state of a repository.
pub struct Rendering {
    /// The files that it was made from.
    pub snapshot: Snapshot,
    /// Each bootstrapped cluster, followed by those that it reaches through `kubeConfig`.
    pub clusters: Vec<RenderedCluster>,
    /// The builds that gave a result, each after the one that asked for it.
    pub builds: Vec<Build>,
    /// The folders that were guessed to be clusters and do not build, each with the cause.
    pub failed_guesses: Vec<(String, Failure)>,
    /// The helmfiles that may start Flux and were not read, each with the words that say why.
    pub unread_helmfiles: Vec<(String, String)>,
    /// The folders other than the root at which the paths of a source start.
    pub found_tops: BTreeSet<String>,
    /// The sources that were found to be this repository, by their URL or their paths.
    pub found_sources: BTreeSet<String>,
    /// The ConfigMaps and Secrets that gave variables, as `Kind name`.
    pub found_settings: BTreeSet<String>,
    pub(crate) renderer: Renderer,
    /// The sources that the user has named for each cluster.
    pub(super) named_sources: Vec<NamedSources>,
    /// The names of the sources that the clusters are bootstrapped from.
    pub(super) own_sources: HashSet<String>,
    /// The files of all builds, failed ones too.
    pub(super) reached: HashSet<String>,
    /// The Kustomizations that were not followed.
    pub(super) unfollowed: Vec<Arc<Resource>>,
    /// The builds that failed.
    pub(super) failed: IndexSet<Recipe>,
    /// These three searches run on all cores, and are asked for from any. A thread that waited for
    /// another could end up waiting for itself, so they have no lock: the first answer counts.
    pub(super) all_unread: OnceBox<Outside>,
    pub(super) behind_failures: OnceBox<Outside>,
    pub(super) unreached: OnceBox<Vec<UnreachedFolder>>,
    /// The releases whose charts were not rendered for want of a tool, by that tool.
    pub(crate) lacking_tools: BTreeMap<MissingTool, BTreeSet<Id>>,
    /// The first tool that died on a build outside the clusters, as a message and a help.
    pub(super) late_error: OnceLock<(String, String)>,
}

/// What is known of a cluster beside its builds.
#[derive(Debug, Clone)]
pub struct RenderedCluster {
    /// Unique among the clusters.
    pub name: ClusterName,
    /// If this is empty, an object that is in no build does not exist.
    pub unread_parts: Vec<UnreadPart>,
    /// What a FluxInstance, a chart or an unread template creates. Only their names are known.
    pub operator_made: Vec<Id>,
    /// The source of its bootstrap folder. A cluster behind a `kubeConfig` has none.
    pub source: Option<SourceRef>,
    /// Whether flux-operator bootstraps it.
    pub has_operator: bool,
    /// The Secret with which flux-operator logs in to its source, if there is one.
    pub login: Option<String>,
    /// Why it is taken for a cluster.
    pub sign: Sign,
    /// What helmfiles install before Flux.
    pub early_releases: Vec<EarlyRelease>,
    /// Those of its releases that [`Charts`](crate::Charts) has rendered.
    pub charts: Vec<RenderedChart>,
    /// The sources of its charts that are this repository.
    pub(super) chart_sources: HashMap<SourceRef, Artifact>,
}

/// An index into [`Rendering::clusters`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId(pub usize);

/// An index into [`Rendering::builds`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BuildId(pub(super) usize);

/// What one Kustomization applies, or a bootstrap folder holds.
#[derive(Debug)]
pub struct Build {
    /// Its index.
    pub id: BuildId,
    /// The cluster that its resources land in.
    pub cluster: ClusterId,
    /// The bootstrap folder that led to it.
    pub bootstrap: String,
    /// The Kustomizations that led to it, its own last. The bootstrap folder has none.
    pub via: Vec<Id>,
    /// Whether the Kustomization that asks for it lives in another cluster.
    pub is_remote: bool,
    /// The folder of the repository that was built. A folder that an ArtifactGenerator makes may
    /// have none.
    pub folder: Option<String>,
    /// In kustomize's order.
    pub resources: Vec<Arc<Resource>>,
    /// Those among them that are ResourceSets, with what they make.
    pub sets: Vec<ResourceSet>,
    /// The Flux objects that the charts of its releases make, without their values. For a cluster of
    /// [layers](crate::Layer), the first build has their Kustomizations here, and nothing else.
    pub implied: Vec<Arc<Resource>>,
    /// The files and folders that it uses.
    pub footprint: Arc<Footprint>,
    pub(super) job: Job,
}

impl Build {
    /// Its resources, and all that they make.
    pub fn all_resources(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.resources.iter().chain(self.sets.iter().flat_map(|set| &set.made)).chain(&self.implied)
    }

    /// Whether the bootstrapped cluster applies it to another, through `kubeConfig`.
    pub fn is_sent_from_home(&self) -> bool {
        self.is_remote && self.job.destination.is_next_to_home()
    }

    /// The Kustomization that builds it. A bootstrap folder may hold none for itself.
    pub fn owner(&self) -> Option<&Id> {
        self.job.owner.as_ref()
    }

    /// The artifact that Flux builds it from, and its folder in that.
    pub fn artifact(&self) -> (&Artifact, &str) {
        (&self.job.recipe.artifact, &self.job.recipe.folder)
    }

    /// Whether Flux may substitute variables in it.
    pub fn substitutes(&self) -> bool {
        self.job.substitution.mode != Mode::Off
    }

    /// Whether the cluster may have values for its variables that are not known here.
    pub fn may_have_more_variables(&self) -> bool {
        self.job.substitution.may_have_more()
    }
}

impl Rendering {
    /// The resources of all builds.
    pub fn resources(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.builds.iter().flat_map(|build| &build.resources)
    }

    /// The resources of one cluster's builds.
    pub fn neighbours(&self, cluster: ClusterId) -> Neighbours<'_> {
        let builds = self.builds.iter().filter(|build| build.cluster == cluster);
        let mut neighbours =
            Neighbours::among(builds.flat_map(Build::all_resources).map(Arc::as_ref));
        neighbours.artifacts = Some(&self.clusters[cluster.0].chart_sources);
        neighbours
    }

    /// Repeats some builds on other files, with the same variables. Their resources get no origin.
    pub fn rebuild(
        &self,
        builds: &[&Build],
        snapshot: &Snapshot,
    ) -> Result<Vec<Result<Vec<Arc<Resource>>, Failure>>> {
        self.renderer.each(builds, |Build { job, .. }| {
            Ok(Resource::all_of(job, &self.renderer.build(&job.recipe, snapshot, false)?))
        })
    }

    /// Fails if a chart was not rendered because `helm` or `git` is not installed. It also fails once
    /// kustomize has died on a build for [`Self::all_unread`], which until then
    /// only list that build as unreadable.
    pub fn require_tools(&self) -> Result<()> {
        if let Some((message, help)) = self.late_error.get() {
            return Err(Error::new(message, help));
        }
        let first = self.lacking_tools.first_key_value();
        first.map_or(Ok(()), |(tool, releases)| Err(tool.error(releases)))
    }

    /// The files that may hold objects of Flux, that Flux could get, and that no build uses.
    pub fn unreached_files(&self) -> impl Iterator<Item = &File> {
        self.snapshot.flux_files().iter().filter(|file| !self.reached.contains(&file.path))
    }

    pub(crate) fn add_chart(&mut self, cluster: ClusterId, chart: RenderedChart) {
        let cluster = &mut self.clusters[cluster.0];
        let resources = chart.resources.iter().map(|(_, resource)| resource);
        let in_its_cluster = resources.filter(|own| own.destination == chart.release.destination);
        cluster.operator_made.extend(in_its_cluster.filter_map(|own| Id::of(own.item())));
        cluster.charts.push(chart);
        // The chart may make Kustomizations, which earlier answers lack.
        self.all_unread = OnceBox::new();
    }

    /// The kustomization files that no build uses.
    pub(super) fn unreached_overlays(&self) -> impl Iterator<Item = &File> {
        self.snapshot.overlays().filter(|file| !self.reached.contains(&file.path))
    }
}
