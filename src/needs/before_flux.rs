//! What puts things into a cluster before Flux starts: Kubernetes, helmfiles, and whatever the
//! config lists.

use std::cell::LazyCell;
use std::sync::Arc;

use flux_render::{EarlyRelease, Neighbours};
use itertools::Itertools;

use super::inventory::{Basis, Inventory};
use super::known_chart;
use super::preinstalled::Preinstalled;
use crate::config::Config;
use crate::model::{Cluster, Id, Kind, Requirement, Resource};

impl<'a> Inventory<'a> {
    /// What Kubernetes and Flux bring, and nobody has to supply.
    pub(super) fn only_built_in(&self) -> Preinstalled<'a> {
        let mut all = Preinstalled::default();
        self.built_in.iter().for_each(|thing| all.add(thing.clone(), true, None));
        all
    }

    pub(super) fn read_helmfiles(&mut self, cluster: &'a Cluster) {
        let mut all = self.only_built_in();
        let neighbours =
            LazyCell::new(|| Neighbours::among(cluster.resources.iter().map(Arc::as_ref)));
        for early in cluster.early_releases() {
            let (file, release) = (early.site.file(), release_named(early, cluster));
            release.iter().for_each(|own| self.add_release(&mut all, own, early.runs, file));
            let is_applied = |resource: &Resource| {
                early.applied_files.iter().any(|own| resource.site.file() == Some(own))
            };
            let of_manifests = self.provisions.iter().filter(|made| made.resource.id.is_none());
            for made in of_manifests.filter(|made| is_applied(made.resource)) {
                all.add(made.requirement.clone(), early.runs, file);
            }
            let chart = known_chart::of_helmfile(early, release, &neighbours);
            let is_known = !chart.is_empty();
            let namespace = Requirement::Namespace(early.namespace.clone());
            chart.into_iter().chain([namespace]).for_each(|thing| all.add(thing, early.runs, file));
            if !is_known && release.is_none() {
                all.add_unknown_chart(early.chart_name().unwrap_or(&early.name), file);
            }
        }
        self.preinstalled_without_config = all;
    }

    /// All that is there before Flux applies anything.
    pub(super) fn preinstalled(&self, config: &Config, cluster: &Cluster) -> Preinstalled<'a> {
        let mut all = self.preinstalled_without_config.clone();
        for line in config.preinstalled(cluster) {
            all.add(line.requirement.clone(), true, None);
            if let Requirement::Release(path) = &line.requirement {
                let named = releases(cluster).filter(|(id, _)| id.path() == *path);
                named.for_each(|(_, release)| self.add_release(&mut all, release, true, None));
            }
        }
        // Flux has built the bootstrap folder, so all that it needs for that exists.
        self.for_the_bootstrap.iter().for_each(|thing| all.add(thing.clone(), true, None));
        all
    }

    fn add_release(
        &self,
        all: &mut Preinstalled<'a>,
        release: &Resource,
        runs: bool,
        file: Option<&'a str>,
    ) {
        let own = self.provisions.iter().filter(|made| {
            made.moment.object() == release.id.as_ref()
                && made.basis != Basis::Checked
                && made.cluster.is_home()
        });
        own.for_each(|made| all.add(made.requirement.clone(), runs, file));
        for (_, chart) in self.unknown_charts.iter().filter(|own| own.0.id == release.id) {
            all.add_unknown_chart(chart, file);
            all.add_unknown_chart(release.header().name, file);
        }
    }
}

/// The HelmRelease that takes a release of a helmfile over.
pub(crate) fn release_named<'c>(
    early: &EarlyRelease,
    cluster: &'c Cluster,
) -> Option<&'c Resource> {
    let same_name = releases(cluster).filter_map(|(id, release)| {
        let setting = |key| release.item().text_at(&["spec", key]).unwrap_or_default();
        let is_there = || [&*id.namespace, setting("targetNamespace")].contains(&&*early.namespace);
        [&*id.name, setting("releaseName")].contains(&&*early.name).then(|| (release, is_there()))
    });
    same_name.find_or_first(|(_, is_there)| *is_there).map(|(release, _)| release)
}

fn releases(cluster: &Cluster) -> impl Iterator<Item = (&Id, &Resource)> {
    let releases = cluster.objects.iter().filter(|object| object.id.kind == Kind::HelmRelease);
    let all = releases.filter_map(|object| Some((&object.id, object.resource.as_deref()?)));
    all.filter(|(_, release)| release.works_on().is_home())
}
