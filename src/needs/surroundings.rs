//! The other objects of a cluster, as far as a HelmRelease or a Kustomization refers to them.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use flux_render::Neighbours;
use flux_render::manifest::{PostBuild, SettingsRef, SourceRef, spec_of};
use itertools::Itertools;

use super::chart_identity::{chart_of, without_crds};
use super::databases::Databases;
use crate::model::{Cluster, FluxVersion, Id, Resource};

/// From this version of Flux on, a variable with no value fails its build.
const STRICT_VARIABLES_SINCE: FluxVersion = FluxVersion { major: 2, minor: 9 };

pub(super) struct Surroundings<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) neighbours: Neighbours<'a>,
    /// The releases whose charts were rendered with all of their values.
    pub(super) rendered: HashSet<&'a Id>,
    by_applier: OnceLock<HashMap<&'a Id, Vec<&'a Resource>>>,
    databases: OnceLock<Databases<'a>>,
    /// The releases of charts that hold only CRDs, by the name of the chart that those are for.
    charts_of_crds: OnceLock<HashMap<String, Vec<&'a Resource>>>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn of(cluster: &'a Cluster) -> Self {
        let neighbours = Neighbours::among(
            cluster.resources.iter().chain(&cluster.made).map(|resource| &**resource),
        );
        Self {
            cluster,
            neighbours,
            rendered: cluster.fully_rendered().collect(),
            by_applier: OnceLock::new(),
            databases: OnceLock::new(),
            charts_of_crds: OnceLock::new(),
        }
    }

    pub(super) fn databases(&self) -> &Databases<'a> {
        self.databases.get_or_init(|| Databases::of(self.cluster, &self.rendered))
    }

    pub(super) fn charts_of_crds_for(&self, chart: &str) -> &[&'a Resource] {
        let all = self.charts_of_crds.get_or_init(|| {
            let releases =
                self.cluster.resources.iter().filter(|own| own.header().kind == "HelmRelease");
            let named = releases.filter_map(|release| {
                let (name, ..) = chart_of(
                    &spec_of(release.item()),
                    release.header().namespace,
                    &self.neighbours,
                );
                Some((without_crds(&name)?, &**release))
            });
            named.into_group_map()
        });
        all.get(chart).map_or(&[], Vec::as_slice)
    }

    /// The variables that the build of a Kustomization uses without a default.
    fn variables_of(&self, id: &Id) -> impl Iterator<Item = &'a str> {
        let by_applier = self.by_applier.get_or_init(|| {
            let all = self.cluster.resources.iter().chain(&self.cluster.sent);
            all.filter_map(|resource| Some((resource.applier.as_ref()?, &**resource)))
                .into_group_map()
        });
        let resources = by_applier
            .get(id)
            .into_iter()
            .flatten()
            .filter(|resource| resource.allows_substitution);
        let expressions = resources
            .flat_map(|resource| resource.raw_text().split("$$"))
            .flat_map(|text| text.split("${").skip(1));
        expressions.filter_map(|rest| Some(rest.split_once('}')?.0))
    }

    /// The items of `substituteFrom` that are the only source of a variable with no default.
    /// The build fails without them, even if they are marked `optional`.
    pub(super) fn required_settings<'s>(
        &self,
        id: &Id,
        post_build: &'s PostBuild,
    ) -> Vec<&'s SettingsRef> {
        let (all, version) =
            (&post_build.substitute_from, &self.cluster.controllers.of(id.kind).version);
        if !all.iter().any(|settings| settings.optional)
            || version.as_ref().is_some_and(|(version, _)| *version < STRICT_VARIABLES_SINCE)
        {
            return Vec::new();
        }
        // A ConfigMap or Secret that is not in the repository may set any variable.
        let may_set = |settings: &SettingsRef, name: &str| {
            let manifest = self.neighbours.find(&SourceRef::new(
                &settings.kind,
                &id.namespace,
                &settings.name,
            ));
            manifest.is_none_or(|found| {
                ["data", "stringData"].iter().any(|field| found.item().at(&[field, name]).is_some())
            })
        };
        let is_a_name =
            |text: &&str| text.chars().all(|next| next.is_alphanumeric() || next == '_');
        let names = self
            .variables_of(id)
            .filter(is_a_name)
            .unique()
            .filter(|name| !post_build.substitute.contains_key(*name));
        names
            .filter_map(|name| {
                all.iter().filter(|settings| may_set(settings, name)).exactly_one().ok()
            })
            .collect()
    }
}
