//! The values that stand-ins stand for. They are only ever in memory.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use regex::{Captures, Regex};

use crate::build::builder::Input;

/// A stand-in is this, a number and `X`. It tells nothing of its value, not even the length.
const PREFIX: &str = "HiddenSecret";
/// How a stand-in begins once a `secretGenerator` has encoded it.
const ENCODED_PREFIX: &str = "SGlkZGVuU2VjcmV0";
/// kustomize breaks base64 into lines of this length.
const LINE_LENGTH: usize = 70;

static STAND_IN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"{PREFIX}([0-9]+)X")).expect("the pattern is valid"));

pub(super) struct Vault {
    /// Each with whether it was written without quotes. Equal values share a stand-in, so that the
    /// `test` of a JSON patch still holds.
    values: IndexMap<Vec<u8>, bool>,
    /// The characters at which a replacement may split a value. They stay between the stand-ins.
    delimiters: Vec<char>,
}

impl Vault {
    pub(super) fn for_input(input: &Input) -> Self {
        static DELIMITER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"delimiter["'\\]*: *["'\\]*([[:punct:] ]+?)["'\\]*(?:[,}\r\n]|$)"#)
                .expect("the pattern is valid")
        });
        let texts = input.texts().filter(|(_, text)| text.contains("delimiter"));
        let found = texts.flat_map(|(_, text)| DELIMITER.captures_iter(text));
        let delimiters = found.flat_map(|found| found.extract::<1>().1[0].chars()).collect();
        Self { values: IndexMap::new(), delimiters }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(super) fn has_stand_in(text: &str) -> bool {
        text.contains(PREFIX) || text.contains(ENCODED_PREFIX)
    }

    /// The stand-in for the text of a YAML scalar.
    pub(super) fn for_scalar(&mut self, text: &str, is_plain: bool) -> String {
        if !text.contains(&self.delimiters[..]) {
            return self.add(text.as_bytes(), is_plain);
        }
        let (delimiters, mut stand_ins) = (self.delimiters.clone(), String::new());
        for part in text.split_inclusive(&delimiters[..]) {
            let value = part.strip_suffix(&delimiters[..]).unwrap_or(part);
            stand_ins.extend([&self.for_bytes(value.as_bytes()), &part[value.len()..]]);
        }
        stand_ins
    }

    /// The stand-in for a value that a generator takes as it is.
    pub(super) fn for_bytes(&mut self, value: &[u8]) -> String {
        self.add(value, false)
    }

    /// An item of a generator's `literals`, with a stand-in after its `=`.
    pub(super) fn for_literal(&mut self, literal: &str) -> String {
        let Some((key, value)) = literal.split_once('=') else {
            return self.for_bytes(literal.as_bytes());
        };
        let unquoted =
            ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
        format!("{key}={}", self.for_bytes(unquoted.unwrap_or(value).as_bytes()))
    }

    /// A file of `KEY=value` lines, with a stand-in for each value and without its comments.
    pub(super) fn for_env_file(&mut self, bytes: &[u8]) -> Vec<u8> {
        // kustomize has to reject the file all the same.
        let Ok(text) = str::from_utf8(bytes) else { return b"\xff\n".to_vec() };
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_start);
        let mut replaced = String::new();
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            // Such a line may be a value that has lost its key, or the end of one in base64.
            let is_suspect = !line.contains('=')
                || value.trim_matches('=').is_empty() && key.contains(char::is_lowercase);
            let key = if is_suspect { self.for_bytes(key.as_bytes()) } else { key.to_owned() };
            replaced += &format!("{key}={}\n", self.for_bytes(value.as_bytes()));
        }
        replaced.into_bytes()
    }

    /// The text of a built scalar with its values back, and whether it was written without quotes.
    pub(super) fn restore(&self, text: &str) -> (String, bool) {
        let entry = |found: &Captures<'_>| self.values.get_index(found[1].parse().ok()?);
        let only_entry =
            |text: &str| entry(&STAND_IN.captures(text).filter(|found| found[0] == *text)?);
        let decoded = BASE64_STANDARD.decode(text).ok().and_then(|own| String::from_utf8(own).ok());
        if let Some((value, _)) = decoded.as_deref().and_then(only_entry) {
            return (encoded(value), false);
        }
        let value = |found: &Captures<'_>| match entry(found) {
            Some((value, _)) => String::from_utf8_lossy(value).into_owned(),
            None => found[0].to_owned(),
        };
        let is_plain = only_entry(text).is_some_and(|(_, is_plain)| *is_plain);
        (STAND_IN.replace_all(text, value).into_owned(), is_plain)
    }

    fn add(&mut self, value: &[u8], is_plain: bool) -> String {
        if value.is_empty() {
            return String::new();
        }
        let entry = self.values.entry(value.to_vec());
        let number = entry.index();
        *entry.or_insert(is_plain) &= is_plain;
        format!("{PREFIX}{number}X")
    }
}

/// As a `secretGenerator` writes it.
fn encoded(value: &[u8]) -> String {
    let text = BASE64_STANDARD.encode(value);
    if text.len() < LINE_LENGTH {
        return text;
    }
    let lines = text.as_bytes().chunks(LINE_LENGTH);
    lines.map(|line| format!("{}\n", String::from_utf8_lossy(line))).collect()
}
