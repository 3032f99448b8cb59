//! The objects that are planned together, and what else is known of their cluster.

use std::ops::Index;
use std::sync::Arc;

use super::{Controllers, Id, Inventory, Object};

#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    /// The folder it is bootstrapped from. A stream has none.
    pub(crate) name: Option<String>,
    pub(crate) objects: Vec<Object>,
    pub(crate) extent: Extent,
    pub(crate) controllers: Controllers,
    pub(crate) inventory: Arc<Inventory>,
    /// What a FluxInstance or a ResourceSet creates. These exist, and have no manifest.
    pub(crate) operator_made: Vec<Id>,
    /// The `namespace/name` of each ResourceSet that may create objects which we cannot tell.
    pub(crate) unread_resource_sets: Vec<String>,
}

/// How much of a cluster was seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Some of its manifests.
    Stream,
    /// A repository, but for sources or files that could not be read.
    Partial,
    Whole,
}

/// A manifest, by its place in [`Cluster::objects`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ManifestId(pub(crate) usize);

impl Cluster {
    /// A cluster with no objects yet.
    pub(crate) fn new(name: Option<String>, extent: Extent) -> Self {
        Self {
            name,
            objects: Vec::new(),
            extent,
            controllers: Controllers::default(),
            inventory: Arc::default(),
            operator_made: Vec::new(),
            unread_resource_sets: Vec::new(),
        }
    }

    pub(crate) fn manifests(&self) -> impl Iterator<Item = (ManifestId, &Object)> {
        self.objects.iter().enumerate().map(|(index, object)| (ManifestId(index), object))
    }

    /// Whether an object that was not seen does not exist.
    pub(crate) fn is_read_whole(&self) -> bool {
        self.extent == Extent::Whole && self.unread_resource_sets.is_empty()
    }
}

impl Index<ManifestId> for Cluster {
    type Output = Object;

    fn index(&self, manifest: ManifestId) -> &Object {
        &self.objects[manifest.0]
    }
}
