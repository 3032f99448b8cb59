//! One object as kustomize or Helm prints it, parsed.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use foldhash::HashMap;
use foldhash::fast::FixedState;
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
    ///
    /// Components, clusters and revisions give the same text many times, and parsing is the largest
    /// part of a run with a cache. So a text that is in use is not parsed again.
    pub(crate) fn parse(text: &str) -> Result<Option<Arc<Self>>, ParseError> {
        static BY_HASH: LazyLock<Mutex<HashMap<u64, Weak<Document>>>> =
            LazyLock::new(Mutex::default);
        let in_use = || BY_HASH.lock().unwrap_or_else(PoisonError::into_inner);
        let hash = FixedState::default().hash_one(text);
        let known = in_use().get(&hash).and_then(Weak::upgrade);
        if let Some(document) = known.filter(|own| own.text() == text) {
            return Ok(Some(document));
        }
        let document = Self::parse_anew(text)?;
        in_use().extend(document.iter().map(|own| (hash, Arc::downgrade(own))));
        Ok(document)
    }

    fn parse_anew(text: &str) -> Result<Option<Arc<Self>>, ParseError> {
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
