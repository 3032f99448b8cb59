//! What is there before Flux applies anything, and what puts it there.

use std::collections::HashMap;

use flux_render::manifest::{ReleaseSpec, spec_of};
use flux_render::{Destination, EarlyRelease};
use itertools::Itertools;

use super::guess::{ByName, Likeness};
use super::inventory::{Basis, Inventory};
use super::known_chart;
use crate::config::Config;
use crate::model::{Cluster, Id, Kind, Requirement, Resource};

/// Each thing comes with the helmfile that installs it, if one does.
#[derive(Default)]
pub(super) struct Preinstalled<'a> {
    things: HashMap<Requirement, Option<&'a str>>,
    /// The releases whose charts are not known, for a guess at their API groups.
    by_name: ByName<Option<&'a str>>,
}

impl<'a> Preinstalled<'a> {
    /// What Kubernetes and Flux bring, and nobody has to supply.
    pub(super) fn built_in(inventory: &Inventory<'_>) -> Self {
        let things = inventory.built_in.iter().map(|thing| (thing.clone(), None)).collect();
        Self { things, ..Self::default() }
    }

    pub(super) fn of(inventory: &Inventory<'a>, config: &Config, cluster: &'a Cluster) -> Self {
        let mut all = Self::built_in(inventory);
        for early in cluster.early_releases() {
            let (file, release) = (early.site.file(), release_named(early, cluster));
            release.iter().for_each(|own| all.add_release(own, inventory, early.runs, file));
            let is_applied = |resource: &Resource| {
                early.applied_files.iter().any(|own| resource.site.file() == Some(own))
            };
            for made in inventory
                .provisions
                .iter()
                .filter(|made| made.resource.id.is_none() && is_applied(made.resource))
            {
                all.add(made.requirement.clone(), early.runs, file);
            }
            let chart = known_chart::of_helmfile(early, release, cluster);
            let is_known = !chart.is_empty();
            let namespace = Requirement::Namespace(early.namespace.clone());
            chart.into_iter().chain([namespace]).for_each(|thing| all.add(thing, early.runs, file));
            if !is_known && release.is_none() {
                all.by_name.insert(early.chart_name().unwrap_or(&early.name), file);
            }
        }
        for line in config.preinstalled(cluster) {
            all.add(line.requirement.clone(), true, None);
            if let Requirement::Release(path) = &line.requirement {
                let named = releases(cluster).filter(|(id, _)| id.path() == *path);
                named.for_each(|(_, release)| all.add_release(release, inventory, true, None));
            }
        }
        // Flux has built the bootstrap folder, so all that it needs for that exists.
        inventory.for_the_bootstrap.iter().for_each(|thing| all.add(thing.clone(), true, None));
        all
    }

    fn add_release(
        &mut self,
        release: &Resource,
        inventory: &Inventory<'_>,
        runs: bool,
        file: Option<&'a str>,
    ) {
        let own = inventory.provisions.iter().filter(|made| {
            made.moment.object() == release.id.as_ref()
                && made.basis != Basis::Checked
                && made.cluster.is_home()
        });
        own.for_each(|made| self.add(made.requirement.clone(), runs, file));
        for (_, chart) in inventory.unknown_charts.iter().filter(|own| own.0.id == release.id) {
            self.by_name.insert(chart, file);
            self.by_name.insert(release.header().name, file);
        }
    }

    /// A release that does not run gives only its CRDs.
    fn add(&mut self, thing: Requirement, runs: bool, file: Option<&'a str>) {
        if runs || matches!(thing, Requirement::Api { .. }) {
            self.things.entry(thing).or_insert(file);
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Requirement> {
        self.things.keys()
    }

    /// A helmfile installs nothing behind a `kubeConfig`.
    pub(super) fn has(&self, cluster: &Destination, requirement: &Requirement) -> bool {
        self.find(requirement).is_some_and(|file| file.is_none() || cluster.is_home())
    }

    pub(super) fn file_of(&self, requirement: &Requirement) -> Option<&'a str> {
        self.find(requirement)?
    }

    fn find(&self, requirement: &Requirement) -> Option<Option<&'a str>> {
        let exact =
            [requirement.clone(), requirement.whole()].into_iter().chain(requirement.patterns());
        let alike = || {
            let Requirement::Api { group, .. } = requirement else { return None };
            self.by_name.like(group).find(|(like, _)| *like == Likeness::Same).map(|own| own.1)
        };
        exact.filter_map(|own| self.things.get(&own)).next().copied().or_else(alike)
    }
}

/// The HelmRelease that takes a release of a helmfile over.
pub(crate) fn release_named<'c>(
    early: &EarlyRelease,
    cluster: &'c Cluster,
) -> Option<&'c Resource> {
    let same_name = releases(cluster).filter_map(|(id, release)| {
        let spec: ReleaseSpec = spec_of(release.item());
        let is_there = [&*id.namespace, &spec.target_namespace].contains(&&*early.namespace);
        [&*id.name, &spec.release_name].contains(&&*early.name).then_some((release, is_there))
    });
    same_name.find_or_first(|(_, is_there)| *is_there).map(|(release, _)| release)
}

fn releases(cluster: &Cluster) -> impl Iterator<Item = (&Id, &Resource)> {
    let releases = cluster.objects.iter().filter(|object| object.id.kind == Kind::HelmRelease);
    let all = releases.filter_map(|object| Some((&object.id, object.resource.as_deref()?)));
    all.filter(|(_, release)| release.works_on().is_home())
}
