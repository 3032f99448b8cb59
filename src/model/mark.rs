//! The comment by which `fix` knows what it wrote. Without it, a line is hand-written.

use std::sync::Arc;

use flux_render::Site;
use krm_fn::Node;

const PREFIX: &str = "syncwaves:";

/// An entry or a health check as the file of its object has it. What a patch adds has none.
#[derive(Debug, Clone)]
pub(crate) struct InFile {
    pub(crate) position: usize,
    /// The reason that `fix` gave for it.
    pub(crate) mark: Option<Arc<str>>,
}

pub(crate) fn comment_for(reason: &str) -> String {
    format!("{PREFIX} {reason}")
}

/// The reason on the first line of a node.
pub(crate) fn mark_of(node: Node<'_>) -> Option<&str> {
    let (prefix, reason) = node.comment()?.split_at_checked(PREFIX.len())?;
    prefix.eq_ignore_ascii_case(PREFIX).then(|| reason.trim_start())
}

/// Whether the line of a key in `spec` is marked.
pub(crate) fn is_marked_key(item: Node<'_>, key: &str) -> bool {
    let spec = item.get("spec").filter(|spec| !spec.is_flow());
    let mut keys = spec.map(Node::entries).unwrap_or_default().into_iter().map(|(name, _)| name);
    keys.any(|name| name.text() == Some(key) && mark_of(name).is_some())
}

/// The items of one list of a manifest.
pub(crate) struct FileList<'a>(Vec<(Node<'a>, InFile)>);

impl<'a> FileList<'a> {
    pub(crate) fn of(item: Node<'a>, key: &str) -> Self {
        let Some(list) = item.at(&["spec", key]) else { return Self(Vec::new()) };
        let read = |(position, item)| {
            // Items between brackets can share a line.
            let mark = mark_of(item).filter(|_| !list.is_flow()).map(Into::into);
            (item, InFile { position, mark })
        };
        Self(list.items().enumerate().map(read).collect())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Node<'a>, InFile)> {
        self.0.iter()
    }

    /// The item that a site of the same file lies in.
    pub(super) fn at(&self, site: &Site) -> Option<InFile> {
        let offset = site.quote()?.1.start;
        let (item, in_file) =
            self.0.get(self.0.partition_point(|(item, _)| item.span().end <= offset))?;
        item.span().contains(&offset).then(|| in_file.clone())
    }
}
