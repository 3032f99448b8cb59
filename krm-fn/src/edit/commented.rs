//! Adding and removing whole lines of a block mapping. No other line changes, so removing what was
//! added restores every byte.

use std::ops::Range;

use super::claims::Claim;
use super::draft::Draft;
use super::error::EditError;
use super::habits::{Commented, Habits};
use super::lines::{
    after_lines, first_dash_line, indentation, is_blank_or_comment, is_open_ended, line_end,
    line_start,
};
use super::mapping::{Entry, Mapping};
use crate::node::Node;

const BLOCK_STYLE: &str = "write it in block style, with each field and item on a line of its own";

/// A change to one field of a mapping: see [`Editor::edit_lines`](crate::Editor::edit_lines).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LineEdit {
    /// Takes out the items of a list at these positions, and adds others at its end.
    Items {
        /// Comments on lines of their own stay.
        remove: Vec<usize>,
        /// In order.
        append: Vec<Commented>,
        /// For the line of the key, if that has to be added.
        key_comment: String,
    },
    /// Adds the field, or writes it anew.
    Scalar(Commented),
    /// Takes out the field, if it is there.
    Remove,
}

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
    claims: Vec<Claim>,
}

impl<'a> Draft<'a> {
    pub(super) fn edit_lines(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        edits: &[(&str, LineEdit)],
    ) -> Result<(), EditError> {
        let (mapping, missing) = Mapping::nearest(item, path)?;
        if let Some(key) = missing.first() {
            return Err(EditError::new(mapping.node, format!("it has no `{key}`"), "add one"));
        }
        if mapping.node.is_flow() {
            let message = "it is written in flow style or as JSON".into();
            return Err(EditError::new(mapping.node, message, BLOCK_STYLE));
        }
        let habits = Habits::of(item, mapping);
        let newline = habits.newline;
        let mut editor = LineEditor { mapping, habits, splices: Vec::new(), claims: Vec::new() };
        for (key, edit) in edits {
            editor.edit(key, edit)?;
        }
        self.claims.append(&mut editor.claims);
        for Splice { range, lines, .. } in joined(editor.splices) {
            self.replace_lines(range, lines, newline);
        }
        Ok(())
    }
}

/// Splices that touch become one, so that only one deals with the end of the file.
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
        let Some(entry) = self.mapping.entry(key)? else { return self.add_field(key, edit) };
        if entry.value.is_alias() || entry.value.slot().aliased {
            return Err(EditError::shared(entry.value, &format!("`{key}`")));
        }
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

    fn add_field(&mut self, key: &str, edit: &LineEdit) -> Result<(), EditError> {
        if let Some(inherited) = self.mapping.node.get(key) {
            return Err(EditError::shared(inherited, &format!("`{key}`")));
        }
        let lines = match edit {
            LineEdit::Items { append, key_comment, .. } if !append.is_empty() => {
                self.habits.field(key, None, key_comment) + &self.habits.items(append, None)
            }
            LineEdit::Scalar(new) => self.habits.field(key, Some(&new.value), &new.comment),
            LineEdit::Items { .. } | LineEdit::Remove => return Ok(()),
        };
        let at = self.place_for(key);
        self.claims.push(Claim::Key { mapping: self.mapping.node.index, key: key.to_owned() });
        self.splices.push(Splice { range: at..at, is_a_field: true, lines });
        Ok(())
    }

    /// Among sorted keys it takes its turn. Otherwise it follows the opening run of short fields.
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
        let next = entries.iter().find(comes_after).or(entries.last().filter(|_| is_unended));
        let Some((next, _)) = next else { return after_lines(node) };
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
        if !is_bare_key && (!list.is_sequence() || list.is_flow()) {
            let message = format!("`{key}` is not a list in block style");
            return Err(EditError::new(list, message, BLOCK_STYLE));
        }
        let items: Vec<_> = list.items().collect();
        for &position in remove {
            let absent = || {
                let message = format!("`{key}` has no item {position}");
                EditError::new(list, message, "count items from 0")
            };
            let item = *items.get(position).ok_or_else(absent)?;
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
        if node.holds_alias_target() {
            return Err(EditError::shared(node, "a line that has to go"));
        }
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
