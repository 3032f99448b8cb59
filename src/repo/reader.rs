//! Finding all that Flux would apply: build the bootstrap folder, then each Kustomization in the
//! result, and so on.

use std::collections::{BTreeMap, HashSet};

use itertools::{Either, Itertools};

use super::additions::Additions;
use super::build::{Job, Manifest, Output};
use super::sources::{Mount, Sources};
use super::stage::{Failure, Footprint};
use super::{Build, Repository, path};
use crate::config::ClusterSpec;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding};
use crate::flux::{Cluster, Extent, Id, Object};
use crate::words::some_of;

const MAX_BUILDS: usize = 10_000;

/// A Kustomization that has yet to be built: a manifest of a build.
#[derive(Clone, Copy)]
struct Pending {
    build: usize,
    manifest: usize,
}

/// Reads one bootstrap folder, and the clusters that it reaches through `kubeConfig`.
pub(super) struct Reader<'a> {
    repository: &'a mut Repository,
    clusters: &'a mut Vec<Cluster>,
    findings: &'a mut Vec<Finding>,
    spec: &'a ClusterSpec,
    sources: Sources,
    seen: HashSet<(usize, Id)>,
    pending: Vec<Pending>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        repository: &'a mut Repository,
        spec: &'a ClusterSpec,
        clusters: &'a mut Vec<Cluster>,
        findings: &'a mut Vec<Finding>,
    ) -> Result<Self> {
        let sources = Sources::new(spec, &repository.tree)?;
        Ok(Self {
            repository,
            clusters,
            findings,
            spec,
            sources,
            seen: HashSet::new(),
            pending: Vec::new(),
        })
    }

    pub(super) fn read(mut self) -> Result<Sources> {
        self.read_entry()?;
        loop {
            // A source can appear in a later build, so what cannot be followed yet stays pending.
            let (jobs, unmapped): (Vec<_>, _) = std::mem::take(&mut self.pending)
                .into_iter()
                .partition_map(|pending| match self.job(pending) {
                    Some(job) => Either::Left((pending, job)),
                    None => Either::Right(pending),
                });
            self.pending = unmapped;
            if jobs.is_empty() {
                break;
            }
            if self.repository.builds.len() + jobs.len() > MAX_BUILDS {
                return Err(Error::new(
                    format!("the repository has over the limit of {MAX_BUILDS} builds"),
                    "read one cluster at a time",
                ));
            }
            let outcomes = self
                .repository
                .run(&jobs.iter().map(|(_, job)| job).collect_vec(), &self.repository.tree)?;
            for ((pending, job), outcome) in jobs.into_iter().zip(outcomes) {
                let cluster = self.destination(pending);
                self.record(job, outcome, cluster, Some(pending));
            }
        }
        self.report_unmapped();
        Ok(self.sources)
    }

    fn read_entry(&mut self) -> Result<()> {
        let cluster = self.cluster_named(path::show(&self.spec.path).to_owned());
        let run = |repository: &Repository, job: &Job| {
            repository.run(&[job], &repository.tree).map(|mut outcomes| outcomes.remove(0))
        };
        let mut job = Job::for_entry(&self.spec.path, &self.spec.vars);
        let mut outcome = run(self.repository, &job)?;
        // Where the folder holds the Kustomization that builds it, that one's patches and variables count.
        let mut manifests = outcome.0.iter().flat_map(|output| &output.manifests);
        if let Some((own, spec, mount)) = manifests.find_map(|manifest| self.as_own(manifest)) {
            if let Some(source) = own.source.as_ref().filter(|_| self.sources.are_default) {
                self.sources.add_whole(&source.name);
            }
            self.seen.insert((cluster, own.id.clone()));
            job = Job::new(&own.id, spec, mount, &self.spec.vars);
            if job.additions != Additions::default() || spec.get("postBuild").is_some() {
                outcome = run(self.repository, &job)?;
            }
        }
        self.record(job, outcome, cluster, None);
        Ok(())
    }

    fn as_own<'m>(&self, manifest: &'m Manifest) -> Option<(&'m Object, krm_fn::Node<'m>, Mount)> {
        let spec = manifest.spec().filter(|spec| spec.get("kubeConfig").is_none())?;
        // Many Kustomizations build the top of some other source.
        let guess = (self.sources.are_default && !self.spec.path.is_empty())
            .then(|| Mount::Folder(String::new()));
        let mount = self.sources.mount(manifest.object.source.as_ref()?).or(guess)?;
        let (tree, folder) =
            mount.open(&self.repository.tree, spec.text_at(&["path"]).unwrap_or_default());
        (tree.folder(&folder)? == self.spec.path).then_some((&manifest.object, spec, mount))
    }

    fn manifest(&self, pending: Pending) -> &Manifest {
        &self.repository.builds[pending.build].output.manifests[pending.manifest]
    }

    fn job(&self, pending: Pending) -> Option<Job> {
        let manifest = self.manifest(pending);
        let mount = self.sources.mount(manifest.object.source.as_ref()?)?;
        Some(Job::new(&manifest.object.id, manifest.spec()?, mount, &self.spec.vars))
            .filter(|job| !job.has_unresolved_path())
    }

    /// The cluster that a Kustomization applies to.
    fn destination(&mut self, pending: Pending) -> usize {
        let (manifest, home) =
            (self.manifest(pending), self.repository.builds[pending.build].cluster);
        let Some(kube_config) =
            manifest.spec().and_then(|spec| spec.get("kubeConfig")).filter(|node| !node.is_null())
        else {
            return home;
        };
        let secret = ["secretRef", "configMapRef"]
            .iter()
            .find_map(|field| kube_config.text_at(&[field, "name"]))
            .unwrap_or_default();
        self.cluster_named(format!(
            "{}#{}/{secret}",
            path::show(&self.spec.path),
            manifest.object.id.namespace
        ))
    }

    fn cluster_named(&mut self, name: String) -> usize {
        self.clusters
            .iter()
            .position(|cluster| cluster.name.as_ref() == Some(&name))
            .unwrap_or_else(|| {
                self.clusters.push(Cluster::new(Some(name), Extent::Whole));
                self.clusters.len() - 1
            })
    }

    fn record(
        &mut self,
        job: Job,
        (output, footprint): (Result<Output, Failure>, Footprint),
        cluster: usize,
        asked_by: Option<Pending>,
    ) {
        let owner = asked_by.map(|pending| self.manifest(pending).object.clone());
        let asker = asked_by.map(|pending| &self.repository.builds[pending.build]);
        let via = asker
            .iter()
            .flat_map(|build| &build.via)
            .chain(owner.iter().map(|owner| &owner.id))
            .cloned()
            .collect();
        // A parent in another cluster is no part of this one's order.
        let is_home = asker.is_none_or(|build| build.cluster == cluster);
        let name = self.clusters[cluster].name.clone();
        self.repository.reached.extend(footprint.files.iter().cloned());
        let mut output = match output {
            Ok(output) => output,
            Err(failure) => {
                let finding = self.build_failed(owner.as_ref(), &failure, &footprint);
                self.findings.push(finding.in_cluster(name.as_deref()));
                self.clusters[cluster].extent = Extent::Partial;
                return;
            }
        };
        let target = &mut self.clusters[cluster];
        if !footprint.left_out.is_empty() || !is_home {
            target.extent = Extent::Partial;
        }
        target.controllers.learn_from(&output.stream);
        output
            .generators
            .iter()
            .flat_map(|stream| stream.documents())
            .for_each(|generator| self.sources.add_generator(generator));

        let copies = target.objects.len()..target.objects.len() + output.manifests.len();
        for (position, manifest) in output.manifests.iter_mut().enumerate() {
            self.findings.extend(
                manifest.findings.drain(..).map(|finding| finding.in_cluster(name.as_deref())),
            );
            let object = &manifest.object;
            target.objects.push(Object {
                parent: job.owner.clone().filter(|_| is_home),
                bootstrapped: asked_by.is_none(),
                ..object.clone()
            });
            if manifest.resolved.is_some() && self.seen.insert((cluster, object.id.clone())) {
                self.pending
                    .push(Pending { build: self.repository.builds.len(), manifest: position });
            }
        }
        self.repository.builds.push(Build {
            job,
            entry: self.spec.path.clone(),
            via,
            cluster,
            copies,
            output,
            footprint,
        });
    }

    fn build_failed(
        &self,
        owner: Option<&Object>,
        failure: &Failure,
        footprint: &Footprint,
    ) -> Finding {
        let what =
            owner.map_or(path::show(&self.spec.path).to_owned(), |owner| owner.id.to_string());
        let help = match footprint.left_out[..] {
            [] => "correct it so that `flux build` passes",
            _ => "it uses remote files, which were left out: try --remote",
        };
        let finding = Finding::new(
            Code::BuildFailed,
            format!("{what} does not build\n{}", failure.cause),
            help,
        );
        failure.site.iter().fold(owner.into_iter().fold(finding, Finding::on), Finding::at)
    }

    /// One warning for the sources that are not this repository, and one for paths with variables.
    fn report_unmapped(&mut self) {
        let mut by_cause = BTreeMap::<_, Vec<_>>::new();
        for pending in std::mem::take(&mut self.pending) {
            let cluster = self.destination(pending);
            self.clusters[cluster].extent = Extent::Partial;
            let object = self.manifest(pending).object.clone();
            let is_mapped =
                object.source.as_ref().is_some_and(|source| self.sources.mount(source).is_some());
            self.repository.unfollowed.push(object.id.clone());
            by_cause.entry(is_mapped).or_default().push(object);
        }
        for (is_mapped, objects) in by_cause {
            let names = objects
                .iter()
                .filter_map(|object| Some(&object.source.as_ref()?.name))
                .unique()
                .collect_vec();
            let (cause, help) = match names.first().filter(|_| !is_mapped) {
                Some(name) => {
                    let others =
                        if self.sources.are_default { "--source flux-system " } else { "" };
                    (
                        format!(
                            "the source is not known to be this repository: {}",
                            names.iter().join(", ")
                        ),
                        format!("for one that is, pass {others}--source {name}[=DIR]"),
                    )
                }
                None => (
                    "a path or a component holds a variable with no value".to_owned(),
                    "give its value with --var KEY=VALUE".to_owned(),
                ),
            };
            let message = format!(
                "Kustomization {} not built\n{cause}",
                some_of(objects.iter().map(|object| object.id.path()))
            );
            let finding =
                Finding::new(Code::NotRead, message, help).on(&objects[0]).preexisting(true);
            self.findings.push(finding.in_cluster(Some(path::show(&self.spec.path))));
        }
    }
}
