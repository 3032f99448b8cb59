//! Changing files: all of them or none, and each one whole.

use std::io::Write;
use std::path::Path;

use flux_render::interrupt::{self, Deferral};
use flux_render::{WorkTree, path};
use tempfile::TempPath;

use crate::error::{Error, Result};

/// Flux's folder scan passes over a name that does not end in `.yaml`.
pub(crate) const TEMPORARY_PREFIX: &str = ".syncwaves-tmp-";

/// A file's text as it is and as it should be. `None` is no file.
#[derive(Debug)]
pub(crate) struct FileChange {
    pub(crate) path: String,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

/// Makes the changes in order, once all of them are known to be possible.
pub(crate) fn write_all(work_tree: &WorkTree, changes: &[FileChange]) -> Result<()> {
    if let Some(FileChange { path, .. }) =
        changes.iter().find(|change| work_tree.is_left_out(&change.path))
    {
        return Err(Error::new(
            format!("{path} has to change, and is not checked out; no file was changed"),
            format!("run `git sparse-checkout add` for {}", path::show(path::parent(path))),
        ));
    }
    let (root, _temporary_files) = (&work_tree.root, Deferral::begin());
    let refused = |change: &FileChange, error: std::io::Error| {
        let help = format!(
            "make {} writable, with room to spare, and run the command again",
            path::show(path::parent(&change.path))
        );
        Error::new(
            format!("cannot write {}: {}; no file was changed", change.path, error.kind()),
            help,
        )
    };
    let prepared =
        changes.iter().map(|change| prepare(root, change).map_err(|error| refused(change, error)));
    let prepared = prepared.collect::<Result<Vec<_>>>()?;
    interrupt::check()?;
    for (change, temporary) in changes.iter().zip(prepared) {
        match change.after {
            Some(_) => temporary.persist(root.join(&change.path)).map_err(std::io::Error::from)?,
            None => fs_err::remove_file(root.join(&change.path))?,
        }
    }
    Ok(())
}

pub(crate) fn can_write_in(work_tree: &WorkTree, folder: &str) -> bool {
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .tempfile_in(work_tree.root.join(folder))
        .is_ok()
}

/// Writes the new text beside its place. For a deletion, that shows that the folder can be changed.
fn prepare(root: &Path, change: &FileChange) -> std::io::Result<TempPath> {
    let folder = root.join(path::parent(&change.path));
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(change.after.as_deref().unwrap_or_default().as_bytes())?;
    if let Some(old) = root.join(&change.path).symlink_metadata().ok().filter(|old| old.is_file()) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_data()?;
    Ok(file.into_temp_path())
}
