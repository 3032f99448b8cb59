//! Rewriting a sequence. An item keeps its text and its comments, or takes them with it.

use std::ops::Range;

use super::claims::Claim;
use super::draft::{Draft, split};
use super::error::EditError;
use super::lines::{
    after_lines, first_dash_line, indentation, is_blank_or_comment, is_open_ended, line_end,
    line_start,
};
use super::mapping::{Entry, Mapping};
use crate::emit::flow;
use crate::node::Node;
use crate::value::Value;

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

impl<'a> Draft<'a> {
    pub(super) fn set_list(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        items: Vec<ListItem>,
    ) -> Result<(), EditError> {
        let (key, parents) = split(item, path)?;
        let current = item.at(path).filter(|list| list.is_sequence());
        let old: Vec<_> = current.into_iter().flat_map(Node::items).collect();
        if items.iter().any(|item| matches!(item, ListItem::Kept(at) if *at >= old.len())) {
            let message = format!("an item to keep is not among the {} of `{key}`", old.len());
            return Err(EditError::new(current.unwrap_or(item), message, "count items from 0"));
        }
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

    /// The items in front of the `rewritten` ones can still be edited.
    fn claim_list(&mut self, entry: Entry<'a>, rewritten: &[Node<'a>]) {
        self.claims.push(Claim::Nodes(entry.key.index..entry.value.index + 1));
        if let Some(first) = rewritten.first() {
            self.claims.push(Claim::Nodes(first.index..entry.value.slot().after));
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
        if let Some(last) = change.old[change.untouched..].last() {
            end = after_own_comment(*last, brackets.end);
        }
        if change.new.is_empty() && text[end..brackets.end].contains(',') {
            end = brackets.end - 1;
        }
        let untouched = change.untouched;
        self.claim_list(entry, &change.old[untouched..]);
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
        let (text, style) = (self.stream.layout(), mapping.style());
        let old = BlockList::new(entry, &change.old);
        let end = old.bounds[change.old.len()];

        // From the last item up, since whether one can keep its text depends on what follows it.
        let mut pieces: Vec<String> = Vec::new();
        while let Some(item) = change.new.pop() {
            let (is_in_place, next) = (change.new.len() < change.untouched, pieces.last());
            let mut piece = String::new();
            match item {
                ListItem::Kept(at) if is_in_place && old.stays_the_same(change.old[at], next) => {
                    change.new.push(item);
                    break;
                }
                ListItem::Kept(at) if change.old[at].holds_alias_target() => {
                    return Err(EditError::shared(change.old[at], "an item"));
                }
                // An alias is not moved as text: in its new place it could refer to another anchor.
                ListItem::Kept(at)
                    if old.stays_the_same(change.old[at], next)
                        && !change.old[at].holds_alias() =>
                {
                    piece.push_str(&self.stream.source().text()[old.lines_of(at)]);
                    piece.push_str(if text[old.lines_of(at)].ends_with('\n') {
                        ""
                    } else {
                        style.newline
                    });
                }
                item => {
                    if let ListItem::Kept(at) = item {
                        piece.extend(old.comments_above(at));
                    }
                    style.item(&mut piece, &change.value(item)?, old.indent);
                }
            }
            pieces.push(piece);
        }

        let first = change.new.len();
        self.claim_list(entry, &change.old[first..]);
        let lines = pieces.into_iter().rev().collect();
        self.replace_lines(old.bounds[first]..end, lines, style.newline);
        Ok(())
    }
}

/// The end of the last item of a flow sequence, or of its comment if it has a line to itself.
fn after_own_comment(item: Node<'_>, list_end: usize) -> usize {
    let (text, span) = (item.stream().layout(), item.span());
    let rest = text[span.end..line_end(&text[..list_end], span.end)].trim_end();
    let has_comment = rest.trim_start_matches([' ', '\t', ',']).starts_with('#');
    if has_comment && text[line_start(text, span.start)..span.start].trim().is_empty() {
        span.end + rest.len()
    } else {
        span.end
    }
}

/// Past the lines of an item, and past comments below it that are indented like its fields.
fn after_fields(item: Node<'_>, dash_indent: usize) -> usize {
    let end = after_lines(item);
    let is_among_fields = |line: &&str| {
        item.is_mapping() && line.trim_start().starts_with('#') && indentation(line) > dash_indent
    };
    let comments = item.stream().layout()[end..].split_inclusive('\n').take_while(is_among_fields);
    end + comments.map(str::len).sum::<usize>()
}

/// The lines of a block sequence. Each item owns its own, and the comments above them.
struct BlockList<'a> {
    text: &'a str,
    indent: usize,
    /// Where each item's lines begin, and where the last one's end.
    bounds: Vec<usize>,
}

impl<'a> BlockList<'a> {
    fn new(entry: Entry<'a>, items: &[Node<'a>]) -> Self {
        let (text, first_dash) = (entry.key.stream().layout(), first_dash_line(entry.key));
        let above = &text[line_end(text, entry.colon)..first_dash];
        let comments =
            above.split_inclusive('\n').rev().take_while(|line| is_blank_or_comment(line));
        let mut bounds = vec![first_dash - comments.map(str::len).sum::<usize>()];
        let indent = indentation(&text[first_dash..]);
        bounds.extend(items.iter().map(|item| after_fields(*item, indent)));
        Self { text, indent, bounds }
    }

    fn lines_of(&self, item: usize) -> Range<usize> {
        self.bounds[item]..self.bounds[item + 1]
    }

    fn comments_above(&self, item: usize) -> impl Iterator<Item = String> {
        let lines = self.text[self.lines_of(item)].split_inclusive('\n');
        let comments = lines.take_while(|line| is_blank_or_comment(line)).map(str::trim_start);
        comments
            .filter(|comment| !comment.is_empty())
            .map(|comment| " ".repeat(self.indent) + comment)
    }

    /// Whether the text of `item` means the same in front of `next`, or at the end of the list.
    ///
    /// A block scalar swallows blank and deeper lines, and changes with its last line break.
    fn stays_the_same(&self, item: Node<'_>, next: Option<&String>) -> bool {
        let rest = next.map_or(&self.text[self.bounds[self.bounds.len() - 1]..], String::as_str);
        let would_change = match &rest[..line_end(rest, 0)] {
            "" => !self.text.ends_with('\n'),
            line => line.trim().is_empty() || indentation(line) > self.indent,
        };
        !(item.slot().ends_in_block_scalar && would_change || is_open_ended(item))
    }
}
