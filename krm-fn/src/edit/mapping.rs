//! Finding the mapping that an edit goes to, and its entries.

use super::claims::Claim;
use super::error::EditError;
use super::lines::{block_style, column};
use crate::emit::Block;
use crate::node::Node;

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

    pub(super) fn indent(self) -> usize {
        column(self.node.stream().layout(), self.node.span().start)
    }
}
