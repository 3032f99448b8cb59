//! Showing findings and plans. One file for each format.

pub(crate) mod adoption;
mod boxes;
pub(crate) mod changes;
pub(crate) mod diff;
pub(crate) mod dot;
pub(crate) mod files;
pub(crate) mod github;
pub(crate) mod human;
pub(crate) mod json;
pub(crate) mod locking;
pub(crate) mod markdown;
pub(crate) mod mermaid;
pub(crate) mod results;
pub(crate) mod sarif;
pub(crate) mod saved;
pub(crate) mod status;
pub(crate) mod table;
mod terminal;
pub(crate) mod why;
mod why_needs;

use std::io::{self, Write};

use terminal::printable;
pub(crate) use terminal::{Screen, note};

use crate::repo::path;

fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// GitHub looks for a file from the top of the Git work tree, which `root` may lie below.
fn from_work_tree(root: &str, file: &str) -> String {
    path::join(root, file).unwrap_or_else(|| file.to_owned())
}
