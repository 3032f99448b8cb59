//! Rewriting a sequence. Items that stay keep their text and their comments.

use super::lines::{
    after_lines, first_dash_line, indentation, is_blank_or_comment, is_open_ended, line_end,
};
use super::mapping::{Entry, Mapping};
use super::{EditError, Editor};
use crate::emit::flow;
use crate::{Node, Value};

/// An item of the sequence that an edit should leave.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ListItem {
    /// The item that stands at this position now.
    Kept(usize),
    /// A new item.
    New(Value),
}

/// A sequence as it is, and as it should be.
struct Change<'a> {
    old: Vec<Node<'a>>,
    new: Vec<ListItem>,
    /// How many items at the front stay where they are.
    untouched: usize,
}

impl Change<'_> {
    fn value(&self, item: ListItem) -> Result<Value, EditError> {
        match item {
            ListItem::New(value) => Ok(value),
            ListItem::Kept(position) => Value::copy_of(self.old[position]).map_err(|error| {
                EditError::new(
                    self.old[position],
                    format!("an item cannot be moved: {error}"),
                    "use fewer aliases",
                )
            }),
        }
    }

    fn values_from(mut self, first: usize) -> Result<Vec<Value>, EditError> {
        self.new.split_off(first).into_iter().map(|item| self.value(item)).collect()
    }
}

impl<'a> Editor<'a> {
    /// Makes the sequence at `path` hold `items`, adding the field if it is absent.
    pub fn set_list(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        items: Vec<ListItem>,
    ) -> Result<(), EditError> {
        let (key, parents) = path.split_last().expect("a path has a key");
        let current = item.at(path).filter(|list| list.is_sequence());
        let old: Vec<_> = current.into_iter().flat_map(Node::items).collect();
        let untouched =
            items.iter().enumerate().take_while(|(at, item)| **item == ListItem::Kept(*at)).count();
        if current.is_some() && untouched == old.len() && untouched == items.len() {
            return Ok(());
        }
        let change = Change { old, new: items, untouched };
        let (mapping, missing) = Mapping::nearest(item, parents)?;
        let entry = if missing.is_empty() { mapping.entry(key)? } else { None };
        let Some(entry) =
            entry.filter(|entry| entry.value.is_sequence() && !entry.value.is_alias())
        else {
            return self.set(item, path, Value::List(change.values_from(0)?));
        };
        let touched =
            change.old[untouched..].iter().copied().find(|item| item.holds_alias_target());
        if let Some(shared) = entry.value.slot().aliased.then_some(entry.value).or(touched) {
            return Err(EditError::shared(shared, &format!("`{key}`")));
        }
        if entry.value.is_flow() {
            self.rewrite_flow(mapping, entry, change)
        } else if change.new.is_empty() {
            self.replace_value(mapping, entry, &Value::List(Vec::new()));
            Ok(())
        } else {
            self.rewrite_block(mapping, entry, change)
        }
    }

    fn rewrite_flow(
        &mut self,
        mapping: Mapping<'a>,
        entry: Entry<'a>,
        change: Change<'a>,
    ) -> Result<(), EditError> {
        let text = self.stream.layout();
        let brackets = entry.value.span();
        let end_of = |item: &Node<'_>| item.span().end;
        let start = change.old[..change.untouched].last().map_or(brackets.start + 1, end_of);
        let mut end = change.old.last().map_or(start, end_of);
        if change.new.is_empty() && text[end..brackets.end].contains(',') {
            end = brackets.end - 1;
        }
        let untouched = change.untouched;
        let mut replacement = String::new();
        for (position, value) in change.values_from(untouched)?.iter().enumerate() {
            replacement.extend([
                if untouched + position == 0 { "" } else { ", " },
                &flow(value, mapping.json),
            ]);
        }
        self.splices.push((start..end, replacement));
        Ok(())
    }

    fn rewrite_block(
        &mut self,
        mapping: Mapping<'a>,
        entry: Entry<'a>,
        mut change: Change<'a>,
    ) -> Result<(), EditError> {
        let (text, source) = (self.stream.layout(), self.stream.source().text());
        let style = mapping.style();
        let first_dash = first_dash_line(entry.key);
        let indent = indentation(&text[first_dash..]);

        // Each item owns its lines, and the comments above them.
        let above = &text[line_end(text, entry.colon)..first_dash];
        let comments =
            above.split_inclusive('\n').rev().take_while(|line| is_blank_or_comment(line));
        let mut bounds = vec![first_dash - comments.map(str::len).sum::<usize>()];
        bounds.extend(change.old.iter().map(|item| after_lines(*item)));
        let end = bounds[change.old.len()];

        // A block scalar swallows blank or deeper lines that come to stand after it.
        let would_swallow = |item: Node<'_>, next: &str| {
            let line = &next[..line_end(next, 0)];
            let joins = !line.is_empty() && (line.trim().is_empty() || indentation(line) > indent);
            item.slot().ends_in_block_scalar && joins || is_open_ended(item)
        };
        let mut pieces: Vec<String> = Vec::new();
        let mut keeps_text = vec![false; change.old.len()];
        let mut first = change.new.len();
        while first > 0 {
            let next = pieces.last().map_or(&text[end..], String::as_str);
            if first <= change.untouched {
                let last = change.old[first - 1];
                let loses_its_break =
                    pieces.is_empty() && end == text.len() && !text.ends_with('\n');
                if !(would_swallow(last, next)
                    || loses_its_break && last.slot().ends_in_block_scalar)
                {
                    break;
                }
                if last.holds_alias_target() {
                    return Err(EditError::shared(last, "an item"));
                }
            }
            first -= 1;
            let mut piece = String::new();
            match change.new.pop().expect("`first` counts the items that remain") {
                ListItem::Kept(position)
                    if first >= change.untouched && {
                        let item = change.old[position];
                        let ends_file = pieces.is_empty()
                            && end == text.len()
                            && item.slot().ends_in_block_scalar
                            && !text.ends_with('\n');
                        // An anchor of the same name may stand between the old place and the new.
                        !(would_swallow(item, next) || ends_file || item.holds_alias())
                    } =>
                {
                    keeps_text[position] = true;
                    piece.push_str(&source[bounds[position]..bounds[position + 1]]);
                    if !text[..bounds[position + 1]].ends_with('\n') {
                        piece.push_str(style.newline);
                    }
                }
                item => style.item(&mut piece, &change.value(item)?, indent),
            }
            pieces.push(piece);
        }

        let mut lines = String::new();
        for position in (first..change.old.len()).filter(|position| !keeps_text[*position]) {
            let owned = text[bounds[position]..bounds[position + 1]].split_inclusive('\n');
            for comment in owned
                .take_while(|line| is_blank_or_comment(line))
                .filter(|line| !line.trim().is_empty())
            {
                lines.push_str(&format!("{:indent$}{}", "", comment.trim_start()));
            }
        }
        lines.extend(pieces.into_iter().rev());
        self.replace_lines(bounds[first]..end, lines, style.newline);
        Ok(())
    }
}
