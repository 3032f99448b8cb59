//! Changes to files, as a list or as a diff.

use std::io::{self, Write};

use similar::TextDiff;

use crate::repo::FileChange;

pub(crate) fn describe(change: &FileChange) -> String {
    let verb = match (&change.before, &change.after) {
        (None, _) => "created",
        (_, None) => "removed",
        _ => "updated",
    };
    format!("{verb} {}", super::printable(&change.path))
}

/// In the form that `git apply` takes.
pub(crate) fn write_diff(out: &mut dyn Write, changes: &[FileChange]) -> io::Result<()> {
    for FileChange { path, before, after } in changes {
        let name = |side, text: &Option<String>| {
            text.as_ref().map_or("/dev/null".to_owned(), |_| format!("{side}/{path}"))
        };
        let diff = TextDiff::from_lines(
            before.as_deref().unwrap_or_default(),
            after.as_deref().unwrap_or_default(),
        );
        write!(out, "{}", diff.unified_diff().header(&name("a", before), &name("b", after)))?;
    }
    Ok(())
}
