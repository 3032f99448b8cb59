//! The resources that a release installs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::resource::Resource;
use crate::manifest::MadeKustomization;

/// What the chart of one release renders.
#[derive(Debug, Clone)]
pub struct RenderedChart {
    /// The HelmRelease.
    pub release: Arc<Resource>,
    /// The one that it installs into.
    pub namespace: String,
    /// Each has only its header and its summary, and the release for its applier and its site.
    pub resources: Vec<(ChartStage, Arc<Resource>)>,
    /// The API groups that it silently does without, for good, if it is installed before them.
    pub optional_groups: Vec<String>,
    /// Whether a value that it was rendered with is not known.
    pub is_a_guess: bool,
    /// Whether it came from outside the repository.
    pub is_downloaded: bool,
    /// The Kustomizations among its resources, and those that its resources make.
    pub(crate) kustomizations: Vec<MadeKustomization>,
}

/// When Helm applies an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChartStage {
    /// Before it renders anything, so also if the install then fails.
    CrdsFolder,
    /// Before or after the rest of an install, and then it waits for it.
    Hook,
    /// With the rest.
    Manifest,
}
