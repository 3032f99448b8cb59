//! One build: what a Flux Kustomization applies.

use std::sync::Arc;

use indexmap::IndexMap;
use krm_fn::{Fields, Node, Source, Stream};

use super::additions::Additions;
use super::origin::{Origin, Origins};
use super::sources::{Mount, is_generator};
use super::stage::{Failure, Footprint, home_of};
use super::substitute::Substitution;
use super::{Kustomize, Tree, path};
use crate::error::parse_yaml;
use crate::finding::Finding;
use crate::flux::{self, Id, Object};

/// All that decides a build, but for the files.
#[derive(Debug, Clone)]
pub(crate) struct Job {
    /// The Kustomization that asks for it. The bootstrap folder may have none.
    pub(crate) owner: Option<Id>,
    pub(super) mount: Mount,
    pub(super) path: String,
    pub(super) additions: Additions,
    pub(super) substitution: Substitution,
}

#[derive(Debug)]
pub(crate) struct Output {
    /// The folder of the repository that was built. An artifact can piece one together that has none.
    pub(crate) folder: Option<String>,
    pub(crate) manifests: Vec<Manifest>,
    pub(super) generators: Vec<Stream>,
    /// All that kustomize wrote.
    pub(crate) stream: Stream,
}

/// A HelmRelease or a Kustomization in a build.
#[derive(Debug)]
pub(crate) struct Manifest {
    /// Its id and its text before substitution, which is when patches see it.
    pub(crate) raw_id: Id,
    pub(crate) raw_text: String,
    pub(crate) object: Object,
    pub(crate) origin: Option<Origin>,
    pub(super) findings: Vec<Finding>,
    /// A Kustomization after substitution.
    pub(super) resolved: Option<Stream>,
}

impl Job {
    pub(super) fn for_entry(entry: &str, vars: &IndexMap<String, String>) -> Self {
        let substitution = Substitution::new(vars, None);
        Self {
            owner: None,
            mount: Mount::Folder(String::new()),
            path: entry.to_owned(),
            additions: Additions::default(),
            substitution,
        }
    }

    pub(super) fn new(
        owner: &Id,
        spec: Node<'_>,
        mount: Mount,
        vars: &IndexMap<String, String>,
    ) -> Self {
        Self {
            owner: Some(owner.clone()),
            mount,
            path: spec.text_at(&["path"]).unwrap_or_default().to_owned(),
            additions: Additions::of(spec),
            substitution: Substitution::new(vars, spec.get("postBuild")),
        }
    }

    pub(super) fn has_unresolved_path(&self) -> bool {
        self.path.contains("${")
            || self.additions.components().any(|component| component.contains("${"))
    }

    pub(super) fn run(
        &self,
        kustomize: &Kustomize,
        repository: &Arc<Tree>,
        wave_keys: &[String],
    ) -> (Result<Output, Failure>, Footprint) {
        let (tree, path) = self.mount.open(repository, &self.path);
        let Some(folder) = tree.folder(&path) else {
            let cause = format!(
                "its path `{}` is not a folder of the repository; if its source holds a subfolder, say so with --source NAME=DIR",
                path::show(&path)
            );
            return (Err(Failure::new(cause)), Footprint::default());
        };
        let (text, footprint) = kustomize.build(&tree, &folder, &self.additions);
        (text.and_then(|text| self.read(text, &tree, &folder, wave_keys)), footprint)
    }

    fn read(
        &self,
        text: String,
        tree: &Tree,
        folder: &str,
        wave_keys: &[String],
    ) -> Result<Output, Failure> {
        let parse = |name: &str, text, fields| {
            parse_yaml(Source::new(name, text), fields).map_err(Failure::new)
        };
        let (some_fields, all_fields) = (flux::fields(), Fields::all());
        let stream = parse("the output of kustomize", text, &some_fields)?;
        let mut origins = Origins::new(tree, folder, wave_keys);
        let (mut manifests, mut generators) = (Vec::new(), Vec::new());
        for item in stream
            .items()
            .into_iter()
            .filter(|item| flux::kind_of(*item).is_some() || is_generator(*item))
        {
            let mut raw_text = stream.source().text()[item.span()].to_owned();
            raw_text.extend((!raw_text.ends_with('\n')).then_some('\n'));
            let name = format!(
                "{} after substitution",
                item.text_at(&["metadata", "name"]).unwrap_or_default()
            );
            let resolved = parse(&name, self.substitution.apply(item, &raw_text), &all_fields)?;
            let mut raw_findings = Vec::new();
            let Some(raw) = flux::read_object(item, wave_keys, &mut raw_findings) else {
                generators.push(resolved);
                continue;
            };
            let mut findings = Vec::new();
            let object = resolved
                .documents()
                .next()
                .and_then(|item| flux::read_object(item, wave_keys, &mut findings));
            let mut object = object.ok_or_else(|| {
                Failure::new(format!("substitution leaves {} without a name", raw.id))
            })?;
            // Substitution turns a wave of "${N}" into a bare number, which the API server rejects.
            if object.marks.waves.len() > raw.marks.waves.len() {
                findings = raw_findings;
            }
            let origin = origins.locate(item, &raw, &mut object, &mut findings);
            let resolved = (object.id.kind == flux::Kind::Kustomization).then_some(resolved);
            manifests.push(Manifest {
                raw_id: raw.id,
                raw_text,
                object,
                origin,
                findings,
                resolved,
            });
        }
        Ok(Output { folder: home_of(tree, folder), manifests, generators, stream })
    }
}

impl Manifest {
    /// The `spec` of a Kustomization.
    pub(super) fn spec(&self) -> Option<Node<'_>> {
        self.resolved.as_ref()?.documents().next()?.get("spec")
    }
}
