//! Finding all that Flux would apply: build the bootstrap folder, then each Kustomization in the
//! result, and so on.
//!
//! A source or a ConfigMap can come from a later build than the one that uses it. So the walk is
//! repeated with what it has learned, until that changes no job. No recipe is built twice.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::destination::Destination;
use super::job::Job;
use super::layers;
use super::renderer::{Attempt, Renderer};
use super::resource::Resource;
use super::resource_set::ResourceSet;
use super::step::{Request, Resources, Step, Walk};
use super::tops::{self, undefined_sources};
use crate::artifact::{
    Artifact, Bootstrap, FLUX_SYSTEM, NamedSources, Resolver, Snapshot, Sources, Tops, top,
};
use crate::build::{Additions, Recipe, Unread};
use crate::error::{Error, Result};
use crate::manifest::{InstanceSync, SourceRef};
use crate::path;
use crate::substitute::{Names, Settings, Substitution, from_given, variables_in};
use crate::tree::{Git, is_yaml};

pub(super) const MAX_BUILDS: usize = 10_000;
/// The limit on builds of a folder that has already led to itself twice. More are taken to go on
/// for ever.
const MAX_NESTED_BUILDS: usize = 50;
/// Each pass settles one more link of a chain of settings that depend on each other.
const MAX_PASSES: usize = 10;

#[derive(Default)]
struct Seen {
    sources: Sources,
    settings: Settings,
}

/// Walks one bootstrap folder, and the clusters that it reaches through `kubeConfig`.
pub(super) struct Walker<'a> {
    bootstrap: &'a Bootstrap,
    snapshot: &'a Snapshot,
    renderer: &'a Renderer,
    git: Option<&'a Git>,
    /// The Flux objects that its charts are known to make.
    of_charts: &'a [Arc<Resource>],
    pub(super) named: NamedSources,
    pub(super) tops: Tops,
    /// The Kustomization in the bootstrap folder that builds that folder.
    own: Option<Request>,
    /// The `sync` of the FluxInstance, which does that job under flux-operator.
    pub(super) sync: Option<InstanceSync>,
    seen: HashMap<Destination, Seen>,
    attempts: HashMap<Recipe, Arc<Attempt>>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(
        bootstrap: &'a Bootstrap,
        snapshot: &'a Snapshot,
        renderer: &'a Renderer,
        git: Option<&'a Git>,
        syncs: &[InstanceSync],
        of_charts: &'a [Arc<Resource>],
    ) -> Result<Self> {
        let named = NamedSources::of(bootstrap, &snapshot.tree)?;
        let (own, sync, seen, attempts) = Default::default();
        let tops = Tops { own: Some(String::new()), undefined: HashMap::new() };
        let mut walker = Self {
            bootstrap,
            snapshot,
            renderer,
            git,
            of_charts,
            named,
            tops,
            own,
            sync,
            seen,
            attempts,
        };
        let leads_here = |sync: &&InstanceSync| {
            let found = || top::with_most(&[&sync.path], &bootstrap.path, &snapshot.tree);
            let top = walker.named.folder(&sync.source.name).or_else(found);
            top.is_some_and(|top| path::within(top, &sync.path) == bootstrap.path)
        };
        if let Some(sync) = syncs.iter().find(leads_here) {
            walker.learn_sync(sync.clone());
        }
        Ok(walker)
    }

    pub(super) fn walk(&mut self, builds_left: usize) -> Result<Walk> {
        for _ in 0..MAX_PASSES {
            let walk = self.pass(builds_left)?;
            if self.is_settled(&walk) {
                return Ok(walk);
            }
        }
        let folder = path::show(&self.bootstrap.path);
        Err(Error::new(
            format!(
                "the variables and sources of {folder} are still changing after it was read {MAX_PASSES} times"
            ),
            "look for ConfigMaps that take their values from each other, and set those variables with `--var`",
        ))
    }

    /// Whether the walk would run the same jobs again, given the sources and variables that are
    /// known now.
    fn is_settled(&self, walk: &Walk) -> bool {
        let is_current = |step: &Step| match &step.request {
            Some(request) => self.job(request).is_ok_and(|job| job == step.job),
            None => self.bootstrap_job() == step.job,
        };
        walk.steps.iter().all(is_current)
    }

    fn pass(&mut self, builds_left: usize) -> Result<Walk> {
        let mut level = self.start()?;
        if level[0].result.is_err() {
            self.learn_from_bootstrap_files();
        }
        // The first build has shown the folder's own Kustomization and source. Apply them now,
        // before anything below is built.
        if self.bootstrap_job() != level[0].job {
            level = self.start()?;
        }
        let own = self.own.iter().map(|own| (Destination::default(), own.id.clone()));
        let mut requested: HashSet<_> = own.collect();
        let (mut walk, mut nested) = (Walk::default(), 0);
        while !level.is_empty() {
            let new = level
                .iter()
                .flat_map(Step::requests)
                .filter(|request| requested.insert((request.home.clone(), request.id.clone())));
            // What could not be followed gets another try, with the sources and variables of this
            // level.
            let earlier =
                std::mem::take(&mut walk.unfollowed).into_iter().map(|(request, _)| request);
            let mut jobs = self.jobs(earlier.chain(new).collect(), &mut walk);
            walk.steps.append(&mut level);
            // All builds are done, so a source that is still undefined has no manifest.
            if jobs.is_empty() && self.named.is_empty() {
                let is_defined = |request: &Request| {
                    self.seen
                        .get(&request.home)
                        .is_some_and(|seen| seen.sources.defines(&request.source))
                };
                self.tops.undefined.extend(undefined_sources(&walk, is_defined, self.snapshot));
                let left = std::mem::take(&mut walk.unfollowed).into_iter();
                jobs = self.jobs(left.map(|(request, _)| request).collect(), &mut walk);
            }
            if walk.steps.len() + jobs.len() > builds_left {
                return Err(Error::new(
                    format!("the repository has over the limit of {MAX_BUILDS} builds"),
                    "read one cluster at a time, by passing its bootstrap folder",
                ));
            }
            nested += jobs.iter().filter(|(request, job)| is_nested(request, job)).count();
            if let Some((_, job)) = jobs.iter().find(|(request, job)| is_nested(request, job))
                && nested > MAX_NESTED_BUILDS
            {
                let folder = path::show(&job.recipe.folder);
                return Err(Error::new(
                    format!(
                        "{folder} leads back to itself, over the limit of {MAX_NESTED_BUILDS} times"
                    ),
                    "look there for a Kustomization that applies a copy of itself under another name",
                ));
            }
            level = self.run(jobs)?;
        }
        Ok(walk)
    }

    /// The first step: the build of the bootstrap folder, or what stands for it above layers.
    fn start(&mut self) -> Result<Vec<Step>> {
        let job = self.bootstrap_job();
        if self.bootstrap.layers.is_empty() {
            return self.run(vec![(None, job)]);
        }
        let (implied, (sets, footprint)) =
            (layers::kustomizations_of(self.bootstrap), Default::default());
        let step = Step { request: None, job, result: Ok(Vec::new()), sets, implied, footprint };
        self.learn(&step);
        Ok(vec![step])
    }

    /// The requests that cannot be followed go to `walk`.
    fn jobs(&self, requests: Vec<Request>, walk: &mut Walk) -> Vec<(Option<Request>, Job)> {
        let mut jobs = Vec::new();
        for request in requests {
            match self.job(&request) {
                Ok(job) => jobs.push((Some(request), job)),
                Err(cause) => walk.unfollowed.push((request, cause)),
            }
        }
        jobs
    }

    fn run(&mut self, jobs: Vec<(Option<Request>, Job)>) -> Result<Vec<Step>> {
        let results = self.resources_of(jobs.iter().map(|(_, job)| job))?;
        let read = |((request, job), result): ((Option<Request>, Job), Resources)| {
            let sets = result.iter().flatten().filter_map(ResourceSet::of).collect();
            let footprint = Arc::clone(&self.attempts[&job.recipe].footprint);
            let mut step = Step { request, job, result, sets, implied: Vec::new(), footprint };
            let is_its = |made: &&Arc<Resource>| {
                step.resources()
                    .any(|own| own.id == made.applier && own.works_on() == made.destination)
            };
            step.implied = self.of_charts.iter().filter(is_its).cloned().collect();
            step
        };
        let steps: Vec<_> = jobs.into_par_iter().zip(results).map(read).collect();
        steps.iter().for_each(|step| self.learn(step));
        Ok(steps)
    }

    /// Each build is read as soon as it is done, so that the other cores work while kustomize runs.
    fn resources_of<'j>(&mut self, jobs: impl Iterator<Item = &'j Job>) -> Result<Vec<Resources>> {
        let mut by_recipe = IndexMap::<_, Vec<_>>::new();
        for (position, job) in jobs.enumerate() {
            by_recipe.entry(&job.recipe).or_default().push((position, job));
        }
        let by_recipe = Vec::from_iter(by_recipe);
        let done = self.renderer.each(&by_recipe, |(recipe, jobs)| {
            let attempt = match self.attempts.get(recipe) {
                Some(earlier) => Arc::clone(earlier),
                None => Arc::new(self.renderer.build(recipe, self.snapshot, true)?),
            };
            let read = |&(position, job): &_| (position, Resource::all_of(job, &attempt));
            let results: Vec<_> = jobs.par_iter().map(read).collect();
            Ok((((*recipe).clone(), attempt), results))
        })?;
        let (attempts, results): (Vec<_>, Vec<_>) = done.into_iter().unzip();
        self.attempts.extend(attempts);
        let results = results.into_iter().flatten().sorted_by_key(|(position, _)| *position);
        Ok(results.map(|(_, result)| result).collect())
    }

    fn learn(&mut self, step: &Step) {
        for resource in step.resources() {
            let seen = self.seen.entry(resource.destination.clone()).or_default();
            seen.sources.learn(resource.item());
            seen.settings.learn(&resource.substituted);
            if let Some(sync) = InstanceSync::of(resource.item())
                && resource.destination.is_home()
            {
                self.learn_sync(sync);
            }
        }
        if step.request.is_none() {
            let requests = step.requests();
            if self.named.is_empty() {
                self.tops.own = self.own_top(&requests);
            }
            let candidates = requests.into_iter().filter(|request| {
                self.bootstrap.layers.is_empty() && self.builds_the_bootstrap(request)
            });
            let own = candidates.min_by_key(|request| &*request.id.name != FLUX_SYSTEM);
            self.own = own.or(self.own.take());
        }
    }

    /// The top of the cluster's own source. `requests` are those of the bootstrap folder.
    fn own_top(&self, requests: &[Request]) -> Option<String> {
        let (home, own) = (Destination::default(), self.own_source());
        if self.resolve(&home, |resolver| resolver.has_the_url_of_a_remote()) {
            return Some(String::new());
        }
        let sync = self.sync.as_ref().map(|sync| sync.path.as_str());
        let is_defined = |source: &SourceRef| {
            source.kind == "ExternalArtifact"
                || self.seen.get(&home).is_some_and(|seen| seen.sources.defines(source))
        };
        tops::of_own_source(
            &self.bootstrap.path,
            &own,
            sync,
            requests,
            is_defined,
            &self.snapshot.tree,
        )
    }

    fn learn_sync(&mut self, sync: InstanceSync) {
        self.seen.entry(Destination::default()).or_default().sources.learn_sync(&sync);
        self.sync = Some(sync);
    }

    /// Reads the sources straight from the files. A bootstrap folder that failed may build once its
    /// source's ignore rules apply.
    fn learn_from_bootstrap_files(&mut self) {
        let sources = &mut self.seen.entry(Destination::default()).or_default().sources;
        let files =
            self.snapshot.tree.files_in(&self.bootstrap.path).filter(|(path, _)| is_yaml(path));
        for (_, file) in files {
            let Ok(stream) = file.parsed() else { continue };
            stream.items().into_iter().for_each(|item| sources.learn(item));
        }
    }

    fn builds_the_bootstrap(&self, request: &Request) -> bool {
        // An unknown source may be this repository. That is not assumed for the root, since many
        // Kustomizations build the root of another source.
        let may_be_any = self.named.is_empty() && !self.bootstrap.path.is_empty();
        let artifact = self.artifact(&request.home, &request.source);
        let artifact = artifact
            .or(may_be_any.then(|| Artifact::at(self.tops.own.as_deref().unwrap_or_default())));
        request.destination.is_home()
            && artifact
                .is_some_and(|artifact| artifact.folder(&request.path) == self.bootstrap.path)
    }

    pub(super) fn own_source(&self) -> SourceRef {
        let of_operator = self.sync.as_ref().map(|sync| &sync.source);
        let own = self.own.as_ref().map(|own| &own.source);
        own.or(of_operator).cloned().unwrap_or_else(|| layers::source_of(self.bootstrap))
    }

    pub(super) fn artifact(&self, cluster: &Destination, source: &SourceRef) -> Option<Artifact> {
        self.resolve(cluster, |resolver| resolver.artifact(source))
    }

    fn resolve<T>(&self, cluster: &Destination, ask: impl FnOnce(Resolver<'_>) -> T) -> T {
        let none = Sources::default();
        let sources = self.seen.get(cluster).map_or(&none, |seen| &seen.sources);
        let (named, tops, git) = (&self.named, &self.tops, self.git);
        ask(Resolver { named, sources, own: &self.own_source(), tops, git })
    }

    fn bootstrap_job(&self) -> Job {
        if let Some(job) = self.own.as_ref().and_then(|own| self.job(own).ok()) {
            return Job { is_bootstrap: true, ..job };
        }
        let folder = self.bootstrap.path.clone();
        let artifact = self.artifact(&Destination::default(), &self.own_source());
        let artifact = artifact.filter(|artifact| artifact.folder(&folder) == folder);
        Job {
            is_bootstrap: true,
            recipe: Recipe { artifact: artifact.unwrap_or_default(), folder, ..Recipe::default() },
            substitution: from_given(&self.bootstrap.vars, self.snapshot),
            ..Job::default()
        }
    }

    fn job(&self, request: &Request) -> Result<Job, Unread> {
        let Request { resource, id, source, path, home, .. } = request;
        let artifact = self.artifact(home, source).ok_or_else(|| Unread::Source(source.clone()))?;
        let additions = Additions::of(resource.item());
        let places = additions.components().chain([path.as_str()]);
        let unknown: Names = places.flat_map(variables_in).map(str::to_owned).collect();
        if !unknown.is_empty() {
            return Err(Unread::Variables(unknown));
        }
        let none = Settings::default();
        let settings = self.seen.get(home).map_or(&none, |seen| &seen.settings);
        let (guessed, given) = (&resource.guessed.in_variables, &self.bootstrap.vars);
        let mut substitution =
            request.post_build.as_ref().map_or_else(Substitution::default, |own| {
                settings.substitution(own, &id.namespace, guessed, given, self.snapshot)
            });
        for variable in substitution.variables.values_mut() {
            let value = variable.value.as_deref().unwrap_or_default();
            variable.is_secret |= resource.secrets.iter().any(|secret| value.contains(secret));
        }
        let secrets = resource.secrets.iter().filter(|secret| additions.mentions(secret));
        let secrets = secrets.unique().cloned().collect();
        Ok(Job {
            owner: Some(id.clone()),
            is_bootstrap: false,
            destination: request.destination.clone(),
            recipe: Recipe { folder: artifact.folder(path), artifact, additions, secrets },
            substitution,
            guessed: resource.guessed.in_build.clone(),
        })
    }
}

fn is_nested(request: &Option<Request>, job: &Job) -> bool {
    let above = request.iter().flat_map(|request| &request.folders_above);
    above.filter(|folder| **folder == job.recipe.folder).count() >= 2
}
