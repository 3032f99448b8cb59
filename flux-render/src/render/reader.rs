//! From the walk of each bootstrap folder to clusters, builds and gaps.

use std::collections::HashMap;

use itertools::Itertools;

use super::destination::Destination;
use super::renderer::Renderer;
use super::rendering::{Build, BuildId, ClusterId, RenderedCluster, Rendering};
use super::resource::Resource;
use super::walk::{MAX_BUILDS, Step, Walk, Walker};
use crate::artifact::{Artifact, Bootstrap, FLUX_SYSTEM, Snapshot};
use crate::build::{Gap, Unread};
use crate::error::Result;
use crate::manifest::{
    ChartSpec, Header, Id, InstanceSync, Kind, ReleaseSpec, SourceRef, Templated, spec_of,
};
use crate::tree::Git;

impl Rendering {
    /// Builds each bootstrap folder, and all that it leads to. With `git`, a source that has the URL
    /// of a remote is known to be this repository.
    pub fn of(
        snapshot: Snapshot,
        git: Option<&Git>,
        bootstraps: &[Bootstrap],
        renderer: Renderer,
    ) -> Result<Self> {
        let syncs = snapshot.instance_syncs();
        let mut rendering = Self {
            snapshot,
            renderer,
            clusters: Vec::new(),
            builds: Vec::new(),
            found_sources: Default::default(),
            found_settings: Default::default(),
            named_sources: Vec::new(),
            own_sources: [FLUX_SYSTEM.to_owned()].into(),
            reached: Default::default(),
            unfollowed: Vec::new(),
            failed: Vec::new(),
            outside: Default::default(),
        };
        for bootstrap in bootstraps {
            rendering.add(bootstrap, git, &syncs)?;
        }
        Ok(rendering)
    }

    fn add(
        &mut self,
        bootstrap: &Bootstrap,
        git: Option<&Git>,
        syncs: &[InstanceSync],
    ) -> Result<()> {
        let mut walker = Walker::new(bootstrap, &self.snapshot, &self.renderer, git, syncs)?;
        let walk = walker.walk(MAX_BUILDS - self.builds.len())?;
        let chart_sources = chart_sources(&walk, &walker);
        let (own_source, named, sync) = (walker.own_source(), walker.named, walker.sync);
        if named.is_empty() {
            self.found_sources.extend(sources_found(&walk, &own_source.name));
        }
        self.own_sources.insert(own_source.name.clone());
        self.named_sources.push(named);

        let ids = self.add_clusters(&walk, &bootstrap.path);
        let home = &mut self.clusters[ids[&Destination::default()].0];
        (home.source, home.has_operator) = (Some(own_source), sync.is_some());
        home.operator_made.extend(sync.iter().map(InstanceSync::kustomization));
        for (destination, source, artifact) in chart_sources {
            self.clusters[ids[&destination].0].chart_sources.insert(source, artifact);
        }
        for step in walk.steps {
            let cluster = ids[&step.job.destination];
            self.add_step(step, &bootstrap.path, cluster);
        }
        for (request, unread) in walk.unfollowed {
            let gap = Gap { applier: Some(request.id.clone()), unread };
            self.clusters[ids[&request.destination].0].gaps.push(gap);
            self.unfollowed.push(request.resource);
        }
        Ok(())
    }

    fn add_clusters(&mut self, walk: &Walk, bootstrap: &str) -> HashMap<Destination, ClusterId> {
        let built = walk.steps.iter().map(|step| &step.job.destination);
        let unfollowed = walk.unfollowed.iter().map(|(request, _)| &request.destination);
        let destinations = built.chain(unfollowed).unique().cloned().collect_vec();
        let mut ids = HashMap::new();
        for destination in &destinations {
            ids.insert(destination.clone(), ClusterId(self.clusters.len()));
            let rest = Gap { applier: None, unread: Unread::RestOfCluster };
            self.clusters.push(RenderedCluster {
                name: destination.name(bootstrap, &destinations),
                gaps: if destination.is_home() { Vec::new() } else { vec![rest] },
                operator_made: Vec::new(),
                source: None,
                has_operator: false,
                charts: Vec::new(),
                chart_sources: HashMap::new(),
            });
        }
        ids
    }

    fn add_step(&mut self, step: Step, bootstrap: &str, id: ClusterId) {
        let (Step { request, job, result, footprint }, cluster) = (step, &mut self.clusters[id.0]);
        self.reached.extend(footprint.files.iter().cloned());
        self.found_settings.extend(job.substitution.read_from.iter().cloned());
        let gap = |unread| Gap { applier: job.applier(), unread };
        cluster.gaps.extend(footprint.unread.iter().cloned().map(gap));
        let folder = job.recipe.folder.clone();
        let resources = match result {
            Ok(resources) => resources,
            Err(failure) => {
                cluster.gaps.push(gap(Unread::Build { folder, failure }));
                return self.failed.push(job.recipe);
            }
        };
        resources.iter().for_each(|resource| add_templates(cluster, resource));
        let artifact = self.snapshot.open(&job.recipe.artifact);
        self.builds.push(Build {
            id: BuildId(self.builds.len()),
            cluster: id,
            bootstrap: bootstrap.to_owned(),
            is_remote: request.as_ref().is_some_and(|request| request.home != job.destination),
            via: request.map(|request| request.via).unwrap_or_default(),
            folder: artifact.ok().and_then(|tree| tree.home_of(&folder)),
            resources,
            footprint,
            job,
        });
    }
}

/// Those that are this repository, each with the cluster that has it.
fn chart_sources(walk: &Walk, walker: &Walker<'_>) -> Vec<(Destination, SourceRef, Artifact)> {
    let resources = walk.steps.iter().flat_map(|step| &step.result).flatten();
    let named = resources.filter_map(|resource| {
        let Header { kind, namespace, .. } = resource.header();
        let source = match kind {
            "HelmRelease" => spec_of::<ReleaseSpec>(resource.item()).source().cloned(),
            "HelmChart" => spec_of::<ChartSpec>(resource.item()).source_ref,
            _ => None,
        };
        let holds_files = |source: &SourceRef| {
            ["GitRepository", "Bucket", "ExternalArtifact"].contains(&&*source.kind)
        };
        Some((resource.destination.clone(), source.filter(holds_files)?.seen_from(namespace)))
    });
    let with_artifact =
        |(cluster, source)| walker.artifact(&cluster, &source).map(|own| (cluster, source, own));
    named.unique().filter_map(with_artifact).collect()
}

/// The sources that were followed though their name does not say so.
fn sources_found(walk: &Walk, own_name: &str) -> Vec<String> {
    let is_checkout = |step: &&Step| matches!(step.job.recipe.artifact, Artifact::Checkout(_));
    let requests = walk.steps.iter().filter(is_checkout).flat_map(|step| &step.request);
    let names = requests.map(|request| request.source.name.clone());
    names.filter(|name| ![own_name, FLUX_SYSTEM].contains(&name.as_str())).collect()
}

/// The objects of a ResourceSet are not followed, so it leaves a gap for each kind that it makes.
fn add_templates(cluster: &mut RenderedCluster, resource: &Resource) {
    let made = Templated::all_of(resource.item());
    for object in &made {
        if let Some((namespace, name)) = &object.id {
            let kind = Kind::of(&object.api_version, &object.kind);
            cluster.operator_made.extend(kind.map(|kind| Id::new(kind, namespace, name)));
        }
    }
    for (kind, has_names) in made.iter().map(|made| (&made.kind, made.id.is_some())).unique() {
        let Header { namespace, name, .. } = resource.header();
        let kind = Some(kind.clone()).filter(|kind| !kind.is_empty());
        let unread =
            Unread::Template { resource_set: format!("{namespace}/{name}"), kind, has_names };
        cluster.gaps.push(Gap { applier: resource.applier.clone(), unread });
    }
}
