//! From the walk of each bootstrap folder to clusters that can be planned.

use std::collections::HashMap;

use itertools::Itertools;

use super::address::Address;
use super::build::{Failure, LeftOut};
use super::operator::{Sync, Templated};
use super::sources::FLUX_SYSTEM;
use super::walk::{MAX_BUILDS, Step, Walk, Walker};
use super::{
    Build, BuildId, ClusterId, Git, Repository, Resource, Runner, Snapshot, artifact::Artifact,
    inventory, not_read, path, shared,
};
use crate::config::ClusterSpec;
use crate::error::Result;
use crate::finding::{Code, Finding, Site};
use crate::flux::{Cluster, Extent, Id, Kind, ManifestId, Object};

struct Reader<'a> {
    repository: Repository,
    clusters: Vec<Cluster>,
    findings: &'a mut Vec<Finding>,
}

impl Repository {
    /// The `path` of each spec is a folder of the snapshot.
    pub(crate) fn read(
        snapshot: Snapshot,
        runner: Runner,
        git: Option<&Git>,
        specs: &[ClusterSpec],
        findings: &mut Vec<Finding>,
    ) -> Result<(Self, Vec<Cluster>)> {
        let syncs = Sync::all_in(&snapshot);
        let repository = Self {
            snapshot,
            runner,
            builds: Vec::new(),
            unfollowed: Vec::new(),
            blind_spots: Vec::new(),
            found: Default::default(),
            named_sources: Vec::new(),
            own_sources: [FLUX_SYSTEM.to_owned()].into(),
            reached: Default::default(),
            unread: Default::default(),
        };
        let mut reader = Reader { repository, clusters: Vec::new(), findings };
        for spec in specs {
            reader.read(spec, git, &syncs)?;
        }
        let Reader { repository, mut clusters, findings } = reader;
        shared::mark_folders(&repository.builds, &mut clusters);
        findings.extend(repository.left_out());
        Ok((repository, clusters))
    }
}

impl Reader<'_> {
    fn read(&mut self, spec: &ClusterSpec, git: Option<&Git>, syncs: &[Sync]) -> Result<()> {
        let repository = &mut self.repository;
        let mut walker = Walker::new(spec, &repository.snapshot, &repository.runner, git, syncs)?;
        let walk = walker.walk(MAX_BUILDS - repository.builds.len())?;
        let (own_source, named, sync) = (walker.own_source(), walker.named, walker.sync);
        if named.is_empty() {
            repository.found.sources.extend(sources_found(&walk, &own_source.name));
        }
        repository.own_sources.insert(own_source.name.clone());
        let entry = path::show(&spec.path);
        let unfollowed = not_read::kustomizations(&walk.unfollowed, &named);
        self.findings.extend(unfollowed.into_iter().map(|it| it.in_cluster(Some(entry))));
        repository.named_sources.push(named);

        let clusters = self.add_clusters(&walk, &spec.path);
        for step in &walk.steps {
            let cluster = clusters[&step.cluster()].of_mut(&mut self.clusters);
            for resource in step.result.iter().flat_map(|output| &output.resources) {
                cluster.controllers.learn(resource.item(), || resource.site.clone());
                add_resource_set(cluster, resource);
            }
        }
        let home = clusters[&Address::default()].of_mut(&mut self.clusters);
        home.inventory = inventory::of(&walk, &own_source, sync.as_ref(), &home.controllers).into();
        home.operator_made.extend(sync.iter().map(Sync::kustomization));
        for (request, _) in &walk.unfollowed {
            clusters[&request.destination()].of_mut(&mut self.clusters).extent = Extent::Partial;
            self.repository.unfollowed.push(request.manifest.object.id.clone());
        }
        for step in walk.steps {
            let cluster = clusters[&step.cluster()];
            self.add_step(step, &spec.path, cluster);
        }
        Ok(())
    }

    fn add_clusters(&mut self, walk: &Walk, entry: &str) -> HashMap<Address, ClusterId> {
        let unfollowed = walk.unfollowed.iter().map(|(request, _)| request.destination());
        let addresses =
            walk.steps.iter().map(Step::cluster).chain(unfollowed).unique().collect_vec();
        let mut ids = HashMap::new();
        for address in &addresses {
            ids.insert(address.clone(), ClusterId(self.clusters.len()));
            // A remote cluster may run much that this repository does not know of.
            let extent = if address.is_home() { Extent::Whole } else { Extent::Partial };
            self.clusters.push(Cluster::new(Some(address.name(entry, &addresses)), extent));
        }
        ids
    }

    fn add_step(&mut self, step: Step, entry: &str, id: ClusterId) {
        let cluster = id.of_mut(&mut self.clusters);
        let name = cluster.name.clone();
        let in_cluster = |finding: Finding| finding.in_cluster(name.as_deref());
        let repository = &mut self.repository;
        repository.reached.extend(step.footprint.files.iter().cloned());
        repository.found.settings.extend(step.job.substitution.read_from.iter().cloned());
        let hides_objects = |it: &LeftOut| !matches!(it, LeftOut::Symlink(_));
        if step.result.is_err() || step.footprint.left_out.iter().any(hides_objects) {
            cluster.extent = Extent::Partial;
        }
        repository.blind_spots.extend(step.footprint.left_out.iter().filter_map(unseen_folder));
        if let Err(failure) = &step.result {
            let finding = in_cluster(build_failed(&step, entry, failure));
            if failure.may_lack_a_file && step.footprint.left_out.iter().any(hides_objects) {
                self.findings.push(not_read::instead_of(&finding));
                repository.blind_spots.push(finding);
            } else {
                self.findings.push(finding);
            }
        }
        // A parent in another cluster is no part of this one's order.
        let is_home = step.request.as_ref().is_none_or(|it| it.home == it.destination());
        let Ok(mut output) = step.result else { return };
        self.findings.extend(output.findings.drain(..).map(in_cluster));
        let first_manifest = ManifestId(cluster.objects.len());
        cluster.objects.extend(output.manifests.iter().map(|manifest| Object {
            parent: step.job.owner.clone().filter(|_| is_home),
            bootstrapped: step.request.is_none(),
            ..manifest.object.clone()
        }));
        repository.builds.push(Build {
            id: BuildId(repository.builds.len()),
            job: step.job,
            entry: entry.to_owned(),
            via: step.request.map(|request| request.via).unwrap_or_default(),
            cluster: id,
            first_manifest,
            output,
            footprint: step.footprint,
        });
    }
}

/// The sources that were followed though their name does not say so.
fn sources_found(walk: &Walk, own_name: &str) -> Vec<String> {
    let checkouts =
        walk.steps.iter().filter(|it| matches!(it.job.target.artifact, Artifact::Checkout(_)));
    let sources =
        checkouts.filter_map(|step| step.request.as_ref()?.manifest.object.source.as_ref());
    let found = sources.filter(|source| ![own_name, FLUX_SYSTEM].contains(&&*source.name));
    found.map(|source| source.name.clone()).collect()
}

fn add_resource_set(cluster: &mut Cluster, resource: &Resource) {
    let item = resource.item();
    let mut is_unread = false;
    for made in Templated::all_of(item) {
        let kind = Kind::of(&made.api_version, &made.kind);
        match (kind, made.id) {
            (Some(kind), Some((namespace, name))) => {
                cluster.operator_made.push(Id::new(kind, &namespace, &name));
            }
            (Some(_), None) => is_unread = true,
            (None, _) => is_unread |= made.kind.is_empty(),
        }
        // What such a Kustomization applies is not read.
        if kind == Some(Kind::Kustomization) {
            cluster.extent = Extent::Partial;
        }
    }
    if is_unread {
        let text = |field| item.text_at(&["metadata", field]).unwrap_or_default();
        cluster.unread_resource_sets.push(format!("{}/{}", text("namespace"), text("name")));
    }
}

fn build_failed(step: &Step, entry: &str, failure: &Failure) -> Finding {
    let owner = step.request.as_ref().map(|request| &request.manifest.object);
    let what = owner.map_or(path::show(entry).to_owned(), |owner| owner.id.to_string());
    let has_remote = step.footprint.left_out.iter().any(|it| matches!(it, LeftOut::Remote { .. }));
    let help = if has_remote && failure.may_lack_a_file {
        "it uses remote files, which were left out: try --remote"
    } else {
        "correct it so that `flux build` passes"
    };
    let message = format!("{what} does not build\n{}", failure.cause);
    let mut finding = Finding::new(Code::BuildFailed, message, help);
    if let Some(owner) = owner {
        finding = finding.on(owner);
    }
    match &failure.site {
        Some(site) if site.file().is_some() => finding.at(site),
        _ => finding,
    }
}

fn unseen_folder(left_out: &LeftOut) -> Option<Finding> {
    let LeftOut::Unseen { folder, reason } = left_out else { return None };
    let help = "Flux applies what it holds, so nothing is written without seeing it";
    Some(
        Finding::new(Code::CannotLock, format!("{folder} {reason}"), help)
            .at(&Site::in_file(folder)),
    )
}
