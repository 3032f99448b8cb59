//! One file. It is read and parsed at most once, so a whole run sees the same bytes.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use krm_fn::{Fields, Source, Stream};

use super::git::Blobs;
use crate::error::{Error, Result, parse_yaml, read_text};

const MAX_BYTES: u64 = 1 << 30;

/// A file of a [`Tree`](crate::Tree).
#[derive(Debug, Clone)]
pub struct File {
    /// Where it is in the repository. An artifact may hold it under another path.
    pub path: String,
    content: Arc<Content>,
}

#[derive(Debug)]
struct Content {
    place: Storage,
    bytes: OnceLock<Result<Arc<[u8]>, String>>,
    parsed: OnceLock<Arc<Stream>>,
}

#[derive(Debug)]
enum Storage {
    Disk(PathBuf),
    Git(Arc<Blobs>, String),
    Memory(Arc<[u8]>),
}

impl File {
    pub(super) fn on_disk(path: &str, place: PathBuf) -> Self {
        Self::new(path, Storage::Disk(place))
    }

    pub(super) fn in_git(path: &str, blobs: &Arc<Blobs>, hash: String) -> Self {
        Self::new(path, Storage::Git(Arc::clone(blobs), hash))
    }

    pub(super) fn in_memory(path: &str, text: &str) -> Self {
        Self::new(path, Storage::Memory(text.as_bytes().into()))
    }

    fn new(path: &str, place: Storage) -> Self {
        let content = Content { place, bytes: OnceLock::new(), parsed: OnceLock::new() };
        Self { path: path.to_owned(), content: Arc::new(content) }
    }

    /// Whether it is read from Git's objects, as a file outside a sparse checkout is.
    pub fn is_only_in_git(&self) -> bool {
        matches!(self.content.place, Storage::Git(..))
    }

    pub(crate) fn bytes(&self) -> Result<Arc<[u8]>> {
        let read = || self.content.place.read().map_err(|error| error.to_string());
        self.content.bytes.get_or_init(read).clone().map_err(|cause| {
            Error::new(format!("cannot read {}: {cause}", self.path), "make it readable")
        })
    }

    /// Its content, if that is text.
    pub fn text(&self) -> Result<Source> {
        read_text(&self.path, &*self.bytes()?)
    }

    /// Its content as YAML, with all fields.
    pub(crate) fn parsed(&self) -> Result<Arc<Stream>> {
        if let Some(stream) = self.content.parsed.get() {
            return Ok(Arc::clone(stream));
        }
        let stream = parse_yaml(self.text()?, &Fields::all())?;
        Ok(Arc::clone(self.content.parsed.get_or_init(|| stream.into())))
    }
}

impl Storage {
    fn read(&self) -> io::Result<Arc<[u8]>> {
        match self {
            Self::Disk(path) => {
                let mut file = std::fs::File::open(path)?;
                let length = file.metadata()?.len();
                if length > MAX_BYTES {
                    return Err(io::Error::other("it is over the limit of 1 GiB"));
                }
                // Read in place, since a copy into the `Arc` would double the cost of a large file.
                let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, length as usize).collect();
                file.read_exact(Arc::make_mut(&mut bytes))?;
                Ok(bytes)
            }
            Self::Git(blobs, hash) => Ok(blobs.read(hash, MAX_BYTES)?.into()),
            Self::Memory(bytes) => Ok(Arc::clone(bytes)),
        }
    }
}
