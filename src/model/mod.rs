//! Clusters and their HelmReleases and Kustomizations, with each field read once.
//!
//! Ids, sites, resources of any kind and gaps come from `flux-render` as they are.

mod cluster;
mod controllers;
mod duration;
mod entry;
mod kustomization;
mod marks;
mod object;
mod release;
mod repository;
mod requirement;
mod shared;
mod stream;
mod write;

pub(crate) use cluster::{Cluster, ManifestId};
pub(crate) use controllers::FluxVersion;
pub(crate) use duration::flux_duration;
pub(crate) use entry::{Condition, Dependency, EntryId};
pub(crate) use flux_render::manifest::{Id, Kind};
pub(crate) use flux_render::{Gap, Resource, Site, Unread};
pub(crate) use kustomization::Timeout;
pub(crate) use marks::{BLOCKING, Flaw, GROUP, Marks, parse_wave};
pub(crate) use object::{Object, Readiness};
pub(crate) use release::ChartSource;
pub(crate) use repository::{clusters_of, objects_among};
pub(crate) use requirement::Requirement;
pub(crate) use stream::{fields, read_stream};
pub(crate) use write::{entry_for, health_check_for, quote_waves};
