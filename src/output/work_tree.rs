//! Paths as GitHub wants them.

use flux_render::path;

/// GitHub looks for a file from the top of the Git work tree, which `root` may lie below.
pub(super) fn from_work_tree(root: &str, file: &str) -> String {
    path::join(root, file).unwrap_or_else(|| file.to_owned())
}
