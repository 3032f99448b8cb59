//! Parsed input, and the text that it came from.

use std::sync::Arc;

use crate::fields::Fields;
use crate::parse::{ParseError, Shape, Tree, parse};
use crate::pieces;
use crate::source::{MAX_BYTES, Source};

/// Each repair parses the text again, so their number is bounded.
const MAX_COMMENT_REPAIRS: usize = 100;

/// Less than this is not worth a thread.
const MIN_PIECE: usize = 1 << 19;

/// YAML documents, and the text they came from.
#[derive(Debug)]
pub struct Stream {
    source: Arc<Source>,
    /// A copy of the same length that YAML 1.2 reads as Kubernetes reads the source, if they differ.
    repaired: Option<String>,
    pub(crate) tree: Tree,
}

impl Stream {
    /// Parses `source`, keeping `fields`. Nesting is limited to 256 levels.
    pub fn parse(source: impl Into<Arc<Source>>, fields: &Fields) -> Result<Self, ParseError> {
        let source = source.into();
        let text = source.text();
        if text.len() > MAX_BYTES {
            return Err(ParseError::new("the input is over the limit of 1 GiB", 0));
        }
        // The parser would take it for the end of the input.
        if let Some(at) = memchr::memchr(0, text.as_bytes()) {
            return Err(ParseError::new("a NUL byte is not YAML; is the file UTF-16?", at));
        }
        let mut repaired = with_plain_line_breaks(text);
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let count = Some(text.len() / MIN_PIECE)
            .filter(|count| *count > 1)
            .map_or(1, |count| count.min(cores()));
        if count > 1
            && let Some(tree) = pieces::parse_in(count, repaired.as_deref().unwrap_or(text), fields)
        {
            return Ok(Self { source, repaired, tree });
        }
        let mut repairs = 0;
        loop {
            match parse(repaired.as_deref().unwrap_or(text), fields) {
                Ok(tree) => return Ok(Self { source, repaired, tree }),
                Err(error) if error.comment_touches_value && repairs < MAX_COMMENT_REPAIRS => {
                    let copy = repaired.get_or_insert_with(|| text.to_owned());
                    let length = copy[error.offset..]
                        .find(['\r', '\n'])
                        .unwrap_or(copy.len() - error.offset);
                    copy.replace_range(error.offset..error.offset + length, &" ".repeat(length));
                    repairs += 1;
                }
                Err(error) => {
                    return Err(ParseError {
                        offset: text.floor_char_boundary(error.offset),
                        ..error
                    });
                }
            }
        }
    }

    /// The text that was parsed.
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// The text as the parser saw it: lines end in LF or CRLF, and offsets are those of the source.
    pub(crate) fn layout(&self) -> &str {
        self.repaired.as_deref().unwrap_or(self.source.text())
    }

    /// How many nodes the fields that were kept would have if every alias were expanded.
    pub fn expanded_size(&self) -> u64 {
        // An alias follows its anchor, so the sums before both ends of its target are known.
        let mut before = vec![0_u64];
        for (index, slot) in self.tree.slots.iter().enumerate() {
            let size = match slot.shape {
                Shape::Alias(target) => {
                    before[self.tree.slots[target as usize].after as usize]
                        - before[target as usize]
                }
                _ => 1,
            };
            before.push(before[index].saturating_add(size));
        }
        before[self.tree.slots.len()]
    }
}

/// kustomize writes NEL, LS and PS raw and reads them as line breaks, as it does a lone CR.
///
/// Each replacement has one LF, at its end, so that no line starts inside a character of the source.
fn with_plain_line_breaks(text: &str) -> Option<String> {
    let mut copy = None;
    for at in memchr::memchr3_iter(b'\r', 0xC2, 0xE2, text.as_bytes()) {
        let breaks = match text.as_bytes()[at..] {
            [b'\r', b'\n', ..] => continue,
            [b'\r', ..] => "\n",
            [0xC2, 0x85, ..] => "\r\n",
            [0xE2, 0x80, 0xA8 | 0xA9, ..] => "\r\r\n",
            _ => continue,
        };
        copy.get_or_insert_with(|| text.to_owned()).replace_range(at..at + breaks.len(), breaks);
    }
    copy
}
