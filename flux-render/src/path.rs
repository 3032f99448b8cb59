//! Paths inside a repository: text with forward slashes, where the root is the empty path.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;

/// `reference` as seen from `folder`, unless it is absolute or climbs out of the root.
pub fn join(folder: &str, reference: &str) -> Option<String> {
    let (path, leaves_the_root) = resolve(folder.split('/').chain(reference.split('/')));
    (!leaves_the_root && !reference.starts_with('/')).then_some(path)
}

/// A Kustomization's `path`. As in the controller, `..` stops at the top of the source.
pub fn within(top: &str, path: &str) -> String {
    child(top, &resolve(path.split('/')).0)
}

/// The path without `.` and `..`, and whether a `..` had nothing to take back.
fn resolve<'a>(parts: impl Iterator<Item = &'a str>) -> (String, bool) {
    let (mut kept, mut leaves_the_root) = (Vec::new(), false);
    for part in parts {
        match part {
            "" | "." => {}
            ".." => leaves_the_root |= kept.pop().is_none(),
            _ => kept.push(part),
        }
    }
    (kept.join("/"), leaves_the_root)
}

/// A glob in which `*` stays within one name, unless it is malformed or too large to compile.
pub(crate) fn pattern(glob: &str) -> Option<GlobSet> {
    GlobSet::new([GlobBuilder::new(glob).literal_separator(true).build().ok()?]).ok()
}

/// The path of `name` in `folder`.
pub fn child(folder: &str, name: &str) -> String {
    [folder, name].into_iter().filter(|part| !part.is_empty()).join("/")
}

/// The folder that holds `path`.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders above `path`, from its parent to the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path))).skip(1)
}

/// The last part of `path`.
pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// What follows `folder` in a path that lies inside it.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// Whether `path` is `folder` or lies inside it.
pub fn is_in(folder: &str, path: &str) -> bool {
    folder == path || below(folder, path).is_some()
}

/// The relative path from `folder` to `path`, in a form that kustomize cannot take for a URL.
pub fn relative(folder: &str, path: &str) -> String {
    let [from, to] =
        [folder, path].map(|path| path.split('/').filter(|part| !part.is_empty()).collect_vec());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    ["."].iter().chain(from[shared..].iter().map(|_| &"..")).chain(&to[shared..]).join("/")
}

/// A path on this system, if it lies in `root`.
pub fn from_system(root: &Path, path: &Path) -> Option<String> {
    let parts: Option<Vec<_>> =
        path.strip_prefix(root).ok()?.iter().map(|part| part.to_str()).collect();
    Some(parts?.join("/"))
}

/// For messages, where an empty path would be invisible.
pub fn show(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_never_leaves_the_root() {
        assert_eq!(join("a/b", "../c/./d").as_deref(), Some("a/c/d"));
        assert_eq!((join("a", "../../c"), join("a", "/c")), (None, None));
        assert_eq!(within("top", "../../c"), "top/c");
    }

    #[test]
    fn a_pattern_that_is_too_large_is_none() {
        assert!(pattern("a/*").is_some_and(|own| own.is_match("a/b") && !own.is_match("a/b/c")));
        assert!(pattern(&"*a".repeat(100_000)).is_none());
    }

    #[test]
    fn folders_match_by_whole_names() {
        assert_eq!(ancestors("a/b/c").collect_vec(), ["a/b", "a", ""]);
        assert!(is_in("a", "a/b") && is_in("", "a") && !is_in("a", "ab"));
        assert_eq!(relative("a/b", "a/bc/d"), "./../bc/d");
    }
}
