//! Adding, replacing and removing the entries of a mapping.

use super::EditError;
use super::claims::Claim;
use super::draft::Draft;
use super::lines::{after_lines, block_style, column, is_open_ended, line_end, line_start};
use crate::emit::{Block, flow};
use crate::{Node, Value};

/// A mapping that can be edited without changing anything else.
#[derive(Clone, Copy)]
pub(super) struct Mapping<'a> {
    pub(super) node: Node<'a>,
    parent: Option<Node<'a>>,
    /// Its item is written as JSON.
    pub(super) json: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) key: Node<'a>,
    pub(super) colon: usize,
    pub(super) value: Node<'a>,
}

impl Entry<'_> {
    pub(super) fn claim(self) -> Claim {
        Claim::Nodes(self.key.index..self.value.slot().after)
    }
}

impl<'a> Mapping<'a> {
    /// The last mapping that exists along `path`, and the keys that remain.
    pub(super) fn nearest<'p>(
        item: Node<'a>,
        path: &'p [&'p str],
    ) -> Result<(Self, &'p [&'p str]), EditError> {
        let text = item.stream().layout();
        let json = item.is_flow() && text[item.span().start + 1..].trim_start().starts_with('"');
        let mut mapping = Self::checked(item, None, json, "the object")?;
        for (position, key) in path.iter().enumerate() {
            let name = format!("`{key}`");
            match (mapping.entry(key)?, mapping.node.get(key)) {
                (Some(Entry { value, .. }), _) if !value.is_null() => {
                    mapping = Self::checked(value, Some(mapping.node), json, &name)?;
                }
                (None, Some(inherited)) if !inherited.is_null() => {
                    return Err(EditError::shared(inherited, &name));
                }
                _ => return Ok((mapping, &path[position..])),
            }
        }
        Ok((mapping, &[]))
    }

    fn checked(
        node: Node<'a>,
        parent: Option<Node<'a>>,
        json: bool,
        name: &str,
    ) -> Result<Self, EditError> {
        if node.is_alias() || node.slot().aliased {
            return Err(EditError::shared(node, name));
        }
        let has_braces = node.stream().layout()[node.span()].starts_with('{');
        if !node.is_mapping() || node.is_flow() && !has_braces {
            return Err(EditError::new(
                node,
                format!("{name} is not a mapping"),
                "write it as `key: value` lines",
            ));
        }
        Ok(Self { node, parent, json })
    }

    /// Its own entry for `key`, not an inherited one.
    pub(super) fn entry(self, key: &str) -> Result<Option<Entry<'a>>, EditError> {
        let mut matches = self.node.own_entries().filter(|(name, _)| name.text() == Some(key));
        let Some((name, value)) = matches.next() else { return Ok(None) };
        if let Some((again, _)) = matches.next() {
            return Err(EditError::new(
                again,
                format!("`{key}` is set twice"),
                "remove one of the two",
            ));
        }
        let text = name.stream().layout();
        let after = text[name.span().end..].trim_start_matches([' ', '\t']);
        let after = if self.json { after.trim_start() } else { after };
        if !after.starts_with(':') {
            let message = format!("the key `{key}` has no colon on its line");
            return Err(EditError::new(name, message, "write it as `key: value`"));
        }
        Ok(Some(Entry { key: name, colon: text.len() - after.len(), value }))
    }

    pub(super) fn style(self) -> Block {
        block_style(self.node, self.parent)
    }

    fn indent(self) -> usize {
        column(self.node.stream().layout(), self.node.span().start)
    }
}

impl<'a> Draft<'a> {
    pub(super) fn append(&mut self, mapping: Mapping<'a>, entries: Vec<(String, Value)>) {
        for (key, _) in &entries {
            self.claims.push(Claim::Key { mapping: mapping.node.index, key: key.clone() });
        }
        let entries = &Value::Map(entries);
        let text = self.stream.layout();
        let start = mapping.node.span().start;
        if mapping.node.is_flow() {
            let braced = flow(entries, mapping.json);
            let mut rest = text[start + 1..].trim_start();
            while rest.starts_with('#') {
                rest = rest[line_end(rest, 0)..].trim_start();
            }
            let is_empty = rest.starts_with('}');
            if is_empty {
                // No comma would stand between this addition and another.
                self.claims.push(Claim::Bytes(start..start + 1));
            }
            let comma = if is_empty { "" } else { ", " };
            return self
                .splices
                .push((start + 1..start + 1, format!("{}{comma}", &braced[1..braced.len() - 1])));
        }
        let (style, indent) = (mapping.style(), mapping.indent());
        let mut lines = String::new();
        style.lines(&mut lines, entries, indent);
        if is_open_ended(mapping.node) {
            self.splices.push((start..start, format!("{}{:indent$}", &lines[indent..], "")));
        } else {
            let end = after_lines(mapping.node);
            self.replace_lines(end..end, lines, style.newline);
        }
    }

    pub(super) fn replace_value(&mut self, mapping: Mapping<'a>, entry: Entry<'a>, value: &Value) {
        self.claims.push(entry.claim());
        let text = self.stream.layout();
        let old = entry.colon + 1..entry.value.span().end;
        let inline = || format!(" {}", flow(value, mapping.json));
        if mapping.node.is_flow() {
            return self.splices.push((old, inline()));
        }
        let key_line_end = line_end(text, entry.colon);
        let end = after_lines(entry.value);
        // A comment on the key's line stays. The rest of that line, and the lines below, are the value.
        let key_line = text[old.start..key_line_end].trim_end_matches(['\r', '\n']);
        let on_key_line = if key_line.trim_start().starts_with('#') {
            old.start..old.start
        } else if old.len() > key_line.len() || entry.value.slot().ends_in_block_scalar {
            old.start..old.start + key_line.len()
        } else {
            old
        };
        let style = mapping.style();
        let mut lines = String::new();
        if value.is_multiline() {
            style.nested(&mut lines, value, mapping.indent());
        }
        let is_bare = value.is_multiline() || *value == Value::Plain(String::new());
        self.splices.push((on_key_line, if is_bare { String::new() } else { inline() }));
        self.replace_lines(key_line_end..end, lines, style.newline);
    }

    pub(super) fn remove_entry(
        &mut self,
        mapping: Mapping<'a>,
        entry: Entry<'a>,
    ) -> Result<(), EditError> {
        self.claims.push(entry.claim());
        let text = self.stream.layout();
        let (start, end) = (entry.key.span().start, entry.value.span().end);
        let (before, after) = (text[..start].trim_end(), text[end..].trim_start());
        let after_start = text.len() - after.len();
        if !mapping.node.is_flow() {
            let first = line_start(text, start);
            let last = after_lines(entry.value);
            let is_only = start == mapping.node.span().start && last >= after_lines(mapping.node);
            if !is_only && text[first..start].trim().is_empty() {
                self.replace_lines(first..last, String::new(), "");
                return Ok(());
            }
        } else if before.ends_with(['{', ',']) && after.starts_with(',') {
            self.splices.push((
                start..after_start + if after.starts_with(", ") { 2 } else { 1 },
                String::new(),
            ));
            return Ok(());
        } else if before.ends_with(['{', ',']) && after.starts_with('}') {
            self.splices.push((
                if before.ends_with(',') { before.len() - 1 } else { start }..end,
                String::new(),
            ));
            return Ok(());
        }
        Err(EditError::new(
            entry.key,
            "the field cannot be taken out by itself".into(),
            "remove it by hand",
        ))
    }
}
