//! What Kustomizations reach, judged from their files alone, with no cluster and no kustomize.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use globset::GlobBuilder;
use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream};
use regex::Regex;

use super::artifact::{Artifact, Checkout, CopySpec};
use super::build::{Additions, Footprint, Stage};
use super::job::Target;
use super::sources::NamedSources;
use super::{File, Snapshot};
use crate::finding::Site;
use crate::flux::{self, Id, Kind, SourceRef};

/// A Kustomization as a file has it, which some cluster may apply.
pub(super) struct Written {
    pub(super) id: Id,
    pub(super) file: String,
    pub(super) site: Site,
    pub(super) is_remote: bool,
    pub(super) source: Option<SourceRef>,
    /// What it builds if its source is this repository. Its folder may hold variables.
    pub(super) targets: Vec<Target>,
}

pub(super) struct Outline<'a> {
    snapshot: &'a Snapshot,
    named: &'a [NamedSources],
    own_sources: &'a HashSet<String>,
    generated: HashMap<String, Vec<Artifact>>,
    /// Each file that could not be read, with the cause.
    pub(super) unreadable: Vec<(String, String)>,
}

impl<'a> Outline<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot,
        named: &'a [NamedSources],
        own_sources: &'a HashSet<String>,
    ) -> Self {
        Self { snapshot, named, own_sources, generated: HashMap::new(), unreadable: Vec::new() }
    }

    pub(super) fn kustomizations_in<'f>(
        &mut self,
        files: impl Iterator<Item = &'f File>,
    ) -> Vec<Written> {
        let streams = files.filter_map(|file| self.parse(file)).collect_vec();
        let items = streams.iter().flat_map(Stream::items).collect_vec();
        for (source, copies) in items.iter().flat_map(|item| CopySpec::all_of(*item)) {
            let copy = |copy: &CopySpec| {
                copy.out_of(self.checkouts(&copy.source.name).pop().unwrap_or_default())
            };
            let artifact = Artifact::Generated(copies.iter().map(copy).collect());
            self.generated.entry(source.name).or_default().push(artifact);
        }
        items.into_iter().filter_map(|item| self.written(item)).collect()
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

    fn written(&self, item: Node<'_>) -> Option<Written> {
        let object = flux::read_object(item, &[], &mut Vec::new())?;
        let spec = item.get("spec").filter(|_| object.id.kind == Kind::Kustomization)?;
        // Only a whole Kustomization builds the top of its source; the others are patches.
        let is_whole = spec.get("prune").is_some() && spec.get("interval").is_some();
        let path = spec.text_at(&["path"]).or(is_whole.then_some(""))?;
        let source = object.source.as_ref().map_or("", |source| &source.name);
        let mut artifacts = self.generated.get(source).cloned().unwrap_or_default();
        artifacts.extend(self.checkouts(source).into_iter().map(Artifact::Checkout));
        // Another cluster may know this repository by another name, or leave the name to a patch.
        if artifacts.is_empty() && !Artifact::default().folder(path).is_empty() {
            artifacts.push(Artifact::default());
        }
        let target = |artifact: Artifact| Target {
            folder: artifact.folder(path),
            artifact,
            additions: Additions::of(spec),
            secrets: Vec::new(),
        };
        Some(Written {
            file: item.stream().source().name().to_owned(),
            site: spec.get("path").map_or(object.site, Site::of),
            is_remote: spec.get("kubeConfig").is_some(),
            targets: artifacts.into_iter().unique().map(target).collect(),
            source: object.source,
            id: object.id,
        })
    }

    /// The folders that a target may mean: a variable stands for any name.
    pub(super) fn folders(&self, target: &Target) -> Vec<String> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{[^}]*\}").expect("the pattern is valid"));
        let Ok(tree) = self.snapshot.open(&target.artifact) else { return Vec::new() };
        if !target.folder.contains("${") {
            return Vec::from_iter(tree.is_folder(&target.folder).then(|| target.folder.clone()));
        }
        let pattern = VARIABLE.split(&target.folder).map(globset::escape).join("*");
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

    /// All that a target reaches from one of its folders, whether or not it builds.
    pub(super) fn footprint(&self, target: &Target, folder: &str) -> Footprint {
        let Ok(tree) = self.snapshot.open(&target.artifact) else { return Footprint::default() };
        Stage::new(&tree, None, false).input(folder, &target.additions, false).1
    }
}
