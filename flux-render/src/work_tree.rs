//! A repository as it is on disk or as Git has it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::artifact::Snapshot;
use crate::error::{Error, Result};
use crate::path;
use crate::tree::{Git, Tree};

/// A repository on this machine, in one of its states.
pub struct WorkTree {
    /// Its top folder.
    pub root: PathBuf,
    /// There is none outside a Git work tree.
    pub git: Option<Arc<Git>>,
    /// Its files.
    pub snapshot: Snapshot,
}

impl WorkTree {
    /// What a commit of all changes on disk would hold. `root` has to be canonical.
    pub fn read(root: &Path) -> Result<Self> {
        let git = Git::at(root).map(Arc::new);
        let snapshot = Snapshot::new(Tree::read(root, git.as_deref())?);
        Ok(Self { root: root.to_owned(), git, snapshot })
    }

    /// The files of its snapshot.
    pub fn tree(&self) -> &Tree {
        &self.snapshot.tree
    }

    /// What a commit would hold now.
    pub fn staged(&self) -> Result<Self> {
        let git = self.git()?;
        Ok(self.with(Tree::of_listing(git.staged()?, git)))
    }

    /// The repository at the merge base of `HEAD` and `revision`.
    pub fn at_merge_base(&self, revision: &str) -> Result<Self> {
        let git = self.git()?;
        let listing = git.commit(&git.merge_base(revision)?)?;
        Ok(self.with(Tree::of_listing(listing, git)))
    }

    fn with(&self, tree: Tree) -> Self {
        Self { root: self.root.clone(), git: self.git.clone(), snapshot: Snapshot::new(tree) }
    }

    fn git(&self) -> Result<&Git> {
        let message = format!("{} is in no Git work tree", self.root.display());
        self.git
            .as_deref()
            .ok_or_else(|| Error::new(message, "run the command in a Git clone of the repository"))
    }

    /// Whether a sparse checkout leaves out a file, or the folder that it would go into.
    pub fn is_left_out(&self, file: &str) -> bool {
        self.tree().file(file).is_some_and(|file| file.is_only_in_git())
            || !self.root.join(path::parent(file)).is_dir()
    }
}
