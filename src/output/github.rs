//! Findings as workflow commands, which GitHub shows on the lines of a pull request.

use std::io::{self, Write};

use super::terminal::inert;
use crate::finding::Finding;
use flux_render::path;

/// `root` is the path of the root from the top of the Git work tree.
pub(crate) fn write(out: &mut dyn Write, findings: &[Finding], root: &str) -> io::Result<()> {
    for finding in findings {
        write!(out, "::{} ", if finding.is_error() { "error" } else { "warning" })?;
        if let Some(file) = finding.site.file() {
            write!(out, "file={},", property(&path::child(root, file)))?;
            if let Some(line) = finding.site.line() {
                write!(out, "line={line},")?;
            }
        }
        let message = format!("{}\nhelp: {}", finding.whole_message(), finding.help);
        writeln!(out, "title={}::{}", finding.code, data(&message))?;
    }
    Ok(())
}

/// The log of a workflow acts on escapes as a terminal does.
fn data(text: &str) -> String {
    inert(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
