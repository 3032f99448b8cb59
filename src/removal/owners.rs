//! All that exists in a cluster at one revision, each thing with its owner.

use std::collections::HashMap;
use std::fmt;

use flux_render::manifest::{Header, read};
use flux_render::{Build, ChartStage, ClusterId, Destination, Rendering};
use indexmap::IndexMap;

use super::release::Release;
use crate::model::{Id, Kind, Requirement, Resource, Unread};
use crate::needs::seems_cluster_wide;

/// What makes two manifests the same object of a cluster.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key<'a> {
    pub(crate) cluster: &'a Destination,
    pub(crate) header: Header<'a>,
}

/// What keeps a list of the objects that it has applied, and deletes those that leave it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Kustomization(Id),
    Release(Id),
    /// By its `namespace/name`.
    ResourceSet(String),
}

/// The owners of all resources that one bootstrap folder leads to.
pub(crate) struct Owners<'a> {
    pub(super) rendering: &'a Rendering,
    /// The list of each owner that was read. Helm lists neither hooks nor what is in `crds/`.
    pub(super) applied: IndexMap<Owner, Vec<&'a Resource>>,
    pub(crate) by_key: IndexMap<Key<'a>, Vec<(Owner, &'a Resource)>>,
    pub(crate) releases: IndexMap<&'a Id, Release<'a>>,
    pub(super) builds: IndexMap<Owner, &'a Build>,
    pub(super) unread: IndexMap<Owner, Vec<&'a Unread>>,
    manifests: HashMap<Owner, &'a Resource>,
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

impl Owner {
    /// The owner that a resource is, if it is one.
    pub(crate) fn declared_by(resource: &Resource) -> Option<Self> {
        let Header { group, kind, namespace, name } = resource.header();
        match (group, kind) {
            ("fluxcd.controlplane.io", "ResourceSet") => {
                Some(Self::ResourceSet(format!("{namespace}/{name}")))
            }
            _ => resource.id.as_ref().map(Self::from),
        }
    }

    pub(crate) fn id(&self) -> Option<&Id> {
        match self {
            Self::Kustomization(id) | Self::Release(id) => Some(id),
            Self::ResourceSet(_) => None,
        }
    }

    /// `namespace/name`.
    pub(crate) fn path(&self) -> String {
        match self {
            Self::Kustomization(id) | Self::Release(id) => id.path(),
            Self::ResourceSet(path) => path.clone(),
        }
    }
}

impl From<&Id> for Owner {
    fn from(id: &Id) -> Self {
        match id.kind {
            Kind::Kustomization => Self::Kustomization(id.clone()),
            Kind::HelmRelease => Self::Release(id.clone()),
        }
    }
}

impl PartialEq<Id> for Owner {
    fn eq(&self, id: &Id) -> bool {
        self.id() == Some(id)
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.id().map_or("ResourceSet", |id| id.kind.name());
        write!(formatter, "{kind} {}", self.path())
    }
}

impl<'a> Owners<'a> {
    pub(crate) fn of(rendering: &'a Rendering, bootstrap: &str) -> Self {
        let (applied, by_key, releases, builds, unread, manifests) = Default::default();
        let mut owners = Self { rendering, applied, by_key, releases, builds, unread, manifests };
        let builds = || rendering.builds.iter().filter(|build| build.bootstrap == bootstrap);
        let first = builds().next().and_then(|build| build.owner().cloned());
        let first = first.unwrap_or(Id::new(Kind::Kustomization, "flux-system", "flux-system"));
        for build in builds() {
            let owner = Owner::from(build.owner().unwrap_or(&first));
            owners.add(&owner, build.resources.iter().map(AsRef::as_ref));
            owners.builds.insert(owner, build);
            for set in &build.sets {
                let Some(owner) = Owner::declared_by(&set.resource) else { continue };
                owners.add(&owner, set.made.iter().map(AsRef::as_ref));
            }
        }
        for (index, cluster) in rendering.clusters.iter().enumerate() {
            if cluster.name.bootstrap != bootstrap {
                continue;
            }
            let neighbours = rendering.neighbours(ClusterId(index));
            let own = builds().filter(|build| build.cluster == ClusterId(index));
            let releases = own.flat_map(Build::all_resources).filter_map(|manifest| {
                Release::of(manifest, &neighbours, &rendering.snapshot.tree)
            });
            owners.releases.extend(releases.map(|release| (release.id, release)));
            for chart in &cluster.charts {
                let Some(owner) = Owner::declared_by(&chart.release) else { continue };
                let at = |stage| chart.resources.iter().filter(move |own| own.0 == stage);
                owners.add(&owner, at(ChartStage::Manifest).map(|own| &*own.1));
                for (_, crd) in at(ChartStage::CrdsFolder) {
                    owners.by_key.entry(Key::of(crd)).or_default().push((owner.clone(), crd));
                }
            }
            for part in &cluster.unread_parts {
                let owner = match &part.unread {
                    Unread::Template { resource_set, .. } => {
                        Owner::ResourceSet(resource_set.clone())
                    }
                    Unread::RestOfCluster => continue,
                    _ => Owner::from(part.applier.as_ref().unwrap_or(&first)),
                };
                owners.unread.entry(owner).or_default().push(&part.unread);
            }
        }
        owners
    }

    fn add(&mut self, owner: &Owner, resources: impl Iterator<Item = &'a Resource>) {
        let applied = self.applied.entry(owner.clone()).or_default();
        for resource in resources {
            applied.push(resource);
            self.by_key.entry(Key::of(resource)).or_default().push((owner.clone(), resource));
            self.manifests.extend(Owner::declared_by(resource).map(|own| (own, resource)));
        }
    }

    pub(crate) fn manifest(&self, owner: &Owner) -> Option<&'a Resource> {
        self.manifests.get(owner).copied()
    }

    /// The list of an owner, if that was read.
    pub(crate) fn applied_by(&self, owner: &Owner) -> Option<&[&'a Resource]> {
        self.applied.get(owner).map(Vec::as_slice)
    }

    /// Each owner of an object, with its manifest for that.
    pub(super) fn copies(&self, key: &Key<'_>) -> &[(Owner, &'a Resource)] {
        let by_key: &IndexMap<Key<'_>, _> = &self.by_key;
        by_key.get_index_of(key).map_or(&[], |index| &self.by_key[index])
    }

    /// The owner of an owner.
    pub(crate) fn parent(&self, owner: &Owner) -> Option<&Owner> {
        Some(&self.by_key.get(&Key::of(self.manifest(owner)?))?[0].0)
    }

    /// The owner itself, or for a ResourceSet the Kustomization that applies it.
    pub(crate) fn nearest_id<'o>(&'o self, owner: &'o Owner) -> Option<&'o Id> {
        owner.id().or_else(|| self.parent(owner)?.id())
    }

    /// The objects that Kubernetes deletes with a Namespace or a CRD.
    pub(crate) fn contents(&self, container: &Resource) -> Vec<(&Owner, &'a Resource)> {
        let (own, kind) = (Key::of(container), defined_kind(container));
        if kind.is_none() && own != Key::of_namespace(own.cluster, own.header.name) {
            return Vec::new();
        }
        let is_inside = |Key { cluster, header }: &Key<'_>| {
            *cluster == own.cluster
                && match &kind {
                    Some((group, kind)) => header.group == group && header.kind == kind,
                    None => header.namespace == own.header.name,
                }
        };
        let inside = self.by_key.iter().filter(|(key, _)| is_inside(key));
        inside.map(|(_, copies)| (&copies[0].0, copies[0].1)).collect()
    }
}

/// The group and the kind that a CRD defines.
pub(crate) fn defined_kind(crd: &Resource) -> Option<(String, String)> {
    if crd.header().kind != "CustomResourceDefinition" {
        return None;
    }
    let Some(summary) = crd.summary() else {
        let text = |path| Some(crd.item().get("spec")?.text_at(path)?.to_owned());
        return text(&["group"]).zip(text(&["names", "kind"]));
    };
    read::<Vec<Requirement>>(summary.get("makes")).into_iter().find_map(|made| match made {
        Requirement::Api { group, kind } => Some((group, kind?)),
        _ => None,
    })
}
