//! A live cluster: what is ready, and which objects hold up the rest.

mod causes;
mod kubectl;
mod state;

pub(crate) use causes::{Cause, causes};
pub(crate) use kubectl::get;
pub(crate) use state::{State, fields};
