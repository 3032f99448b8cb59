//! What Flux receives, which is not all that Git has: the artifact that a source makes.

mod checkout;
mod copy;
mod ignore;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use checkout::Checkout;
pub(crate) use copy::{Copy, CopySpec};

use super::{File, Tree, is_yaml, path};

/// How a source's artifact comes from the repository.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Artifact {
    Checkout(Checkout),
    /// By an `ArtifactGenerator`.
    Generated(Arc<[Copy]>),
}

impl Default for Artifact {
    fn default() -> Self {
        Self::Checkout(Checkout::default())
    }
}

impl Artifact {
    /// The folder of its tree that a Kustomization's `path` names.
    pub(super) fn folder(&self, path: &str) -> String {
        match self {
            Self::Checkout(checkout) => path::within(&checkout.top, path),
            Self::Generated(_) => path::within("", path),
        }
    }

    fn checkouts(&self) -> Vec<&Checkout> {
        match self {
            Self::Checkout(checkout) => vec![checkout],
            Self::Generated(copies) => copies.iter().map(|copy| &copy.source).collect(),
        }
    }
}

/// One state of the repository, and the artifacts that have been made of it.
#[derive(Debug)]
pub(crate) struct Snapshot {
    pub(crate) tree: Tree,
    made: Mutex<HashMap<Artifact, Result<Arc<Tree>, String>>>,
}

impl Snapshot {
    pub(crate) fn new(tree: Tree) -> Self {
        Self { tree, made: Mutex::default() }
    }

    /// The files of an artifact, or why it cannot be made.
    pub(crate) fn open(&self, artifact: &Artifact) -> Result<Arc<Tree>, String> {
        let made = || self.made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = made().get(artifact) {
            return known.clone();
        }
        let tree = match artifact {
            Artifact::Checkout(checkout) => checkout.files(&self.tree),
            Artifact::Generated(copies) => copy::generate(self, copies),
        };
        made().entry(artifact.clone()).or_insert(tree.map(Arc::new)).clone()
    }

    /// The repository's own YAML files, but for those that `.sourceignore` keeps from every cluster.
    pub(super) fn manifest_files(&self) -> impl Iterator<Item = &File> {
        let received = self.open(&Artifact::default()).ok();
        let is_manifest = move |path: &str| {
            is_yaml(path)
                && self.tree.is_own(path)
                && received.as_ref().is_none_or(|tree| tree.file(path).is_some())
        };
        self.tree.files_in("").filter(move |(path, _)| is_manifest(path)).map(|(_, file)| file)
    }

    /// The setting that would keep a new file out of an artifact.
    pub(crate) fn what_excludes(&self, artifact: &Artifact, file: &str) -> Option<&'static str> {
        let mut around = artifact.checkouts().into_iter().filter(|it| path::is_in(&it.top, file));
        around.find_map(|checkout| checkout.what_excludes(&self.tree, file))
    }
}
