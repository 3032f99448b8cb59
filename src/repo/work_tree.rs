//! The repository that a command works on, as it is on disk or as Git has it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileChange, Git, Snapshot, Tree, path, write};
use crate::error::{Error, Result};

pub(crate) struct WorkTree {
    pub(crate) root: PathBuf,
    pub(crate) git: Option<Arc<Git>>,
    pub(crate) snapshot: Snapshot,
}

impl WorkTree {
    pub(crate) fn read(root: &Path) -> Result<Self> {
        let git = Git::at(root).map(Arc::new);
        let snapshot = Snapshot::new(Tree::read(root, git.as_deref())?);
        Ok(Self { root: root.to_owned(), git, snapshot })
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.snapshot.tree
    }

    /// What a commit would hold now.
    pub(crate) fn staged(&self) -> Result<Self> {
        let git = self.git_for("--staged")?;
        Ok(self.with(Tree::of_listing(git.staged()?, git, self.tree())))
    }

    /// As it was when this branch left `revision`.
    pub(crate) fn at_merge_base(&self, revision: &str) -> Result<Self> {
        let git = self.git_for("--since")?;
        let listing = git.commit(&git.merge_base(revision)?)?;
        Ok(self.with(Tree::of_listing(listing, git, self.tree())))
    }

    fn with(&self, tree: Tree) -> Self {
        Self { root: self.root.clone(), git: self.git.clone(), snapshot: Snapshot::new(tree) }
    }

    fn git_for(&self, flag: &str) -> Result<&Git> {
        self.git.as_deref().ok_or_else(|| {
            Error::new(
                format!("{flag} needs Git, and {} is in no Git work tree", self.root.display()),
                format!("run it in a clone, or leave {flag} out"),
            )
        })
    }

    /// Whether a sparse checkout leaves out a file, or the folder that it would go into.
    pub(crate) fn is_left_out(&self, file: &str) -> bool {
        self.tree().file(file).is_some_and(|file| file.is_only_in_git())
            || !self.root.join(path::parent(file)).is_dir()
    }

    /// Makes all of the changes, or none.
    pub(crate) fn write(&self, changes: &[FileChange]) -> Result<()> {
        if let Some(change) = changes.iter().find(|change| self.is_left_out(&change.path)) {
            return Err(Error::new(
                format!(
                    "{} has to change, and is not checked out; no file was changed",
                    change.path
                ),
                format!(
                    "run `git sparse-checkout add` for {}",
                    path::show(path::parent(&change.path))
                ),
            ));
        }
        write::all(&self.root, changes)
    }

    pub(crate) fn can_write_in(&self, folder: &str) -> bool {
        write::is_possible_in(&self.root, folder)
    }
}
