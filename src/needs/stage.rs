//! The steps in which kustomize-controller applies a build. Each has a dry run of its own, and
//! stays applied when a later one fails.

use flux_render::manifest::{Header, Kind};

use crate::model::{Cluster, Resource};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Stage {
    /// What a Flux object needs to start at all, such as its source, holds back every stage.
    Start,
    Definitions,
    Classes,
    /// The kinds of `--custom-apply-stage-kinds`.
    Custom,
    #[default]
    Rest,
}

impl Stage {
    pub(super) fn of(resource: &Resource, cluster: &Cluster) -> Self {
        let Header { group, kind, .. } = resource.header();
        let custom = &cluster.controllers.of(Kind::Kustomization).custom_stage_kinds;
        match (group, kind) {
            ("", "Namespace") | ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                Self::Definitions
            }
            _ if kind.ends_with("Class") => Self::Classes,
            _ if custom.iter().any(|own| own.0 == group && own.1 == kind) => Self::Custom,
            _ => Self::Rest,
        }
    }
}
