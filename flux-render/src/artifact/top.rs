//! Finding the top of a source: the folder at which the `path` of a Kustomization starts. It is not
//! always the root, since an artifact may hold only one folder of the repository.

use itertools::Itertools;

use crate::path;
use crate::tree::Tree;

/// `folder` and those above it, the root first.
fn down_to(folder: &str) -> impl Iterator<Item = &str> {
    [folder].into_iter().chain(path::ancestors(folder)).collect_vec().into_iter().rev()
}

fn has(tree: &Tree, top: &str, path: &str) -> bool {
    tree.is_folder(&path::within(top, path))
}

/// The top from which `path` leads to `folder`.
pub(crate) fn leading_to<'a>(folder: &'a str, path: &str) -> Option<&'a str> {
    down_to(folder).find(|top| path::within(top, path) == folder)
}

/// The first folder from the root down to `folder` in which all of `paths` exist.
pub(crate) fn with_all<'a>(paths: &[&str], folder: &'a str, tree: &Tree) -> Option<&'a str> {
    down_to(folder).find(|top| paths.iter().all(|path| has(tree, top, path)))
}

/// The first folder from the root down to `folder` in which most of `paths` exist, or else the only
/// such folder anywhere. Failing that it is the root, if one of the paths exists there, or if the
/// only path exists nowhere and so is probably a typo.
pub(crate) fn with_most<'a>(paths: &[&str], folder: &'a str, tree: &'a Tree) -> Option<&'a str> {
    let count = |top: &str| paths.iter().filter(|path| has(tree, top, path)).count();
    let has_most = |top: &&str| 2 * count(top) > paths.len();
    if let Some(top) = down_to(folder).find(has_most) {
        return Some(top);
    }
    if count("") > 0 {
        return Some("");
    }
    let folders = tree.entries_in("").map(|(top, _)| top).filter(|top| tree.is_own(top));
    match folders.filter(has_most).at_most_one().ok()? {
        None if paths.len() == 1 => Some(""),
        only => only,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_is_where_most_paths_are_folders() {
        let files = [
            "fleet/main/a",
            "fleet/apps/a",
            "fleet/db/a",
            "web/a",
            "one/dns/a",
            "two/dns/a",
            "one/mail/a",
        ];
        let tree = Tree::of_texts(&files.map(|file| (file, "")));
        for (paths, expected) in [
            (&["./apps", "db", "slip"][..], Some("fleet")),
            (&["web", "slip"], Some("")),
            (&["slip"], Some("")),
            (&["dns", "mail"], Some("one")),
            (&["dns"], None),
            (&["absent", "too"], None),
        ] {
            assert_eq!(with_most(paths, "fleet/main", &tree), expected, "{paths:?}");
        }
    }
}
