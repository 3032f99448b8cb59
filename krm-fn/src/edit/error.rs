//! Why an edit cannot be made.

use std::ops::Range;

use crate::node::Node;

const EDIT_ONCE: &str = "make the two changes in one edit";

/// Why an edit was refused. The editor is as it was before.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct EditError {
    /// What stands in the way.
    pub message: String,
    /// What the author of the file can do about it.
    pub help: &'static str,
    /// The bytes that stand in the way.
    pub span: Range<usize>,
}

impl EditError {
    pub(super) fn new(node: Node<'_>, message: String, help: &'static str) -> Self {
        Self { message, help, span: node.span() }
    }

    pub(super) fn overlap(span: Range<usize>) -> Self {
        Self { message: "two edits overlap".into(), help: EDIT_ONCE, span }
    }

    pub(super) fn set_twice(mapping: Node<'_>, key: &str) -> Self {
        Self::new(mapping, format!("two edits set `{key}`"), EDIT_ONCE)
    }

    pub(super) fn shared(node: Node<'_>, name: &str) -> Self {
        let message = format!(
            "{name} is shared through a YAML alias, so an edit would change something else too"
        );
        Self::new(node, message, "write the value out in each place, without the anchor")
    }
}
