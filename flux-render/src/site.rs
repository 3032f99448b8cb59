//! Where something was written.

use std::ops::Range;
use std::sync::Arc;

use krm_fn::{Node, Source};

use crate::secret::may_hold_secret;

/// The name of input that is no file.
pub const STDIN: &str = "<stdin>";

/// A place in a file, as exactly as it is known.
#[derive(Debug, Clone, Default)]
pub struct Site {
    /// The user's file, if there is no text to quote, or the text is only a copy that a runner
    /// made.
    origin: Option<Arc<str>>,
    place: Option<(Arc<Source>, Range<usize>)>,
    is_withheld: bool,
}

impl Site {
    /// These bytes of `source`.
    pub fn new(source: &Arc<Source>, span: Range<usize>) -> Self {
        Self { place: Some((Arc::clone(source), span)), ..Self::default() }
    }

    /// The place of a node.
    pub fn of(node: Node<'_>) -> Self {
        Self::new(node.stream().source(), node.span())
    }

    /// A file as a whole.
    pub fn in_file(file: &str) -> Self {
        Self { origin: Some(file.into()), ..Self::default() }
    }

    /// The same place, in text that is a copy of the file `origin`.
    pub fn copied_from(self, origin: Option<Arc<str>>) -> Self {
        Self { origin, ..self }
    }

    /// The same place, with nothing to quote.
    pub(crate) fn without_quote(self) -> Self {
        Self { is_withheld: true, ..self }
    }

    /// The same place, with nothing to quote if its file may hold a Secret. Use it for a place that
    /// could be anywhere in a file, such as a syntax error.
    pub fn guarded(self) -> Self {
        let is_withheld = self.place.iter().any(|(source, _)| may_hold_secret(source.text()));
        Self { is_withheld, ..self }
    }

    /// The user's file.
    pub fn file(&self) -> Option<&str> {
        let source = self.place.as_ref().map(|(source, _)| source.name());
        self.origin.as_deref().or(source.filter(|name| *name != STDIN))
    }

    /// The line in [`Self::file`], or in the input where there is no file.
    pub fn line(&self) -> Option<usize> {
        let (source, span) = self.place.as_ref().filter(|_| self.origin.is_none())?;
        Some(source.line_at(span.start).0)
    }

    /// The text to show, and the bytes to mark in it.
    pub fn quote(&self) -> Option<(&Source, Range<usize>)> {
        let (source, span) = self.place.as_ref().filter(|_| !self.is_withheld)?;
        Some((source, span.clone()))
    }

    /// `file:line`, or as much of it as is known.
    pub fn describe(&self) -> Option<String> {
        match (self.file(), self.line()) {
            (file, Some(line)) => Some(format!("{}:{line}", file.unwrap_or(STDIN))),
            (file, None) => file.map(str::to_owned),
        }
    }
}
