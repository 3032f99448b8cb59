//! Which Kustomization applies each resource, in one revision.

use std::collections::HashMap;

use flux_render::manifest::{CommonSpec, Header, KustomizationSpec, spec_of};
use flux_render::{Destination, Rendering};
use indexmap::IndexMap;

use crate::model::{Id, Kind, Resource, Unread};
use crate::needs::seems_cluster_wide;

/// What makes two manifests the same object of a cluster.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key<'a> {
    pub(crate) cluster: &'a Destination,
    pub(crate) header: Header<'a>,
}

/// The owners of all resources that one bootstrap folder leads to.
#[derive(Default)]
pub(crate) struct Owners<'a> {
    /// The resources of each Kustomization that was built.
    pub(super) applied: IndexMap<Id, Vec<&'a Resource>>,
    pub(crate) by_key: IndexMap<Key<'a>, Vec<(Id, &'a Resource)>>,
    manifests: HashMap<&'a Id, &'a Resource>,
    /// The unread parts of each Kustomization, by URL or folder, to compare between revisions.
    pub(super) unread: HashMap<Id, Vec<String>>,
}

impl<'a> Key<'a> {
    pub(crate) fn of(resource: &'a Resource) -> Self {
        let header = resource.header();
        let namespace = if seems_cluster_wide(header.kind) { "" } else { header.namespace };
        Self { cluster: &resource.destination, header: Header { namespace, ..header } }
    }

    pub(crate) fn of_namespace(cluster: &'a Destination, name: &'a str) -> Self {
        Self { cluster, header: Header { group: "", kind: "Namespace", namespace: "", name } }
    }

    /// The Namespace that it is in.
    pub(crate) fn namespace(&self) -> Self {
        Self::of_namespace(self.cluster, self.header.namespace)
    }
}

impl<'a> Owners<'a> {
    pub(crate) fn of(rendering: &'a Rendering, bootstrap: &str) -> Self {
        let mut owners = Self::default();
        let builds = || rendering.builds.iter().filter(|build| build.bootstrap == bootstrap);
        let bootstrap_owner = builds().next().and_then(|build| build.owner().cloned());
        let bootstrap_owner = bootstrap_owner
            .unwrap_or_else(|| Id::new(Kind::Kustomization, "flux-system", "flux-system"));
        for build in builds() {
            let owner = build.owner().unwrap_or(&bootstrap_owner);
            owners
                .applied
                .entry(owner.clone())
                .or_default()
                .extend(build.resources.iter().map(|resource| &**resource));
            for resource in build.all_resources() {
                owners.by_key.entry(Key::of(resource)).or_default().push((owner.clone(), resource));
                owners.manifests.extend(resource.id.as_ref().map(|id| (id, &**resource)));
            }
        }
        let clusters =
            rendering.clusters.iter().filter(|cluster| cluster.name.bootstrap == bootstrap);
        for part in clusters.flat_map(|cluster| &cluster.unread_parts) {
            let place = match &part.unread {
                Unread::RemoteFile { url: place, .. } | Unread::Folder { folder: place, .. } => {
                    place.clone()
                }
                Unread::Source(_) | Unread::Variables(_) | Unread::Build { .. } => String::new(),
                _ => continue,
            };
            owners
                .unread
                .entry(part.applier.clone().unwrap_or(bootstrap_owner.clone()))
                .or_default()
                .push(place);
        }
        owners
    }

    pub(crate) fn manifest(&self, id: &Id) -> Option<&'a Resource> {
        self.manifests.get(id).copied()
    }

    /// Whether a Kustomization deletes what leaves its build. One with no manifest was made by
    /// `flux bootstrap`, and prunes.
    pub(super) fn prunes(&self, id: &Id) -> bool {
        self.manifest(id).is_none_or(|manifest| {
            !is_suspended(manifest)
                && spec_of::<KustomizationSpec>(manifest.item()).prune == Some(true)
        })
    }
}

pub(super) fn is_suspended(object: &Resource) -> bool {
    spec_of::<CommonSpec>(object.item()).suspend
}

/// Whether deleting a Kustomization also deletes all that it has applied.
pub(super) fn deletes_its_resources(kustomization: &Resource) -> bool {
    let spec: KustomizationSpec = spec_of(kustomization.item());
    let by_policy = match spec.deletion_policy.as_str() {
        "Delete" | "WaitForTermination" => true,
        "Orphan" => false,
        _ => spec.prune == Some(true),
    };
    by_policy && !is_suspended(kustomization)
}
