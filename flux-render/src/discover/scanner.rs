//! Which files Kustomizations would build, judged from the files alone, without kustomize.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream};
use rayon::prelude::*;
use regex::Regex;

use crate::artifact::{Artifact, Checkout, CopySpec, NamedSources, Snapshot};
use crate::build::{Additions, Footprint, Input, Recipe, Stage};
use crate::manifest::{CommonSpec, Id, Kind, KustomizationSpec, MadeKustomization, spec_of};
use crate::path;
use crate::site::Site;
use crate::tree::{File, Tree};

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{[^}]*\}").expect("the pattern is valid"));

/// A Kustomization that some cluster may apply.
pub(crate) struct FoundKustomization {
    pub(crate) id: Id,
    pub(crate) file: String,
    pub(crate) site: Site,
    /// Whether it has a `kubeConfig`.
    pub(crate) is_remote: bool,
    /// Whether a FluxInstance makes it.
    pub(crate) is_sync: bool,
    /// What it builds if its source is this repository. Its folder may hold variables.
    pub(crate) recipes: Vec<Recipe>,
}

impl FoundKustomization {
    /// For one that was not read from its own file.
    pub(crate) fn at(self, site: &Site) -> Self {
        Self { site: site.clone(), ..self }
    }
}

/// Finds Kustomizations, and lists the files that they would build.
pub(crate) struct Scanner<'a> {
    snapshot: &'a Snapshot,
    named: &'a [NamedSources],
    own_sources: HashSet<String>,
    generated: HashMap<String, Vec<Artifact>>,
    /// Each file that could not be read, with the cause.
    pub(crate) unreadable: Vec<(String, String)>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(
        snapshot: &'a Snapshot,
        named: &'a [NamedSources],
        own_sources: HashSet<String>,
    ) -> Self {
        Self { snapshot, named, own_sources, generated: HashMap::new(), unreadable: Vec::new() }
    }

    /// Those that are written out in `files`.
    pub(crate) fn kustomizations_in<'f>(
        &mut self,
        files: impl Iterator<Item = &'f File>,
    ) -> Vec<FoundKustomization> {
        let streams = self.parse_all(files);
        let items = streams.iter().flat_map(|stream| stream.items());
        items.filter_map(|item| self.kustomization(item)).collect()
    }

    /// Those that are written out in `stream`, and those that its other objects make.
    pub(crate) fn all_in(&self, stream: &Stream) -> Vec<FoundKustomization> {
        let of_item = |item| self.kustomization(item).into_iter().chain(self.made_by(item));
        stream.items().into_iter().flat_map(of_item).collect()
    }

    /// Those that an object of another kind makes.
    pub(crate) fn made_by(&self, item: Node<'_>) -> Vec<FoundKustomization> {
        if Kind::of_item(item) == Some(Kind::Kustomization) {
            return Vec::new();
        }
        let site = Site::of(item.at(&["metadata", "name"]).unwrap_or(item));
        let all = MadeKustomization::all_of(item, "");
        let found = all.iter().filter_map(|made| self.of_made(made));
        found.map(|found| found.at(&site.clone().guarded())).collect()
    }

    pub(crate) fn of_made(&self, made: &MadeKustomization) -> Option<FoundKustomization> {
        let stream = Stream::parse(Source::new("", &*made.text), &Fields::all()).ok()?;
        let found = self.kustomization(stream.documents().next()?)?;
        Some(FoundKustomization { is_sync: made.is_sync, ..found })
    }

    /// Whether `text` may hold a Kustomization, what makes one, or what makes its artifact.
    pub(crate) fn may_lead_to_a_build(text: &str) -> bool {
        MadeKustomization::may_be_in(text) || text.contains("ArtifactGenerator")
    }

    /// The files that [may lead to a build](Self::may_lead_to_a_build). Flux cannot apply one that
    /// is not YAML, so that leads to none.
    pub(crate) fn parse_all<'f>(
        &mut self,
        files: impl Iterator<Item = &'f File>,
    ) -> Vec<Arc<Stream>> {
        let parse = |file: &File| {
            let bytes = file.bytes().map_err(|error| (file.path.clone(), error.to_string()))?;
            Ok(match String::from_utf8_lossy(&bytes) {
                text if !Self::may_lead_to_a_build(&text) => None,
                Cow::Borrowed(_) => file.parsed().ok(),
                // It still shows where a cluster is, whose build then says what is wrong with it.
                Cow::Owned(text) => {
                    Stream::parse(Source::new(&file.path, text), &Fields::all()).ok().map(Arc::new)
                }
            })
        };
        let outcomes: Vec<_> = files.collect_vec().into_par_iter().map(parse).collect();
        let (streams, unreadable): (Vec<_>, Vec<_>) = outcomes.into_iter().partition_result();
        self.unreadable.extend(unreadable);
        let streams = streams.into_iter().flatten().collect_vec();
        streams.iter().for_each(|stream| self.learn_artifacts(stream));
        streams
    }

    /// Notes what the ArtifactGenerators in `stream` make.
    pub(crate) fn learn_artifacts(&mut self, stream: &Stream) {
        for (source, copies) in stream.items().into_iter().flat_map(CopySpec::all_of) {
            let copy = |copy: &CopySpec| {
                copy.out_of(self.checkouts(&copy.source.name).pop().unwrap_or_default())
            };
            let artifact = Artifact::Generated(copies.iter().map(copy).collect());
            let known = self.generated.entry(source.name).or_default();
            if !known.contains(&artifact) {
                known.push(artifact);
            }
        }
    }

    fn checkouts(&self, source: &str) -> Vec<Checkout> {
        let folders = self.named.iter().filter_map(|named| named.folder(source));
        let whole = self.own_sources.contains(source).then_some("");
        whole.into_iter().chain(folders).unique().map(|top| Checkout::default().at(top)).collect()
    }

    /// `item`, if it is a Kustomization that names what it builds.
    pub(crate) fn kustomization(&self, item: Node<'_>) -> Option<FoundKustomization> {
        let id = Id::of(item).filter(|id| id.kind == Kind::Kustomization)?;
        let (common, spec): (CommonSpec, KustomizationSpec) = (spec_of(item), spec_of(item));
        // The template of a chart reads as YAML in which `{{ .Values.path }}` is a mapping.
        if item.at(&["spec", "path"]).is_some_and(Node::is_mapping) {
            return None;
        }
        // With no `path`, a complete Kustomization builds the top of its source. An incomplete one
        // is a patch.
        let is_whole = spec.prune.is_some() && !common.interval.is_empty();
        let path = spec.path.as_ref().map(|path| &*path.value).or(is_whole.then_some(""))?;
        let source = spec.source_ref.as_ref().map_or("", |source| &source.name);
        let mut artifacts = self.generated.get(source).cloned().unwrap_or_default();
        artifacts.extend(self.checkouts(source).into_iter().map(Artifact::Checkout));
        // Another cluster may know this repository by another name, or leave the name to a patch.
        // Then only the path ties it to this one, so a path of nothing but variables does not.
        let fixed_part = VARIABLE.replace_all(path, "");
        if artifacts.is_empty() && !Artifact::default().folder(&fixed_part).is_empty() {
            artifacts.push(Artifact::default());
        }
        let recipe = |artifact: Artifact| Recipe {
            folder: artifact.folder(path),
            artifact,
            additions: Additions::of(item),
            secrets: Vec::new(),
        };
        Some(FoundKustomization {
            file: item.stream().source().name().to_owned(),
            site: spec.path.as_ref().and_then(|path| path.site_in(item)).unwrap_or(Site::of(item)),
            is_remote: common.kube_config.is_some(),
            is_sync: false,
            recipes: artifacts.into_iter().unique().map(recipe).collect(),
            id,
        })
    }

    /// The folders that a recipe may build.
    pub(crate) fn folders(&self, recipe: &Recipe) -> Vec<String> {
        let tree = self.snapshot.open(&recipe.artifact);
        tree.map(|tree| folders_matching(&recipe.folder, &tree)).unwrap_or_default()
    }

    /// The files and folders that a recipe uses when it builds `folder`, even if that build would
    /// fail.
    pub(crate) fn footprint(&self, recipe: &Recipe, folder: &str) -> Footprint {
        self.stage(recipe, folder).1
    }

    /// The same, with the input for kustomize if every file is there.
    pub(crate) fn stage(&self, recipe: &Recipe, folder: &str) -> (Option<Input>, Footprint) {
        let Ok(tree) = self.snapshot.open(&recipe.artifact) else { return Default::default() };
        let (input, footprint) =
            Stage::new(&tree, None, false).input(folder, &recipe.additions, false);
        (input.ok(), footprint)
    }
}

/// The folders that a path may mean. A variable in it matches any name.
pub(super) fn folders_matching(folder: &str, tree: &Tree) -> Vec<String> {
    let Some((fixed_start, _)) = folder.split_once("${") else {
        return Vec::from_iter(tree.is_folder(folder).then(|| folder.to_owned()));
    };
    let pattern = VARIABLE.split(folder).map(globset::escape).join("*");
    let Some(glob) = path::pattern(&pattern) else { return Vec::new() };
    let paths = tree.entries_in(path::parent(fixed_start)).map(|(path, _)| path);
    paths.filter(|path| tree.is_folder(path) && glob.is_match(path)).map(str::to_owned).collect()
}
