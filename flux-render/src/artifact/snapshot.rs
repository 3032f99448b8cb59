//! One state of the repository, and the artifacts that are made of it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;
use regex::bytes::Regex;

use super::checkout::Checkout;
use super::copy::{self, CopyStep};
use crate::manifest::InstanceSync;
use crate::path;
use crate::tree::{File, KUSTOMIZATION_NAMES, Tree, is_yaml};

/// How a source's artifact comes from the repository.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Artifact {
    /// source-controller checks it out.
    Checkout(Checkout),
    /// An `ArtifactGenerator` copies it together.
    Generated(Arc<[CopyStep]>),
}

impl Default for Artifact {
    fn default() -> Self {
        Self::Checkout(Checkout::default())
    }
}

impl Artifact {
    /// All of the folder `top`.
    pub(crate) fn at(top: &str) -> Self {
        Self::Checkout(Checkout::default().at(top))
    }

    /// The folder of its tree that a Kustomization's `path` names.
    pub(crate) fn folder(&self, path: &str) -> String {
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
pub struct Snapshot {
    /// All that Git has.
    pub tree: Tree,
    made: Mutex<HashMap<Artifact, Result<Arc<Tree>, String>>>,
    folder_names: OnceLock<HashSet<String>>,
    flux_files: OnceLock<Vec<File>>,
}

impl Snapshot {
    /// Artifacts are made when they are first asked for.
    pub fn new(tree: Tree) -> Self {
        Self {
            tree,
            made: Mutex::default(),
            folder_names: OnceLock::new(),
            flux_files: OnceLock::new(),
        }
    }

    /// The files of an artifact, or why it cannot be made.
    pub fn open(&self, artifact: &Artifact) -> Result<Arc<Tree>, String> {
        let made = || self.made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = made().get(artifact) {
            return known.clone();
        }
        let tree = match artifact {
            Artifact::Checkout(checkout) => checkout.files(&self.tree),
            Artifact::Generated(copies) => {
                copy::generate(copies, |source| self.open(&Artifact::Checkout(source.clone())))
            }
        };
        made().entry(artifact.clone()).or_insert(tree.map(Arc::new)).clone()
    }

    /// Whether `text` is the name of a folder, or a path of such names.
    pub(crate) fn names_folders(&self, text: &str) -> bool {
        let names = self.folder_names.get_or_init(|| {
            let paths = self.tree.entries_in("").map(|(path, _)| path);
            let folders = paths.filter(|path| self.tree.is_folder(path));
            folders.map(path::name).chain(["", "."]).map(str::to_owned).collect()
        });
        text.split('/').all(|name| names.contains(name))
    }

    /// The repository's own YAML files, but for those that `.sourceignore` keeps from every cluster.
    fn manifest_files(&self) -> impl Iterator<Item = &File> {
        let received = self.open(&Artifact::default()).ok();
        let is_manifest = move |path: &str| {
            is_yaml(path)
                && self.tree.is_own(path)
                && received.as_ref().is_none_or(|tree| tree.file(path).is_some())
        };
        self.tree.files_in("").filter(move |(path, _)| is_manifest(path)).map(|(_, file)| file)
    }

    /// The kustomization files among [`Self::manifest_files`].
    pub(crate) fn overlays(&self) -> impl Iterator<Item = &File> {
        self.manifest_files().filter(|file| KUSTOMIZATION_NAMES.contains(&path::name(&file.path)))
    }

    /// The manifest files that may hold anything of Flux's, or that cannot be read. Discovery
    /// parses no others.
    pub(crate) fn flux_files(&self) -> &[File] {
        // The values of the chart flux-instance do not name Flux.
        static SIGNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [r"fluxcd\.", r#"(?m-u)^[^\w\s]*instance["']?:"#]
                .map(|sign| Regex::new(sign).expect("the pattern is valid"))
        });
        let has_a_sign = |file: &&File| {
            file.bytes().ok().is_none_or(|bytes| SIGNS.iter().any(|sign| sign.is_match(&bytes)))
        };
        self.flux_files.get_or_init(|| {
            self.manifest_files()
                .collect_vec()
                .into_par_iter()
                .filter(has_a_sign)
                .cloned()
                .collect()
        })
    }

    /// The `sync` of every FluxInstance in any file. A file that no cluster applies counts too,
    /// since whatever installs Flux may apply it.
    pub(crate) fn instance_syncs(&self) -> Vec<InstanceSync> {
        let may_hold_one = |text: &str| {
            text.contains("sync") && (text.contains("FluxInstance") || text.contains("instance"))
        };
        let syncs_in = |file: &File| {
            let stream = may_hold_one(file.text().ok()?.text()).then(|| file.parsed())?.ok()?;
            Some(stream.items().into_iter().filter_map(InstanceSync::of).collect_vec())
        };
        self.flux_files().par_iter().filter_map(syncs_in).flatten_iter().collect()
    }

    /// The setting that would keep a new file out of an artifact.
    pub fn what_excludes(&self, artifact: &Artifact, file: &str) -> Option<&'static str> {
        let mut around =
            artifact.checkouts().into_iter().filter(|checkout| path::is_in(&checkout.top, file));
        around.find_map(|checkout| checkout.what_excludes(&self.tree, file))
    }
}
