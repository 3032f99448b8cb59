//! Rendering the charts of every cluster, each with the API groups that its cluster will have.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::Cause;
use super::api_tests::{group_in, is_stable};
use super::download::Downloader;
use super::helm::{Helm, Templater};
use super::location::Location;
use super::manifests::Summaries;
use super::packages::{Absent, Packages};
use super::release::{Install, Workshop};
use super::values::Values;
use crate::build::{Builder, Unread, UnreadPart};
use crate::error::Result;
use crate::manifest::{Kind, spec_of};
use crate::render::{ClusterId, Neighbours, RenderedChart, Rendering, Resource};
use crate::store::Store;

/// Raise them whenever the same input would give other entries.
const ARCHIVES: &str = "charts-1";
const RENDERS: &str = "renders-2";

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
    /// There is none without Helm.
    workshop: Option<Workshop>,
    may_download: bool,
    is_built_in: fn(&str) -> bool,
}

/// A release, with the APIs of its last render and what came of that.
struct Progress {
    cluster: ClusterId,
    install: Install,
    apis: Option<Vec<String>>,
    result: Result<RenderedChart, Cause>,
}

impl Charts {
    /// With the Helm on PATH, if there is one. `builder` runs post-renderers.
    pub fn new(options: &ChartOptions, builder: Arc<dyn Builder>) -> Self {
        let helm = Helm::find();
        let downloader = helm
            .as_ref()
            .filter(|_| options.may_download)
            .map(|helm| Downloader::new(helm.program.clone()));
        Self::assembled(options, builder, helm.map(|helm| Arc::new(helm) as _), downloader)
    }

    /// With something else in the place of Helm. It downloads nothing.
    pub fn with_templater(
        options: &ChartOptions,
        builder: Arc<dyn Builder>,
        templater: Arc<dyn Templater>,
    ) -> Self {
        Self::assembled(options, builder, Some(templater), None)
    }

    fn assembled(
        options: &ChartOptions,
        builder: Arc<dyn Builder>,
        templater: Option<Arc<dyn Templater>>,
        downloader: Option<Downloader>,
    ) -> Self {
        let store = |name| options.cache.and_then(|program| Store::of_user(program, name));
        let workshop = templater.map(|templater| Workshop {
            packages: Packages::new(downloader, store(ARCHIVES)),
            store: store(RENDERS),
            summaries: options.summaries,
            templater,
            builder,
        });
        Self { workshop, may_download: options.may_download, is_built_in: options.is_built_in }
    }

    /// Gives each release a [`RenderedChart`] or an [`UnreadPart`]. `groups_of` tells the API groups that a
    /// cluster will have, beside those that the rendered charts show; it is asked only if it matters.
    pub fn render(
        &self,
        rendering: &mut Rendering,
        groups_of: impl Fn(&Rendering, ClusterId) -> HashSet<String>,
    ) -> Result<()> {
        let (installs, mut unread_parts) = self.prepare(rendering)?;
        let begin = |(cluster, install)| Progress {
            cluster,
            install,
            apis: None,
            result: Err(Cause::new()),
        };
        let mut all = installs.into_iter().map(begin).collect_vec();
        let asking = all.iter().filter(|one| !one.install.package.facts.api_tests.is_empty());
        let clusters = asking.map(|one| one.cluster).unique().collect_vec();
        let mut groups: HashSet<_> = clusters
            .into_iter()
            .flat_map(|cluster| {
                groups_of(rendering, cluster).into_iter().map(move |group| (cluster, group))
            })
            .collect();
        // The groups only grow, so this ends. Few charts test for what only another's render shows.
        while self.render_outdated(&mut all, &groups, rendering)? {
            for Progress { cluster, result, .. } in &all {
                groups
                    .extend(result.iter().flat_map(defined_groups).map(|group| (*cluster, group)));
            }
        }
        for Progress { cluster, install, result, .. } in all {
            match result {
                Ok(chart) => rendering.add_chart(cluster, chart),
                Err(cause) => {
                    unread_parts.push((cluster, part(&install.release, Unread::Chart(cause))))
                }
            }
        }
        unread_parts
            .into_iter()
            .for_each(|(cluster, part)| rendering.clusters[cluster.0].unread_parts.push(part));
        Ok(())
    }

    #[allow(clippy::type_complexity, reason = "two lists, each by cluster")]
    fn prepare(
        &self,
        rendering: &Rendering,
    ) -> Result<(Vec<(ClusterId, Install)>, Vec<(ClusterId, UnreadPart)>)> {
        let clusters = (0..rendering.clusters.len())
            .map(|cluster| rendering.neighbours(ClusterId(cluster)))
            .collect_vec();
        let (mut located, mut unread_parts) = (Vec::new(), Vec::new());
        for build in &rendering.builds {
            for release in build
                .all_resources()
                .filter(|own| own.id.as_ref().is_some_and(|id| id.kind == Kind::HelmRelease))
            {
                match self.locate(release, &clusters[build.cluster.0]) {
                    Ok(place) => located.push((build.cluster, release, place)),
                    Err(unread) => unread_parts.push((build.cluster, part(release, unread))),
                }
            }
        }
        let (Some(workshop), mut installs) = (&self.workshop, Vec::new()) else {
            return Ok((Vec::new(), unread_parts));
        };
        let fetch = |(_, _, (location, _)): &(_, _, (Location, _))| {
            workshop.packages.get(location, &rendering.snapshot)
        };
        let packages = rendering.renderer.each(&located, fetch)?;
        for ((cluster, release, (_, values_files)), package) in located.into_iter().zip(packages) {
            match package {
                Ok(package) => {
                    let values = Values::of(release, &clusters[cluster.0]);
                    installs.push((cluster, Install::new(release, package, values, values_files)));
                }
                Err(Absent::NeedsDownload) => unread_parts
                    .push((cluster, part(release, Unread::RemoteChart { is_located: true }))),
                Err(Absent::Failed(cause)) => {
                    unread_parts.push((cluster, part(release, Unread::Chart(cause))))
                }
            }
        }
        Ok((installs, unread_parts))
    }

    fn locate(
        &self,
        release: &Resource,
        cluster: &Neighbours<'_>,
    ) -> Result<(Location, Vec<String>), Unread> {
        match Location::of(&spec_of(release.item()), release.header().namespace, cluster) {
            Err(_) if !self.may_download => Err(Unread::RemoteChart { is_located: false }),
            Ok((Location::Remote(_), _)) if !self.may_download => {
                Err(Unread::RemoteChart { is_located: true })
            }
            Ok(_) if self.workshop.is_none() => Err(Unread::Chart("helm is not on PATH".into())),
            place => place.map_err(Unread::Chart),
        }
    }

    /// Says whether there was any.
    fn render_outdated(
        &self,
        all: &mut [Progress],
        groups: &HashSet<(ClusterId, String)>,
        rendering: &Rendering,
    ) -> Result<bool> {
        let Some(workshop) = &self.workshop else { return Ok(false) };
        let is_late = |api: &String| !(self.is_built_in)(group_in(api));
        let apis_of = |one: &Progress| {
            let is_served = |api: &&String| match is_late(api) {
                true => groups.contains(&(one.cluster, group_in(api).to_owned())),
                false => is_stable(api),
            };
            one.install.package.facts.api_tests.iter().filter(is_served).cloned().collect_vec()
        };
        let wanted = all.iter().map(apis_of).enumerate();
        let outdated =
            wanted.filter(|(index, apis)| all[*index].apis.as_ref() != Some(apis)).collect_vec();
        let results = rendering.renderer.each(&outdated, |(index, apis)| {
            let late = apis.iter().filter(|api| is_late(api)).cloned().collect_vec();
            all[*index].install.render(apis, &late, workshop)
        })?;
        let has_rendered = !outdated.is_empty();
        for ((index, apis), result) in outdated.into_iter().zip(results) {
            (all[index].apis, all[index].result) = (Some(apis), result);
        }
        Ok(has_rendered)
    }
}

fn part(release: &Resource, unread: Unread) -> UnreadPart {
    let unread = match unread {
        Unread::Chart(cause) => Unread::Chart(release.redact(&cause)),
        other => other,
    };
    UnreadPart { applier: release.id.clone(), unread }
}

fn defined_groups(chart: &RenderedChart) -> impl Iterator<Item = String> {
    let headers = chart.resources.iter().map(|(_, resource)| resource.header());
    let definitions = headers.filter(|header| header.kind == "CustomResourceDefinition");
    // The name of a definition is always `plural.group`.
    definitions.filter_map(|header| Some(header.name.split_once('.')?.1.to_owned()))
}
