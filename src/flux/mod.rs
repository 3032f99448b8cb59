//! HelmReleases and Kustomizations, as Flux reads them.

mod id;
mod marks;
mod polling;
mod read;
mod write;

use std::collections::HashSet;
use std::sync::Arc;

pub(crate) use id::{Id, Kind};
pub(crate) use marks::{BLOCKING, GROUP, Marks, parse_wave};
pub(crate) use polling::Polling;
pub(crate) use read::{fields, kind_of, read_object, read_stream};
pub(crate) use write::{entry_for, quote_waves};

use crate::finding::Site;

/// The objects that are planned together.
#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    /// The folder it is bootstrapped from. A stream has none.
    pub(crate) name: Option<String>,
    pub(crate) objects: Vec<Object>,
    pub(crate) extent: Extent,
    pub(crate) polling: Polling,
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
    pub(crate) peers: Option<Arc<HashSet<Id>>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Dependency {
    pub(crate) target: Id,
    pub(crate) ready_expr: Option<String>,
    pub(crate) site: Site,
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
