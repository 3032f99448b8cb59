//! Adding and removing commented lines between brackets or braces, so that removal is exact.
//!
//! ```yaml
//! before: [a]  # a person's
//! after: [a,
//!         b  # ours
//! ]  # a person's
//! ```
//!
//! The new text has to say how the old one ended. The last new line has a comma only if the last
//! old part had one. For the closing bracket, see [`Layout::breaks_after_adding`].

use std::ops::Range;

use super::flow_parts::Parts;
use super::habits::{Habits, line_comment};
use super::lines::{indentation, line_end, line_start};
use crate::comment::{first_line, flow_comment};
use crate::node::Node;

const BLANKS: [char; 2] = [' ', '\t'];
const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// The text of a list or a mapping, from its opening bracket to its closing one.
pub(super) struct Bracketed {
    pub(super) text: String,
    /// Of the opening bracket.
    column: usize,
    /// Of the line with the opening bracket. yamllint wants the closing one there too.
    indent: usize,
    step: usize,
    newline: &'static str,
}

/// Which comments inside a removed part stay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    AllComments,
    CommentLines,
}

/// Where the closing bracket usually stands, going by the opening one.
#[derive(Clone, Copy)]
enum Layout {
    /// `[]` or `[a, b]`: right after the last part.
    Compact,
    /// The opening bracket ends its line, and the closing one has a line of its own.
    Expanded,
}

impl Layout {
    /// How many line breaks stand before the closing bracket after new lines, given how many did
    /// before. The usual number becomes one, and each unusual one gets a number of its own.
    fn breaks_after_adding(self, breaks: usize) -> usize {
        match (self, breaks) {
            (Self::Expanded, 1) => 1,
            (Self::Expanded, 0) => 2,
            _ => breaks + 1,
        }
    }

    /// The reverse of [`Self::breaks_after_adding`].
    fn breaks_after_removing(self, breaks: usize) -> usize {
        match (self, breaks) {
            (Self::Expanded, 1) => 1,
            (Self::Expanded, 2) => 0,
            _ => breaks - 1,
        }
    }
}

impl Bracketed {
    pub(super) fn of(node: Node<'_>, habits: &Habits) -> Self {
        let (text, span) = (node.stream().layout(), node.span());
        let before = &text[line_start(text, span.start)..span.start];
        let mut content = before.trim_start_matches(' ');
        while let Some(rest) = content.strip_prefix("- ") {
            content = rest.trim_start_matches(' ');
        }
        Self {
            text: text[span].to_owned(),
            column: before.chars().count(),
            indent: before.len() - content.len(),
            step: habits.flow_step,
            newline: habits.newline,
        }
    }

    /// An empty list that is to follow `key` on a new line of this mapping.
    pub(super) fn new_list(&self, key: &str) -> Self {
        let indent = self.indent_of_parts(&Parts::of(&self.text));
        Self { text: "[]".into(), column: indent + key.len(), indent, ..*self }
    }

    /// Whether a comma that is added could change the meaning of the last part.
    pub(super) fn ends_in_empty_value(&self) -> bool {
        Parts::of(&self.text)
            .parts
            .last()
            .is_some_and(|last| last.ends_empty && last.comma.is_none())
    }

    /// Adds parts at the end, each given with its comment.
    pub(super) fn append(&mut self, new: &[(String, &str)]) {
        let (old, newline) = (Parts::of(&self.text), self.newline);
        let lacks_comma = old.parts.last().is_some_and(|last| last.comma.is_none());
        let pad = " ".repeat(self.indent_of_parts(&old));
        let mut lines = String::new();
        for (position, (part, comment)) in new.iter().enumerate() {
            let comma = if lacks_comma && position + 1 == new.len() { "" } else { "," };
            lines.extend([&pad, part, comma, &line_comment(comment), newline]);
        }
        let (end, close) = (old.end(), self.text.len() - 1);
        let gap = &self.text[end..close];
        match self.breaks_in(gap) {
            Some(breaks) => {
                let blank_lines = newline.repeat(self.layout(&old).breaks_after_adding(breaks) - 1);
                let indent = " ".repeat(if breaks == 0 { self.indent } else { 0 });
                let lines = [newline, &lines, &blank_lines, &indent].concat();
                self.text.replace_range(end..end + breaks * newline.len(), &lines);
            }
            None => {
                let at = line_end(&self.text, end + gap.trim_end_matches(SPACE).len());
                self.text.insert_str(at, &lines);
            }
        }
        if lacks_comma {
            self.text.insert(end, ',');
        }
    }

    /// Takes out the parts at these positions, which ascend, each with its own comment.
    pub(super) fn remove(&mut self, positions: &[usize], keep: Keep) {
        let old = Parts::of(&self.text);
        let Some(last) = old.parts.last() else { return };
        let removes_last = positions.last() == Some(&(old.parts.len() - 1));
        let closed_on_own_line = self.text[old.end()..].contains('\n');
        let original = self.text.clone();
        // From the back, so that the offsets of the earlier parts stay valid.
        for part in positions.iter().rev().map(|&position| &old.parts[position]) {
            let own = flow_comment(&original, part.span.start, part.span.end);
            let is_kept = |comment: &&Range<usize>| {
                keep == Keep::AllComments || starts_its_line(&original, comment.start)
            };
            let inside = old.comments_in(&part.span).iter().filter(is_kept);
            let kept: Vec<_> = inside.map(|comment| &original[comment.clone()]).collect();
            let mut span = part.span.clone();
            match part.comma {
                Some(comma) if original[span.end..comma].contains('\n') => {
                    self.cut(comma..comma + 1, &[])
                }
                Some(comma) => span.end = comma + 1,
                None => {}
            }
            span.end = own.map_or(span.end, |own| own + first_line(&original[own..]).len());
            self.cut(span, &kept);
        }
        if removes_last {
            if last.comma.is_none()
                && let Some(comma) = Parts::of(&self.text).parts.last().and_then(|part| part.comma)
            {
                self.cut_comma(comma);
            }
            self.restore_closing_bracket(closed_on_own_line);
        }
    }

    /// Replaces a span with comment lines, and leaves no empty line or stray space behind.
    fn cut(&mut self, span: Range<usize>, comments: &[&str]) {
        let (text, newline) = (&self.text, self.newline);
        let before = text[..span.start].trim_end_matches(BLANKS).len();
        let after = text.len() - text[span.end..].trim_start_matches(BLANKS).len();
        let starts_line = starts_its_line(text, span.start);
        let ends_line = text[after..].starts_with(['\r', '\n']);
        let pad =
            " ".repeat(if starts_line { span.start - before } else { self.indent + self.step });
        let lines: String = comments.iter().flat_map(|comment| [&pad, *comment, newline]).collect();
        let (range, replacement) = match (starts_line, ends_line) {
            (true, true) => (before..line_end(text, after), lines),
            (true, false) => (before..after, lines + &pad),
            (false, true) if !lines.is_empty() => {
                (before..line_end(text, after), [newline, &lines].concat())
            }
            (false, false) if !lines.is_empty() => {
                (before..after, [newline, &lines, &pad].concat())
            }
            (false, true) => (before..after, lines),
            // A comment needs the space before it, and the closing bracket keeps its padding.
            (false, false) if text[after..].starts_with(['#', ']', '}']) => {
                (before..span.end, lines)
            }
            (false, false) => (span.start..after, lines),
        };
        self.text.replace_range(range, &replacement);
    }

    fn cut_comma(&mut self, comma: usize) {
        match starts_its_line(&self.text, comma) {
            true => self.cut(comma..comma + 1, &[]),
            false => drop(self.text.remove(comma)),
        }
    }

    /// Undoes what [`Self::append`] did to the closing bracket, unless a comment is in the way.
    fn restore_closing_bracket(&mut self, was_on_own_line: bool) {
        let left = Parts::of(&self.text);
        let (end, close) = (left.end(), self.text.len() - 1);
        let gap = &self.text[end..close];
        let Some(breaks) = self.breaks_in(gap).filter(|breaks| *breaks > 0) else { return };
        let rest = &gap[breaks * self.newline.len()..];
        let gap = match self.layout(&left).breaks_after_removing(breaks) {
            _ if !was_on_own_line => String::new(),
            0 if !rest.contains('\n') => rest[indentation(rest).min(self.indent)..].to_owned(),
            breaks => self.newline.repeat(breaks.max(1)) + rest,
        };
        self.text.replace_range(end..close, &gap);
    }

    /// How many line breaks start the `gap` before the closing bracket. It is `None` where the
    /// bracket never moves, because a comment or a trailing space ends the line above it.
    fn breaks_in(&self, gap: &str) -> Option<usize> {
        let breaks = (gap.len() - gap.trim_start_matches(self.newline).len()) / self.newline.len();
        (!gap.contains('#') && (breaks > 0 || !gap.contains('\n'))).then_some(breaks)
    }

    fn layout(&self, parts: &Parts) -> Layout {
        match parts.parts.first() {
            Some(first) if self.text[..first.span.start].contains('\n') => Layout::Expanded,
            _ => Layout::Compact,
        }
    }

    /// New parts stand below the first one, as yamllint asks.
    fn indent_of_parts(&self, parts: &Parts) -> usize {
        let Some(first) = parts.parts.first() else { return self.indent + self.step };
        match line_start(&self.text, first.span.start) {
            0 => self.column + first.span.start,
            line => first.span.start - line,
        }
    }
}

fn starts_its_line(text: &str, at: usize) -> bool {
    text[..at].trim_end_matches(BLANKS).ends_with('\n')
}
