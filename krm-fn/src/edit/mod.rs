//! The editor: a list of splices into the source text.

mod lines;
mod list;
mod mapping;

use std::fmt;
use std::ops::Range;

pub use list::ListItem;
use mapping::{Entry, Mapping};

use crate::{Node, Stream, Value};

/// Collects edits to a [`Stream`]; its `Display` is the edited text.
///
/// Paths must lie within the [`Fields`](crate::Fields) that the stream was parsed with, and no
/// edit may lie inside another.
#[derive(Debug)]
pub struct Editor<'a> {
    stream: &'a Stream,
    splices: Vec<(Range<usize>, String)>,
}

/// Why an edit was refused. The editor is as it was before.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct EditError {
    /// What stands in the way.
    pub message: String,
    /// What the author of the file can do about it.
    pub help: &'static str,
    /// The bytes that stand in the way.
    pub span: Range<usize>,
}

impl EditError {
    fn new(node: Node<'_>, message: String, help: &'static str) -> Self {
        Self { message, help, span: node.span() }
    }

    fn shared(node: Node<'_>, name: &str) -> Self {
        let message = format!(
            "{name} is shared through a YAML alias, so an edit would change something else too"
        );
        Self::new(node, message, "write the value out in each place, without the anchor")
    }
}

impl<'a> Editor<'a> {
    /// An editor with no edits yet.
    pub fn new(stream: &'a Stream) -> Self {
        Self { stream, splices: Vec::new() }
    }

    /// Takes over the edits of another editor of the same stream, so that threads can share the work.
    pub fn join(mut self, mut other: Self) -> Self {
        self.splices.append(&mut other.splices);
        self
    }

    pub(crate) fn stream(&self) -> &'a Stream {
        self.stream
    }

    /// Sets the field at `path`, adding the mappings that lead to it.
    pub fn set(&mut self, item: Node<'a>, path: &[&str], value: Value) -> Result<(), EditError> {
        let (key, parents) = path.split_last().expect("a path has a key");
        self.set_fields(item, parents, vec![((*key).to_owned(), value)])
    }

    /// Sets several fields of the mapping at `path`, which may be absent.
    pub fn set_fields(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        fields: Vec<(String, Value)>,
    ) -> Result<(), EditError> {
        let (mapping, missing) = Mapping::nearest(item, path)?;
        let nest = |inner, key: &&str| vec![((*key).to_owned(), Value::Map(inner))];
        let (mut replaced, mut added) = (Vec::new(), Vec::new());
        for (key, value) in missing.iter().rev().fold(fields, nest) {
            match mapping.entry(&key)? {
                Some(entry) if entry.value.holds_alias_target() => {
                    return Err(EditError::shared(entry.value, &format!("`{key}`")));
                }
                Some(entry) => replaced.push((entry, value)),
                None => added.push((key, value)),
            }
        }
        for (entry, value) in replaced {
            self.replace_value(mapping, entry, &value);
        }
        if !added.is_empty() {
            self.append(mapping, &Value::Map(added));
        }
        Ok(())
    }

    /// Puts double quotes around the plain scalar at `path`, so that it is a string.
    pub fn quote(&mut self, item: Node<'a>, path: &[&str]) -> Result<(), EditError> {
        let Some(text) = item.at(path).filter(|node| node.is_plain()).and_then(Node::text) else {
            return Ok(());
        };
        let (key, parents) = path.split_last().expect("a path has a key");
        let (mapping, _) = Mapping::nearest(item, parents)?;
        match mapping.entry(key)? {
            Some(Entry { value, colon, .. })
                if !value.slot().aliased
                    && self.stream.layout()[colon + 1..value.span().start].trim().is_empty() =>
            {
                self.splices.push((value.span(), crate::emit::flow(&text.into(), true)));
                Ok(())
            }
            _ => self.set(item, path, text.into()),
        }
    }

    /// Removes the field at `path`, if it is there. It undoes the `set` that added it.
    pub fn remove(&mut self, item: Node<'a>, path: &[&str]) -> Result<(), EditError> {
        let (key, parents) = path.split_last().expect("a path has a key");
        let (mapping, []) = Mapping::nearest(item, parents)? else { return Ok(()) };
        let Some(entry) = mapping.entry(key)? else { return Ok(()) };
        if entry.key.holds_alias_target() || entry.value.holds_alias_target() {
            return Err(EditError::shared(entry.value, &format!("`{key}`")));
        }
        self.remove_entry(mapping, entry)
    }

    /// Replaces whole lines. A file that ended without a line break still does.
    fn replace_lines(&mut self, mut range: Range<usize>, mut lines: String, newline: &str) {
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
        lines.shrink_to_fit();
        self.splices.push((range, lines));
    }
}

impl fmt::Display for Editor<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.stream.source().text();
        let mut splices: Vec<_> = self.splices.iter().collect();
        // Of two insertions at one place, the deeper one ends an inner mapping, and so goes first.
        let depth = |lines: &str| {
            std::cmp::Reverse(lines::indentation(lines.trim_start_matches(['\r', '\n'])))
        };
        let is_inline = |text: &str| !text.contains('\n');
        splices.sort_by_cached_key(|(range, new)| {
            (range.start, range.end, !is_inline(new), depth(new))
        });
        let mut written = 0;
        for (range, replacement) in splices {
            out.write_str(&text[written..range.start])?;
            out.write_str(replacement)?;
            written = range.end;
        }
        out.write_str(&text[written..])
    }
}
