//! The resources that a release installs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::resource::Resource;
use crate::chart::Definition;
use crate::manifest::MadeKustomization;

/// What the chart of one release renders.
#[derive(Debug, Clone)]
pub struct RenderedChart {
    /// The HelmRelease.
    pub release: Arc<Resource>,
    /// The namespace that it installs into.
    pub namespace: String,
    /// Each has only its header, its summary and Helm's `keep` annotation. Its applier is the
    /// release, and so is its site.
    pub resources: Vec<(ChartStage, Arc<Resource>)>,
    /// The API groups whose objects the chart leaves out if the cluster lacks the group at install
    /// time. Flux does not render it again once the group appears.
    pub optional_groups: Vec<String>,
    /// Whether a value that it was rendered with is not known.
    pub is_a_guess: bool,
    /// Whether it came from outside the repository.
    pub is_downloaded: bool,
    /// The releases, Kustomizations and sources among them, unless it is a guess.
    pub(crate) flux_objects: Vec<Arc<Resource>>,
    /// The Kustomizations among its resources, and those that its resources make.
    pub(crate) kustomizations: Vec<MadeKustomization>,
    pub(crate) definitions: Vec<Definition>,
}

/// When Helm applies an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChartStage {
    /// From `crds/`: before the templates are rendered, so even if the install then fails.
    CrdsFolder,
    /// As a hook: before or after the other objects, and Helm waits for it.
    Hook,
    /// With the ordinary objects of the release.
    Manifest,
}
