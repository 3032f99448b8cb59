//! The artifact that an `ArtifactGenerator` pieces together, as source-watcher does it.

use std::sync::Arc;

use globset::GlobSet;
use itertools::Itertools;
use krm_fn::Node;

use super::checkout::Checkout;
use crate::glob::Glob;
use crate::manifest::{CopyOperation, GeneratorSpec, Header, SourceRef, spec_of};
use crate::path;
use crate::tree::{Entry, Tree};

/// One `copy`, out of a source of type `S`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CopyStep<S = Checkout> {
    pub(crate) source: S,
    from: String,
    to: String,
    exclude: Vec<String>,
    is_optional: bool,
}

/// A `copy` as its generator states it.
pub(crate) type CopySpec = CopyStep<SourceRef>;

impl CopySpec {
    /// The artifacts that an ArtifactGenerator makes, each with the `sourceRef` that names it.
    pub(crate) fn all_of(item: Node<'_>) -> Vec<(SourceRef, Vec<Self>)> {
        let Header { group: "source.extensions.fluxcd.io", namespace, .. } = Header::of(item)
        else {
            return Vec::new();
        };
        let spec: GeneratorSpec = spec_of(item);
        let step = |copy: &CopyOperation| {
            let (alias, from) = copy.from.strip_prefix('@')?.split_once('/')?;
            let to = copy.to.strip_prefix("@artifact/")?;
            // On Windows, these two could lead out of the scratch folder.
            if to.contains(['\\', ':']) || copy.strategy == "Extract" {
                return None;
            }
            let source = spec.sources.iter().find(|source| source.alias == alias)?;
            let source = SourceRef::new(&source.kind, &source.namespace, &source.name);
            let (from, to, exclude) = (from.to_owned(), to.to_owned(), copy.exclude.clone());
            Some(Self {
                source: source.seen_from(namespace),
                from,
                to,
                exclude,
                is_optional: copy.optional,
            })
        };
        let artifacts = spec.artifacts.iter().filter_map(|artifact| {
            let steps = artifact.copy.iter().map(step).collect::<Option<_>>()?;
            Some((artifact.source(namespace), steps))
        });
        artifacts.collect()
    }

    pub(crate) fn out_of(&self, source: Checkout) -> CopyStep {
        CopyStep {
            source,
            from: self.from.clone(),
            to: self.to.clone(),
            exclude: self.exclude.clone(),
            is_optional: self.is_optional,
        }
    }
}

/// `open` gives the files of a source.
pub(super) fn generate(
    copies: &[CopyStep],
    open: impl Fn(&Checkout) -> Result<Arc<Tree>, String>,
) -> Result<Tree, String> {
    let mut artifact = Tree::of([]);
    for copy in copies {
        copy.run(&*open(&copy.source)?, &mut artifact)?;
    }
    Ok(artifact.rearranged())
}

impl CopyStep {
    fn run(&self, source: &Tree, artifact: &mut Tree) -> Result<(), String> {
        let from = path::within("", &self.from);
        let exclusions = Exclusions::new(&self.exclude, &from);
        let mut found = self.matches(source, &from);
        if is_glob(&from) {
            found.retain(|found| !exclusions.cover(found));
        }
        if found.is_empty() && !self.is_optional {
            return Err(format!("its ArtifactGenerator finds nothing to copy at `{}`", self.from));
        }
        for found in found {
            let full = path::child(&self.source.top, &found);
            let Some(top) = source.entry(&full) else { continue };
            if matches!(top, Entry::File(_)) && exclusions.cover(&found) {
                continue;
            }
            let destination = self.destination(&from, &found, top, artifact);
            artifact.insert(destination.clone(), top.clone());
            for (inner, entry) in source.entries_in(&full) {
                let below = path::below(&full, inner).unwrap_or(inner);
                let mut way = path::ancestors(below).filter(|step| !step.is_empty()).chain([below]);
                if !way.any(|step| exclusions.cover(&path::child(&found, step))) {
                    artifact.insert(path::child(&destination, below), entry.clone());
                }
            }
        }
        Ok(())
    }

    /// Each part of `from` matches one name, so `**` means the same as `*`.
    fn matches(&self, source: &Tree, from: &str) -> Vec<String> {
        if !is_glob(from) {
            let exists = source.entry(&path::child(&self.source.top, from)).is_some();
            return exists.then(|| from.to_owned()).into_iter().collect();
        }
        let Some(parts) = from.split('/').map(Glob::new).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        let fits = |path: &&str| {
            path.split('/').count() == parts.len()
                && path.split('/').zip(&parts).all(|(name, part)| part.matches(name))
        };
        source
            .entries_in(&self.source.top)
            .filter_map(|(path, _)| path::below(&self.source.top, path))
            .filter(fits)
            .map(str::to_owned)
            .collect()
    }

    fn destination(&self, from: &str, found: &str, entry: &Entry, artifact: &Tree) -> String {
        let to = path::within("", &self.to);
        if is_glob(from) {
            // `dir/**` copies what is in the folder; any other glob keeps the whole path.
            let inside = from.strip_suffix("/**").and_then(|folder| path::below(folder, found));
            return path::child(&to, inside.unwrap_or(found));
        }
        let is_renamed =
            matches!(entry, Entry::File(_)) && !self.to.ends_with('/') && !artifact.is_folder(&to);
        if is_renamed { to } else { path::child(&to, path::name(found)) }
    }
}

fn is_glob(from: &str) -> bool {
    from.contains(['*', '?', '[', ']'])
}

struct Exclusions {
    patterns: Vec<GlobSet>,
    /// `from`, up to its first wildcard.
    base: String,
}

impl Exclusions {
    fn new(patterns: &[String], from: &str) -> Self {
        Self {
            patterns: patterns.iter().filter_map(|own| path::pattern(own)).collect(),
            base: from.split('/').take_while(|part| !is_glob(part)).join("/"),
        }
    }

    fn cover(&self, path: &str) -> bool {
        let spellings = [path, path::below(&self.base, path).unwrap_or(path), path::name(path)];
        self.patterns.iter().any(|pattern| spellings.iter().any(|text| pattern.is_match(text)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copied(from: &str, to: &str, exclude: &[&str]) -> Result<String, String> {
        let files =
            ["apps/a.yaml", "apps/web/b.yaml", "apps/web/old/c.yaml"].map(|path| (path, ""));
        let copy = CopyStep {
            source: Checkout::default(),
            from: from.to_owned(),
            to: to.to_owned(),
            exclude: exclude.iter().map(ToString::to_string).collect(),
            is_optional: false,
        };
        let artifact = generate(&[copy], |_| Ok(Tree::of_texts(&files).into()))?;
        Ok(artifact.files_in("").map(|(path, _)| path).join(" "))
    }

    #[test]
    fn copies_land_where_source_watcher_puts_them() {
        for (from, to, exclude, expected) in [
            ("apps/**", "x/", &[][..], "x/a.yaml x/web/b.yaml x/web/old/c.yaml"),
            ("apps/**", "", &["old"], "a.yaml web/b.yaml"),
            ("apps/**", "", &["web/*.yaml"], "a.yaml web/old/c.yaml"),
            ("apps/w*", "", &[], "apps/web/b.yaml apps/web/old/c.yaml"),
            ("apps/**/*.yaml", "", &[], "apps/web/b.yaml"),
            ("apps/web/old/", "x", &[], "x/old/c.yaml"),
            ("apps/a.yaml", "x/", &[], "x/a.yaml"),
            ("apps/a.yaml", "z.yaml", &[], "z.yaml"),
        ] {
            assert_eq!(copied(from, to, exclude).unwrap(), expected, "{from}");
        }
    }

    #[test]
    fn a_copy_that_finds_nothing_fails_the_artifact() {
        for (from, exclude) in [("gone", &[][..]), ("gone/**", &[]), ("apps/*.yaml", &["a.yaml"])] {
            assert!(copied(from, "", exclude).unwrap_err().contains(from));
        }
    }
}
