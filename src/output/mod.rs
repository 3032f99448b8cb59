//! Showing findings and plans. One file for each format.

pub(crate) mod adoption;
mod boxes;
pub(crate) mod diff;
pub(crate) mod dot;
pub(crate) mod files;
pub(crate) mod fixing;
pub(crate) mod github;
pub(crate) mod html;
pub(crate) mod human;
pub(crate) mod json;
pub(crate) mod locking;
pub(crate) mod markdown;
pub(crate) mod mermaid;
pub(crate) mod rebuild;
pub(crate) mod results;
pub(crate) mod sarif;
pub(crate) mod status;
pub(crate) mod table;
mod terminal;
pub(crate) mod why;
pub(crate) mod yaml;

pub(crate) use terminal::{Screen, Stdout, note};
