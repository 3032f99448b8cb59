//! Finding all that Flux would apply: build the bootstrap folder, then each Kustomization in the
//! result, and so on.
//!
//! A source or a ConfigMap can come from a later build than the one that uses it. So the walk is
//! repeated with what it has learned, until that changes no job. No target is built twice.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use krm_fn::{Fields, Node, Stream};
use rayon::prelude::*;

use super::address::Address;
use super::artifact::{Artifact, Snapshot};
use super::build::{Additions, Failure, Footprint};
use super::job::{Attempt, Job, Runner, Target};
use super::operator::Sync;
use super::settings::{self, Settings};
use super::sources::{FLUX_SYSTEM, NamedSources, Resolver, Sources, bootstrap_source};
use super::substitute::{Names, variables_in};
use super::tree::is_yaml;
use super::{Git, Manifest, Output, path};
use crate::config::ClusterSpec;
use crate::error::{Error, Result};
use crate::flux::{Id, Kind, SourceRef};

pub(super) const MAX_BUILDS: usize = 10_000;
/// Each pass settles one more link of a chain of settings that depend on each other.
const MAX_PASSES: usize = 10;

/// A Kustomization that asks for a build.
#[derive(Clone)]
pub(super) struct Request {
    pub(super) manifest: Arc<Manifest>,
    /// The cluster that it runs in.
    pub(super) home: Address,
    /// The Kustomizations that led to it, itself last.
    pub(super) via: Vec<Id>,
    /// The values of Secrets that were substituted on the way to it.
    secrets: Arc<[String]>,
}

/// A build and what came of it.
pub(super) struct Step {
    /// The bootstrap folder has none.
    pub(super) request: Option<Request>,
    pub(super) job: Job,
    pub(super) result: Result<Output, Failure>,
    pub(super) footprint: Arc<Footprint>,
}

/// Why a Kustomization is not built.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Unfollowed {
    OtherSource,
    /// These have no value, and stand in its path or its components.
    Variables(Names),
}

#[derive(Default)]
pub(super) struct Walk {
    pub(super) steps: Vec<Step>,
    pub(super) unfollowed: Vec<(Request, Unfollowed)>,
}

#[derive(Default)]
struct Seen {
    sources: Sources,
    settings: Settings,
}

/// Walks one bootstrap folder, and the clusters that it reaches through `kubeConfig`.
pub(super) struct Walker<'a> {
    spec: &'a ClusterSpec,
    snapshot: &'a Snapshot,
    runner: &'a Runner,
    git: Option<&'a Git>,
    pub(super) named: NamedSources,
    /// The Kustomization in the bootstrap folder that builds that folder.
    own: Option<Arc<Manifest>>,
    /// What stands in for it under flux-operator.
    pub(super) sync: Option<Sync>,
    seen: HashMap<Address, Seen>,
    attempts: HashMap<Target, Attempt>,
}

impl Request {
    pub(super) fn destination(&self) -> Address {
        self.home.reached_by(&self.manifest)
    }
}

impl Step {
    pub(super) fn cluster(&self) -> Address {
        self.request.as_ref().map(Request::destination).unwrap_or_default()
    }
}

impl<'a> Walker<'a> {
    pub(super) fn new(
        spec: &'a ClusterSpec,
        snapshot: &'a Snapshot,
        runner: &'a Runner,
        git: Option<&'a Git>,
        syncs: &[Sync],
    ) -> Result<Self> {
        let named = NamedSources::of(spec, &snapshot.tree)?;
        let (seen, attempts) = Default::default();
        let mut walker =
            Self { spec, snapshot, runner, git, named, own: None, sync: None, seen, attempts };
        let top = |sync: &Sync| walker.named.folder(&sync.source.name).unwrap_or_default();
        if let Some(sync) = syncs.iter().find(|it| path::within(top(it), &it.path) == spec.path) {
            walker.learn_sync(sync.clone());
        }
        Ok(walker)
    }

    pub(super) fn walk(&mut self, builds_left: usize) -> Result<Walk> {
        let mut walk = self.pass(builds_left)?;
        for _ in 1..MAX_PASSES {
            if self.is_settled(&walk) {
                break;
            }
            walk = self.pass(builds_left)?;
        }
        Ok(walk)
    }

    /// Whether all that has been learned would give the same jobs.
    fn is_settled(&self, walk: &Walk) -> bool {
        let is_current = |step: &Step| match &step.request {
            Some(request) => self.job(request).is_ok_and(|job| job == step.job),
            None => self.entry_job() == step.job,
        };
        walk.steps.iter().all(is_current)
    }

    fn pass(&mut self, builds_left: usize) -> Result<Walk> {
        let mut level = self.run(vec![(None, self.entry_job())])?;
        if level[0].result.is_err() {
            self.learn_from_entry_files();
        }
        // Its own Kustomization and source count from the start, or all below would be built in vain.
        if self.entry_job() != level[0].job {
            level = self.run(vec![(None, self.entry_job())])?;
        }
        let own = self.own.iter().map(|own| (Address::default(), own.object.id.clone()));
        let mut requested: HashSet<_> = own.collect();
        let mut walk = Walk::default();
        while !level.is_empty() {
            let new = level.iter().flat_map(requests_of).filter(|request| {
                requested.insert((request.home.clone(), request.manifest.object.id.clone()))
            });
            // What could not be followed gets another try, with what this level has taught.
            let earlier = std::mem::take(&mut walk.unfollowed).into_iter().map(|(it, _)| it);
            let mut jobs = Vec::new();
            for request in earlier.chain(new) {
                match self.job(&request) {
                    Ok(job) => jobs.push((Some(request), job)),
                    Err(cause) => walk.unfollowed.push((request, cause)),
                }
            }
            walk.steps.append(&mut level);
            if walk.steps.len() + jobs.len() > builds_left {
                return Err(Error::new(
                    format!("the repository has over the limit of {MAX_BUILDS} builds"),
                    "read one cluster at a time",
                ));
            }
            level = self.run(jobs)?;
        }
        Ok(walk)
    }

    fn run(&mut self, jobs: Vec<(Option<Request>, Job)>) -> Result<Vec<Step>> {
        let targets = jobs.iter().map(|(_, job)| &job.target);
        let targets = targets.filter(|it| !self.attempts.contains_key(it)).unique().collect_vec();
        let attempts =
            self.runner.each(&targets, |it| self.runner.build(it, self.snapshot, true))?;
        self.attempts.extend(targets.into_iter().cloned().zip(attempts));

        let read = |(request, job): (Option<Request>, Job)| {
            let attempt = &self.attempts[&job.target];
            let result = self.runner.read(&job, attempt);
            Step { request, job, result, footprint: Arc::clone(&attempt.footprint) }
        };
        let steps: Vec<_> = jobs.into_par_iter().map(read).collect();
        steps.iter().for_each(|step| self.learn(step));
        Ok(steps)
    }

    fn learn(&mut self, step: &Step) {
        let Ok(output) = &step.result else { return };
        let cluster = step.cluster();
        for resource in &output.resources {
            let seen = self.seen.entry(cluster.clone()).or_default();
            seen.sources.learn(resource.item());
            seen.settings.learn(resource);
            if let Some(sync) = Sync::of(resource.item()).filter(|_| cluster.is_home()) {
                self.learn_sync(sync);
            }
        }
        if step.request.is_none() {
            let candidates = output.manifests.iter().filter(|it| self.builds_the_entry(it));
            let own = candidates.min_by_key(|it| &*it.object.id.name != FLUX_SYSTEM);
            self.own = own.cloned().or(self.own.take());
        }
    }

    fn learn_sync(&mut self, sync: Sync) {
        self.seen.entry(Address::default()).or_default().sources.learn_sync(&sync);
        self.sync = Some(sync);
    }

    /// The bootstrap folder may build only without the files that its own source ignores.
    fn learn_from_entry_files(&mut self) {
        let sources = &mut self.seen.entry(Address::default()).or_default().sources;
        let files = self.snapshot.tree.files_in(&self.spec.path).filter(|(path, _)| is_yaml(path));
        for (_, file) in files {
            let stream = file.text().ok().and_then(|it| Stream::parse(it, &Fields::all()).ok());
            stream.iter().flat_map(Stream::items).for_each(|item| sources.learn(item));
        }
    }

    fn builds_the_entry(&self, manifest: &Manifest) -> bool {
        let (Some(source), Some(spec)) = (&manifest.object.source, spec_of(manifest)) else {
            return false;
        };
        // Many Kustomizations build the top of some other source.
        let may_be_any = self.named.is_empty() && !self.spec.path.is_empty();
        let artifact = self.artifact(&Address::default(), source);
        let artifact = artifact.or(may_be_any.then(Artifact::default));
        let path = spec.text_at(&["path"]).unwrap_or_default();
        Address::default().reached_by(manifest).is_home()
            && artifact.is_some_and(|artifact| artifact.folder(path) == self.spec.path)
    }

    pub(super) fn own_source(&self) -> SourceRef {
        let of_operator = self.sync.as_ref().map(|sync| &sync.source);
        let own = self.own.as_ref().and_then(|own| own.object.source.as_ref());
        own.or(of_operator).cloned().unwrap_or_else(bootstrap_source)
    }

    fn artifact(&self, cluster: &Address, source: &SourceRef) -> Option<Artifact> {
        let none = Sources::default();
        let sources = self.seen.get(cluster).map_or(&none, |seen| &seen.sources);
        Resolver { named: &self.named, sources, own: &self.own_source(), git: self.git }
            .artifact(source)
    }

    fn entry_job(&self) -> Job {
        let own = self.own.clone().map(|manifest| Request {
            manifest,
            home: Address::default(),
            via: Vec::new(),
            secrets: Arc::default(),
        });
        own.and_then(|own| self.job(&own).ok()).unwrap_or_else(|| {
            let artifact = self.artifact(&Address::default(), &self.own_source());
            let artifact = artifact.filter(|it| it.folder(&self.spec.path) == self.spec.path);
            let folder = self.spec.path.clone();
            Job {
                owner: None,
                target: Target {
                    artifact: artifact.unwrap_or_default(),
                    folder,
                    ..Target::default()
                },
                substitution: settings::from_flags(&self.spec.vars),
                guessed: Names::new(),
            }
        })
    }

    fn job(&self, request: &Request) -> Result<Job, Unfollowed> {
        let manifest = &*request.manifest;
        let artifact =
            manifest.object.source.as_ref().and_then(|it| self.artifact(&request.home, it));
        let (artifact, spec) = artifact.zip(spec_of(manifest)).ok_or(Unfollowed::OtherSource)?;
        let (path, additions) = (spec.text_at(&["path"]).unwrap_or_default(), Additions::of(spec));
        let places = additions.components().chain([path]);
        let unknown: Names = places.flat_map(variables_in).map(str::to_owned).collect();
        if !unknown.is_empty() {
            return Err(Unfollowed::Variables(unknown));
        }
        let none = Settings::default();
        let settings = self.seen.get(&request.home).map_or(&none, |seen| &seen.settings);
        let secrets = request.secrets.iter().filter(|it| additions.mentions(it)).cloned().collect();
        let mut substitution = settings.substitution(manifest, &self.spec.vars);
        for variable in substitution.variables.values_mut() {
            variable.is_secret |=
                request.secrets.iter().any(|it| variable.value.as_ref() == Some(it));
        }
        Ok(Job {
            owner: Some(manifest.object.id.clone()),
            target: Target { folder: artifact.folder(path), artifact, additions, secrets },
            substitution,
            guessed: manifest.guesses.in_build.clone(),
        })
    }
}

fn spec_of(kustomization: &Manifest) -> Option<Node<'_>> {
    kustomization
        .resource
        .item()
        .get("spec")
        .filter(|_| kustomization.object.id.kind == Kind::Kustomization)
}

/// The Kustomizations that a build applies.
fn requests_of(step: &Step) -> Vec<Request> {
    let Ok(output) = &step.result else { return Vec::new() };
    let own = step.job.substitution.secrets().cloned();
    let inherited = step.request.iter().flat_map(|request| request.secrets.iter().cloned());
    let secrets: Arc<[String]> = own.chain(inherited).unique().collect();
    let request = |manifest: &Arc<Manifest>| {
        let via = step.request.iter().flat_map(|request| &request.via).chain([&manifest.object.id]);
        Request {
            manifest: Arc::clone(manifest),
            home: step.cluster(),
            via: via.cloned().collect(),
            secrets: Arc::clone(&secrets),
        }
    };
    let kustomizations =
        output.manifests.iter().filter(|it| it.object.id.kind == Kind::Kustomization);
    kustomizations.map(request).collect()
}
