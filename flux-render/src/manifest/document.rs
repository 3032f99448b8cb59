//! One object as kustomize or Helm prints it, parsed.

use std::sync::Arc;

use krm_fn::{Fields, Node, NodeKey, ParseError, Source, Stream};

use super::id::Header;

#[derive(Debug)]
pub(crate) struct Document {
    stream: Stream,
    item: NodeKey,
    /// Every search of a cluster asks each object for its header, so that is read only once.
    header: [Box<str>; 4],
}

impl Document {
    /// There is none in an empty text.
    pub(crate) fn parse(text: &str) -> Result<Option<Arc<Self>>, ParseError> {
        let stream = Stream::parse(Source::new("the output of kustomize", text), &Fields::all())?;
        let Some(item) = stream.documents().next() else { return Ok(None) };
        let Header { group, kind, namespace, name } = Header::of(item);
        let (item, header) = (item.key(), [group, kind, namespace, name].map(Box::from));
        Ok(Some(Arc::new(Self { stream, item, header })))
    }

    pub(crate) fn item(&self) -> Node<'_> {
        self.stream.node(self.item)
    }

    pub(crate) fn header(&self) -> Header<'_> {
        let [group, kind, namespace, name] = &self.header;
        Header { group, kind, namespace, name }
    }

    pub(crate) fn text(&self) -> &str {
        self.stream.source().text()
    }
}
