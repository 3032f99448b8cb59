//! What goes into a build, and what comes out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::path;
use crate::site::Site;
use crate::store::digest;

/// All that decides the result of a build, together with the builder's version.
#[derive(Debug, Clone, Default)]
pub struct Input {
    /// The folder to build. Its kustomization file already has what Flux adds.
    pub folder: String,
    /// The only files that the build can read.
    pub files: BTreeMap<String, Arc<[u8]>>,
    /// The files that generators take as they are. They need not be YAML.
    pub data_files: BTreeSet<String>,
    /// Whether it names files on the network, so that its result can change at any time.
    pub is_remote: bool,
    /// Whether it builds the same without the OpenAPI schema, because no patch merges into a
    /// built-in kind.
    pub can_skip_schema: bool,
    /// It may hold a secret that could get no stand-in. So it is not cached, and kustomize's
    /// message about it is not shown.
    pub is_confidential: bool,
}

/// An object as kustomize prints it, before substitution.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Built {
    /// The file that it came from, relative to the folder that was built.
    pub origin: Option<String>,
    /// Which of that file's manifests it came from, if that is certain. The items of a list count.
    pub position: Option<usize>,
    /// One YAML document.
    pub text: Arc<str>,
}

/// kustomize, or something that gives the same answers, such as a cache.
pub trait Builder: Send + Sync {
    /// Its version, if known. Builders of the same version give the same answers.
    fn version(&self) -> Option<&str>;

    /// The objects that `kustomize build` gives, in its order.
    fn build(&self, input: &Input) -> Result<Vec<Built>, Failure>;
}

/// Why a build or the render of a chart failed.
#[derive(Debug, Clone)]
pub struct Failure {
    /// What went wrong.
    pub cause: String,
    /// Where, if that is known.
    pub site: Option<Site>,
    /// What sort of failure it is.
    pub fault: Fault,
}

/// The failures that call for advice of their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The cause may be a file that was not read, which could hold the target of a patch.
    MayLackAFile,
    /// The source has no such folder, perhaps because it holds only a part of the repository.
    NoSuchFolder,
    /// It lists a function or a plugin, and Flux runs none.
    Plugin,
    /// The tool did not start, died or printed garbage, which says nothing about the repository.
    /// It ends the run with an [`Error`], so no [`UnreadPart`](crate::UnreadPart) has it.
    Tool,
    /// Any other.
    Other,
}

impl Failure {
    /// A failure of no particular sort or place.
    pub fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), site: None, fault: Fault::Other }
    }

    /// `cause` begins with the name of the tool.
    pub(crate) fn of_tool(cause: impl ToString) -> Self {
        Self { fault: Fault::Tool, ..Self::new(cause) }
    }

    /// A scratch file could not be written or read.
    pub(crate) fn of_scratch(error: std::io::Error) -> Self {
        Self::of_tool(format!("the folder for temporary files is not usable: {error}"))
    }

    /// The error that ends the run, if a tool is at fault. `task` is what was tried, such as `build a`.
    pub(crate) fn require_tool_worked(&self, task: impl Display) -> Result<(), Error> {
        if self.fault != Fault::Tool {
            return Ok(());
        }
        Err(Error::new(
            format!("cannot {task}: {}", self.cause),
            "make sure that the tool runs here and has enough memory and disk space, then try again",
        ))
    }

    pub(crate) fn at(self, site: Site) -> Self {
        Self { site: Some(site), ..self }
    }
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::new(cause)
    }
}

impl From<&str> for Failure {
    fn from(cause: &str) -> Self {
        Self::new(cause)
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
    /// A hash of the folder and the files. Inputs with the same digest build the same.
    pub fn digest(&self) -> String {
        let files = self.files.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]);
        digest(files.chain([self.folder.as_bytes()]))
    }

    pub(super) fn key(&self, builder_version: &str) -> String {
        digest([env!("CARGO_PKG_VERSION"), builder_version, &self.digest()].map(str::as_bytes))
    }

    /// Whether `file` is the kustomization file of its folder, which is staged under one name.
    pub(crate) fn is_kustomization(&self, file: &str) -> bool {
        path::name(file) == "kustomization.yaml" && !self.data_files.contains(file)
    }

    /// The files that are text, by path.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().filter_map(|(path, bytes)| Some((&**path, str::from_utf8(bytes).ok()?)))
    }
}
