//! Adding, replacing and removing the fields of a mapping.

use std::collections::HashSet;

use super::claims::Claim;
use super::draft::{Draft, split};
use super::error::EditError;
use super::lines::{after_lines, is_open_ended, line_end, line_start};
use super::mapping::{Entry, Mapping};
use crate::emit::flow;
use crate::node::Node;
use crate::value::Value;

impl<'a> Draft<'a> {
    pub(super) fn set(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        value: Value,
    ) -> Result<(), EditError> {
        let (key, parents) = split(item, path)?;
        self.set_fields(item, parents, vec![(key.to_owned(), value)])
    }

    pub(super) fn set_fields(
        &mut self,
        item: Node<'a>,
        path: &[&str],
        fields: Vec<(String, Value)>,
    ) -> Result<(), EditError> {
        let mut keys = HashSet::new();
        if let Some((key, _)) = fields.iter().find(|(key, _)| !keys.insert(key)) {
            return Err(EditError::set_twice(item, key));
        }
        let (mapping, missing) = Mapping::nearest(item, path)?;
        let nest = |inner, key: &&str| vec![((*key).to_owned(), Value::Map(inner))];
        let (mut replaced, mut added) = (Vec::new(), Vec::new());
        for (key, value) in missing.iter().rev().fold(fields, nest) {
            match mapping.entry(&key)? {
                Some(entry) if entry.value.holds_alias_target() => {
                    return Err(EditError::shared(entry.value, &format!("`{key}`")));
                }
                Some(entry) => replaced.push((entry, value)),
                None => added.push((key, value)),
            }
        }
        for (entry, value) in replaced {
            self.replace_value(mapping, entry, &value);
        }
        if !added.is_empty() {
            self.append(mapping, added);
        }
        Ok(())
    }

    pub(super) fn quote(&mut self, item: Node<'a>, path: &[&str]) -> Result<(), EditError> {
        let (key, parents) = split(item, path)?;
        let Some(text) = item.at(path).filter(|node| node.is_plain()).and_then(Node::text) else {
            return Ok(());
        };
        let (mapping, _) = Mapping::nearest(item, parents)?;
        match mapping.entry(key)? {
            Some(entry @ Entry { value, colon, .. })
                if !value.slot().aliased
                    && self.stream.layout()[colon + 1..value.span().start].trim().is_empty() =>
            {
                self.claims.push(entry.claim());
                self.splices.push((value.span(), flow(&text.into(), true)));
                Ok(())
            }
            _ => self.set(item, path, text.into()),
        }
    }

    pub(super) fn remove(&mut self, item: Node<'a>, path: &[&str]) -> Result<(), EditError> {
        let (key, parents) = split(item, path)?;
        let (mapping, []) = Mapping::nearest(item, parents)? else { return Ok(()) };
        let Some(entry) = mapping.entry(key)? else { return Ok(()) };
        if entry.key.holds_alias_target() || entry.value.holds_alias_target() {
            return Err(EditError::shared(entry.value, &format!("`{key}`")));
        }
        self.remove_entry(mapping, entry)
    }

    fn append(&mut self, mapping: Mapping<'a>, entries: Vec<(String, Value)>) {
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

    fn remove_entry(&mut self, mapping: Mapping<'a>, entry: Entry<'a>) -> Result<(), EditError> {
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
