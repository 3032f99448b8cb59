//! Small pieces of English that messages share.

use std::fmt::Display;

use itertools::Itertools;

/// `1 wave`, `2 waves`, `2 dependencies`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}s"),
    }
}

pub(crate) const NAMES_SHOWN: usize = 3;

/// `a, b, c and 4 more`.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(NAMES_SHOWN).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Suggests the nearest of `known`.
pub(crate) fn did_you_mean(text: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let text: String = text.to_lowercase().chars().take(100).collect();
    let distance =
        |name: &str| 1000 - (1000.0 * strsim::jaro_winkler(&text, &name.to_lowercase())) as u32;
    let nearest = known.into_iter().min_by_key(|name| distance(name.as_ref()));
    nearest.map_or("there is none to choose from".into(), |name| {
        format!("did you mean `{}`?", name.as_ref())
    })
}

/// `90s` as `1m 30s`.
pub(crate) fn duration(seconds: u64) -> String {
    humantime::format_duration(std::time::Duration::from_secs(seconds)).to_string()
}
