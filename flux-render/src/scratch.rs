//! A folder for another program to work in, which only its owner can read.

use std::io;
use std::path::Path;

use tempfile::TempDir;

pub(crate) fn folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("flux-render-").tempdir()
}

/// Writes a file, and the folders that lead to it.
pub(crate) fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    fs_err::create_dir_all(file.parent().unwrap_or(file))?;
    fs_err::write(file, bytes)
}
