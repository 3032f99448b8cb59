//! What a walk is made of: Kustomizations that ask for builds, and what came of those.

use std::sync::Arc;

use super::destination::Destination;
use super::job::Job;
use super::resource::Resource;
use super::resource_set::ResourceSet;
use crate::build::{Failure, Footprint, Unread};
use crate::manifest::{CommonSpec, Id, Kind, KustomizationSpec, PostBuild, SourceRef, spec_of};

/// A Kustomization that asks for a build.
#[derive(Clone)]
pub(super) struct Request {
    pub(super) resource: Arc<Resource>,
    pub(super) id: Id,
    pub(super) source: SourceRef,
    pub(super) path: String,
    pub(super) post_build: Option<PostBuild>,
    /// The cluster that it runs in, and the one that it applies to.
    pub(super) home: Destination,
    pub(super) destination: Destination,
    /// The Kustomizations that led to it, itself last.
    pub(super) via: Vec<Id>,
    /// The folders that the builds on the way to it were made from.
    pub(super) folders_above: Vec<String>,
}

pub(super) type Resources = Result<Vec<Arc<Resource>>, Failure>;

/// A build and what came of it.
pub(super) struct Step {
    /// The bootstrap folder has none.
    pub(super) request: Option<Request>,
    pub(super) job: Job,
    pub(super) result: Resources,
    pub(super) sets: Vec<ResourceSet>,
    /// See [`Build::implied`](super::Build::implied).
    pub(super) implied: Vec<Arc<Resource>>,
    pub(super) footprint: Arc<Footprint>,
}

#[derive(Default)]
pub(super) struct Walk {
    pub(super) steps: Vec<Step>,
    pub(super) unfollowed: Vec<(Request, Unread)>,
}

impl Request {
    /// `None` unless the resource is a Kustomization.
    fn of(resource: &Arc<Resource>, parent: &Step) -> Option<Self> {
        let id = resource.id.clone().filter(|id| id.kind == Kind::Kustomization)?;
        let (common, spec): (CommonSpec, KustomizationSpec) =
            (spec_of(resource.item()), spec_of(resource.item()));
        let above = parent.request.iter();
        let folders_above = above.clone().flat_map(|request| &request.folders_above);
        Some(Self {
            resource: Arc::clone(resource),
            source: spec.source_ref.unwrap_or_default().seen_from(&id.namespace),
            path: spec.path.unwrap_or_default().value,
            post_build: spec.post_build,
            home: resource.destination.clone(),
            destination: resource.destination.through(common.kube_config.as_ref(), &id.namespace),
            via: above.flat_map(|request| &request.via).chain([&id]).cloned().collect(),
            folders_above: folders_above.chain([&parent.job.recipe.folder]).cloned().collect(),
            id,
        })
    }
}

impl Step {
    /// Its resources, and all that they make.
    pub(super) fn resources(&self) -> impl Iterator<Item = &Arc<Resource>> {
        let made = self.sets.iter().flat_map(|set| &set.made);
        self.result.iter().flatten().chain(made).chain(&self.implied)
    }

    /// The builds that its Kustomizations ask for.
    pub(super) fn requests(&self) -> Vec<Request> {
        self.resources().filter_map(|resource| Request::of(resource, self)).collect()
    }
}
