//! The pipeline that `fix` and `lock` share: want, place, prove, write.
//!
//! 1. *Want.* Plan without our own lines, and find the lines that suit every copy of each text.
//! 2. *Place.* A [`Placer`] turns those into files. Only here do the two commands differ.
//! 3. *Prove.* Build again. Each object has to have its wanted waits, and nothing else may change.
//! 4. *Write.* That is left to the caller: nothing here touches the disk.
//!
//! A *text* is a manifest or a patch, and its *copies* are the objects that get their waits from it.
//! If a text cannot take a wait, the planner plans again without it, since others may rest on it.

mod draft;
mod expected;
mod lines;
mod proposal;
mod text;
mod unread;

pub(crate) use draft::{Draft, Wanted};
pub(crate) use lines::{Line, Lines};
pub(crate) use proposal::{Placer, Proposal, Unfit};
pub(crate) use text::{Access, Home, Placement, Text};
