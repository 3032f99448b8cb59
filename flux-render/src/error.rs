//! Why a repository or a file could not be read.

use std::io;
use std::sync::Arc;

use krm_fn::{Fields, Source, Stream};

use crate::site::Site;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer at all. A build that fails is only an [`UnreadPart`](crate::UnreadPart).
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage, unreadable input, or a tool that is missing or has died.
    #[error("{message}")]
    Input {
        /// What is wrong.
        message: String,
        /// What the user can do about it.
        help: String,
        /// Where, if that is known.
        site: Site,
    },
    /// An error of the operating system.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// See [`interrupt`](crate::interrupt).
    #[error("interrupted; no file was changed")]
    Interrupted,
}

impl Error {
    /// A fault of the input or of a tool, at no particular place.
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Input { message: message.into(), help: help.into(), site: Site::default() }
    }
}

/// Reads text, under the name that messages will call it by.
pub fn read_text(name: &str, reader: impl io::Read) -> Result<Source> {
    Source::read(name, reader)
        .map_err(|error| Error::new(format!("cannot read {name}: {error}"), ""))
}

/// Parses YAML, or points at where it is broken.
pub fn parse_yaml(source: impl Into<Arc<Source>>, fields: &Fields) -> Result<Stream> {
    let source = source.into();
    Stream::parse(Arc::clone(&source), fields).map_err(|error| Error::Input {
        message: format!("cannot read {} as YAML: {error}", source.name()),
        help: likely_remedy(&source, error.offset).into(),
        site: Site::new(&source, error.offset..error.offset).guarded(),
    })
}

/// Names a character that an editor does not show. The parser may stop one line after it.
fn likely_remedy(source: &Source, offset: usize) -> &'static str {
    let (_, line) = source.line_at(offset);
    let (_, previous) = source.line_at(line.start.saturating_sub(1));
    if source.text()[previous.start..line.end].contains('\u{a0}') {
        "there is a no-break space here, as pasted text often has: retype it as a plain space"
    } else {
        "correct the YAML at this place"
    }
}
