//! From the walk of each bootstrap folder to clusters, builds and unread parts.

use std::collections::HashMap;

use itertools::Itertools;

use super::destination::Destination;
use super::renderer::Renderer;
use super::rendering::{Build, BuildId, ClusterId, RenderedCluster, Rendering};
use super::step::{Step, Walk};
use super::walk::{MAX_BUILDS, Walker};
use crate::artifact::{Artifact, Bootstrap, FLUX_SYSTEM, NamedSources, Sign, Snapshot, Tops};
use crate::build::{Unread, UnreadPart};
use crate::error::Result;
use crate::manifest::{ChartSpec, Header, InstanceSync, ReleaseSpec, SourceRef, spec_of};
use crate::tree::Git;

/// The walk of one bootstrap folder, and what it found out about the sources.
struct Walked<'a> {
    bootstrap: &'a Bootstrap,
    walk: Walk,
    own_source: SourceRef,
    named: NamedSources,
    tops: Tops,
    sync: Option<InstanceSync>,
    chart_sources: Vec<(Destination, SourceRef, Artifact)>,
}

impl Rendering {
    /// Builds each bootstrap folder, and all that it leads to. With `git`, a source that has the URL
    /// of a remote is known to be this repository.
    pub fn of(
        snapshot: Snapshot,
        git: Option<&Git>,
        bootstraps: &[Bootstrap],
        renderer: Renderer,
    ) -> Result<Self> {
        let (syncs, mut all, mut builds) = (snapshot.instance_syncs(), Vec::new(), 0);
        for bootstrap in bootstraps {
            let mut walker = Walker::new(bootstrap, &snapshot, &renderer, git, &syncs)?;
            let walk = walker.walk(MAX_BUILDS - builds)?;
            builds += walk.steps.len();
            let (own_source, chart_sources) = (walker.own_source(), chart_sources(&walk, &walker));
            let Walker { named, tops, sync, .. } = walker;
            all.push(Walked { bootstrap, walk, own_source, named, tops, sync, chart_sources });
        }
        drop_what_others_build(&mut all);
        let mut rendering = Self {
            snapshot,
            renderer,
            clusters: Vec::new(),
            builds: Vec::new(),
            failed_guesses: Vec::new(),
            found_tops: Default::default(),
            found_sources: Default::default(),
            found_settings: Default::default(),
            named_sources: Vec::new(),
            own_sources: [FLUX_SYSTEM.to_owned()].into(),
            reached: Default::default(),
            unfollowed: Vec::new(),
            failed: Default::default(),
            all_unread: Default::default(),
            behind_failures: Default::default(),
            lacking_tools: Default::default(),
            late_error: Default::default(),
            unreached: Default::default(),
        };
        let is_alone = all.len() == 1;
        all.into_iter().for_each(|walked| rendering.add(walked, is_alone));
        Ok(rendering)
    }

    fn add(&mut self, walked: Walked<'_>, is_alone: bool) {
        let Walked { bootstrap, walk, own_source, named, tops, sync, chart_sources } = walked;
        if let Some(failure) =
            walk.steps[0].result.as_ref().err().filter(|_| bootstrap.sign != Sign::Named)
        {
            self.failed_guesses.push((bootstrap.path.clone(), failure.clone()));
            if bootstrap.sign == Sign::Releases {
                return;
            }
        }
        if named.is_empty() {
            self.found_sources.extend(sources_found(&walk, &own_source.name));
        }
        self.own_sources.insert(own_source.name.clone());
        self.named_sources.push(named);
        for (source, top) in
            tops.undefined.into_iter().chain(tops.own.map(|top| (own_source.clone(), top)))
        {
            self.named_sources.push(NamedSources::one(&source.name, &top));
            self.found_tops.extend(Some(top).filter(|top| !top.is_empty()));
        }

        let ids = self.add_clusters(&walk, &bootstrap.path);
        let home = &mut self.clusters[ids[&Destination::default()].0];
        (home.source, home.has_operator) = (Some(own_source), sync.is_some());
        home.operator_made.extend(sync.iter().map(InstanceSync::kustomization));
        // Whatever applies this folder of releases may apply the others to the same cluster.
        if bootstrap.sign == Sign::Releases && !is_alone {
            home.unread_parts.push(UnreadPart { applier: None, unread: Unread::RestOfCluster });
        }
        for (destination, source, artifact) in chart_sources {
            self.clusters[ids[&destination].0].chart_sources.insert(source, artifact);
        }
        for step in walk.steps {
            let cluster = ids[&step.job.destination];
            self.add_step(step, &bootstrap.path, cluster);
        }
        for (request, unread) in walk.unfollowed {
            let part = UnreadPart { applier: Some(request.id.clone()), unread };
            self.clusters[ids[&request.destination].0].unread_parts.push(part);
            self.unfollowed.push(request.resource);
        }
    }

    fn add_clusters(&mut self, walk: &Walk, bootstrap: &str) -> HashMap<Destination, ClusterId> {
        let built = walk.steps.iter().map(|step| &step.job.destination);
        let unfollowed = walk.unfollowed.iter().map(|(request, _)| &request.destination);
        let destinations = built.chain(unfollowed).unique().cloned().collect_vec();
        let mut ids = HashMap::new();
        for destination in &destinations {
            ids.insert(destination.clone(), ClusterId(self.clusters.len()));
            let rest = UnreadPart { applier: None, unread: Unread::RestOfCluster };
            self.clusters.push(RenderedCluster {
                name: destination.name(bootstrap, &destinations),
                unread_parts: if destination.is_home() { Vec::new() } else { vec![rest] },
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
        let (Step { request, job, result, sets, footprint }, cluster) =
            (step, &mut self.clusters[id.0]);
        self.reached.extend(footprint.files.iter().cloned());
        self.found_settings.extend(job.substitution.read_from.iter().cloned());
        let part = |unread| UnreadPart { applier: job.applier(), unread };
        cluster.unread_parts.extend(footprint.unread.iter().cloned().map(part));
        let folder = job.recipe.folder.clone();
        let resources = match result {
            Ok(resources) => resources,
            Err(failure) => {
                cluster.unread_parts.push(part(Unread::Build { folder, failure }));
                self.failed.insert(job.recipe);
                return;
            }
        };
        for set in &sets {
            cluster.operator_made.extend(set.named.iter().cloned());
            cluster.unread_parts.extend(set.unread.iter().cloned().map(part));
        }
        let artifact = self.snapshot.open(&job.recipe.artifact);
        self.builds.push(Build {
            id: BuildId(self.builds.len()),
            cluster: id,
            bootstrap: bootstrap.to_owned(),
            is_remote: request.as_ref().is_some_and(|request| request.home != job.destination),
            via: request.map(|request| request.via).unwrap_or_default(),
            folder: artifact.ok().and_then(|tree| tree.folder_in_repository(&folder)),
            resources,
            sets,
            footprint,
            job,
        });
    }
}

/// Drops each guessed cluster that another cluster turns out to build. Discovery misses that where
/// a patch sets the path.
fn drop_what_others_build(all: &mut Vec<Walked<'_>>) {
    let mut builders = HashMap::<_, Vec<_>>::new();
    for (index, Walked { walk, .. }) in all.iter().enumerate() {
        for folder in walk.steps[1..].iter().flat_map(|step| &step.footprint.folders) {
            builders.entry(folder.clone()).or_default().push(index);
        }
    }
    let mut is_dropped = vec![false; all.len()];
    for (index, Walked { bootstrap, .. }) in all.iter().enumerate() {
        let mut others = builders.get(&bootstrap.path).into_iter().flatten();
        is_dropped[index] = bootstrap.sign != Sign::Named
            && others.any(|other| *other != index && !is_dropped[*other]);
    }
    let mut is_dropped = is_dropped.into_iter();
    all.retain(|_| is_dropped.next() == Some(false));
}

/// The sources of charts that are this repository, each with its cluster.
fn chart_sources(walk: &Walk, walker: &Walker<'_>) -> Vec<(Destination, SourceRef, Artifact)> {
    let resources = walk.steps.iter().flat_map(Step::resources);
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

/// The sources that were taken for this repository, other than the cluster's own.
fn sources_found(walk: &Walk, own_name: &str) -> Vec<String> {
    let is_checkout = |step: &&Step| matches!(step.job.recipe.artifact, Artifact::Checkout(_));
    let requests = walk.steps.iter().filter(is_checkout).flat_map(|step| &step.request);
    let names = requests.map(|request| request.source.name.clone());
    names.filter(|name| ![own_name, FLUX_SYSTEM].contains(&name.as_str())).collect()
}
