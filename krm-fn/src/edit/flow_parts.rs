//! Finding the commas and comments between brackets or braces, which the parser does not report.

use std::ops::Range;

use crate::comment::first_line;

/// An item of a list or a field of a mapping, with its anchor and tag.
pub(super) struct Part {
    pub(super) span: Range<usize>,
    pub(super) comma: Option<usize>,
    /// It ends in an indicator, an anchor or a tag, which a comma right after it could join.
    pub(super) ends_empty: bool,
}

/// What stands in one collection. Offsets count from its opening bracket.
pub(super) struct Parts {
    pub(super) parts: Vec<Part>,
    /// In order, also those inside a part.
    pub(super) comments: Vec<Range<usize>>,
}

impl Parts {
    /// `text` is valid YAML, from an opening bracket to its closing one.
    pub(super) fn of(text: &str) -> Self {
        let (mut parts, mut comments) = (Vec::<Part>::new(), Vec::new());
        let (mut at, mut depth, mut previous) = (1, 0_usize, Token::Open);
        let close = text.len() - 1;
        while at < close {
            let (token, length) = token(&text[..at], &text[at..], previous);
            let span = at..close.min(at + length);
            at = span.end;
            if token != Token::Space && (token != Token::Comment || previous == Token::Plain) {
                previous = token;
            }
            depth = depth.saturating_sub(usize::from(token == Token::Close));
            let ends_empty = token == Token::Prefix;
            match (token, parts.last_mut().filter(|part| part.comma.is_none())) {
                (Token::Space, _) => {}
                (Token::Comment, _) => comments.push(span),
                (Token::Comma, Some(part)) if depth == 0 => part.comma = Some(span.start),
                (_, Some(part)) => (part.span.end, part.ends_empty) = (span.end, ends_empty),
                (_, None) => parts.push(Part { span, comma: None, ends_empty }),
            }
            depth += usize::from(token == Token::Open);
        }
        Self { parts, comments }
    }

    /// Past the last part and its comma, or else past the opening bracket.
    pub(super) fn end(&self) -> usize {
        self.parts.last().map_or(1, |last| last.comma.map_or(last.span.end, |comma| comma + 1))
    }

    /// The position of the part that `offset` lies in, or at the end of.
    pub(super) fn position_of(&self, offset: usize) -> usize {
        self.parts.partition_point(|part| part.span.start <= offset).saturating_sub(1)
    }

    pub(super) fn comments_in(&self, span: &Range<usize>) -> &[Range<usize>] {
        let first_from = |at| self.comments.partition_point(|comment| comment.start < at);
        &self.comments[first_from(span.start)..first_from(span.end)]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Space,
    Comment,
    Comma,
    Open,
    Close,
    /// `:`, `?`, an anchor or a tag: a value may follow.
    Prefix,
    /// One character of a scalar without quotes.
    Plain,
    /// A quoted scalar or an alias.
    Whole,
}

/// The token that `rest` starts with, and its length. `previous` is the last that is not a space.
fn token(before: &str, rest: &str, previous: Token) -> (Token, usize) {
    const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];
    let ends_word = |next: char| SPACE.contains(&next) || ",[]{}".contains(next);
    let in_plain = previous == Token::Plain;
    let after_json_key = matches!(previous, Token::Whole | Token::Close);
    let word = || rest.find(ends_word).unwrap_or(rest.len());
    match rest.chars().next().unwrap_or(' ') {
        ' ' | '\t' | '\r' | '\n' => (Token::Space, 1),
        '#' if !in_plain || before.ends_with(SPACE) => (Token::Comment, first_line(rest).len()),
        ',' => (Token::Comma, 1),
        '[' | '{' => (Token::Open, 1),
        ']' | '}' => (Token::Close, 1),
        ':' if after_json_key || rest[1..].starts_with(ends_word) => (Token::Prefix, 1),
        other if in_plain => (Token::Plain, other.len_utf8()),
        '?' if rest[1..].starts_with(ends_word) => (Token::Prefix, 1),
        '!' if rest.starts_with("!<") => (Token::Prefix, rest.find('>').map_or(1, |end| end + 1)),
        '&' | '!' => (Token::Prefix, word()),
        '*' => (Token::Whole, word()),
        '\'' | '"' => (Token::Whole, quoted_length(rest.as_bytes())),
        other => (Token::Plain, other.len_utf8()),
    }
}

/// `'it''s'` counts as two scalars that touch, which comes to the same.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[0] == b'"' && text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}
