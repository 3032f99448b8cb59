//! What a HelmRelease or a Kustomization needs before it starts, and what it waits for.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use flux_render::manifest::{
    Action, CommonSpec, Header, KustomizationSpec, PostBuild, ReleaseSpec, SettingsRef, SourceRef,
    spec_of,
};
use flux_render::{Destination, Neighbours};
use itertools::Itertools;
use krm_fn::Node;

use super::inventory::{Basis, Demand, Inventory, Moment, Provision};
use super::known_chart;
use super::summary::group_in;
use crate::model::{Cluster, FluxVersion, Id, Kind, Requirement, Resource};

/// From this release on, a variable with no value fails its build.
const STRICT_VARIABLES_SINCE: FluxVersion = FluxVersion { major: 2, minor: 9 };

/// What a Flux object can refer to.
pub(super) struct Surroundings<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) neighbours: Neighbours<'a>,
    /// The releases whose charts were rendered with all of their values.
    pub(super) rendered: HashSet<&'a Id>,
    by_applier: OnceCell<HashMap<&'a Id, Vec<&'a Resource>>>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn of(cluster: &'a Cluster) -> Self {
        let neighbours =
            Neighbours::among(cluster.resources.iter().chain(&cluster.made).map(|own| &**own));
        Self {
            cluster,
            neighbours,
            rendered: cluster.fully_rendered().collect(),
            by_applier: OnceCell::new(),
        }
    }

    /// The variables that the build of a Kustomization uses without a default.
    fn variables_of(&self, id: &Id) -> impl Iterator<Item = &'a str> {
        let by_applier = self.by_applier.get_or_init(|| {
            let all = self.cluster.resources.iter().chain(&self.cluster.sent);
            all.filter_map(|own| Some((own.applier.as_ref()?, &**own))).into_group_map()
        });
        let resources =
            by_applier.get(id).into_iter().flatten().filter(|own| own.allows_substitution);
        let expressions = resources
            .flat_map(|own| own.raw_text().split("$$"))
            .flat_map(|text| text.split("${").skip(1));
        expressions.filter_map(|rest| Some(rest.split_once('}')?.0))
    }

    /// The optional settings that alone give a value to a variable which its build cannot do without.
    fn indispensable<'s>(&self, id: &Id, post_build: &'s PostBuild) -> Vec<&'s SettingsRef> {
        let (all, version) =
            (&post_build.substitute_from, &self.cluster.controllers.of(id.kind).version);
        if !all.iter().any(|own| own.optional)
            || version.as_ref().is_some_and(|(own, _)| *own < STRICT_VARIABLES_SINCE)
        {
            return Vec::new();
        }
        // One that is not seen may set anything.
        let may_set = |settings: &SettingsRef, name: &str| {
            let holder = self.neighbours.find(&SourceRef::new(
                &settings.kind,
                &id.namespace,
                &settings.name,
            ));
            holder.is_none_or(|own| {
                ["data", "stringData"].iter().any(|field| own.item().at(&[field, name]).is_some())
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
            .filter_map(|name| all.iter().filter(|own| may_set(own, name)).exactly_one().ok())
            .collect()
    }
}

impl<'a> Inventory<'a> {
    /// Any other resource has nothing of this. One in another cluster is no part of this one's order.
    pub(super) fn read_flux_object(&mut self, resource: &'a Resource, around: &Surroundings<'a>) {
        let Some(id) = resource.id.as_ref().filter(|_| resource.destination.is_home()) else {
            return;
        };
        let at_start = |requirement| Demand::new(resource, requirement, Moment::Start(id));
        let beside = |kind: &str, name: &str| Requirement::object(kind, &id.namespace, name);
        let settings = |own: &SettingsRef| beside(&own.kind, &own.name);
        let (common, mut named): (CommonSpec, _) = (spec_of(resource.item()), Vec::new());
        if let Some(kube_config) = &common.kube_config {
            named.push(beside("Secret", &kube_config.secret_ref.name));
            named.push(beside("ConfigMap", &kube_config.config_map_ref.name));
        }
        let source = match id.kind {
            Kind::Kustomization => {
                let spec: KustomizationSpec = spec_of(resource.item());
                self.read_checked_groups(resource, &spec);
                let post_build = spec.post_build.unwrap_or_default();
                named.extend(
                    post_build.substitute_from.iter().filter(|own| !own.optional).map(settings),
                );
                named.extend(around.indispensable(id, &post_build).into_iter().map(settings));
                named.push(beside("Secret", &spec.decryption.secret_ref.name));
                spec.source_ref
            }
            Kind::HelmRelease => {
                let spec: ReleaseSpec = spec_of(resource.item());
                named.extend(spec.values_from.iter().filter(|own| !own.optional).map(settings));
                self.read_namespaces(resource, &spec, around.cluster);
                known_chart::read(self, resource, &spec, around);
                spec.source().cloned()
            }
        };
        let source = source.map(|source| source.seen_from(&id.namespace));
        named.extend(source.map(|own| Requirement::object(&own.kind, &own.namespace, &own.name)));
        named.into_iter().unique().for_each(|requirement| self.demand(at_start(requirement)));

        // Whatever installs Flux binds the accounts of its controllers.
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
        let [own, target, storage] =
            ["", &spec.target_namespace, &spec.storage_namespace].map(|name| {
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
            let is_there = *namespace == own && works_on.is_home()
                || *namespace == target && spec.install.create_namespace;
            if !is_there {
                // Flux gives up only on a failure that Helm could store.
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

/// The objects that are ready only once some resource is.
#[derive(Default)]
pub(super) struct Awaiters<'a> {
    /// Those that wait for all that they apply.
    of_all: HashSet<&'a Id>,
    by_check: HashMap<(Destination, SourceRef), Vec<&'a Id>>,
}

impl<'a> Awaiters<'a> {
    pub(super) fn of(cluster: &'a Cluster) -> Self {
        let mut awaiters = Self::default();
        for resource in cluster.resources.iter().chain(&cluster.made) {
            let Some(id) = &resource.id else { continue };
            let is_set = |path: &[&str]| resource.item().at(path).is_some_and(Node::is_true);
            let waits_for_all = match id.kind {
                Kind::HelmRelease => !is_set(&["spec", "install", "disableWait"]),
                Kind::Kustomization => is_set(&["spec", "wait"]),
            };
            if waits_for_all {
                awaiters.of_all.insert(id);
                continue;
            }
            for check in spec_of::<KustomizationSpec>(resource.item()).health_checks {
                let checked = SourceRef::new(&check.kind, &check.namespace, &check.name.value);
                awaiters.by_check.entry((resource.works_on(), checked)).or_default().push(id);
            }
        }
        awaiters
    }

    /// Helm waits for the Job or the Pod of a hook, whatever the release says.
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
