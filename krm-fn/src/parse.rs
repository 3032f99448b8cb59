//! Turns the parser's events into a flat tree that remembers where each node stands.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{
    ErrorKind, Event, Parser, ScalarStyle, ScanError, Span, StructureStyle, options,
};

use crate::fields::{Fields, Keep};

const MAX_DEPTH: usize = 256;

/// Why text is not YAML that we can read.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ParseError {
    /// What is wrong.
    pub message: String,
    /// The byte at which it is wrong.
    pub offset: usize,
    pub(crate) comment_touches_value: bool,
}

impl ParseError {
    pub(crate) fn new(message: impl Into<String>, offset: usize) -> Self {
        Self { message: message.into(), offset, comment_touches_value: false }
    }

    fn too_deep(offset: usize) -> Self {
        Self::new(format!("nesting is over the limit of {MAX_DEPTH} levels"), offset)
    }
}

impl From<ScanError> for ParseError {
    fn from(error: ScanError) -> Self {
        let offset = error.marker().byte_offset().unwrap_or(0);
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => Self::too_deep(offset),
            kind => Self {
                comment_touches_value: matches!(kind, ErrorKind::CommentNotSeparated),
                ..Self::new(error.info().to_string(), offset)
            },
        }
    }
}

/// Nodes in document order: the children of slot `n` lie between `n` and its `after`.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Tree {
    pub(crate) slots: Vec<Slot>,
    pub(crate) documents: Vec<u32>,
    /// The values of scalars that differ from their source, end to end.
    pub(crate) strings: String,
}

impl Tree {
    pub(crate) fn scalar<'a>(&'a self, slot: usize, text: &'a str) -> Option<&'a str> {
        let Shape::Scalar { from, to, copied, .. } = self.slots[slot].shape else { return None };
        Some(&if copied { &self.strings } else { text }[from as usize..to as usize])
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Slot {
    pub(crate) shape: Shape,
    pub(crate) start: u32,
    /// The end of the last leaf or bracket; never past a trailing comment.
    pub(crate) end: u32,
    pub(crate) after: u32,
    pub(crate) aliased: bool,
    pub(crate) ends_in_block_scalar: bool,
    /// It stands inside brackets or braces.
    pub(crate) in_flow: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// Its value lies in `strings` if it was copied, and else in the text.
    Scalar {
        from: u32,
        to: u32,
        plain: bool,
        copied: bool,
    },
    Mapping {
        flow: bool,
    },
    Sequence {
        flow: bool,
    },
    Alias(u32),
    /// Holds the anchored nodes of a field that was not asked for.
    Skipped,
}

pub(crate) fn parse(text: &str, fields: &Fields) -> Result<Tree, ParseError> {
    // The last two make block scalars read as they do in libyaml, and so in Kubernetes.
    let options = options! {
        emit_comments: false,
        emit_anchor_events: true,
        flow_nesting_limit: MAX_DEPTH,
        block_nesting_limit: MAX_DEPTH,
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    let mut builder = Builder::new(text, fields);
    for step in Parser::new_from_str_with_options(text, options) {
        let (event, span) = step?;
        builder.take(&event, &span)?;
    }
    Ok(builder.tree)
}

/// A collection whose end has not come yet.
struct Open {
    /// Absent when the collection is skipped.
    slot: Option<usize>,
    anchor: usize,
    flow: bool,
    keep: Option<Keep>,
    expects: Expects,
}

enum Expects {
    Item,
    Key,
    Value(Option<Keep>),
}

struct Builder<'a> {
    text: &'a str,
    fields: &'a Fields,
    tree: Tree,
    open: Vec<Open>,
    anchors: HashMap<usize, usize>,
    last_end: usize,
    last_is_block_scalar: bool,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str, fields: &'a Fields) -> Self {
        let (open, anchors) = Default::default();
        Self {
            text,
            fields,
            tree: Tree::default(),
            open,
            anchors,
            last_end: 0,
            last_is_block_scalar: false,
        }
    }

    fn take(&mut self, event: &Event<'_>, span: &Span) -> Result<(), ParseError> {
        let bytes = span.byte_range().unwrap_or_default();
        match event {
            Event::DocumentStart { .. } => self.tree.documents.push(self.tree.slots.len() as u32),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_empty = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                let (text, bytes) = if is_empty {
                    ("", self.place_of_empty(bytes.start))
                } else {
                    (&**value, bytes)
                };
                let tag_end =
                    span.tag_span().and_then(|tag| tag.byte_range()).map_or(0, |tag| tag.end);
                // A key after `?` can have a value that takes up no text at all.
                if !is_empty || bytes.end.max(tag_end) > self.last_end {
                    self.reach(bytes.end.max(tag_end));
                    self.last_is_block_scalar =
                        matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. });
                }
                let keep = self.advance(Some(text));
                if keep.is_some() || *anchor_id != 0 {
                    let typed = tag.as_ref().is_none_or(|tag| {
                        matches!(
                            tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref(),
                            Some("null" | "bool" | "int" | "float" | "merge")
                        )
                    });
                    let plain = typed && matches!(style, ScalarStyle::Plain { .. });
                    let copied = self.text.get(bytes.clone()) != Some(text);
                    let from = if copied { self.tree.strings.len() } else { bytes.start };
                    self.tree.strings.push_str(if copied { text } else { "" });
                    let shape = Shape::Scalar {
                        from: from as u32,
                        to: (from + text.len()) as u32,
                        plain,
                        copied,
                    };
                    let slot = self.push(shape, bytes.start, keep.is_none());
                    self.close(slot, *anchor_id);
                }
            }
            Event::Alias { anchor_id, .. } => {
                let Some(&target) = self.anchors.get(anchor_id) else {
                    return Err(ParseError::new(
                        "an alias stands inside its own anchor",
                        bytes.start,
                    ));
                };
                self.tree.slots[target].aliased = true;
                self.reach(bytes.end);
                // The alias may be a key. No key that we look for is long, so long text is not copied.
                let key = self
                    .tree
                    .scalar(target, self.text)
                    .filter(|key| key.len() < 256)
                    .unwrap_or_default()
                    .to_owned();
                if self.advance(Some(&key)).is_some() {
                    let slot = self.push(Shape::Alias(target as u32), bytes.start, false);
                    self.close(slot, 0);
                }
            }
            Event::MappingStart { style, anchor_id, .. } => {
                let flow = *style == StructureStyle::Flow;
                self.begin(Shape::Mapping { flow }, *anchor_id, bytes.start)?;
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                let flow = *style == StructureStyle::Flow;
                self.begin(Shape::Sequence { flow }, *anchor_id, bytes.start)?;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let open = self.open.pop().expect("the parser ends only what it began");
                // A block's end mark lies at the next token, past any comments.
                if open.flow && !bytes.is_empty() {
                    self.reach(bytes.start + 1);
                }
                if let Some(slot) = open.slot {
                    self.close(slot, open.anchor);
                }
            }
            // An anchor can be all there is of an empty value.
            Event::Anchor { anchor_id, .. } if bytes.end > self.last_end => {
                if let Some(&slot) = self.anchors.get(anchor_id) {
                    self.reach(bytes.end);
                    self.tree.slots[slot].end = bytes.end as u32;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The parser puts an empty value before its colon, or at the next token. We put it after
    /// the last indicator.
    fn place_of_empty(&self, mark: usize) -> Range<usize> {
        let mut end = self.last_end;
        let mut line_start = end;
        let past_colon = mark + usize::from(self.text[mark..].starts_with(':'));
        for line in self.text[end..past_colon.max(end)].split_inclusive('\n') {
            let indicators = line.split('#').next().unwrap_or_default().trim_end();
            if !indicators.is_empty() {
                end = line_start + indicators.len();
            }
            line_start += line.len();
        }
        end..end
    }

    fn reach(&mut self, end: usize) {
        self.last_end = self.last_end.max(end);
        self.last_is_block_scalar = false;
    }

    /// Steps past the next node of the open collection, and says what to keep of it.
    fn advance(&mut self, text: Option<&str>) -> Option<Keep> {
        let Some(open) = self.open.last_mut() else { return Some(self.fields.top()) };
        let keep = open.keep?;
        match open.expects {
            Expects::Item => Some(keep),
            Expects::Key => {
                let below = self.fields.below(keep, text.unwrap_or_default());
                open.expects = Expects::Value(below);
                below.map(|_| Keep::All)
            }
            Expects::Value(below) => {
                open.expects = Expects::Key;
                below
            }
        }
    }

    fn begin(&mut self, shape: Shape, anchor: usize, start: usize) -> Result<(), ParseError> {
        if self.open.len() == MAX_DEPTH {
            return Err(ParseError::too_deep(start));
        }
        let asked = self.advance(None);
        // An alias can carry an anchored node into any field, so all of it is kept.
        let keep = if anchor == 0 { asked } else { Some(Keep::All) };
        let slot = keep.map(|_| self.push(shape, start, asked.is_none()));
        let expects =
            if matches!(shape, Shape::Mapping { .. }) { Expects::Key } else { Expects::Item };
        let flow = matches!(shape, Shape::Mapping { flow: true } | Shape::Sequence { flow: true });
        self.open.push(Open { slot, anchor, flow, keep, expects });
        Ok(())
    }

    fn push(&mut self, shape: Shape, start: usize, skipped: bool) -> usize {
        let start = start as u32;
        let in_flow = self.open.last().is_some_and(|parent| parent.flow);
        let slot = |shape| Slot {
            shape,
            start,
            end: start,
            after: 0,
            aliased: false,
            ends_in_block_scalar: false,
            in_flow,
        };
        if skipped {
            self.tree.slots.push(slot(Shape::Skipped));
        }
        self.tree.slots.push(slot(shape));
        self.tree.slots.len() - 1
    }

    fn close(&mut self, index: usize, anchor: usize) {
        let after = self.tree.slots.len() as u32;
        let slot = &mut self.tree.slots[index];
        slot.after = after;
        slot.end = slot.start.max(self.last_end as u32);
        slot.ends_in_block_scalar = self.last_is_block_scalar;
        if anchor != 0 {
            self.anchors.insert(anchor, index);
            if let Some(skipped) =
                self.tree.slots[..index].last_mut().filter(|slot| slot.shape == Shape::Skipped)
            {
                skipped.after = after;
            }
        }
    }
}
