//! What a HelmRelease or a Kustomization needs before it starts, and whose health it checks.

use std::collections::{HashMap, HashSet};

use flux_render::Destination;
use flux_render::manifest::{
    Action, CommonSpec, Header, KustomizationSpec, ReleaseSpec, SettingsRef, SourceRef, spec_of,
};
use itertools::Itertools;
use krm_fn::Node;

use super::inventory::{Basis, Demand, Inventory, Moment, Provision};
use super::known_chart;
use super::summary::group_in;
use super::surroundings::Surroundings;
use crate::model::{Cluster, Id, Kind, Requirement, Resource};

impl<'a> Inventory<'a> {
    /// Skips other kinds, and objects that are applied to another cluster.
    pub(super) fn read_flux_object(&mut self, resource: &'a Resource, around: &Surroundings<'a>) {
        let Some(id) = resource.id.as_ref().filter(|_| resource.destination.is_home()) else {
            return;
        };
        let at_start = |requirement| Demand::new(resource, requirement, Moment::Start(id));
        let in_own_namespace =
            |kind: &str, name: &str| Requirement::object(kind, &id.namespace, name);
        let settings = |from: &SettingsRef| in_own_namespace(&from.kind, &from.name);
        let (common, mut named): (CommonSpec, _) = (spec_of(resource.item()), Vec::new());
        if let Some(kube_config) = &common.kube_config {
            named.push(in_own_namespace("Secret", &kube_config.secret_ref.name));
            named.push(in_own_namespace("ConfigMap", &kube_config.config_map_ref.name));
        }
        let source = match id.kind {
            Kind::Kustomization => {
                let spec: KustomizationSpec = spec_of(resource.item());
                self.read_checked_groups(resource, &spec);
                let post_build = spec.post_build.unwrap_or_default();
                named.extend(
                    post_build.substitute_from.iter().filter(|from| !from.optional).map(settings),
                );
                named.extend(around.required_settings(id, &post_build).into_iter().map(settings));
                named.push(in_own_namespace("Secret", &spec.decryption.secret_ref.name));
                spec.source_ref
            }
            Kind::HelmRelease => {
                let spec: ReleaseSpec = spec_of(resource.item());
                named.extend(spec.values_from.iter().filter(|from| !from.optional).map(settings));
                self.read_namespaces(resource, &spec, around.cluster);
                known_chart::read(self, resource, &spec, around);
                spec.source().cloned()
            }
        };
        let source = source.map(|source| source.seen_from(&id.namespace));
        named.extend(
            source.map(|source| Requirement::object(&source.kind, &source.namespace, &source.name)),
        );
        named.into_iter().unique().for_each(|requirement| self.demand(at_start(requirement)));

        // The service accounts of Flux's own controllers get their roles when Flux is installed.
        let account = &common.service_account_name;
        if !["kustomize-controller", "helm-controller", "flux-operator"].contains(&account.as_str())
        {
            let binding = Requirement::Binding(format!("{}/{account}", id.namespace));
            self.demand(Demand { cluster: resource.works_on(), ..at_start(binding) });
        }
    }

    fn read_checked_groups(&mut self, kustomization: &'a Resource, spec: &KustomizationSpec) {
        let checks = spec
            .health_checks
            .iter()
            .filter(|check| !spec.wait && check.kind == "CustomResourceDefinition");
        let groups = checks.map(|check| Requirement::group(group_in(&check.name.value)));
        self.provisions.extend(
            groups.map(|group| Provision::once_ready(kustomization, group, Basis::Checked)),
        );
    }

    fn read_namespaces(&mut self, release: &'a Resource, spec: &ReleaseSpec, cluster: &Cluster) {
        let (Some(id), works_on) = (&release.id, release.works_on()) else { return };
        let [of_release, target, storage] = ["", &spec.target_namespace, &spec.storage_namespace]
            .map(|name| {
                Requirement::Namespace(if name.is_empty() {
                    id.namespace.to_string()
                } else {
                    name.into()
                })
            });
        if spec.install.create_namespace {
            self.provisions.push(Provision::once_ready(release, target.clone(), Basis::Known));
        }
        for namespace in [&storage, &target].into_iter().dedup() {
            let is_there = *namespace == of_release && works_on.is_home()
                || *namespace == target && spec.install.create_namespace;
            if !is_there {
                // Without the storage namespace Helm cannot record the failure, so Flux retries.
                let stalls = *namespace != storage && !is_retried(release, cluster);
                let demand = Demand::new(release, namespace.clone(), Moment::Start(id));
                self.demand(Demand { cluster: works_on.clone(), stalls, ..demand });
            }
        }
    }
}

/// Whether Flux goes on trying after a failed install.
pub(super) fn is_retried(release: &Resource, cluster: &Cluster) -> bool {
    let spec: ReleaseSpec = spec_of(release.item());
    let by_default = cluster.controllers.of(Kind::HelmRelease).retries_on_failure;
    let retries = |action: &Action| {
        action.strategy.name.as_ref().map_or(by_default, |name| name == "RetryOnFailure")
    };
    spec.install.remediation.retries.starts_with('-')
        || retries(&spec.install) && retries(&spec.upgrade)
}

/// Finds the objects that are not ready until a given resource is.
#[derive(Default)]
pub(super) struct HealthCheckers<'a> {
    /// The objects that check everything that they apply.
    of_all: HashSet<&'a Id>,
    by_check: HashMap<(Destination, SourceRef), Vec<&'a Id>>,
}

impl<'a> HealthCheckers<'a> {
    pub(super) fn of(cluster: &'a Cluster) -> Self {
        let mut checkers = Self::default();
        for resource in cluster.resources.iter().chain(&cluster.made) {
            let Some(id) = &resource.id else { continue };
            let is_set = |path: &[&str]| resource.item().at(path).is_some_and(Node::is_true);
            let waits_for_all = match id.kind {
                Kind::HelmRelease => !is_set(&["spec", "install", "disableWait"]),
                Kind::Kustomization => is_set(&["spec", "wait"]),
            };
            if waits_for_all {
                checkers.of_all.insert(id);
                continue;
            }
            for check in spec_of::<KustomizationSpec>(resource.item()).health_checks {
                let checked = SourceRef::new(&check.kind, &check.namespace, &check.name.value);
                checkers.by_check.entry((resource.works_on(), checked)).or_default().push(id);
            }
        }
        checkers
    }

    /// Helm waits for the Job or the Pod of a hook, even with `disableWait`.
    pub(super) fn of_resource(&self, resource: &'a Resource, is_a_hook: bool) -> Vec<&'a Id> {
        let Header { kind, namespace, name, .. } = resource.header();
        let waits = |id: &&Id| {
            if is_a_hook { ["Job", "Pod"].contains(&kind) } else { self.of_all.contains(id) }
        };
        let checking = self
            .by_check
            .get(&(resource.destination.clone(), SourceRef::new(kind, namespace, name)));
        resource
            .applier
            .iter()
            .filter(waits)
            .chain(checking.into_iter().flatten().copied())
            .collect()
    }
}
