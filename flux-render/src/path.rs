//! Paths inside a repository: text with forward slashes, where the root is the empty path.

use std::path::Path;

use itertools::Itertools;

/// `reference` as seen from `folder`, unless it is absolute or climbs out of the root.
pub fn join(folder: &str, reference: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(reference.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!reference.starts_with('/')).then(|| parts.join("/"))
}

/// A Kustomization's `path`. As in the controller, `..` stops at the top of the source.
pub fn within(top: &str, path: &str) -> String {
    let step = |folder: String, part| join(&folder, part).unwrap_or_default();
    child(top, &path.split('/').fold(String::new(), step))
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
    fn folders_match_by_whole_names() {
        assert_eq!(ancestors("a/b/c").collect_vec(), ["a/b", "a", ""]);
        assert!(is_in("a", "a/b") && is_in("", "a") && !is_in("a", "ab"));
        assert_eq!(relative("a/b", "a/bc/d"), "./../bc/d");
    }
}
