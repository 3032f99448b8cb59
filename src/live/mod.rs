//! A live cluster: what is ready, which things hold up the rest, and where the time went.
//!
//! ```text
//! kubectl ──► State of each object and source ──► Waiting ──► Cause
//!                  └─► Lack ──► its providers ──────┘  └──► Timeline, over several readings
//! ```

mod causes;
mod kubectl;
mod lack;
mod providers;
mod reading;
mod state;
mod subject;
mod timeline;
mod waiting;

pub(crate) use causes::Cause;
pub(crate) use kubectl::Kubectl;
pub(crate) use providers::Repository;
pub(crate) use reading::{Reading, Row};
pub(crate) use state::fields;
pub(crate) use timeline::{Step, Timeline};
