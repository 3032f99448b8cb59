//! Writes values so that YAML 1.1, YAML 1.2 and, where asked, JSON all read the same thing.

use std::fmt::{self, Write};

use crate::value::Value;

/// A document in block style, ending in a line break.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        Block { newline: "\n", map_step: 2, list_step: 2 }.lines(&mut text, self, 0);
        formatter.write_str(&text)
    }
}

impl Value {
    /// The value on one line, in flow style.
    pub fn to_flow(&self) -> String {
        flow(self, false)
    }

    /// Whether block style gives it lines of its own.
    pub(crate) fn is_multiline(&self) -> bool {
        match self {
            Self::List(items) => !items.is_empty(),
            Self::Map(entries) => !entries.is_empty(),
            _ => false,
        }
    }
}

/// Block style, as the surrounding file has it.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub(crate) newline: &'static str,
    pub(crate) map_step: usize,
    pub(crate) list_step: usize,
}

impl Block {
    /// Writes whole lines.
    pub(crate) fn lines(self, out: &mut String, value: &Value, indent: usize) {
        pad(out, indent);
        self.rest_of_lines(out, value, indent);
    }

    /// Writes the lines of a value whose key stands at `indent`.
    pub(crate) fn nested(self, out: &mut String, value: &Value, indent: usize) {
        let step = if matches!(value, Value::List(_)) { self.list_step } else { self.map_step };
        self.lines(out, value, indent + step);
    }

    pub(crate) fn item(self, out: &mut String, value: &Value, indent: usize) {
        pad(out, indent);
        out.push_str("- ");
        self.rest_of_lines(out, value, indent + 2);
    }

    /// Like `lines`, on a line that is already indented.
    fn rest_of_lines(self, out: &mut String, value: &Value, indent: usize) {
        match value {
            Value::List(items) if !items.is_empty() => {
                for (position, item) in items.iter().enumerate() {
                    pad(out, if position == 0 { 0 } else { indent });
                    out.push_str("- ");
                    self.rest_of_lines(out, item, indent + 2);
                }
            }
            Value::Map(entries) if !entries.is_empty() => {
                for (position, (key, value)) in entries.iter().enumerate() {
                    pad(out, if position == 0 { 0 } else { indent });
                    string(out, key, false);
                    if value.is_multiline() {
                        out.extend([":", self.newline]);
                        self.nested(out, value, indent);
                    } else {
                        out.push_str(": ");
                        self.rest_of_lines(out, value, indent);
                    }
                }
            }
            _ => {
                write_flow(out, value, false);
                out.push_str(self.newline);
            }
        }
    }
}

fn pad(out: &mut String, width: usize) {
    out.extend(std::iter::repeat_n(' ', width));
}

pub(crate) fn flow(value: &Value, json: bool) -> String {
    let mut out = String::new();
    write_flow(&mut out, value, json);
    out
}

fn write_flow(out: &mut String, value: &Value, json: bool) {
    match value {
        // Numbers, booleans and dates all pass this test, so what fails it is a string.
        Value::Plain(text) if is_one_word(text) => out.push_str(text),
        Value::Plain(text) if text.is_empty() => out.push_str("null"),
        Value::Plain(text) | Value::Text(text) => string(out, text, json),
        Value::List(items) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.push_str(if position == 0 { "" } else { ", " });
                write_flow(out, item, json);
            }
            out.push(']');
        }
        Value::Map(entries) => {
            out.push('{');
            for (position, (key, value)) in entries.iter().enumerate() {
                out.push_str(if position == 0 { "" } else { ", " });
                string(out, key, json);
                out.push_str(": ");
                write_flow(out, value, json);
            }
            out.push('}');
        }
    }
}

fn is_one_word(text: &str) -> bool {
    text.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '.' || last == '_')
        && !text.starts_with([':'])
        && !text.starts_with("---")
        && !text.starts_with("...")
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-._:/".contains(&byte))
}

fn string(out: &mut String, text: &str, json: bool) {
    const TYPED_WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let safe = !json
        && (text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
            || text.starts_with("./"))
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._/".contains(&byte))
        && !TYPED_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if safe {
        return out.push_str(text);
    }
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            // Only these escapes mean the same in JSON and YAML; kustomize rejects surrogate pairs.
            '\0'..='\u{1f}'
            | '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                write!(out, "\\u{:04x}", character as u32).expect("a String takes any write");
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}
