//! What a cluster may hold, and was not read.

use super::builder::Failure;
use crate::manifest::{Id, Kind, SourceRef};
use crate::substitute::Names;

/// A part of a cluster that was not read, and so may hold objects that nobody here knows of.
#[derive(Debug, Clone)]
pub struct UnreadPart {
    /// The Kustomization or the release that would apply them. None is the bootstrap folder.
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
    /// What a ResourceSet makes of one kind, or with no `kind` of any. It may tell their names.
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

    /// Whether it may hold an object of `kind`, or a Kustomization that applies one. Nearly every
    /// cluster has charts that were not read, so a chart casts no such doubt.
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
