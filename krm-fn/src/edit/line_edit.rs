//! What [`Editor::edit_lines`](crate::Editor::edit_lines) is asked for, and what it refuses in
//! any style.

use std::collections::BTreeSet;

use super::error::EditError;
use super::habits::Commented;
use super::mapping::{Entry, Mapping};
use crate::node::Node;

/// A change to one field of a mapping: see [`Editor::edit_lines`](crate::Editor::edit_lines).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LineEdit {
    /// Takes out the items of a list at these positions, and adds others at its end.
    Items {
        /// An item's own comment goes with it. Comments on lines of their own stay.
        remove: Vec<usize>,
        /// In order.
        append: Vec<Commented>,
        /// For the field itself, if that has to be added.
        key_comment: String,
    },
    /// Adds the field, or writes it anew.
    Scalar(Commented),
    /// Takes out the field, if it is there. Comments on lines of their own stay.
    Remove,
}

pub(super) fn mapping_at<'a>(item: Node<'a>, path: &[&str]) -> Result<Mapping<'a>, EditError> {
    let (mapping, missing) = Mapping::nearest(item, path)?;
    if let Some(key) = missing.first() {
        return Err(EditError::new(mapping.node, format!("it has no `{key}`"), "add one"));
    }
    if mapping.json {
        let message = "it is written as JSON, which cannot hold a comment".into();
        return Err(EditError::new(mapping.node, message, "write it as YAML"));
    }
    Ok(mapping)
}

/// The field `key`, or `None` if it can be added.
pub(super) fn entry_to_edit<'a>(
    mapping: Mapping<'a>,
    key: &str,
) -> Result<Option<Entry<'a>>, EditError> {
    let entry = mapping.entry(key)?;
    let shared = match entry {
        Some(Entry { value, .. }) => (value.is_alias() || value.slot().aliased).then_some(value),
        None => mapping.node.get(key),
    };
    shared.map_or(Ok(entry), |value| Err(EditError::shared(value, &format!("`{key}`"))))
}

/// In the order of the list, each once.
pub(super) fn items_to_remove<'a>(
    list: Node<'a>,
    key: &str,
    positions: &[usize],
) -> Result<Vec<Node<'a>>, EditError> {
    let items: Vec<_> = list.items().collect();
    let item_at = |&position: &usize| {
        let absent = || format!("`{key}` has no item {position}");
        let item = items.get(position).copied();
        item.ok_or_else(|| EditError::new(list, absent(), "count items from 0"))
    };
    BTreeSet::from_iter(positions).into_iter().map(item_at).collect()
}

/// Fails if an alias would lose its anchor without `node`.
pub(super) fn check_removable(node: Node<'_>) -> Result<(), EditError> {
    match node.holds_alias_target() {
        true => Err(EditError::shared(node, "a line that has to go")),
        false => Ok(()),
    }
}

pub(super) fn not_a_list(value: Node<'_>, key: &str) -> EditError {
    EditError::new(value, format!("`{key}` is not a list"), "make it a list, or remove the field")
}
