//! How commands end: with an exit status, and some with changes to files.

use std::io::Write;

use flux_render::WorkTree;

use crate::edit::{FileChange, write_all};
use crate::error::Result;
use crate::finding::Finding;
use crate::output::{files, note};

/// How a command that ran to its end came out.
#[derive(Debug, Clone, Copy)]
pub(super) enum Exit {
    Fine,
    /// An error finding, a stale lock, a changed plan, or a cluster that did not come up.
    Faulty,
}

impl Exit {
    pub(super) fn on(findings: &[Finding]) -> Self {
        if findings.iter().any(Finding::is_error) { Self::Faulty } else { Self::Fine }
    }
}

/// Makes the changes and lists them, or in a dry run prints them.
pub(super) fn write_or_show(
    out: &mut dyn Write,
    work_tree: &WorkTree,
    changes: &[FileChange],
    dry_run: bool,
) -> Result<()> {
    if dry_run {
        return Ok(files::write_diff(out, changes)?);
    }
    write_all(work_tree, changes)?;
    changes.iter().for_each(|change| note(files::describe(change)));
    Ok(())
}
