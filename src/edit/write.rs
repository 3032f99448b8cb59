//! Changing files: all of them or none, and each one whole.

use std::io::{self, Write};
use std::path::Path;

use flux_render::interrupt::{self, Deferral};
use flux_render::{Changes, File, Tree, WorkTree, path};
use tempfile::TempPath;

use crate::error::{Error, Result};

/// Flux's folder scan passes over a name that does not end in `.yaml`.
pub(crate) const TEMPORARY_PREFIX: &str = ".syncwaves-tmp-";

/// A file's text as it is and as it should be. `None` is no file.
#[derive(Debug, Clone)]
pub(crate) struct FileChange {
    pub(crate) path: String,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

impl FileChange {
    /// Those among `files` that `tree` does not have already.
    pub(crate) fn all_to(tree: &Tree, files: Changes) -> impl Iterator<Item = Self> {
        let text = |file: &File| file.text().map(|own| own.text().to_owned()).unwrap_or_default();
        let change = move |(path, after): (String, _)| Self {
            before: tree.file(&path).map(text),
            path,
            after,
        };
        files.into_iter().map(change).filter(|change| change.before != change.after)
    }

    /// Turns a change to a staged file into one to the file on disk. Git may stage other line ends.
    pub(crate) fn move_to_disk(&mut self, root: &Path) -> Result<()> {
        let on_disk = std::fs::read_to_string(root.join(&self.path)).ok();
        let with_crlf = |text: &Option<String>| Some(text.as_ref()?.replace('\n', "\r\n"));
        if on_disk != self.before && on_disk == with_crlf(&self.before) {
            (self.before, self.after) = (on_disk, with_crlf(&self.after));
        } else if on_disk != self.before {
            let message = format!(
                "{} has to change, and has edits that are not staged; no file was changed",
                self.path
            );
            return Err(Error::new(message, "stage or stash them, and run the command again"));
        }
        Ok(())
    }
}

/// Makes the changes in order, once all of them are known to be possible.
pub(crate) fn write_all(work_tree: &WorkTree, changes: &[FileChange]) -> Result<()> {
    changes.iter().try_for_each(|change| require_own(work_tree, &change.path))?;
    let (root, _temporary_files) = (&work_tree.root, Deferral::begin());
    let prepare_one = |FileChange { path, after, .. }: &FileChange| {
        prepare(root, path, after).map_err(|error| refusal(path, &error, &[]))
    };
    let prepared = changes.iter().map(prepare_one).collect::<Result<Vec<_>>>()?;
    changes.iter().try_for_each(|change| require_unchanged(root, change))?;
    interrupt::check()?;

    for (done, (FileChange { path, after, .. }, temporary)) in
        changes.iter().zip(prepared).enumerate()
    {
        if let Err(error) = replace(root, path, after, temporary) {
            return Err(refusal(path, &error, &undo(root, &changes[..done])));
        }
    }
    Ok(())
}

/// Refuses a file that no commit from this work tree would hold.
fn require_own(work_tree: &WorkTree, file: &str) -> Result<()> {
    let (fault, help) = if let Some((other, _)) = work_tree.tree().nested_around(file).next() {
        let help = format!("run syncwaves in {other}, or build it through an overlay in this one");
        (format!("lies in {other}, which is another repository"), help)
    } else if work_tree.is_left_out(file) {
        let folder = path::show(path::parent(file));
        ("is not checked out".to_owned(), format!("run `git sparse-checkout add` for {folder}"))
    } else {
        return Ok(());
    };
    Err(Error::new(format!("{file} has to change, and {fault}; no file was changed"), help))
}

/// Builds take long enough for someone to save a file, or to switch the branch.
fn require_unchanged(root: &Path, FileChange { path, before, .. }: &FileChange) -> Result<()> {
    let now = match std::fs::read(root.join(path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        // What cannot be read counts as empty in `before` too.
        other => {
            Some(other.ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default())
        }
    };
    if now == *before {
        return Ok(());
    }
    let message = format!("{path} was changed while syncwaves ran; no file was changed");
    Err(Error::new(message, "run the command again"))
}

/// Puts files back as they were, and gives those that it could not.
fn undo<'a>(root: &Path, done: &'a [FileChange]) -> Vec<&'a str> {
    let fails = |FileChange { path, before, .. }: &&FileChange| {
        prepare(root, path, before).and_then(|old| replace(root, path, before, old)).is_err()
    };
    done.iter().rev().filter(fails).map(|change| &*change.path).collect()
}

fn refusal(file: &str, error: &io::Error, changed: &[&str]) -> Error {
    let outcome = match changed {
        [] => "no file was changed".to_owned(),
        files => format!("only {} changed", files.join(", ")),
    };
    let folder = path::show(path::parent(file));
    Error::new(
        format!("cannot write {file}: {}; {outcome}", error.kind()),
        format!("make {folder} writable, with room to spare, and run the command again"),
    )
}

pub(crate) fn can_write_in(work_tree: &WorkTree, folder: &str) -> bool {
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .tempfile_in(work_tree.root.join(folder))
        .is_ok()
}

/// Writes the new text beside its place. For a deletion, that shows that the folder can be changed.
fn prepare(root: &Path, file: &str, text: &Option<String>) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    let old = root.join(file).symlink_metadata().ok().filter(|old| old.is_file());
    let folder = root.join(path::parent(file));
    builder.prefix(TEMPORARY_PREFIX);
    // A new file gets the usual mode. A copy is private until it has the mode of the original.
    let mut temporary = match &old {
        Some(_) => builder.tempfile_in(folder)?,
        None => builder.make_in(folder, |path| std::fs::File::create_new(path))?,
    };
    temporary.write_all(text.as_deref().unwrap_or_default().as_bytes())?;
    old.map_or(Ok(()), |old| temporary.as_file().set_permissions(old.permissions()))?;
    temporary.as_file().sync_data()?;
    Ok(temporary.into_temp_path())
}

fn replace(root: &Path, file: &str, text: &Option<String>, prepared: TempPath) -> io::Result<()> {
    match text {
        Some(_) => Ok(prepared.persist(root.join(file))?),
        None => std::fs::remove_file(root.join(file)),
    }
}
