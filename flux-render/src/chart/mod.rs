//! What the chart of each release renders: more resources, which that release applies.
//!
//! ```text
//! release ──► Location ──► ChartFiles ──┐
//!        └──► Values ───────────────────┴─► ChartInput ──Templater──► summary of each object
//! ```
//!
//! Whatever goes wrong is a cause in words, and an unread part for that release alone.

mod api_tests;
mod bounded;
mod charts;
mod download;
mod files;
mod helm;
mod location;
mod manifests;
mod packages;
mod release;
mod values;

pub use charts::{ChartOptions, Charts};
pub use helm::{ChartInput, Helm, Templater};
pub use manifests::Summaries;
pub use values::Values;

/// Why a release has no render.
type Cause = String;
