//! Named text, and the lines in it.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::OnceLock;

/// Offsets are stored in 32 bits, which this limit keeps safe.
pub(crate) const MAX_BYTES: usize = 1 << 30;

/// Text, with the name that messages call it by.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

/// Why input could not be read as text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The reader failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The input is over 1 GiB.
    #[error("it is over the limit of 1 GiB; split it")]
    TooLong,
    /// The input is in another encoding.
    #[error("it is not UTF-8; save it as UTF-8 (Windows PowerShell writes UTF-16 by default)")]
    NotUtf8,
}

impl Source {
    /// Names text that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    /// Reads up to 1 GiB of UTF-8.
    pub fn read(name: impl Into<String>, mut reader: impl Read) -> Result<Self, ReadError> {
        let mut bytes = Vec::new();
        // A buffer that fills to the limit would double once more, so it stops a byte short.
        let length = reader.by_ref().take(MAX_BYTES as u64 - 1).read_to_end(&mut bytes)?;
        if length == MAX_BYTES - 1 && reader.read(&mut [0])? > 0 {
            return Err(ReadError::TooLong);
        }
        Ok(Self::new(name, String::from_utf8(bytes).map_err(|_| ReadError::NotUtf8)?))
    }

    /// The name given when it was made.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All of the text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number, from 1, and the bytes of the line that holds `offset`, without its ending.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        });
        let number = starts.partition_point(|&start| start <= offset);
        let start = starts[number - 1];
        let line = &self.text[start..starts.get(number).copied().unwrap_or(self.text.len())];
        (number, start..start + line.trim_end_matches(['\r', '\n']).len())
    }
}
