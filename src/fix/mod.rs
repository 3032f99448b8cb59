//! `fix`: a plan as marked lines in the manifests themselves.
//!
//! It plans from the manifests without those lines. Where a document turns out not to take its
//! part, the planner is told and plans again, since other waits may have rested on that part.
//! Nothing here writes to disk.

mod document;
mod fixer;
mod lines;
mod manifest_edit;
mod unread_parts;

pub(crate) use fixer::Fix;
pub(crate) use lines::Line;
