//! One edit, worked out by itself before the editor accepts it.

use std::collections::HashSet;
use std::ops::Range;

use super::EditError;
use super::claims::Claim;
use super::mapping::{Entry, Mapping};
use crate::{Node, Stream, Value};

pub(super) struct Draft<'a> {
    pub(super) stream: &'a Stream,
    pub(super) splices: Vec<(Range<usize>, String)>,
    /// Besides the bytes of the splices.
    pub(super) claims: Vec<Claim>,
}

/// The last key of a path, and those before it.
pub(super) fn split<'p>(
    item: Node<'_>,
    path: &'p [&'p str],
) -> Result<(&'p str, &'p [&'p str]), EditError> {
    let empty = || EditError::new(item, "the path is empty".into(), "name the field to edit");
    path.split_last().map(|(key, parents)| (*key, parents)).ok_or_else(empty)
}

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
                self.splices.push((value.span(), crate::emit::flow(&text.into(), true)));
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

    /// Replaces whole lines. A file that ended without a line break still does.
    pub(super) fn replace_lines(
        &mut self,
        mut range: Range<usize>,
        mut lines: String,
        newline: &str,
    ) {
        let text = self.stream.layout();
        if range.end == text.len() && !text.ends_with('\n') {
            let without_break = |text: &str| {
                let text = text.strip_suffix('\n').unwrap_or(text);
                text.strip_suffix('\r').unwrap_or(text).len()
            };
            if range.is_empty() && !lines.is_empty() {
                lines.insert_str(0, newline);
            } else if lines.is_empty() && self.stream.source().text()[..range.start].ends_with('\n')
            {
                range.start = without_break(&text[..range.start]);
            }
            lines.truncate(without_break(&lines));
        }
        lines.shrink_to_fit();
        self.splices.push((range, lines));
    }
}
