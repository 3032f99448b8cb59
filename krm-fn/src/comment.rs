//! Finding the comment that belongs to an item or a field.

use crate::node::Node;
use crate::parse::Shape;

const BLANKS: [char; 2] = [' ', '\t'];

impl<'a> Node<'a> {
    /// The comment of this item, or of the field that has this key, without the `#`.
    ///
    /// In block style that is the comment on its first line. Inside brackets or braces it is the
    /// one that follows its end, and there is none if it shares a line with a neighbour. A comment
    /// that stands between an item and its comma is always that item's.
    pub fn comment(self) -> Option<&'a str> {
        let text = self.stream().layout();
        let value = self.value_of_key();
        let comment = if self.slot().in_flow {
            let end = value.unwrap_or(self).span().end;
            &text[flow_comment(text, self.span().start, end)?..]
        } else if value.is_some_and(|value| value.is_open_after_an_item(self.end_of_first_line())) {
            return None;
        } else {
            self.comment_on_first_line()?
        };
        Some(first_line(comment)[1..].trim())
    }

    fn end_of_first_line(self) -> usize {
        let start = self.span().start;
        start + first_line(&self.stream().layout()[start..]).len()
    }

    /// With its `#`. A `#` inside a scalar starts no comment.
    fn comment_on_first_line(self) -> Option<&'a str> {
        let (mut after, line_end) = (self.span().start, self.end_of_first_line());
        let slots = self.stream().tree.slots[self.index as usize..].iter();
        for slot in slots.take_while(|slot| (slot.start as usize) < line_end) {
            if let Shape::Scalar { .. } | Shape::Alias(_) = slot.shape {
                after = after.max(slot.end as usize);
            }
        }
        let rest = self.stream().layout().get(after..line_end)?;
        Some(&rest[rest.find('#')?..])
    }

    fn value_of_key(self) -> Option<Self> {
        let (stream, next) = (self.stream(), self.slot().after);
        let is_key = stream.layout()[self.span().end..].trim_start_matches(BLANKS).starts_with(':');
        (is_key && (next as usize) < stream.tree.slots.len()).then(|| Self::new(stream, next))
    }

    /// Whether a line ends inside its brackets, with something in them already.
    fn is_open_after_an_item(self, line_end: usize) -> bool {
        let span = self.span();
        self.is_flow() && span.contains(&line_end) && {
            let inside = self.stream().layout()[span.start + 1..line_end].trim_start();
            !inside.is_empty() && !inside.starts_with('#')
        }
    }
}

/// Where the comment starts that belongs to the item or field at `start..end` inside brackets.
pub(crate) fn flow_comment(text: &str, start: usize, end: usize) -> Option<usize> {
    let after = text[end..].trim_start_matches(BLANKS);
    let comment = after.strip_prefix(',').unwrap_or(after).trim_start_matches(BLANKS);
    if !comment.starts_with('#') {
        return None;
    }
    let before = text[..start].trim_end_matches(BLANKS);
    let is_first_on_line = before.ends_with(['[', '{'])
        || before.strip_suffix(',').unwrap_or(before).trim_end_matches(BLANKS).ends_with('\n');
    // yamlfmt joins the items on one line, and moves the comma of a commented one to the next.
    let is_before_its_comma = before.ends_with(',')
        && after.starts_with('#')
        && comment[first_line(comment).len()..].trim_start().starts_with(',');
    (is_first_on_line || is_before_its_comma).then(|| text.len() - comment.len())
}

pub(crate) fn first_line(text: &str) -> &str {
    &text[..text.find(['\r', '\n']).unwrap_or(text.len())]
}
