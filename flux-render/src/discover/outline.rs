//! What Kustomizations reach, judged from their files alone, with no cluster and no kustomize.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use globset::GlobBuilder;
use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream};
use regex::Regex;

use crate::artifact::{Artifact, Checkout, CopySpec, NamedSources, Snapshot};
use crate::build::{Additions, Footprint, Recipe, Stage};
use crate::manifest::{CommonSpec, Id, Kind, KustomizationSpec, spec_of};
use crate::site::Site;
use crate::tree::File;

/// A Kustomization as a file has it, which some cluster may apply.
pub(crate) struct Sketch {
    pub(crate) id: Id,
    pub(crate) file: String,
    pub(crate) site: Site,
    pub(crate) is_remote: bool,
    /// What it builds if its source is this repository. Its folder may hold variables.
    pub(crate) recipes: Vec<Recipe>,
}

pub(crate) struct Outline<'a> {
    snapshot: &'a Snapshot,
    named: &'a [NamedSources],
    own_sources: HashSet<String>,
    generated: HashMap<String, Vec<Artifact>>,
    /// Each file that could not be read, with the cause.
    pub(crate) unreadable: Vec<(String, String)>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(
        snapshot: &'a Snapshot,
        named: &'a [NamedSources],
        own_sources: HashSet<String>,
    ) -> Self {
        Self { snapshot, named, own_sources, generated: HashMap::new(), unreadable: Vec::new() }
    }

    pub(crate) fn kustomizations_in<'f>(
        &mut self,
        files: impl Iterator<Item = &'f File>,
    ) -> Vec<Sketch> {
        let streams = files.filter_map(|file| self.parse(file)).collect_vec();
        let items = streams.iter().flat_map(Stream::items).collect_vec();
        for (source, copies) in items.iter().flat_map(|item| CopySpec::all_of(*item)) {
            let copy = |copy: &CopySpec| {
                copy.out_of(self.checkouts(&copy.source.name).pop().unwrap_or_default())
            };
            let artifact = Artifact::Generated(copies.iter().map(copy).collect());
            self.generated.entry(source.name).or_default().push(artifact);
        }
        items.into_iter().filter_map(|item| self.sketch(item)).collect()
    }

    /// A file that is not YAML builds nowhere, so it leads nowhere.
    fn parse(&mut self, file: &File) -> Option<Stream> {
        let bytes = file
            .bytes()
            .map_err(|error| self.unreadable.push((file.path.clone(), error.to_string())))
            .ok()?;
        let text = String::from_utf8_lossy(&bytes);
        if !text.contains(Kind::Kustomization.group()) && !text.contains("ArtifactGenerator") {
            return None;
        }
        Stream::parse(Source::new(&file.path, text), &Fields::all()).ok()
    }

    fn checkouts(&self, source: &str) -> Vec<Checkout> {
        let folders = self.named.iter().filter_map(|named| named.folder(source));
        let whole = self.own_sources.contains(source).then_some("");
        whole.into_iter().chain(folders).unique().map(|top| Checkout::default().at(top)).collect()
    }

    pub(crate) fn sketch(&self, item: Node<'_>) -> Option<Sketch> {
        let id = Id::of(item).filter(|id| id.kind == Kind::Kustomization)?;
        let (common, spec): (CommonSpec, KustomizationSpec) = (spec_of(item), spec_of(item));
        // Only a whole Kustomization builds the top of its source; the others are patches.
        let is_whole = spec.prune.is_some() && !common.interval.is_empty();
        let path = spec.path.as_ref().map(|path| &*path.value).or(is_whole.then_some(""))?;
        let source = spec.source_ref.as_ref().map_or("", |source| &source.name);
        let mut artifacts = self.generated.get(source).cloned().unwrap_or_default();
        artifacts.extend(self.checkouts(source).into_iter().map(Artifact::Checkout));
        // Another cluster may know this repository by another name, or leave the name to a patch.
        if artifacts.is_empty() && !Artifact::default().folder(path).is_empty() {
            artifacts.push(Artifact::default());
        }
        let recipe = |artifact: Artifact| Recipe {
            folder: artifact.folder(path),
            artifact,
            additions: Additions::of(item),
            secrets: Vec::new(),
        };
        Some(Sketch {
            file: item.stream().source().name().to_owned(),
            site: spec.path.as_ref().and_then(|path| path.site_in(item)).unwrap_or(Site::of(item)),
            is_remote: common.kube_config.is_some(),
            recipes: artifacts.into_iter().unique().map(recipe).collect(),
            id,
        })
    }

    /// The folders that a recipe may mean: a variable stands for any name.
    pub(crate) fn folders(&self, recipe: &Recipe) -> Vec<String> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{[^}]*\}").expect("the pattern is valid"));
        let Ok(tree) = self.snapshot.open(&recipe.artifact) else { return Vec::new() };
        if !recipe.folder.contains("${") {
            return Vec::from_iter(tree.is_folder(&recipe.folder).then(|| recipe.folder.clone()));
        }
        let pattern = VARIABLE.split(&recipe.folder).map(globset::escape).join("*");
        let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).build() else {
            return Vec::new();
        };
        let glob = glob.compile_matcher();
        let paths = tree.entries_in("").map(|(path, _)| path);
        paths
            .filter(|path| tree.is_folder(path) && glob.is_match(path))
            .map(str::to_owned)
            .collect()
    }

    /// All that a recipe reaches from one of its folders, whether or not it builds.
    pub(crate) fn footprint(&self, recipe: &Recipe, folder: &str) -> Footprint {
        let Ok(tree) = self.snapshot.open(&recipe.artifact) else { return Footprint::default() };
        Stage::new(&tree, None, false).input(folder, &recipe.additions, false).1
    }
}
