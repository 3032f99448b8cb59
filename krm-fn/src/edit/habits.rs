//! How the author of a file indents and quotes, and new lines in that manner.

use std::fmt::Write;

use super::lines::{column, first_dash_line, indentation};
use super::mapping::Mapping;
use crate::emit::flow;
use crate::node::Node;
use crate::value::Value;

/// How many nodes are searched for a list to imitate. Without a limit, each item of a long file
/// would search the whole file.
const MAX_SEARCHED: usize = 2_000;

/// A value, with the comment for the end of its first line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commented {
    /// A scalar, or as an item also a mapping of scalars.
    pub value: Value,
    /// Without its `#`.
    pub comment: String,
}

pub(super) struct Habits {
    pub(super) newline: &'static str,
    /// Of the mapping's keys.
    indent: usize,
    /// From a key to the dashes of its list, and from a dash to its item.
    list_step: usize,
    dash_width: usize,
    /// From the line of an opening bracket to the lines inside it.
    pub(super) flow_step: usize,
    /// The quote around the item's `metadata.name`, if it has one.
    quote: Option<char>,
}

impl Habits {
    pub(super) fn of(item: Node<'_>, mapping: Mapping<'_>) -> Self {
        let (stream, style) = (item.stream(), mapping.style());
        let nodes_from = |first: u32| {
            let indices = (first..stream.tree.slots.len() as u32).take(MAX_SEARCHED);
            indices.map(|index| Node::new(stream, index))
        };
        let mut nearby = [mapping.node.index, item.index, 0].into_iter().flat_map(nodes_from);
        let (list_step, dash_width) = nearby.find_map(list_steps).unwrap_or((style.map_step, 2));
        let name =
            item.at(&["metadata", "name"]).map(|name| &stream.layout()[name.resolved().span()]);
        let quote =
            name.and_then(|name| name.chars().next()).filter(|first| "'\"".contains(*first));
        let flow_step = if mapping.node.is_flow() { 2 } else { style.map_step };
        let (newline, indent) = (style.newline, mapping.indent());
        Self { newline, indent, list_step, dash_width, flow_step, quote }
    }

    /// Without a `value`, the line of a key whose list follows.
    pub(super) fn field(&self, key: &str, value: Option<&Value>, comment: &str) -> String {
        let value = value.map(|value| format!(" {}", self.scalar(value))).unwrap_or_default();
        let (key, indent) = (flow(&key.into(), false), self.indent);
        format!("{:indent$}{key}:{value}{}{}", "", line_comment(comment), self.newline)
    }

    /// `indent` is that of the list's dashes, if it has any.
    pub(super) fn items(&self, items: &[Commented], indent: Option<usize>) -> String {
        let (indent, width) = (indent.unwrap_or(self.indent + self.list_step), self.dash_width);
        let mut text = String::new();
        for Commented { value, comment } in items {
            let field = |(key, value): &(String, Value)| {
                format!("{}: {}", flow(&key.as_str().into(), false), self.scalar(value))
            };
            let lines = match value {
                Value::Map(fields) if !fields.is_empty() => fields.iter().map(field).collect(),
                other => vec![self.scalar(other)],
            };
            for (position, line) in lines.iter().enumerate() {
                let _ = match position {
                    0 => {
                        write!(text, "{:indent$}{:width$}{line}{}", "", "-", line_comment(comment))
                    }
                    _ => write!(text, "{:indent$}{:width$}{line}", "", ""),
                };
                text.push_str(self.newline);
            }
        }
        text
    }

    /// An item of a list in brackets. `padding` goes inside its braces.
    pub(super) fn flow_item(&self, value: &Value, padding: &str) -> String {
        let field = |(key, value): &(String, Value)| self.flow_field(key, value);
        match value {
            Value::Map(fields) if !fields.is_empty() => {
                let fields: Vec<_> = fields.iter().map(field).collect();
                format!("{{{padding}{}{padding}}}", fields.join(", "))
            }
            other => self.flow_scalar(other),
        }
    }

    pub(super) fn flow_field(&self, key: &str, value: &Value) -> String {
        format!("{}: {}", flow(&key.into(), false), self.flow_scalar(value))
    }

    fn scalar(&self, value: &Value) -> String {
        match value {
            Value::Text(text) if self.quote.is_none() && is_phrase(text) => text.clone(),
            _ => self.flow_scalar(value),
        }
    }

    fn flow_scalar(&self, value: &Value) -> String {
        let Value::Text(text) = value else { return flow(value, false) };
        match self.quote {
            Some('\'') if printable(text) == *text && !text.contains('\'') => format!("'{text}'"),
            quote => flow(value, quote.is_some()),
        }
    }
}

/// The end of a line. yamllint asks for two spaces before the `#`.
pub(super) fn line_comment(comment: &str) -> String {
    format!("  # {}", printable(comment))
}

/// The `list_step` and `dash_width` of the first block list in a block mapping.
fn list_steps(mapping: Node<'_>) -> Option<(usize, usize)> {
    let text = mapping.stream().layout();
    let is_block_list =
        |value: &Node<'_>| value.is_sequence() && !value.is_alias() && !value.is_flow();
    let (key, list) =
        mapping.own_entries().take(MAX_SEARCHED).find(|(_, value)| is_block_list(value))?;
    let line = &text[first_dash_line(key)..];
    let (dash, first) = (indentation(line), column(text, list.items().next()?.span().start));
    let width = 1 + indentation(line.get(dash + 1..)?);
    let step = dash.saturating_sub(column(text, key.span().start));
    Some((step, if first == dash + width { width.max(2) } else { 2 }))
}

/// Whether text that is more than a word reads the same without quotes, in block context.
fn is_phrase(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '$')
        && text.contains([' ', '$'])
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && printable(text) == text
}

/// Text that stays on its line, however a parser counts line breaks.
fn printable(text: &str) -> String {
    text.replace(|next: char| !next.is_ascii_graphic() && next != ' ', "?")
}
