//! HelmReleases and Kustomizations, as Flux reads them.

mod cluster;
mod controllers;
mod entry;
mod inventory;
mod kustomization;
mod marks;
mod read;
mod skip;
mod target;
mod write;

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

pub(crate) use cluster::{Cluster, Extent, ManifestId};
pub(crate) use controllers::{Controllers, FluxVersion};
pub(crate) use entry::{Condition, Dependency, EntryId};
pub(crate) use inventory::{Inventory, Need, Phase, Provision, Resource, Thing, Unread};
pub(crate) use kustomization::{HealthCheck, KustomizationSpec};
pub(crate) use marks::{BLOCKING, GROUP, Marks, parse_wave};
pub(crate) use read::{fields, is_object, kind_of, read_object, read_stream};
pub(crate) use skip::Skip;
pub(crate) use write::{entry_for, quote_waves};

use crate::finding::{Code, Site, Subject};
pub(crate) use crate::id::{Id, Kind};

/// One manifest. Copies of an object each have their own.
#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub(crate) id: Id,
    pub(crate) site: Site,
    pub(crate) marks: Marks,
    pub(crate) depends_on: Vec<Dependency>,
    pub(crate) suspended: bool,
    pub(crate) skip: Option<Skip>,
    pub(crate) readiness: Readiness,
    /// None for a HelmRelease.
    pub(crate) kustomization: Option<Box<KustomizationSpec>>,
    /// The Kustomization that applies it.
    pub(crate) parent: Option<Id>,
    /// The bootstrap applies it too, so it needs no parent to get there.
    pub(crate) bootstrapped: bool,
    pub(crate) source: Option<SourceRef>,
    /// Where clusters share its folder: the objects that all of them have.
    pub(crate) in_every_cluster: Option<Arc<HashSet<Id>>>,
}

impl Object {
    /// The health checks that Flux runs in the object's own cluster.
    pub(crate) fn local_health_checks(&self) -> &[HealthCheck] {
        match &self.kustomization {
            Some(spec) if self.readiness == Readiness::Checks && !spec.is_remote => {
                &spec.health_checks
            }
            _ => &[],
        }
    }

    /// Its `dependsOn`, as written.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (EntryId, &Dependency)> {
        self.depends_on.iter().enumerate().map(|(position, entry)| (EntryId::new(position), entry))
    }
}

impl Index<EntryId> for Object {
    type Output = Dependency;

    fn index(&self, entry: EntryId) -> &Dependency {
        &self.depends_on[entry.position()]
    }
}

impl Subject for Object {
    fn id(&self) -> &Id {
        &self.id
    }

    fn site(&self) -> &Site {
        &self.site
    }

    fn ignores(&self, code: Code) -> bool {
        self.marks.ignore.contains(&code)
    }
}

/// What an object waits for before it reports Ready.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Readiness {
    /// Nothing: a Kustomization without checks, or a release with `disableWait`.
    Applied,
    /// A release waits for its workloads.
    Workloads,
    /// A Kustomization with `wait` waits for all that it applies.
    Children,
    /// A Kustomization with `healthChecks`.
    Checks,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceRef {
    pub(crate) kind: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl std::fmt::Display for SourceRef {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(formatter, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}
