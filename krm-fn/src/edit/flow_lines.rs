//! A [`LineEdit`] to a list in brackets, or to a mapping in braces.

use std::collections::{BTreeSet, HashSet};

use super::bracketed::{Bracketed, Keep};
use super::claims::Claim;
use super::draft::Draft;
use super::error::EditError;
use super::flow_parts::Parts;
use super::habits::{Commented, Habits};
use super::line_edit::{LineEdit, check_removable, entry_to_edit, items_to_remove, not_a_list};
use super::mapping::Mapping;
use crate::emit::flow;
use crate::node::Node;

impl<'a> Draft<'a> {
    pub(super) fn edit_flow_mapping(
        &mut self,
        item: Node<'a>,
        mapping: Mapping<'a>,
        edits: &[(&str, LineEdit)],
    ) -> Result<(), EditError> {
        let (habits, span) = (Habits::of(item, mapping), mapping.node.span());
        let mut braces = read(mapping.node, &habits)?;
        let parts = Parts::of(&braces.text);
        let (mut lists, mut removed, mut added) = (Vec::new(), BTreeSet::new(), Vec::new());
        let mut keys = HashSet::new();
        for (key, edit) in edits {
            if !keys.insert(key) {
                return Err(EditError::set_twice(mapping.node, key));
            }
            match (entry_to_edit(mapping, key)?, edit) {
                (Some(entry), LineEdit::Items { remove, append, .. }) => {
                    let edited = edited_list(&habits, key, entry.value, remove, append)?;
                    lists.push((entry.value.span(), edited));
                    continue;
                }
                (Some(entry), _) => {
                    check_removable(entry.key).and(check_removable(entry.value))?;
                    removed.insert(parts.position_of(entry.key.span().start - span.start));
                }
                (None, _) => {}
            }
            added.push((*key, edit));
        }
        lists.sort_by_key(|(list, _)| std::cmp::Reverse(list.start));
        for (list, edited) in lists {
            braces.text.replace_range(list.start - span.start..list.end - span.start, &edited);
        }
        braces.remove(&Vec::from_iter(removed), Keep::CommentLines);
        let field = |(key, edit)| new_field(&habits, &braces, key, edit);
        let fields: Vec<_> = added.into_iter().filter_map(field).collect();
        append_to(&mut braces, mapping.node, &fields)?;
        self.claims.push(Claim::Nodes(mapping.node.index..mapping.node.slot().after));
        self.splices.push((span, braces.text));
        Ok(())
    }
}

/// The new text of a list in brackets.
pub(super) fn edited_list(
    habits: &Habits,
    key: &str,
    list: Node<'_>,
    remove: &[usize],
    append: &[Commented],
) -> Result<String, EditError> {
    if !list.is_sequence() {
        return Err(not_a_list(list, key));
    }
    items_to_remove(list, key, remove)?.into_iter().try_for_each(check_removable)?;
    let mut brackets = read(list, habits)?;
    let parts = Parts::of(&brackets.text).parts;
    if parts.len() != list.items().count() {
        return Err(unusual(list, "its commas and its items do not match"));
    }
    let is_padded =
        parts.first().is_some_and(|first| brackets.text[first.span.start..].starts_with("{ "));
    let positions: BTreeSet<_> = remove.iter().copied().collect();
    brackets.remove(&Vec::from_iter(positions), Keep::AllComments);
    append_to(&mut brackets, list, &items(habits, append, if is_padded { " " } else { "" }))?;
    Ok(brackets.text)
}

fn read(node: Node<'_>, habits: &Habits) -> Result<Bracketed, EditError> {
    let bracketed = Bracketed::of(node, habits);
    if bracketed.text != node.stream().source().text()[node.span()] {
        return Err(unusual(
            node,
            "it has a comment with no space before it, or a rare kind of line break",
        ));
    }
    // Parsers disagree about a tab that an edit brings to the start of a line.
    let tabs = |text: &str| text.matches('\t').count();
    let comments = Parts::of(&bracketed.text).comments.into_iter();
    if tabs(&bracketed.text) > comments.map(|comment| tabs(&bracketed.text[comment])).sum() {
        return Err(unusual(node, "it holds a tab"));
    }
    Ok(bracketed)
}

fn append_to(
    bracketed: &mut Bracketed,
    node: Node<'_>,
    new: &[(String, &str)],
) -> Result<(), EditError> {
    if new.is_empty() {
        return Ok(());
    }
    if bracketed.ends_in_empty_value() {
        return Err(unusual(node, "its last value is empty"));
    }
    bracketed.append(new);
    Ok(())
}

/// The text of the field that `edit` adds to `braces`, and its comment.
fn new_field<'e>(
    habits: &Habits,
    braces: &Bracketed,
    key: &str,
    edit: &'e LineEdit,
) -> Option<(String, &'e str)> {
    match edit {
        LineEdit::Items { append, key_comment, .. } if !append.is_empty() => {
            let key = flow(&key.into(), false) + ": ";
            let mut list = braces.new_list(&key);
            list.append(&items(habits, append, ""));
            Some((key + &list.text, key_comment))
        }
        LineEdit::Scalar(new) => Some((habits.flow_field(key, &new.value), &new.comment)),
        LineEdit::Items { .. } | LineEdit::Remove => None,
    }
}

fn items<'e>(habits: &Habits, items: &'e [Commented], padding: &str) -> Vec<(String, &'e str)> {
    items.iter().map(|item| (habits.flow_item(&item.value, padding), &*item.comment)).collect()
}

fn unusual(node: Node<'_>, reason: &str) -> EditError {
    let what = if node.is_sequence() { "the list in brackets" } else { "the mapping in braces" };
    let help = "write it in block style, with each field and item on a line of its own";
    EditError::new(node, format!("{what} cannot be edited: {reason}"), help)
}
