//! The parts of a cluster that were not read.

use super::builder::Failure;
use crate::manifest::{Id, Kind, SourceRef};
use crate::substitute::Names;

/// A part of a cluster that was not read, and so may hold objects that we do not know.
#[derive(Debug, Clone)]
pub struct UnreadPart {
    /// The Kustomization or the release that would apply it, or `None` for the bootstrap folder.
    pub applier: Option<Id>,
    /// What was not read.
    pub unread: Unread,
}

/// The kinds of [`UnreadPart`].
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Unread {
    /// A whole build, whose source is not known to be this repository.
    Source(SourceRef),
    /// A whole build, whose path or components hold these variables with no value.
    Variables(Names),
    /// The whole build of a folder, which failed.
    Build { folder: String, failure: Failure },
    /// What a URL in a kustomization file leads to.
    RemoteFile { url: String, named_in: String },
    /// A folder that cannot be looked into, with the reason in words that follow its name.
    Folder { folder: String, reason: String },
    /// What a ResourceSet makes of one kind, or of any if `kind` is `None`. With `has_names`, the
    /// names of those objects are known.
    Template { resource_set: String, kind: Option<String>, has_names: bool },
    /// All else that runs in a cluster which is only reached through `kubeConfig`, or of which only
    /// a folder of releases was found.
    RestOfCluster,
    /// A chart that could not be had or rendered, with the cause.
    Chart(String),
    /// A chart that nobody asked to download. If it `is_located`, a download could be tried.
    RemoteChart { is_located: bool },
}

impl UnreadPart {
    /// Whether it is a chart.
    pub fn is_a_chart(&self) -> bool {
        matches!(self.unread, Unread::Chart(_) | Unread::RemoteChart { .. })
    }

    /// Whether it may hold an object of `kind`, or a Kustomization that applies one. Charts do not
    /// count, or nearly every cluster would be in doubt.
    pub fn may_hold(&self, kind: &str) -> bool {
        match &self.unread {
            Unread::Template { kind: Some(made), .. } => {
                made == kind || made == Kind::Kustomization.name()
            }
            _ => !self.is_a_chart(),
        }
    }

    /// Whether it may hold a HelmRelease or a Kustomization whose name is not known either.
    pub fn may_hide(&self, kind: Kind) -> bool {
        match &self.unread {
            Unread::Template { has_names: true, .. } => self.may_hold(Kind::Kustomization.name()),
            _ => self.may_hold(kind.name()),
        }
    }
}
