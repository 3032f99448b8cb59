//! The APIs that Helm is told of when it renders a chart.

use std::collections::HashSet;

use flux_render::ExpectedApi;

use super::inventory::Inventory;
use crate::config::Config;
use crate::model::{Cluster, Id, Requirement};

impl Inventory<'_> {
    /// The APIs that the cluster will have: Flux's own, and all that are provided, preinstalled or used.
    pub(crate) fn expected_apis(&self, config: &Config, cluster: &Cluster) -> HashSet<ExpectedApi> {
        let expected = |requirement: &Requirement, release: Option<&Id>| match requirement.clone() {
            Requirement::Api { group, kind } => {
                Some(ExpectedApi { group, kind, release: release.cloned() })
            }
            _ => None,
        };
        let stated = config.spec.provides.iter().flat_map(|(_, lines)| lines);
        let stated = stated.map(|line| &line.requirement);
        let preinstalled = self.preinstalled(config, cluster);
        // An object in use shows that its operator is there, with kinds that nobody uses yet.
        let provided = self.provisions.iter().map(|made| made.requirement.whole());
        let provided: HashSet<_> = provided.collect();
        let used = self.demands.iter().map(|demand| &demand.requirement);
        let fluxs = cluster.controllers.groups().map(Requirement::group);
        let whole = used.clone().map(Requirement::whole).chain(fluxs);
        let whole: HashSet<_> = whole.filter(|group| !provided.contains(group)).collect();
        let others = stated.chain(used).chain(&whole).chain(preinstalled.all());
        let provided = self
            .provisions
            .iter()
            .filter_map(|made| expected(&made.requirement, made.resource.id.as_ref()));
        provided.chain(others.filter_map(|api| expected(api, None))).collect()
    }
}
