//! What each resource needs, what provides it, and the verdict on whether that comes first.
//!
//! ```text
//! resource ──► Summary ──► Inventory ──with the order──► Need, with its Verdict ──► dependencies
//! ```

mod admission;
mod before_flux;
mod built_in;
mod chart_identity;
mod chart_objects;
mod chart_version;
mod charts;
mod claims;
mod databases;
mod entries;
mod expected_apis;
mod flux_objects;
mod guess;
mod health;
mod inference;
mod inventory;
mod known_chart;
mod loops;
mod need;
mod ordering;
mod pods;
mod preinstalled;
mod providers;
mod stage;
mod summary;
mod supply;
mod surroundings;
mod unread_chart;
mod values;
mod verdict;
mod webhook;

pub(crate) use before_flux::release_named;
pub(crate) use built_in::{has_a_namespace, has_group as is_built_in, seems_cluster_wide};
pub(crate) use chart_identity::chart_name;
pub(crate) use charts::{groups_of_chart, rows_of};
pub(crate) use databases::is_a_database;
pub(crate) use entries::NeedsMet;
pub(crate) use inventory::Inventory;
pub(crate) use known_chart::templated_apis;
pub(crate) use need::{Consequence, Doubt, Need, UnmetBecause, Verdict};
pub(crate) use ordering::{hazards, put_providers_first};
pub(crate) use summary::SUMMARIES;
pub(crate) use supply::{NewCluster, Supply};
pub(crate) use values::claim_named;
pub(crate) use verdict::{judge, needs_of};
