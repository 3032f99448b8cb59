//! Adding and removing whole lines of a block mapping. No other line changes, so removing what was
//! added restores every byte.

use std::ops::Range;

use super::claims::Claim;
use super::draft::Draft;
use super::error::EditError;
use super::flow_lines::edited_list;
use super::habits::{Commented, Habits};
use super::line_edit::{LineEdit, check_removable, entry_to_edit, items_to_remove, not_a_list};
use super::lines::{
    after_lines, first_dash_line, indentation, is_blank_or_comment, is_open_ended, line_end,
    line_start,
};
use super::mapping::{Entry, Mapping};
use crate::node::Node;

/// Lines that take the place of others. Items go before a key that is added at the same place.
struct Splice {
    range: Range<usize>,
    is_a_field: bool,
    lines: String,
}

struct LineEditor<'a> {
    mapping: Mapping<'a>,
    habits: Habits,
    splices: Vec<Splice>,
    /// The new text of each list in brackets.
    flow_lists: Vec<(Range<usize>, String)>,
    claims: Vec<Claim>,
}

impl<'a> Draft<'a> {
    pub(super) fn edit_block_mapping(
        &mut self,
        item: Node<'a>,
        mapping: Mapping<'a>,
        edits: &[(&str, LineEdit)],
    ) -> Result<(), EditError> {
        let habits = Habits::of(item, mapping);
        let newline = habits.newline;
        let (splices, flow_lists, claims) = Default::default();
        let mut editor = LineEditor { mapping, habits, splices, flow_lists, claims };
        for (key, edit) in edits {
            editor.edit(key, edit)?;
        }
        self.claims.append(&mut editor.claims);
        self.splices.append(&mut editor.flow_lists);
        for Splice { range, lines, .. } in joined(editor.splices) {
            self.replace_lines(range, lines, newline);
        }
        Ok(())
    }
}

/// Joins splices that touch, so that only one of them has to handle the end of the file.
fn joined(mut splices: Vec<Splice>) -> Vec<Splice> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end, splice.is_a_field));
    let mut joined: Vec<Splice> = Vec::new();
    for splice in splices {
        match joined.last_mut().filter(|last| last.range.end == splice.range.start) {
            Some(last) => {
                last.range.end = splice.range.end;
                last.lines += &splice.lines;
            }
            None => joined.push(splice),
        }
    }
    joined
}

impl<'a> LineEditor<'a> {
    fn text(&self) -> &'a str {
        self.mapping.node.stream().layout()
    }

    fn edit(&mut self, key: &str, edit: &LineEdit) -> Result<(), EditError> {
        let Some(entry) = entry_to_edit(self.mapping, key)? else {
            self.add_field(key, edit);
            return Ok(());
        };
        self.claims.push(entry.claim());
        let start = line_start(self.text(), entry.key.span().start);
        match edit {
            LineEdit::Items { remove, append, .. } => self.edit_items(key, entry, remove, append),
            LineEdit::Scalar(new) => self.replace(
                start,
                entry.value,
                self.habits.field(key, Some(&new.value), &new.comment),
            ),
            LineEdit::Remove => self.replace(start, entry.value, String::new()),
        }
    }

    fn add_field(&mut self, key: &str, edit: &LineEdit) {
        let lines = match edit {
            LineEdit::Items { append, key_comment, .. } if !append.is_empty() => {
                self.habits.field(key, None, key_comment) + &self.habits.items(append, None)
            }
            LineEdit::Scalar(new) => self.habits.field(key, Some(&new.value), &new.comment),
            LineEdit::Items { .. } | LineEdit::Remove => return,
        };
        let at = self.place_for(key);
        self.claims.push(Claim::Key { mapping: self.mapping.node.index, key: key.to_owned() });
        self.splices.push(Splice { range: at..at, is_a_field: true, lines });
    }

    /// Sorted keys stay sorted. Otherwise a new key goes before the first field of several lines.
    fn place_for(&self, key: &str) -> usize {
        let (text, node) = (self.text(), self.mapping.node);
        let entries: Vec<_> = node.own_entries().collect();
        let is_sorted = entries.is_sorted_by_key(|(name, _)| name.text());
        let comes_after = |(name, value): &&(Node<'_>, Node<'_>)| match is_sorted {
            true => name.text() > Some(key),
            false => text[name.span().start..value.span().end].contains('\n'),
        };
        // A line after the last would change that one, if it has no line break.
        let is_unended = after_lines(node) == text.len() && !text.ends_with('\n');
        // The stream may have kept none of its fields.
        let last = entries.last().map_or(node, |(name, _)| *name);
        let next = entries.iter().find(comes_after).map(|(name, _)| *name);
        let Some(next) = next.or(is_unended.then_some(last)) else { return after_lines(node) };
        let start = line_start(text, next.span().start);
        let is_its_comment = |line: &&str| {
            indentation(line) == self.mapping.indent() && line.trim_start().starts_with('#')
        };
        let comments = text[..start].split_inclusive('\n').rev().take_while(is_its_comment);
        start - comments.map(str::len).sum::<usize>()
    }

    fn edit_items(
        &mut self,
        key: &str,
        entry: Entry<'a>,
        remove: &[usize],
        append: &[Commented],
    ) -> Result<(), EditError> {
        let (text, list) = (self.text(), entry.value);
        let is_bare_key = list.is_null() && list.span().is_empty();
        if !is_bare_key && !list.is_sequence() {
            return Err(not_a_list(list, key));
        }
        if list.is_flow() {
            let edited = edited_list(&self.habits, key, list, remove, append)?;
            self.flow_lists.push((list.span(), edited));
            return Ok(());
        }
        for item in items_to_remove(list, key, remove)? {
            self.replace(dash_line(text, item), item, String::new())?;
        }
        if append.is_empty() {
            return Ok(());
        }
        if is_open_ended(list) {
            let message = format!("`{key}` ends the file in a block scalar");
            return Err(EditError::new(list, message, "end the file with a line break"));
        }
        let (end, indent) = match is_bare_key {
            true => (line_end(text, entry.colon), None),
            false => (after_lines(list), Some(indentation(&text[first_dash_line(entry.key)..]))),
        };
        let lines = self.habits.items(append, indent);
        self.splices.push(Splice { range: end..end, is_a_field: false, lines });
        Ok(())
    }

    /// Replaces the lines from `start` to the end of `node`, but for comments on lines of their own.
    fn replace(
        &mut self,
        start: usize,
        node: Node<'a>,
        mut lines: String,
    ) -> Result<(), EditError> {
        check_removable(node)?;
        let range = start..after_lines(node);
        if !node.slot().ends_in_block_scalar {
            let old = node.stream().source().text()[range.clone()].split_inclusive('\n');
            lines.extend(old.filter(|line| is_blank_or_comment(line)));
        }
        self.splices.push(Splice { range, is_a_field: true, lines });
        Ok(())
    }
}

/// The start of the line on which an item of a block list has its dash.
fn dash_line(text: &str, item: Node<'_>) -> usize {
    let mut start = line_start(text, item.span().start);
    while start > 0 && !text[start..].trim_start_matches(' ').starts_with('-') {
        start = line_start(text, start - 1);
    }
    start
}
