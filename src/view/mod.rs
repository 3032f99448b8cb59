//! A plan as data, which every format draws and users store, and the one diff of two such views.

mod build;
pub(crate) mod diff;
mod handover;
mod plan;
pub(crate) mod rebuild;
mod teardown;

pub(crate) use handover::Handover;
pub(crate) use plan::{API_VERSION, ClusterView, NeedView, ObjectView, PlanView, WaitView};
