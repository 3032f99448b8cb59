//! Changes to files, as a list or as a diff.

use std::io::{self, Write};

use flux_render::may_hold_secret;
use similar::TextDiff;

use super::terminal::{note, printable};
use crate::edit::FileChange;

pub(crate) fn describe(change: &FileChange) -> String {
    let verb = match (&change.before, &change.after) {
        (None, _) => "created",
        (_, None) => "removed",
        _ => "updated",
    };
    format!("{verb} {}", printable(&change.path))
}

/// In the form that `git apply` takes.
pub(crate) fn write_diff(out: &mut dyn Write, changes: &[FileChange]) -> io::Result<()> {
    for FileChange { path, before, after } in changes {
        if before.as_deref().is_some_and(may_hold_secret) {
            let path = printable(path);
            note(format!("{path} changes too; it may hold a Secret, so its diff is left out"));
            continue;
        }
        let name = |side, text: &Option<String>| match text {
            Some(_) => quoted(&format!("{side}/{path}")),
            None => "/dev/null".to_owned(),
        };
        let diff = TextDiff::from_lines(
            before.as_deref().unwrap_or_default(),
            after.as_deref().unwrap_or_default(),
        );
        write!(out, "{}", diff.unified_diff().header(&name("a", before), &name("b", after)))?;
    }
    Ok(())
}

/// Git ends a bare name at a tab or a line break, and reads octal bytes between quotes.
fn quoted(path: &str) -> String {
    if !path.contains(char::is_control) {
        return path.to_owned();
    }
    let spell = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path.bytes().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_quoted_only_where_git_needs_it() {
        assert_eq!(super::quoted("a/my apps/é.yaml"), "a/my apps/é.yaml");
        assert_eq!(super::quoted("a/x\ty\"\u{1b}"), r#""a/x\011y\042\033""#);
    }
}
