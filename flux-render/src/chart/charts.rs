//! Rendering the charts of every cluster, each with the APIs that its cluster will have.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::api_tests::{group_in, is_stable};
use super::assembly::ValuesFiles;
use super::download::Downloader;
use super::helm::{Helm, Templater};
use super::location::Location;
use super::manifests::Summaries;
use super::packages::{NoRender, Packages};
use super::release::{Install, RenderTools};
use super::served::{Definition, ExpectedApi, ServedApis};
use crate::build::{Builder, Failure, Unread, UnreadPart};
use crate::error::Result;
use crate::manifest::{Kind, spec_of};
use crate::render::{ClusterId, MissingTool, Neighbours, RenderedChart, Rendering, Resource};
use crate::store::Store;

/// Raise the number whenever the same input would give a different entry.
const ARCHIVES: &str = "charts-2";
const RENDERS: &str = "renders-5";
/// Real charts come to rest in three rounds.
const MAX_ROUNDS: usize = 8;

/// What to do about charts.
pub struct ChartOptions {
    /// Whether those outside the repository are downloaded.
    pub may_download: bool,
    /// The folder in the user's cache, if anything is to be kept.
    pub cache: Option<&'static str>,
    /// What to keep of each object.
    pub summaries: Summaries,
    /// Whether a cluster serves an API group from the start.
    pub is_built_in: fn(&str) -> bool,
}

/// Renders charts, for any number of renderings.
pub struct Charts {
    /// `None` if Helm is not installed.
    tools: Option<RenderTools>,
    may_download: bool,
    is_built_in: fn(&str) -> bool,
}

/// A release, with the APIs of its last render and what came of that.
struct LastRender {
    cluster: ClusterId,
    install: Install,
    apis: Option<Vec<String>>,
    result: Option<Result<RenderedChart, Failure>>,
}

/// A release whose chart is available.
type Ready = (ClusterId, Install);
/// A release that has no render, and why.
type LeftOut = (ClusterId, Arc<Resource>, NoRender);

impl Charts {
    /// With the Helm on PATH, if there is one. `builder` runs post-renderers.
    pub fn new(options: &ChartOptions, builder: Arc<dyn Builder>) -> Self {
        let helm = Helm::find();
        let downloader = helm
            .as_ref()
            .filter(|_| options.may_download)
            .map(|helm| Downloader::new(helm.program.clone()));
        Self::with_tools(options, builder, helm.map(|helm| Arc::new(helm) as _), downloader)
    }

    /// With something else in the place of Helm. It downloads nothing.
    pub fn with_templater(
        options: &ChartOptions,
        builder: Arc<dyn Builder>,
        templater: Arc<dyn Templater>,
    ) -> Self {
        Self::with_tools(options, builder, Some(templater), None)
    }

    fn with_tools(
        options: &ChartOptions,
        builder: Arc<dyn Builder>,
        templater: Option<Arc<dyn Templater>>,
        downloader: Option<Downloader>,
    ) -> Self {
        let store = |name| options.cache.and_then(|program| Store::of_user(program, name));
        let tools = templater.map(|templater| RenderTools {
            packages: Packages::new(downloader, store(ARCHIVES)),
            store: store(RENDERS),
            summaries: options.summaries,
            templater,
            builder,
        });
        Self { tools, may_download: options.may_download, is_built_in: options.is_built_in }
    }

    /// Gives each release a [`RenderedChart`] or an [`UnreadPart`]. `expected_in` tells which APIs
    /// a cluster will have, apart from those of rendered charts. It is called only if a chart
    /// tests for an API.
    pub fn render(
        &self,
        rendering: &mut Rendering,
        expected_in: impl Fn(&Rendering, ClusterId) -> HashSet<ExpectedApi>,
    ) -> Result<()> {
        let (installs, mut left_out) = self.prepare(rendering)?;
        let begin = |(cluster, install)| LastRender { cluster, install, apis: None, result: None };
        let mut all = installs.into_iter().map(begin).collect_vec();
        let asking = all.iter().filter(|one| !one.install.package.facts.api_tests.is_empty());
        let clusters = asking.map(|one| one.cluster).unique().collect_vec();
        let at_first = |cluster| (cluster, ServedApis::expecting(expected_in(rendering, cluster)));
        let mut served: HashMap<_, _> = clusters.into_iter().map(at_first).collect();
        for build in &rendering.builds {
            let Some(apis) = served.get_mut(&build.cluster) else { continue };
            let definitions = build.all_resources().filter_map(|own| Definition::of(own.item()));
            definitions.for_each(|definition| apis.define(&definition, None));
        }
        // A render can add CRDs that another chart tests for.
        for _ in 0..MAX_ROUNDS {
            if !self.render_outdated(&mut all, &served, rendering)? {
                break;
            }
            for LastRender { cluster, result, .. } in &all {
                if let (Some(apis), Some(Ok(chart))) = (served.get_mut(cluster), result) {
                    let release = chart.release.id.as_ref();
                    chart.definitions.iter().for_each(|own| apis.define(own, release));
                }
            }
        }
        for LastRender { cluster, install, result, .. } in all {
            match result.expect("the first round renders every release") {
                Ok(chart) => rendering.add_chart(cluster, chart),
                Err(failure) => left_out.push((cluster, install.release, failure.into())),
            }
        }
        for (cluster, release, reason) in left_out {
            let unread = match reason {
                NoRender::NeedsDownload { is_located } => Unread::RemoteChart { is_located },
                NoRender::Failed(failure) => Unread::Chart(failure.cause),
                NoRender::NeedsTool(tool) => {
                    rendering.lacking_tools.entry(tool).or_default().extend(release.id.clone());
                    Unread::Chart(tool.to_string())
                }
            };
            let part = UnreadPart { applier: release.id.clone(), unread };
            rendering.clusters[cluster.0].unread_parts.push(part);
        }
        Ok(())
    }

    /// Gets the chart of each release. Gives the releases that have one, and the others.
    fn prepare(&self, rendering: &Rendering) -> Result<(Vec<Ready>, Vec<LeftOut>)> {
        let clusters = (0..rendering.clusters.len())
            .map(|cluster| rendering.neighbours(ClusterId(cluster)))
            .collect_vec();
        let (mut located, mut left_out) = (Vec::new(), Vec::new());
        for build in &rendering.builds {
            for release in build
                .all_resources()
                .filter(|own| own.id.as_ref().is_some_and(|id| id.kind == Kind::HelmRelease))
            {
                match self.locate(release, &clusters[build.cluster.0]) {
                    Ok(place) => located.push((build.cluster, release, place)),
                    Err(reason) => left_out.push((build.cluster, Arc::clone(release), reason)),
                }
            }
        }
        let (Some(tools), mut installs) = (&self.tools, Vec::new()) else {
            return Ok((Vec::new(), left_out));
        };
        let outcomes = rendering.renderer.each(&located, |(cluster, release, place)| {
            let (location, values_files) = place;
            let (snapshot, packages) = (&rendering.snapshot, &tools.packages);
            let install = packages.get(location, values_files, snapshot).and_then(|package| {
                Ok(Install::new(release, package, &clusters[cluster.0], snapshot, packages)?)
            });
            if let Err(NoRender::Failed(failure)) = &install {
                failure.require_tool_worked(format_args!("download the chart of {release}"))?;
            }
            Ok(install)
        })?;
        for ((cluster, release, _), outcome) in located.into_iter().zip(outcomes) {
            match outcome {
                Ok(install) => installs.push((cluster, install)),
                Err(reason) => left_out.push((cluster, Arc::clone(release), reason)),
            }
        }
        Ok((installs, left_out))
    }

    fn locate(
        &self,
        release: &Resource,
        cluster: &Neighbours<'_>,
    ) -> Result<(Location, ValuesFiles), NoRender> {
        match Location::of(&spec_of(release.item()), release.header().namespace, cluster) {
            // Its values were not kept.
            _ if release.is_of_a_chart() => Err(NoRender::NeedsDownload { is_located: false }),
            Err(_) if !self.may_download => Err(NoRender::NeedsDownload { is_located: false }),
            Ok((Location::Remote(_), _)) if !self.may_download => {
                Err(NoRender::NeedsDownload { is_located: true })
            }
            Ok(_) if self.tools.is_none() => Err(NoRender::NeedsTool(MissingTool::Helm)),
            place => Ok(place?),
        }
    }

    /// Renders each release whose tests for APIs have other answers now. Says whether there was any.
    fn render_outdated(
        &self,
        all: &mut [LastRender],
        served: &HashMap<ClusterId, ServedApis>,
        rendering: &Rendering,
    ) -> Result<bool> {
        let Some(tools) = &self.tools else { return Ok(false) };
        let is_late = |api: &String| !(self.is_built_in)(group_in(api));
        let apis_of = |one: &LastRender| {
            let Some(served) = served.get(&one.cluster) else { return Vec::new() };
            let mut apis = one.install.named_apis.clone();
            if one.install.package.facts.api_tests.is_indirect {
                apis.extend(one.install.named_apis.iter().flat_map(|api| served.completions(api)));
            }
            apis.retain(|api| if is_late(api) { served.has(api) } else { is_stable(api) });
            Vec::from_iter(apis)
        };
        let wanted = all.iter().map(apis_of).enumerate();
        let outdated =
            wanted.filter(|(index, apis)| all[*index].apis.as_ref() != Some(apis)).collect_vec();
        let results = rendering.renderer.each(&outdated, |(index, apis)| {
            let late = apis.iter().filter(|api| is_late(api)).cloned().collect_vec();
            let install = &all[*index].install;
            let result = install.render(apis, &late, tools);
            if let Err(failure) = &result {
                failure
                    .require_tool_worked(format_args!("render the chart of {}", install.release))?;
            }
            Ok(result)
        })?;
        let has_rendered = !outdated.is_empty();
        for ((index, apis), result) in outdated.into_iter().zip(results) {
            (all[index].apis, all[index].result) = (Some(apis), Some(result));
        }
        Ok(has_rendered)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;
    use crate::{Bootstrap, Built, Input, Renderer, Snapshot, Tree};

    const RELEASE: &str = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, \
        metadata: {name: web, namespace: flux-system}, \
        spec: {chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}}}";

    /// Answers once, and then dies.
    struct Mortal(AtomicBool);

    impl Builder for Mortal {
        fn version(&self) -> Option<&str> {
            None
        }

        fn build(&self, _: &Input) -> Result<Vec<Built>, Failure> {
            match self.0.swap(true, Ordering::Relaxed) {
                false => Ok(vec![Built { origin: None, position: None, text: RELEASE.into() }]),
                true => Err(Failure::of_tool("kustomize crashed")),
            }
        }
    }

    fn rendering() -> Rendering {
        let overlay = "{resources: [sync.yaml], patches: []}";
        let tree = Tree::of_texts(&[
            ("cluster/web.yaml", RELEASE),
            ("other/kustomization.yaml", overlay),
            ("other/sync.yaml", "apiVersion: kustomize.toolkit.fluxcd.io/v1"),
        ]);
        let clusters = [Bootstrap { path: "cluster".into(), ..Bootstrap::default() }];
        let renderer = Renderer::new(Arc::new(Mortal(false.into())));
        Rendering::of(Snapshot::new(tree), None, &clusters, renderer).unwrap()
    }

    #[test]
    fn a_chart_without_helm_is_unread_and_an_error_for_whoever_asks() {
        let mut rendering = rendering();
        rendering.require_tools().unwrap();
        let charts = Charts { tools: None, may_download: false, is_built_in: |_| true };
        charts.render(&mut rendering, |_, _| HashSet::new()).unwrap();
        assert!(matches!(rendering.clusters[0].unread_parts[0].unread, Unread::Chart(_)));
        let error = rendering.require_tools().unwrap_err().to_string();
        assert_eq!(error, "cannot render the chart of flux-system/web: helm is not on PATH");
    }

    #[test]
    fn a_builder_that_dies_later_is_an_error_too() {
        let rendering = rendering();
        let error = rendering.rebuild(&[&rendering.builds[0]], &rendering.snapshot).unwrap_err();
        assert_eq!(error.to_string(), "cannot build cluster: kustomize crashed");
        assert_eq!(rendering.all_unread().unreadable[0].0, "other");
        let error = rendering.require_tools().unwrap_err();
        assert_eq!(error.to_string(), "cannot build other: kustomize crashed");
    }
}
