//! A live cluster: what is ready, and what is at the root of all the waiting.

mod causes;
mod kubectl;
mod state;

pub(crate) use causes::{Cause, causes};
pub(crate) use kubectl::get;
pub(crate) use state::{State, fields};
