//! Users' text in Markdown.
//!
//! GitHub finds mentions, issue numbers and links even in escaped text, but never in a code span.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::output::terminal::printable;

/// Text is cut here, so that no one name or message fills a comment.
const MAX_BYTES: usize = 1000;

/// A word or a `quoted span`, and the punctuation of the sentence around it.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<open>\(?)(?:`(?<quoted>[^`]+)`|(?<word>[^ ]+?))(?<close>[,.:;?)]*)(?: +|$)")
        .expect("the pattern is valid")
});

/// Letters that Markdown and GitHub leave alone, or a number too short for a commit.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(?:[A-Za-z]+(?:['-][A-Za-z]+)*|[0-9]{1,6})$").expect("the pattern is valid")
});

/// A name, on one line. It is safe in a table too.
pub(super) fn code(text: &str) -> String {
    // A bar ends a table's cell even inside a code span.
    cut(text).split('|').map(span).join("&#124;")
}

/// One line of a message, in which all but plain words is set as code.
pub(super) fn prose(text: &str) -> String {
    let text = cut(text);
    let words = WORD.captures_iter(&text).map(|found| {
        let word = match found.name("word").map(|word| word.as_str()) {
            Some(word) if PLAIN.is_match(word) => word.to_owned(),
            Some(word) => code(word),
            None => code(&found["quoted"]),
        };
        format!("{}{word}{}", &found["open"], &found["close"])
    });
    words.format(" ").to_string()
}

fn cut(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_BYTES);
    printable(&text[..end]) + if end < text.len() { "..." } else { "" }
}

fn span(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    // Markdown takes one space off each end.
    let needs_room = text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let room = if needs_room && !text.trim().is_empty() { " " } else { "" };
    format!("{fence}{room}{text}{room}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_words_stay_outside_code() {
        for (text, expected) in [
            ("db/pg (wave 2) is hand-written.", "`db/pg` (wave 2) is hand-written."),
            ("run `syncwaves lock`, then commit", "run `syncwaves lock`, then commit"),
            ("@team #12 :tada: www.a.io <b>", "`@team` `#12` `:tada`: `www.a.io` `<b>`"),
            ("a`b `c", "``a`b`` `` `c ``"),
            ("a\\|b\n# c", "`a\\`&#124;`b` `#` c"),
        ] {
            assert_eq!(prose(text), expected);
        }
    }
}
