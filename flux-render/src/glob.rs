//! Go's shell patterns, which Flux uses in ignore rules, artifact copies and substitution.
//!
//! No glob crate reads them the same: braces are plain text, and only `^` negates a class.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

#[derive(Debug, Clone)]
pub(crate) struct Glob(Vec<Token>);

#[derive(Debug, Clone)]
enum Token {
    AnyText,
    OneOf { ranges: Vec<RangeInclusive<char>>, negated: bool },
}

impl Token {
    fn takes(&self, character: char) -> bool {
        match self {
            Self::AnyText => true,
            Self::OneOf { ranges, negated } => {
                ranges.iter().any(|range| range.contains(&character)) != *negated
            }
        }
    }
}

impl Glob {
    /// A malformed pattern gives none, and matches nothing in Flux.
    pub(crate) fn new(pattern: &str) -> Option<Self> {
        let exactly = |one| Token::OneOf { ranges: vec![one..=one], negated: false };
        let (mut rest, mut tokens) = (pattern.chars().peekable(), Vec::new());
        while let Some(next) = rest.next() {
            tokens.push(match next {
                '*' => Token::AnyText,
                '?' => Token::OneOf { ranges: Vec::new(), negated: true },
                '[' => class(&mut rest)?,
                '\\' => exactly(rest.next()?),
                other => exactly(other),
            });
        }
        Some(Self(tokens))
    }

    pub(crate) fn matches(&self, mut text: &str) -> bool {
        let mut tokens = &self.0[..];
        // Most patterns are `*` and an ending, so the last character rules out nearly every name.
        if tokens.last().zip(text.chars().next_back()).is_some_and(|(last, own)| !last.takes(own)) {
            return false;
        }
        // Where to go on if the last `*` has to take one more character.
        let mut after_star = None;
        loop {
            let mut rest = text.chars();
            match (tokens.split_first(), rest.next()) {
                (None, None) => return true,
                (Some((Token::AnyText, others)), _) => {
                    tokens = others;
                    after_star = Some((tokens, text));
                }
                (Some((token, others)), Some(next)) if token.takes(next) => {
                    (tokens, text) = (others, rest.as_str());
                }
                _ => {
                    let Some((others, tried)) = after_star else { return false };
                    let Some(taken) = tried.chars().next() else { return false };
                    (tokens, text) = (others, &tried[taken.len_utf8()..]);
                    after_star = Some((tokens, text));
                }
            }
        }
    }
}

/// What follows a `[`.
fn class(rest: &mut Peekable<Chars<'_>>) -> Option<Token> {
    let bound = |rest: &mut Peekable<Chars<'_>>| match rest.next()? {
        '-' | ']' => None,
        '\\' => rest.next(),
        other => Some(other),
    };
    let negated = rest.next_if_eq(&'^').is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || rest.next_if_eq(&']').is_none() {
        let low = bound(rest)?;
        let high = if rest.next_if_eq(&'-').is_some() { bound(rest)? } else { low };
        ranges.push(low..=high);
    }
    Some(Token::OneOf { ranges, negated })
}

#[cfg(test)]
mod tests {
    use super::Glob;

    #[test]
    fn patterns_mean_what_they_mean_in_go() {
        for (pattern, text, expected) in [
            ("*.yaml", "a.b.yaml", true),
            ("a*b*c", "abxbc", true),
            ("a*", "ba", false),
            ("?", "é", true),
            ("[a-c]x", "bx", true),
            ("[^a]", "a", false),
            ("[!a]", "a", true),
            ("{a,b}", "a", false),
            (r"\*", "*", true),
            (r"\*", "a", false),
        ] {
            assert_eq!(Glob::new(pattern).unwrap().matches(text), expected, "{pattern} {text}");
        }
        for malformed in ["[", "[]", "[a-]", "a\\"] {
            assert!(Glob::new(malformed).is_none(), "{malformed}");
        }
    }
}
