//! One build as a value: an [`Input`] goes to a [`Builder`], and objects come back.

mod additions;
mod cache;
mod kustomize;
mod lenient;
#[cfg(test)]
mod recorded;
mod references;
mod stage;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use additions::Additions;
pub(crate) use cache::Cache;
pub(crate) use kustomize::Kustomize;
#[cfg(test)]
pub(crate) use recorded::Recorded;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
pub(crate) use stage::{Footprint, LeftOut, Stage};

use crate::error::Error;
use crate::finding::Site;

/// All that decides the result of a build, together with the builder's version.
#[derive(Debug, Clone, Default)]
pub(crate) struct Input {
    /// The folder to build. Its kustomization file already has what Flux adds.
    pub(crate) folder: String,
    /// The only files that the build can read.
    pub(crate) files: BTreeMap<String, Arc<[u8]>>,
    /// Those among them that generators take as they are, and that may not be YAML.
    pub(crate) data_files: BTreeSet<String>,
    /// It also names files on the network, so its result can change by itself.
    pub(crate) is_remote: bool,
    /// The value of a Secret was substituted into what Flux adds.
    pub(crate) is_confidential: bool,
}

/// An object as kustomize prints it, before substitution.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Built {
    /// The file that it came from, relative to the folder that was built.
    pub(crate) origin: Option<String>,
    pub(crate) text: Arc<str>,
}

pub(crate) trait Builder: Send + Sync {
    /// What tells it from a builder that could answer otherwise, if that is known.
    fn version(&self) -> Option<&str>;

    fn build(&self, input: &Input) -> Result<Vec<Built>, Failure>;
}

/// Why a build failed.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub(crate) cause: String,
    pub(crate) site: Option<Site>,
    /// It may be only for want of a file that was left out, such as the target of a patch.
    pub(crate) may_lack_a_file: bool,
}

impl Failure {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), site: None, may_lack_a_file: false }
    }

    pub(crate) fn at(self, site: Site) -> Self {
        Self { site: Some(site), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input { message, site, .. } if site.file().is_some() => {
                Self::new(message).at(site)
            }
            other => Self::new(other),
        }
    }
}

impl Input {
    fn key(&self, builder_version: &str) -> String {
        let head = [env!("CARGO_PKG_VERSION"), builder_version, &self.folder].map(str::as_bytes);
        let files = self.files.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]);
        digest(head.into_iter().chain(files))
    }

    /// The files that are text, by path.
    fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().filter_map(|(path, bytes)| Some((&**path, str::from_utf8(bytes).ok()?)))
    }
}

/// Each part goes in with its length, so that no two lists give the same bytes.
fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    format!("{:x}", hash.finalize())
}
