//! What the chart of each release renders: more resources, which that release applies.
//!
//! ```text
//! release ──► Location ──► ChartFiles ──┐
//!        └──► Values ───────────────────┴─► ChartInput ──Templater──► summary of each object
//! ```
//!
//! Whatever goes wrong with a chart is an unread part for its release alone. A tool that dies
//! ends the run.

mod api_tests;
mod assembly;
mod charts;
mod download;
mod files;
mod flux_objects;
mod helm;
mod location;
mod manifests;
mod packages;
mod release;
mod served;
mod stand_ins;
mod tags;
mod tool;
mod values;
mod versions;

pub use charts::{ChartOptions, Charts};
pub use helm::{ChartInput, Helm, Templater};
pub use manifests::Summaries;
pub(crate) use served::Definition;
pub use served::ExpectedApi;
pub use values::Values;
pub use versions::releases_allowed_by;

/// What is wrong with a chart, in words.
type Cause = String;
