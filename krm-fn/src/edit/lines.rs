//! Finding lines, columns and indentation around a node.

use crate::emit::Block;
use crate::node::Node;

pub(super) fn line_start(text: &str, at: usize) -> usize {
    let start = memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |newline| newline + 1);
    if text[start..at].starts_with('\u{feff}') { start + '\u{feff}'.len_utf8() } else { start }
}

/// Past the line break that follows `at`.
pub(super) fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length + 1)
}

pub(super) fn column(text: &str, at: usize) -> usize {
    at - line_start(text, at)
}

pub(super) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub(super) fn is_blank_or_comment(line: &str) -> bool {
    matches!(line.trim_start_matches([' ', '\t']).chars().next(), None | Some('#' | '\r' | '\n'))
}

/// Past the last line of a node in block context.
pub(super) fn after_lines(node: Node<'_>) -> usize {
    let (text, end) = (node.stream().layout(), node.span().end);
    // A block scalar runs up to the indentation of whatever comes next.
    let start = line_start(text, end);
    if node.slot().ends_in_block_scalar
        && text[start..end].bytes().all(|byte| byte == b' ')
        && end < text.len()
    {
        return start;
    }
    // libyaml accepts a line that starts with a tab only after a plain scalar, so the two stay together.
    let (mut after, mut scanned) = (line_end(text, end), line_end(text, end));
    for line in text[after..].split_inclusive('\n').take_while(|line| is_blank_or_comment(line)) {
        scanned += line.len();
        if line.trim_start_matches(' ').starts_with('\t') {
            after = scanned;
        }
    }
    after
}

/// Whether a line break after the node would become part of its last value.
pub(super) fn is_open_ended(node: Node<'_>) -> bool {
    let text = node.stream().layout();
    node.slot().ends_in_block_scalar && after_lines(node) == text.len() && !text.ends_with('\n')
}

/// The start of the line with the first dash of the block sequence under `key`.
pub(super) fn first_dash_line(key: Node<'_>) -> usize {
    let text = key.stream().layout();
    let mut at = line_end(text, key.span().end);
    while at < text.len() && !text[at..].trim_start_matches(' ').starts_with('-') {
        at = line_end(text, at);
    }
    at
}

/// The line ending and the indentation to use in a block mapping, going by what it holds.
pub(super) fn block_style(mapping: Node<'_>, parent: Option<Node<'_>>) -> Block {
    let text = mapping.stream().layout();
    let own_line = &mapping.stream().source().text()[..line_end(text, mapping.span().start)];
    let ended = &own_line[..own_line.rfind('\n').map_or(0, |at| at + 1)];
    let indent = column(text, mapping.span().start);
    let first_list = mapping
        .own_entries()
        .find(|(_, value)| value.is_sequence() && !value.is_alias() && !value.is_flow());
    Block {
        newline: if ended.ends_with("\r\n") { "\r\n" } else { "\n" },
        map_step: parent
            .map_or(2, |parent| indent.saturating_sub(column(text, parent.span().start)).max(1)),
        list_step: first_list.map_or(2, |(key, _)| {
            indentation(&text[first_dash_line(key)..]).saturating_sub(indent)
        }),
    }
}
