//! Why a command could not give its answer. What it finds in manifests is a [`Finding`] instead.

use std::io;

use crate::finding::Finding;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// Bad usage, unreadable input, a refusal of the system, or a signal.
    #[error(transparent)]
    Failed(#[from] flux_render::Error),
    /// Error findings that leave nothing to go on with.
    #[error("{}", .0.first().map_or("", |finding| &finding.message))]
    Findings(Vec<Finding>),
}

impl Error {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        flux_render::Error::new(message, help).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self::Findings(vec![finding])
    }
}
