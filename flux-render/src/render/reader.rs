//! From the walk of each bootstrap folder to clusters, builds and unread parts.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::destination::Destination;
use super::renderer::Renderer;
use super::rendering::{Build, BuildId, ClusterId, RenderedCluster, Rendering};
use super::resource::Resource;
use super::step::{Step, Walk};
use super::walk::{MAX_BUILDS, Walker};
use crate::artifact::{Artifact, Bootstrap, FLUX_SYSTEM, NamedSources, Sign, Snapshot, Tops};
use crate::build::{Unread, UnreadPart};
use crate::discover::Helmfiles;
use crate::error::{Error, Result};
use crate::manifest::{ChartSpec, Header, InstanceSync, ReleaseSpec, SourceRef, spec_of};
use crate::path;
use crate::tree::Git;

const MAX_NESTED_CHARTS: usize = 6;

/// By bootstrap folder.
type MadeByCharts = HashMap<String, Vec<Arc<Resource>>>;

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
        Self::walk(snapshot, git, bootstraps, renderer, &HashMap::new())
    }

    /// The same with charts, which `render_charts` adds. The Flux objects that those make are
    /// followed too.
    pub fn with_charts(
        mut snapshot: Snapshot,
        git: Option<&Git>,
        bootstraps: &[Bootstrap],
        mut renderer: Renderer,
        render_charts: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        let mut followed = MadeByCharts::new();
        for _ in 0..MAX_NESTED_CHARTS {
            let mut rendering = Self::walk(snapshot, git, bootstraps, renderer, &followed)?;
            render_charts(&mut rendering)?;
            let made = rendering.clusters.iter().flat_map(|cluster| {
                let made = cluster.charts.iter().flat_map(|chart| &chart.flux_objects);
                made.map(|own| (cluster.name.bootstrap.clone(), Arc::clone(own)))
            });
            let (made, count) =
                (made.into_group_map(), |all: &MadeByCharts| all.values().flatten().count());
            if count(&made) <= count(&followed) {
                return Ok(rendering);
            }
            (snapshot, renderer, followed) = (rendering.snapshot, rendering.renderer, made);
        }
        Err(Error::new(
            format!("charts lead to further charts, over the limit of {MAX_NESTED_CHARTS} levels"),
            "look for a chart that makes a Kustomization which applies that chart again",
        ))
    }

    fn walk(
        snapshot: Snapshot,
        git: Option<&Git>,
        bootstraps: &[Bootstrap],
        renderer: Renderer,
        of_charts: &MadeByCharts,
    ) -> Result<Self> {
        let (syncs, mut all, mut builds) = (snapshot.instance_syncs(), Vec::new(), 0);
        for bootstrap in bootstraps {
            let of_charts = of_charts.get(&bootstrap.path).map_or(&[][..], Vec::as_slice);
            let mut walker = Walker::new(bootstrap, &snapshot, &renderer, git, &syncs, of_charts)?;
            let walk = walker.walk(MAX_BUILDS - builds)?;
            builds += walk.steps.len();
            let (own_source, chart_sources) = (walker.own_source(), chart_sources(&walk, &walker));
            let Walker { named, tops, sync, .. } = walker;
            all.push(Walked { bootstrap, walk, own_source, named, tops, sync, chart_sources });
        }
        drop_what_others_build(&mut all);
        let mut helmfiles = Helmfiles::of(&snapshot.tree);
        let mut rendering = Self {
            unread_helmfiles: std::mem::take(&mut helmfiles.unread),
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
        // A helmfile may be for a cluster that this run does not read.
        let others = syncs.iter().map(|sync| path::within("", &sync.path)).collect_vec();
        let folders = bootstraps.iter().map(|own| &own.path).chain(&others);
        let folders = folders.map(String::as_str).collect_vec();
        for home in rendering.clusters.iter_mut().filter(|own| own.source.is_some()) {
            home.early_releases = helmfiles.releases_for(&home.name.bootstrap, &folders);
        }
        Ok(rendering)
    }

    fn add(&mut self, walked: Walked<'_>, is_alone: bool) {
        let Walked { bootstrap, mut walk, own_source, named, tops, sync, chart_sources } = walked;
        if let Err(failure) = &mut walk.steps[0].result {
            failure.site.get_or_insert_with(|| bootstrap.site.clone());
        }
        if let Some(failure) =
            walk.steps[0].result.as_ref().err().filter(|_| bootstrap.sign != Sign::Named)
        {
            self.failed_guesses.push((bootstrap.path.clone(), failure.clone()));
            if bootstrap.sign == Sign::Releases {
                self.failed.insert(walk.steps[0].job.recipe.clone());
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

        let ids = self.add_clusters(&walk, bootstrap);
        let home = &mut self.clusters[ids[&Destination::default()].0];
        (home.source, home.has_operator) = (Some(own_source), sync.is_some());
        home.login = sync.as_ref().map(|own| own.login.clone()).filter(|own| !own.is_empty());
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

    fn add_clusters(
        &mut self,
        walk: &Walk,
        bootstrap: &Bootstrap,
    ) -> HashMap<Destination, ClusterId> {
        let built = walk.steps.iter().map(|step| &step.job.destination);
        let unfollowed = walk.unfollowed.iter().map(|(request, _)| &request.destination);
        let destinations = built.chain(unfollowed).unique().cloned().collect_vec();
        let mut ids = HashMap::new();
        for destination in &destinations {
            ids.insert(destination.clone(), ClusterId(self.clusters.len()));
            let rest = UnreadPart { applier: None, unread: Unread::RestOfCluster };
            self.clusters.push(RenderedCluster {
                name: destination.name(&bootstrap.path, &destinations),
                unread_parts: if destination.is_home() { Vec::new() } else { vec![rest] },
                operator_made: Vec::new(),
                source: None,
                has_operator: false,
                login: None,
                sign: bootstrap.sign,
                early_releases: Vec::new(),
                charts: Vec::new(),
                chart_sources: Default::default(),
            });
        }
        ids
    }

    fn add_step(&mut self, step: Step, bootstrap: &str, id: ClusterId) {
        let (Step { request, job, result, sets, implied, footprint }, cluster) =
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
        // What stands above layers builds nothing.
        let artifact = self.snapshot.open(&job.recipe.artifact).ok();
        let artifact = artifact.filter(|_| !footprint.folders.is_empty() || request.is_some());
        self.builds.push(Build {
            id: BuildId(self.builds.len()),
            cluster: id,
            bootstrap: bootstrap.to_owned(),
            is_remote: request.as_ref().is_some_and(|request| request.home != job.destination),
            via: request.map(|request| request.via).unwrap_or_default(),
            folder: artifact.and_then(|tree| tree.folder_in_repository(&folder)),
            resources,
            sets,
            implied,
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
