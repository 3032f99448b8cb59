//! From Helm's output to the summary of each object that an install applies.

use std::io::{BufRead, BufReader};
use std::path::Path;

use krm_fn::{Fields, Node, Source, Stream, Value};
use serde::{Deserialize, Serialize};

use super::flux_objects::without_values;
use super::served::Definition;
use crate::build::{Builder, Failure, Fault, Input, build_with_stand_ins};
use crate::manifest::{Header, MadeKustomization};
use crate::render::ChartStage;

const MAX_BYTES: u64 = 64 << 20;
/// With `keep`, Helm leaves an object in the cluster when it leaves the release.
const POLICY: &str = "helm.sh/resource-policy";

/// What is kept of a rendered object. The rest, and so every value, is dropped at once.
#[derive(Clone, Copy)]
pub struct Summaries {
    /// It has to change whenever [`Self::of`] does.
    pub version: &'static str,
    /// From an object and its namespace to its [`Resource::summary`](crate::Resource::summary).
    pub of: fn(Node<'_>, &str) -> Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Summarized {
    pub(super) stage: ChartStage,
    pub(super) group: String,
    /// Its header and its summary, as YAML.
    pub(super) text: String,
    /// If it is an object of Flux: all of it but its values, as YAML.
    pub(super) flux_object: Option<String>,
    pub(super) kustomizations: Vec<MadeKustomization>,
    pub(super) definition: Option<Definition>,
}

/// What helm-controller does to Helm's output before it applies it.
pub(super) struct PostRendering<'a> {
    pub(super) namespace: &'a str,
    pub(super) skips_crds: bool,
    /// The `patches` of each post-renderer, in order.
    pub(super) patches: &'a [Value],
    /// The values in the patches that came from `--var`, and may be a Secret's.
    pub(super) given: &'a [String],
    pub(super) patches_hooks: bool,
    pub(super) builder: &'a dyn Builder,
    pub(super) summaries: Summaries,
}

impl PostRendering<'_> {
    /// Without a post-renderer, only one document at a time is in memory.
    pub(super) fn read(&self, output: &Path) -> Result<Vec<Summarized>, Failure> {
        let file = fs_err::File::open(output).map_err(Failure::of_scratch)?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
            return Err(format!("it renders over the limit of {} MiB", MAX_BYTES >> 20).into());
        }
        let (mut summarized, mut to_patch) = (Vec::new(), String::new());
        for_each_document(BufReader::new(file), |text, is_in_crds| {
            if is_in_crds && self.skips_crds {
                return Ok(());
            }
            let mut found = self.summaries_in(text, is_in_crds)?;
            let is_patched = |one: &Summarized| {
                one.stage == ChartStage::Manifest
                    || one.stage == ChartStage::Hook && self.patches_hooks
            };
            if !self.patches.is_empty() && found.iter().any(is_patched) {
                to_patch.extend(["---\n", text]);
            } else {
                summarized.append(&mut found);
            }
            Ok(())
        })?;
        if to_patch.is_empty() {
            return Ok(summarized);
        }
        for patches in self.patches {
            to_patch = self.patched(to_patch, patches)?;
        }
        for_each_document(to_patch.as_bytes(), |text, _| {
            summarized.extend(self.summaries_in(text, false)?);
            Ok(())
        })?;
        Ok(summarized)
    }

    fn patched(&self, manifests: String, patches: &Value) -> Result<String, Failure> {
        let listing = Value::map([
            ("resources", Value::List(vec!["chart.yaml".into()])),
            ("patches", patches.clone()),
        ]);
        let files = [("kustomization.yaml", listing.to_string()), ("chart.yaml", manifests)];
        let files = files.map(|(name, text)| (name.to_owned(), text.into_bytes().into())).into();
        // A chart can make up a password, and write it anywhere.
        let input = Input { files, is_confidential: true, ..Input::default() };
        let built =
            build_with_stand_ins(self.builder, &input, self.given).map_err(
                |failure| match failure.fault {
                    Fault::Tool => failure,
                    _ => "kustomize cannot run its post-renderer".into(),
                },
            )?;
        Ok(built.iter().flat_map(|object| ["---\n", &object.text]).collect())
    }

    fn summaries_in(&self, text: &str, is_in_crds: bool) -> Result<Vec<Summarized>, Failure> {
        let stream = Stream::parse(Source::new("", text), &Fields::all());
        let stream = stream.map_err(|_| "it renders something that is not YAML")?;
        let summary = |item: Node<'_>| {
            let Header { group, kind, namespace, name } = Header::of(item);
            // helm-controller drops all else from that folder.
            if is_in_crds && kind != "CustomResourceDefinition" {
                return None;
            }
            let namespace = if namespace.is_empty() { self.namespace } else { namespace };
            let mut metadata = Value::map([("name", name.into()), ("namespace", namespace.into())]);
            if item.annotation(POLICY).is_some_and(|own| own.trim().eq_ignore_ascii_case("keep")) {
                metadata.insert("annotations", Value::map([(POLICY, "keep".into())]));
            }
            let kept = Value::map([
                ("apiVersion", item.text_at(&["apiVersion"])?.into()),
                ("kind", kind.into()),
                ("metadata", metadata),
                ("summary", (self.summaries.of)(item, namespace)),
            ]);
            let stage = if is_in_crds { ChartStage::CrdsFolder } else { stage_of(item)? };
            let kustomizations = MadeKustomization::all_of(item, namespace);
            Some(Summarized {
                stage,
                group: group.into(),
                text: kept.to_flow(),
                flux_object: without_values(item, namespace),
                kustomizations,
                definition: Definition::of(item),
            })
        };
        Ok(stream.items().into_iter().filter_map(summary).collect())
    }
}

/// A hook for a test, an upgrade or a deletion has no part in an install.
fn stage_of(item: Node<'_>) -> Option<ChartStage> {
    let Some(events) = item.annotation("helm.sh/hook") else { return Some(ChartStage::Manifest) };
    events.split(',').any(|event| event.trim().ends_with("-install")).then_some(ChartStage::Hook)
}

/// Calls `take` with each document, and whether it is from a `crds` folder. Helm names a file only
/// above its first document.
fn for_each_document(
    reader: impl BufRead,
    mut take: impl FnMut(&str, bool) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (mut document, mut is_in_crds) = (String::new(), false);
    for line in reader.split(b'\n') {
        let line = line.map_err(Failure::of_scratch)?;
        let line = String::from_utf8_lossy(&line);
        if line
            .strip_prefix("---")
            .is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\r']))
        {
            take(&std::mem::take(&mut document), is_in_crds)?;
            continue;
        }
        if let Some(file) = line.strip_prefix("# Source: ").filter(|_| document.is_empty()) {
            is_in_crds =
                !file.contains("/templates/") && file.split('/').any(|part| part == "crds");
        }
        document.extend([&*line, "\n"]);
    }
    take(&document, is_in_crds)
}
