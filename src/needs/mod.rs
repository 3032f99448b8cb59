//! What each resource needs, what provides it, and the verdict on whether that comes first.

mod built_in;
mod charts;
mod guess;
mod inference;
mod inventory;
mod need;
mod ordering;
mod providers;
mod release;
mod verdict;

pub(crate) use inventory::Inventory;
pub(crate) use need::{Doubt, Hindrance, Need, Verdict};
pub(crate) use ordering::{hazards, put_providers_first};
pub(crate) use providers::api_providers;
pub(crate) use verdict::{judge, judged};
