//! One edit, worked out by itself before the editor accepts it.

use std::ops::Range;

use super::claims::Claim;
use super::error::EditError;
use crate::node::Node;
use crate::stream::Stream;

pub(super) struct Draft<'a> {
    pub(super) stream: &'a Stream,
    pub(super) splices: Vec<(Range<usize>, String)>,
    /// What it changes, besides the bytes of the splices.
    pub(super) claims: Vec<Claim>,
}

/// The last key of a path, and those before it.
pub(super) fn split<'p>(
    item: Node<'_>,
    path: &'p [&'p str],
) -> Result<(&'p str, &'p [&'p str]), EditError> {
    let empty = || EditError::new(item, "the path is empty".into(), "name the field to edit");
    path.split_last().map(|(key, parents)| (*key, parents)).ok_or_else(empty)
}

impl<'a> Draft<'a> {
    /// Replaces whole lines. A file that ended without a line break still does.
    pub(super) fn replace_lines(
        &mut self,
        mut range: Range<usize>,
        mut lines: String,
        newline: &str,
    ) {
        let text = self.stream.layout();
        if range.end == text.len() && !text.ends_with('\n') {
            let without_break = |text: &str| {
                let text = text.strip_suffix('\n').unwrap_or(text);
                text.strip_suffix('\r').unwrap_or(text).len()
            };
            if range.is_empty() && !lines.is_empty() {
                lines.insert_str(0, newline);
            } else if lines.is_empty() && self.stream.source().text()[..range.start].ends_with('\n')
            {
                range.start = without_break(&text[..range.start]);
            }
            lines.truncate(without_break(&lines));
        }
        self.splices.push((range, lines));
    }
}
