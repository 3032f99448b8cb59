//! Which HelmReleases and Kustomizations are not ready until a given resource is.

use std::collections::HashMap;

use flux_render::Destination;
use flux_render::manifest::{Header, KustomizationSpec, ReleaseSpec, SourceRef, group_of, spec_of};

use super::inference::Applied;
use super::pods::at_each;
use super::summary::Exemption;
use crate::model::{Cluster, FluxVersion, Id, Kind, Resource};

/// Before this version of Flux, every release has Helm's legacy waiter.
const POLLER_SINCE: FluxVersion = FluxVersion { major: 2, minor: 8 };

/// How an object waits for what it applies.
#[derive(Debug, Clone, Copy)]
enum Waiter {
    None,
    Kustomization,
    Helm { is_legacy: bool, awaits_jobs: bool },
}

#[derive(Default)]
pub(super) struct HealthCheckers<'a> {
    objects: HashMap<&'a Id, (&'a Resource, Waiter)>,
    by_check: HashMap<(Destination, SourceRef), Vec<&'a Id>>,
}

impl<'a> HealthCheckers<'a> {
    pub(super) fn of(cluster: &'a Cluster) -> Self {
        let mut checkers = Self::default();
        for resource in cluster.resources.iter().chain(&cluster.made) {
            let Some(id) = &resource.id else { continue };
            let waiter = match id.kind {
                Kind::HelmRelease => Waiter::of_release(&spec_of(resource.item()), cluster),
                Kind::Kustomization => checkers.read_kustomization(resource, id),
            };
            checkers.objects.insert(id, (resource, waiter));
        }
        checkers
    }

    fn read_kustomization(&mut self, resource: &Resource, id: &'a Id) -> Waiter {
        let spec: KustomizationSpec = spec_of(resource.item());
        if spec.wait {
            return Waiter::Kustomization;
        }
        for check in spec.health_checks {
            let checked = SourceRef::new(&check.kind, &check.namespace, &check.name.value);
            self.by_check.entry((resource.works_on(), checked)).or_default().push(id);
        }
        Waiter::None
    }

    pub(super) fn of_resource(&self, applied: &Applied<'a>) -> Vec<&'a Id> {
        let resource = applied.demand.resource;
        let Header { kind, namespace, name, .. } = resource.header();
        let awaits = |id: &&Id| match applied.is_a_hook() {
            // Helm waits for the Job or the Pod of a hook, whatever the release says.
            true => ["Job", "Pod"].contains(&kind),
            false => self.objects.get(id).is_some_and(|(_, waiter)| waiter.awaits(applied)),
        };
        let checking = self
            .by_check
            .get(&(resource.destination.clone(), SourceRef::new(kind, namespace, name)));
        let all =
            resource.applier.iter().filter(awaits).chain(checking.into_iter().flatten().copied());
        all.filter(|_| applied.summary.exemption != Some(Exemption::Always)).collect()
    }

    /// Whether one of the `healthCheckExprs` of `checker` decides when such an object is ready.
    pub(super) fn has_expression(&self, checker: &Id, object: Header<'_>) -> bool {
        self.objects.get(checker).is_some_and(|(checker, _)| {
            at_each(checker.item(), "spec.healthCheckExprs").into_iter().any(|rule| {
                rule.text_at(&["apiVersion"]).map(group_of) == Some(object.group)
                    && ["", object.kind].contains(&rule.text_at(&["kind"]).unwrap_or_default())
            })
        })
    }
}

impl Waiter {
    fn of_release(spec: &ReleaseSpec, cluster: &Cluster) -> Self {
        if spec.install.disable_wait {
            return Self::None;
        }
        let controller = cluster.controllers.of(Kind::HelmRelease);
        let is_old = controller.version.as_ref().is_some_and(|(own, _)| *own < POLLER_SINCE);
        let named = spec.wait_strategy.name.as_ref();
        let is_legacy =
            is_old || named.map_or(controller.uses_helm3_defaults, |name| name == "legacy");
        Self::Helm { is_legacy, awaits_jobs: !spec.install.disable_wait_for_jobs }
    }

    fn awaits(self, applied: &Applied<'_>) -> bool {
        let Self::Helm { is_legacy, awaits_jobs } = self else {
            return matches!(self, Self::Kustomization);
        };
        match (applied.demand.resource.header().group, applied.summary.exemption) {
            (_, Some(Exemption::UnderHelm)) => false,
            (_, Some(Exemption::UnderLegacyWaiter)) => !is_legacy,
            ("batch", _) => awaits_jobs,
            ("" | "apps", _) => true,
            _ => !is_legacy,
        }
    }
}
