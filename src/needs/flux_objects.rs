//! What a HelmRelease or a Kustomization needs before it starts.

use flux_render::manifest::{
    Action, CommonSpec, KustomizationSpec, ReleaseSpec, SettingsRef, spec_of,
};
use itertools::Itertools;

use super::inventory::{Basis, Demand, Inventory, Moment, Provision};
use super::known_chart;
use super::summary::group_in;
use super::surroundings::Surroundings;
use crate::model::{Cluster, Kind, Requirement, Resource};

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
                if !around.rendered.contains(id) {
                    self.read_unread_chart((id, resource), &spec, around);
                }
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
        // helm-controller passes the switch on only together with `targetNamespace`.
        let creates_target = spec.install.create_namespace && !spec.target_namespace.is_empty();
        if creates_target {
            self.provisions.push(Provision::once_ready(release, target.clone(), Basis::Known));
        }
        for namespace in [&storage, &target].into_iter().dedup() {
            let is_there = *namespace == of_release && works_on.is_home()
                || *namespace == target && creates_target;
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
