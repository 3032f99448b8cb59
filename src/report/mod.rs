//! Showing findings and plans. One file for each format.

pub(crate) mod adoption;
mod boxes;
pub(crate) mod diff;
pub(crate) mod dot;
pub(crate) mod files;
pub(crate) mod github;
pub(crate) mod human;
pub(crate) mod json;
pub(crate) mod mermaid;
pub(crate) mod results;
pub(crate) mod sarif;
pub(crate) mod saved;
pub(crate) mod status;
pub(crate) mod table;
pub(crate) mod why;

use std::io::{self, Write};

/// Writes to stderr. If that fails there is nowhere left to say so.
pub(crate) fn note(text: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Users' text on one line, with nothing that a terminal or a table would act on.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
