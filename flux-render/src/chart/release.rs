//! One release, from its manifest to what its chart renders.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use krm_fn::{Node, Value};
use serde::{Deserialize, Serialize};

use super::api_tests::{deny_removed_versions, group_in, named_in};
use super::helm::{ChartInput, Templater};
use super::manifests::{PostRendering, Summaries, Summarized};
use super::packages::{Package, Packages};
use super::stand_ins::StandIns;
use super::values::Values;
use crate::artifact::Snapshot;
use crate::build::{Builder, Failure, Fault};
use crate::manifest::{ReleaseSpec, spec_of};
use crate::render::{Neighbours, RenderedChart, Resource};
use crate::scratch;
use crate::store::{Store, digest};

/// All that is kept of a render.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Outcome {
    objects: Vec<Summarized>,
    optional_groups: Vec<String>,
}

/// What all renders of a run share.
pub(super) struct RenderTools {
    pub(super) templater: Arc<dyn Templater>,
    pub(super) builder: Arc<dyn Builder>,
    pub(super) packages: Packages,
    pub(super) store: Option<Store>,
    pub(super) summaries: Summaries,
}

/// A release that is ready to be rendered.
pub(super) struct Install {
    pub(super) release: Arc<Resource>,
    pub(super) package: Arc<Package>,
    /// With a stand-in for each secret.
    values: Value,
    is_a_guess: bool,
    has_stand_ins: bool,
    /// The APIs that its chart may test for. See [`ApiTests`](super::api_tests::ApiTests).
    pub(super) named_apis: BTreeSet<String>,
    spec: ReleaseSpec,
    patches: Vec<Value>,
}

impl Install {
    pub(super) fn new(
        release: &Arc<Resource>,
        package: Arc<Package>,
        cluster: &Neighbours<'_>,
        snapshot: &Snapshot,
        packages: &Packages,
    ) -> Result<Self, Failure> {
        let mut values = Values::of(release, cluster);
        let (is_a_guess, mut has_stand_ins) = (values.is_a_guess(release), false);
        if values.may_hold_secret() {
            let chart = packages.files(&package)?;
            let is_a_name = |text: &str| cluster.has_name(text) || snapshot.names_folders(text);
            let mut stand_ins = StandIns::new(&chart, &is_a_name);
            values = Values::with_stand_ins(release, cluster, &mut stand_ins);
            has_stand_ins = stand_ins.has_replaced_any();
        }
        let (item, release) = (release.item(), Arc::clone(release));
        let renderers = item.at(&["spec", "postRenderers"]).into_iter().flat_map(Node::items);
        let patches =
            renderers.filter_map(|renderer| patches_of(renderer.get("kustomize")?)).collect();
        let (spec, values) = (spec_of(item), values.merged);
        let mut named_apis = package.facts.api_tests.named.clone();
        if package.facts.api_tests.is_indirect {
            named_apis.extend(named_in(&values.to_string()));
        }
        Ok(Self { release, package, values, is_a_guess, has_stand_ins, named_apis, spec, patches })
    }

    /// `apis` are the APIs that the chart tests for and the cluster will have. The `late` ones
    /// among them may be missing at first.
    pub(super) fn render(
        &self,
        apis: &[String],
        late: &[String],
        tools: &RenderTools,
    ) -> Result<RenderedChart, Failure> {
        let (key, store) = (self.key(apis, tools), tools.store.as_ref());
        let outcome = match store.and_then(|store| store.load(&key)) {
            Some(outcome) => outcome,
            None => {
                let outcome = self.render_uncached(apis, late, tools)?;
                store.iter().for_each(|store| store.keep(&key, &outcome));
                outcome
            }
        };
        let resource = |Summarized { stage, text, .. }: Summarized| {
            Some((stage, Resource::summary_in_chart(&text, &self.release)?))
        };
        let kustomizations = outcome.objects.iter().flat_map(|object| &object.kustomizations);
        let flux_objects = outcome.objects.iter().filter(|_| !self.is_a_guess).filter_map(|own| {
            Resource::in_chart(own.flux_object.as_ref()?, &self.release).map(Arc::new)
        });
        Ok(RenderedChart {
            flux_objects: flux_objects.collect(),
            kustomizations: kustomizations.cloned().collect(),
            definitions: outcome.objects.iter().filter_map(|own| own.definition.clone()).collect(),
            release: Arc::clone(&self.release),
            namespace: self.names().1,
            resources: outcome.objects.into_iter().filter_map(resource).collect(),
            optional_groups: outcome.optional_groups,
            is_a_guess: self.is_a_guess,
            is_downloaded: self.package.is_downloaded,
        })
    }

    fn key(&self, apis: &[String], tools: &RenderTools) -> String {
        let settings =
            (self.names(), apis, &self.spec.install.crds, &self.spec.post_render_strategy);
        let settings = format!("{settings:?} {:?} {}", self.patches, self.values.to_flow());
        let versions =
            [env!("CARGO_PKG_VERSION"), tools.summaries.version, tools.templater.version()];
        digest(
            versions.into_iter().chain([&*self.package.facts.digest, &settings]).map(str::as_bytes),
        )
    }

    fn render_uncached(
        &self,
        apis: &[String],
        late: &[String],
        tools: &RenderTools,
    ) -> Result<Outcome, Failure> {
        let mut input = self.input(apis, tools)?;
        let objects = self.template(&input, tools)?;
        let uses =
            |objects: &[Summarized], group: &str| objects.iter().any(|own| own.group == group);
        let used: BTreeSet<_> =
            late.iter().map(|api| group_in(api)).filter(|group| uses(&objects, group)).collect();
        if used.is_empty() {
            return Ok(Outcome { objects, optional_groups: Vec::new() });
        }
        // Render it without those groups. If that fails, Flux retries the install, so nothing is
        // lost.
        input.apis.retain(|api| !used.contains(group_in(api)));
        let without = match self.template(&input, tools) {
            Err(failure) if failure.fault != Fault::Tool => objects.clone(),
            outcome => outcome?,
        };
        let is_lost = |group: &&str| !uses(&without, group);
        Ok(Outcome {
            optional_groups: used.into_iter().filter(is_lost).map(Into::into).collect(),
            objects,
        })
    }

    fn input(&self, apis: &[String], tools: &RenderTools) -> Result<ChartInput, Failure> {
        let mut files = tools.packages.files(&self.package)?;
        deny_removed_versions(&mut files, apis);
        let ((name, namespace), values) = (self.names(), self.values.to_string());
        Ok(ChartInput { files: files.by_path, name, namespace, values, apis: apis.to_vec() })
    }

    fn template(
        &self,
        input: &ChartInput,
        tools: &RenderTools,
    ) -> Result<Vec<Summarized>, Failure> {
        let folder = scratch::folder().map_err(Failure::of_scratch)?;
        let output = folder.path().join("manifests.yaml");
        tools.templater.template(input, &output).map_err(|mut failure| {
            if self.has_stand_ins && failure.fault != Fault::Tool {
                failure.cause += " (its secret values were replaced by stand-ins)";
            }
            failure
        })?;
        let post_rendering = PostRendering {
            namespace: &input.namespace,
            skips_crds: self.spec.install.crds == "Skip",
            patches: &self.patches,
            given: &self.release.secrets,
            patches_hooks: self.spec.post_render_strategy != "nohooks",
            builder: &*tools.builder,
            summaries: tools.summaries,
        };
        post_rendering.read(&output)
    }

    fn names(&self) -> (String, String) {
        self.spec.helm_names(self.release.id.as_ref().expect("a release has an id"))
    }
}

/// Only the text and the target of each patch, so that none can name a file.
fn patches_of(kustomize: Node<'_>) -> Option<Value> {
    let inline = |patch: Node<'_>| {
        let mut copy = Value::map([("patch", patch.text_at(&["patch"])?.into())]);
        patch
            .get("target")
            .into_iter()
            .flat_map(Value::copy_of)
            .for_each(|target| copy.insert("target", target));
        Some(copy)
    };
    let patches = kustomize.get("patches")?.items().filter_map(inline).collect_vec();
    (!patches.is_empty()).then_some(Value::List(patches))
}
