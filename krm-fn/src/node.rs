//! Reading a node. Aliases and merge keys are followed, and never expanded.

use std::collections::HashSet;
use std::ops::Range;

use crate::fields::Fields;
use crate::parse::{Shape, Slot};
use crate::source::Source;
use crate::stream::Stream;

/// A place in a [`Stream`].
#[derive(Debug, Clone, Copy)]
pub struct Node<'a> {
    stream: &'a Stream,
    pub(crate) index: u32,
}

/// A [`Node`] without the borrow of its stream: see [`Stream::node`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NodeKey(pub(crate) u32);

impl Stream {
    /// The node that has this key. It has to be a node of this stream.
    pub fn node(&self, key: NodeKey) -> Node<'_> {
        Node::new(self, key.0)
    }

    /// The documents that are not empty.
    pub fn documents(&self) -> impl Iterator<Item = Node<'_>> {
        self.tree
            .documents
            .iter()
            .map(|&index| Node::new(self, index))
            .filter(|node| !node.is_null())
    }
}

impl<'a> Node<'a> {
    pub(crate) fn new(stream: &'a Stream, index: u32) -> Self {
        Self { stream, index }
    }

    /// The stream that holds it.
    pub fn stream(self) -> &'a Stream {
        self.stream
    }

    /// A key with which [`Stream::node`] finds it again.
    pub fn key(self) -> NodeKey {
        NodeKey(self.index)
    }

    /// Its bytes in the source, without its anchor or tag.
    pub fn span(self) -> Range<usize> {
        self.slot().start as usize..self.slot().end as usize
    }

    /// The text of a scalar that is not null, whatever its type.
    pub fn text(self) -> Option<&'a str> {
        self.scalar().filter(|_| !self.is_null()).map(|(text, _)| text)
    }

    /// Whether it is a scalar without quotes, whose type depends on how it is spelled.
    pub fn is_plain(self) -> bool {
        self.scalar().is_some_and(|(_, plain)| plain)
    }

    /// Whether it is null or empty.
    pub fn is_null(self) -> bool {
        matches!(self.scalar(), Some(("" | "~" | "null" | "Null" | "NULL", true)))
    }

    /// Whether Kubernetes reads it as `true`.
    pub fn is_true(self) -> bool {
        let spellings = ["true", "yes", "on", "y"];
        matches!(self.scalar(), Some((text, true)) if spellings.iter().any(|word| word.eq_ignore_ascii_case(text)))
    }

    /// Whether it is a mapping.
    pub fn is_mapping(self) -> bool {
        matches!(self.resolved().slot().shape, Shape::Mapping { .. })
    }

    /// Whether it is a sequence.
    pub fn is_sequence(self) -> bool {
        matches!(self.resolved().slot().shape, Shape::Sequence { .. })
    }

    /// Whether it is written between braces or brackets.
    pub fn is_flow(self) -> bool {
        matches!(self.slot().shape, Shape::Mapping { flow: true } | Shape::Sequence { flow: true })
    }

    /// The items of a sequence. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Node<'a>> {
        let is_sequence = self.is_sequence();
        self.resolved().children().take_while(move |_| is_sequence)
    }

    /// The keys and values of a mapping: its own, then those it inherits through `<<`.
    pub fn entries(self) -> Vec<(Node<'a>, Node<'a>)> {
        if !self.resolved().own_entries().any(|(key, _)| key.is_merge_key()) {
            return self.resolved().own_entries().collect();
        }
        let mut seen = HashSet::new();
        let entries = self.lineage().into_iter().flat_map(Node::own_entries);
        entries.filter(|(key, _)| !key.is_merge_key() && seen.insert(key.text())).collect()
    }

    /// Itself and all values below it, in order. Each place counts once, however many aliases lead
    /// to it. It does not go below a node for which `enters` is false.
    pub fn descendants(self, enters: impl Fn(Node<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
        let (mut pending, mut seen) = (vec![self], HashSet::new());
        std::iter::from_fn(move || {
            let node = std::iter::from_fn(|| pending.pop())
                .find(|own| seen.insert(own.resolved().index))?;
            if enters(node) {
                let values = node.entries().into_iter().map(|(_, value)| value);
                pending.extend(node.items().chain(values).collect::<Vec<_>>().into_iter().rev());
            }
            Some(node)
        })
    }

    /// The value of `key` in a mapping. Of two equal keys the last counts, as in Kubernetes.
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        let mut inherits = false;
        let mut found = None;
        for (name, value) in self.resolved().own_entries() {
            if name.spells(key) {
                found = Some(value);
            }
            inherits |= name.is_merge_key();
        }
        if found.is_some() || !inherits {
            return found;
        }
        let mut entries = self.lineage().into_iter().flat_map(Node::own_entries);
        entries.find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    /// The node at a path of keys.
    pub fn at(self, path: &[&str]) -> Option<Node<'a>> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The text at a path of keys.
    pub fn text_at(self, path: &[&str]) -> Option<&'a str> {
        self.at(path)?.text()
    }

    /// The annotation `key` of a resource.
    pub fn annotation(self, key: &str) -> Option<&'a str> {
        self.text_at(&["metadata", "annotations", key])
    }

    /// Whether a resource is meant for tools alone, and never reaches a cluster.
    pub fn is_local_config(self) -> bool {
        self.annotation("config.kubernetes.io/local-config").is_some_and(|value| value != "false")
    }

    /// The file that a resource came from, if the runner records the real path.
    pub fn origin(self) -> Option<String> {
        if let Some(origin) = self.annotation("config.kubernetes.io/origin") {
            let origin = Stream::parse(Source::new("origin", origin), &Fields::all()).ok()?;
            let origin = origin.documents().next().filter(|origin| origin.get("repo").is_none())?;
            return origin.text_at(&["path"]).map(str::to_owned);
        }
        // `kustomize build` makes up paths for the functions it runs.
        if self.annotation("kustomize.config.k8s.io/id").is_some() {
            return None;
        }
        let keys = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
        keys.iter().find_map(|key| self.annotation(key)).map(str::to_owned)
    }

    pub(crate) fn slot(self) -> &'a Slot {
        &self.stream.tree.slots[self.index as usize]
    }

    pub(crate) fn resolved(self) -> Self {
        match self.slot().shape {
            Shape::Alias(target) => Self::new(self.stream, target),
            _ => self,
        }
    }

    pub(crate) fn is_alias(self) -> bool {
        matches!(self.slot().shape, Shape::Alias(_))
    }

    /// Whether an alias refers to it, or to anything in it.
    pub(crate) fn holds_alias_target(self) -> bool {
        self.stream.tree.slots[self.index as usize..self.slot().after as usize]
            .iter()
            .any(|slot| slot.aliased)
    }

    pub(crate) fn holds_alias(self) -> bool {
        let slots = &self.stream.tree.slots[self.index as usize..self.slot().after as usize];
        slots.iter().any(|slot| matches!(slot.shape, Shape::Alias(_)))
    }

    pub(crate) fn scalar(self) -> Option<(&'a str, bool)> {
        let node = self.resolved();
        let text = self.stream.tree.scalar(node.index as usize, self.stream.layout())?;
        Some((text, matches!(node.slot().shape, Shape::Scalar { plain: true, .. })))
    }

    pub(crate) fn own_entries(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let is_mapping = matches!(self.slot().shape, Shape::Mapping { .. });
        let mut children = self.children().take_while(move |_| is_mapping);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    fn children(self) -> impl Iterator<Item = Node<'a>> {
        let inside =
            move |index| (index < self.slot().after).then(|| Self::new(self.stream, index));
        std::iter::successors(inside(self.index + 1), move |child| inside(child.slot().after))
            .filter(|child| !matches!(child.slot().shape, Shape::Skipped))
    }

    fn is_merge_key(self) -> bool {
        self.spells("<<") && self.is_plain()
    }

    /// Whether it is a scalar with this text. The length is compared first, which is faster.
    #[inline(always)]
    fn spells(self, text: &str) -> bool {
        let may_fit = match self.slot().shape {
            Shape::Scalar { from, to, .. } => (to - from) as usize == text.len(),
            other => matches!(other, Shape::Alias(_)),
        };
        may_fit && self.scalar().is_some_and(|(own, _)| own == text)
    }

    /// This mapping and all that it merges, strongest first, each once.
    fn lineage(self) -> Vec<Node<'a>> {
        let (mut lineage, mut pending, mut seen) = (Vec::new(), vec![self], HashSet::new());
        while let Some(node) = pending.pop().map(Node::resolved) {
            if seen.insert(node.index) {
                let merged = node.own_entries().filter(|(key, _)| key.is_merge_key());
                let first = pending.len();
                pending.extend(node.items().chain(merged.map(|(_, value)| value)));
                pending[first..].reverse();
                lineage.push(node);
            }
        }
        lineage
    }
}
