//! HelmReleases and Kustomizations, as Flux reads them.

mod cluster;
mod controllers;
mod entry;
mod marks;
mod read;
mod write;

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

pub(crate) use cluster::{Cluster, Extent, ManifestId};
pub(crate) use controllers::Controllers;
pub(crate) use entry::{Condition, Dependency, EntryId};
pub(crate) use marks::{BLOCKING, GROUP, Marks, parse_wave};
pub(crate) use read::{fields, kind_of, read_object, read_stream};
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
    pub(crate) readiness: Readiness,
    /// The Kustomization that applies it.
    pub(crate) parent: Option<Id>,
    /// The bootstrap applies it too, so it needs no parent to get there.
    pub(crate) bootstrapped: bool,
    pub(crate) source: Option<SourceRef>,
    /// Where clusters share its folder: the objects that all of them have.
    pub(crate) in_every_cluster: Option<Arc<HashSet<Id>>>,
}

impl Object {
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
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Readiness {
    /// Nothing: a Kustomization without checks, or a release with `disableWait`.
    Applied,
    /// A release waits for its workloads.
    Workloads,
    /// A Kustomization with `wait` waits for all that it applies.
    Children { timeout: u64 },
    /// A Kustomization with `healthChecks`. Only the Flux objects among them are listed.
    Checks { timeout: u64, targets: Vec<Id> },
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
