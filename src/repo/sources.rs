//! Which Flux sources are this repository, and what each of them holds.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use krm_fn::Node;

use super::{Tree, path};
use crate::config::ClusterSpec;
use crate::error::{Error, Result};
use crate::flux::SourceRef;

const BOOTSTRAP_SOURCE: &str = "flux-system";

/// What a source holds.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Mount {
    Folder(String),
    Artifact(Arc<[CopyRule]>),
}

/// One `copy` of an `ArtifactGenerator`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct CopyRule {
    /// The folder of the repository that `from` is relative to.
    top: String,
    from: String,
    to: String,
    exclude: Vec<String>,
}

#[derive(Debug, Clone)]
pub(super) struct Sources {
    named: Vec<(GlobMatcher, String)>,
    /// The user has not said which they are.
    pub(super) are_default: bool,
    artifacts: HashMap<(String, String), Mount>,
}

impl Sources {
    pub(super) fn new(cluster: &ClusterSpec, tree: &Tree) -> Result<Self> {
        let mut sources = Self {
            named: Vec::new(),
            are_default: cluster.sources.is_empty(),
            artifacts: HashMap::new(),
        };
        for (name, folder) in &cluster.sources {
            let fault = |fault| {
                Error::new(
                    format!("the source `{name}={folder}` {fault}"),
                    "write NAME or NAME=DIR, with DIR relative to the root",
                )
            };
            let folder = path::join("", folder).and_then(|folder| tree.folder(&folder));
            let folder = folder.ok_or_else(|| fault("names no folder of the repository"))?;
            sources.named.push((glob(name).ok_or_else(|| fault("is not a valid glob"))?, folder));
        }
        if sources.are_default {
            sources.add_whole(BOOTSTRAP_SOURCE);
        }
        Ok(sources)
    }

    /// Notes a source that is the whole repository.
    pub(super) fn add_whole(&mut self, name: &str) {
        self.named.extend(glob(&globset::escape(name)).map(|name| (name, String::new())));
    }

    pub(super) fn mount(&self, source: &SourceRef) -> Option<Mount> {
        let generated = || {
            self.artifacts
                .get(&(source.namespace.clone(), source.name.clone()))
                .filter(|_| source.kind == "ExternalArtifact")
        };
        self.folder(&source.name).map(Mount::Folder).or_else(|| generated().cloned())
    }

    fn folder(&self, name: &str) -> Option<String> {
        self.named
            .iter()
            .find(|(pattern, _)| pattern.is_match(name))
            .map(|(_, folder)| folder.clone())
    }

    pub(super) fn add_generator(&mut self, generator: Node<'_>) {
        let namespace = generator.text_at(&["metadata", "namespace"]).unwrap_or_default();
        for (name, mount) in self.artifacts_of(generator) {
            self.artifacts.insert((namespace.to_owned(), name), mount);
        }
    }

    /// The artifacts that a generator makes from this repository alone.
    pub(super) fn artifacts_of(&self, generator: Node<'_>) -> Vec<(String, Mount)> {
        let list = |field| generator.at(&["spec", field]).into_iter().flat_map(Node::items);
        let rule = |copy: Node<'_>| {
            let (alias, from) = copy.text_at(&["from"])?.strip_prefix('@')?.split_once('/')?;
            let source =
                list("sources").find(|source| source.text_at(&["alias"]) == Some(alias))?;
            let exclude =
                copy.get("exclude").into_iter().flat_map(Node::items).filter_map(Node::text);
            let rule = CopyRule {
                top: self.folder(source.text_at(&["name"])?)?,
                from: from.trim_start_matches("./").to_owned(),
                to: copy.text_at(&["to"])?.strip_prefix("@artifact/")?.to_owned(),
                exclude: exclude.map(str::to_owned).collect(),
            };
            // On Windows, these two could lead out of the scratch folder.
            let is_portable = !rule.to.contains(['\\', ':']);
            (is_portable && copy.text_at(&["strategy"]) != Some("Extract")).then_some(rule)
        };
        let artifact = |artifact: Node<'_>| {
            let rules = artifact.get("copy")?.items().map(rule).collect::<Option<_>>()?;
            Some((artifact.text_at(&["name"])?.to_owned(), Mount::Artifact(rules)))
        };
        list("artifacts").filter_map(artifact).collect()
    }
}

pub(super) fn is_generator(item: Node<'_>) -> bool {
    item.text_at(&["kind"]) == Some("ArtifactGenerator")
        && item
            .text_at(&["apiVersion"])
            .is_some_and(|version| version.starts_with("source.extensions.fluxcd.io/"))
}

impl Mount {
    /// The tree to build in, and the folder in it that a Kustomization's `path` names.
    pub(super) fn open(&self, repository: &Arc<Tree>, path: &str) -> (Arc<Tree>, String) {
        match self {
            Self::Folder(top) => (Arc::clone(repository), path::within(top, path)),
            Self::Artifact(rules) => {
                let mut made =
                    repository.artifacts.lock().expect("no thread panics while it holds the lock");
                let tree = made
                    .entry(Arc::clone(rules))
                    .or_insert_with(|| Arc::new(generate(repository, rules)));
                (Arc::clone(tree), path::within("", path))
            }
        }
    }
}

fn generate(repository: &Tree, rules: &[CopyRule]) -> Tree {
    let mut files = BTreeMap::new();
    for rule in rules {
        let (from, to) = (rule.from.trim_end_matches('/'), path::within("", &rule.to));
        let pattern = glob(from).filter(|_| from.contains(['*', '?', '[', '{']));
        let excluded: Vec<_> = rule.exclude.iter().filter_map(|pattern| glob(pattern)).collect();
        let to_is_folder = to.is_empty()
            || rule.to.ends_with('/')
            || files.keys().any(|file: &String| path::below(&to, file).is_some());
        for full in repository.paths_in(&rule.top) {
            let inside = path::below(&rule.top, full).unwrap_or(full);
            let placed = match &pattern {
                // `dir/**` copies what is in the folder; any other glob keeps the whole path.
                Some(pattern) if pattern.is_match(inside) => from
                    .strip_suffix("/**")
                    .and_then(|folder| path::below(folder, inside))
                    .unwrap_or(inside),
                None if inside == from && !to_is_folder => "",
                None if inside == from || path::below(from, inside).is_some() => {
                    path::below(path::parent(from), inside).unwrap_or(inside)
                }
                _ => continue,
            };
            let is_excluded = excluded.iter().any(|pattern| {
                [inside, placed, path::name(inside)].iter().any(|name| pattern.is_match(name))
            });
            if let Some(file) = repository.file(full).filter(|_| !is_excluded) {
                files.insert(path::child(&to, placed), file.clone());
            }
        }
    }
    repository.rearranged(files)
}

pub(super) fn glob(pattern: &str) -> Option<GlobMatcher> {
    Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}
