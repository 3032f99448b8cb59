//! The editor: a list of splices into the source text.

mod block_lines;
mod bracketed;
mod claims;
mod draft;
mod error;
mod fields;
mod flow_lines;
mod flow_parts;
mod habits;
mod line_edit;
mod lines;
mod list;
mod mapping;

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use claims::{Claim, Claims};
use draft::Draft;
pub use error::EditError;
pub use habits::Commented;
pub use line_edit::LineEdit;
pub use list::ListItem;

use crate::node::Node;
use crate::stream::Stream;
use crate::value::Value;

/// Collects edits to a [`Stream`]; its `Display` is the edited text.
///
/// Paths must lie within the [`Fields`](crate::Fields) that the stream was parsed with.
///
/// Each edit is made to the text as it was read, so one that overlaps another is refused: a field
/// cannot be set twice, nor inside a value that is replaced. To add several fields under a mapping
/// that is absent or `{}`, use [`set_fields`](Self::set_fields).
#[derive(Debug)]
pub struct Editor<'a> {
    stream: &'a Stream,
    splices: Vec<(Range<usize>, Arc<str>)>,
    /// Many items get the same text, which is kept once.
    texts: HashSet<Arc<str>>,
    claims: Claims,
    refused_join: Option<EditError>,
}

impl<'a> Editor<'a> {
    /// An editor with no edits yet.
    pub fn new(stream: &'a Stream) -> Self {
        let (splices, texts, claims) = Default::default();
        Self { stream, splices, texts, claims, refused_join: None }
    }

    /// Takes over the edits of another editor of the same stream, so that threads can share the work.
    ///
    /// If one of them overlaps an edit of this editor, it takes none, and [`verify`](Self::verify)
    /// gives the error.
    pub fn join(mut self, other: Self) -> Self {
        let outcome = self.accept(other.stream, other.splices, &other.claims.into_vec());
        self.refused_join = self.refused_join.or(other.refused_join).or(outcome.err());
        self
    }

    /// Fails if a [`join`](Self::join) had to leave edits out.
    pub fn verify(&self) -> Result<(), EditError> {
        self.refused_join.clone().map_or(Ok(()), Err)
    }

    /// Sets the field at `path`, adding the mappings that lead to it.
    pub fn set(&mut self, item: Node<'a>, path: &[&str], value: Value) -> Result<(), EditError> {
        self.edit(item, |draft| draft.set(item, path, value))
    }

    /// Sets several fields of the mapping at `path`, which may be absent.
    pub fn set_fields(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        fields: Vec<(String, Value)>,
    ) -> Result<(), EditError> {
        self.edit(item, |draft| draft.set_fields(item, path, fields))
    }

    /// Makes the sequence at `path` hold `items`, adding the field if it is absent.
    ///
    /// The comments of an item move with it, and go when it goes.
    pub fn set_list(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        items: Vec<ListItem>,
    ) -> Result<(), EditError> {
        self.edit(item, |draft| draft.set_list(item, path, items))
    }

    /// Puts double quotes around the plain scalar at `path`, so that it is a string.
    pub fn quote(&mut self, item: Node<'a>, path: &[&str]) -> Result<(), EditError> {
        self.edit(item, |draft| draft.quote(item, path))
    }

    /// Removes the field at `path`, if it is there. It undoes the `set` that added it.
    pub fn remove(&mut self, item: Node<'a>, path: &[&str]) -> Result<(), EditError> {
        self.edit(item, |draft| draft.remove(item, path))
    }

    /// Changes fields of the mapping at `path`, in the indentation and the quoting around them.
    ///
    /// Each new field and item gets a line of its own, with a comment by which
    /// [`Node::comment`] knows it again. Removing all that was added restores every byte.
    ///
    /// In block style no other line changes. Inside brackets or braces, the last item may gain a
    /// comma, and the closing bracket may move down. JSON is refused, since it has no comments.
    pub fn edit_lines(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        edits: &[(&str, LineEdit)],
    ) -> Result<(), EditError> {
        self.edit(item, |draft| {
            let mapping = line_edit::mapping_at(item, path)?;
            match mapping.node.is_flow() {
                true => draft.edit_flow_mapping(item, mapping, edits),
                false => draft.edit_block_mapping(item, mapping, edits),
            }
        })
    }

    pub(crate) fn stream(&self) -> &'a Stream {
        self.stream
    }

    fn edit(
        &mut self,
        item: Node<'a>,
        write: impl FnOnce(&mut Draft<'a>) -> Result<(), EditError>,
    ) -> Result<(), EditError> {
        let mut draft = Draft { stream: item.stream(), splices: Vec::new(), claims: Vec::new() };
        write(&mut draft)?;
        draft.splices.sort_by_key(|(range, _)| (range.start, range.end));
        if draft.splices.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
            return Err(EditError::overlap(item.span()));
        }
        draft.claims.extend(draft.splices.iter().map(|(range, _)| Claim::Bytes(range.clone())));
        let splices = draft.splices.into_iter().map(|(range, text)| (range, self.share(&text)));
        let splices = splices.collect();
        self.accept(draft.stream, splices, &draft.claims)
    }

    fn share(&mut self, text: &str) -> Arc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::from(text);
            self.texts.insert(Arc::clone(&text));
            text
        })
    }

    fn accept(
        &mut self,
        stream: &Stream,
        splices: Vec<(Range<usize>, Arc<str>)>,
        claims: &[Claim],
    ) -> Result<(), EditError> {
        if !std::ptr::eq(stream, self.stream) {
            let message = "the edit is to another stream".into();
            return Err(EditError { message, help: "use one editor for each stream", span: 0..0 });
        }
        self.claims.add_all(claims).map_err(|conflict| match conflict {
            Claim::Bytes(range) => EditError::overlap(range),
            Claim::Nodes(range) => EditError::overlap(Node::new(stream, range.start).span()),
            Claim::Key { mapping, key } => EditError::set_twice(Node::new(stream, mapping), &key),
        })?;
        self.splices.extend(splices);
        Ok(())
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
