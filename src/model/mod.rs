//! Clusters and their HelmReleases and Kustomizations, with each field read once.
//!
//! Ids, sites, resources of any kind and unread parts come from `flux-render` as they are.

mod annotations;
mod cluster;
mod controllers;
mod dependency;
mod duration;
mod kustomization;
mod limits;
mod mark;
mod object;
mod reason;
mod release;
mod repository;
mod requirement;
mod resource_set;
mod source_lines;
mod stream;
mod write;

pub(crate) use annotations::{BLOCKING, Flaw, GROUP, WaveOnOtherKind, ignores, parse_wave};
pub(crate) use cluster::{Cluster, ManifestId};
pub(crate) use controllers::{FluxVersion, READY_EXPR_SINCE};
pub(crate) use dependency::{Condition, Dependency, Field, Position};
pub(crate) use duration::flux_duration;
pub(crate) use flux_render::manifest::{Id, Kind};
pub(crate) use flux_render::{Resource, Site, Unread, UnreadPart};
pub(crate) use kustomization::{Setting, WrittenCheck};
pub(crate) use limits::Forbidden;
pub(crate) use mark::{Flag, Key, Mark};
pub(crate) use object::{Locked, Maker, Object, OurWait, Readiness, could_become};
pub(crate) use reason::Reason;
pub(crate) use release::{ChartSource, Release};
pub(crate) use repository::clusters_of;
pub(crate) use requirement::Requirement;
pub(crate) use stream::{fields, read_stream};
pub(crate) use write::{dependency_for, health_check_for, quote_waves};
