//! Reading from each resource what it needs and what it provides.

use std::collections::HashMap;

use flux_render::manifest::{
    CommonSpec, GeneratorSpec, Header, KustomizationSpec, ReleaseSpec, SettingsRef, Skip,
    SourceRef, spec_of,
};
use serde::Deserialize;

use super::inventory::{Basis, Inventory, Moment, Provision};
use super::{built_in, release};
use crate::model::{Cluster, Kind, Requirement, Resource};

const STANDARD_NAMESPACES: [&str; 5] =
    ["default", "kube-system", "kube-public", "kube-node-lease", "flux-system"];

/// The spec of a CustomResourceDefinition, or of Crossplane's CompositeResourceDefinition.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Definition {
    group: Option<String>,
    scope: String,
    names: DefinedNames,
    claim_names: DefinedNames,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DefinedNames {
    kind: Option<String>,
}

impl<'a> Inventory<'a> {
    /// Only a cluster that is bootstrapped shows enough to have one.
    pub(crate) fn of(cluster: &'a Cluster) -> Self {
        let mut inventory = Self::default();
        let Some(rendered) = &cluster.rendered else { return inventory };
        let Some(source) = &rendered.source else { return inventory };
        let mut is_namespaced = HashMap::new();
        for resource in &cluster.resources {
            let Header { kind, namespace, name, .. } = resource.header();
            inventory.by_name.insert([kind, namespace, name], resource);
            if kind == "CustomResourceDefinition" {
                let Definition { group, scope, names, .. } = spec_of(resource.item());
                let defined =
                    group.zip(names.kind).map(|(group, kind)| Requirement::api(&group, &kind));
                is_namespaced.extend(defined.map(|defined| (defined, scope != "Cluster")));
            }
        }
        for resource in &cluster.resources {
            if !Skip::of(resource.item()).is_some_and(Skip::prevents_creation) {
                inventory.read(resource, &is_namespaced, cluster);
            }
        }

        let namespaces = STANDARD_NAMESPACES.into_iter().chain([&*source.namespace]);
        let mut preinstalled =
            Vec::from_iter(namespaces.map(|name| Requirement::Namespace(name.into())));
        preinstalled.push(Requirement::object(&source.kind, &source.namespace, &source.name));
        preinstalled
            .extend(rendered.has_operator.then(|| Requirement::group("fluxcd.controlplane.io")));
        // Flux could not have built the bootstrap folder without what its Kustomization names.
        let own = cluster.objects.iter().find(|object| object.parent.as_ref() == Some(&object.id));
        let own = own.filter(|own| own.resource.iter().all(|resource| resource.applier.is_none()));
        for demand in &inventory.demands {
            if own.is_some_and(|own| demand.resource.id.as_ref() == Some(&own.id)) {
                preinstalled.push(demand.requirement.clone());
            }
        }
        Self { preinstalled, ..inventory }
    }

    fn read(
        &mut self,
        resource: &'a Resource,
        is_namespaced: &HashMap<Requirement, bool>,
        cluster: &Cluster,
    ) {
        let Header { group, kind, namespace, .. } = resource.header();
        let api = Requirement::api(group, kind);
        let known_scope = is_namespaced.get(&api).copied();
        if !built_in::has_group(group) {
            self.demand(resource, api, Moment::Applied);
        }
        if known_scope.unwrap_or_else(|| !built_in::seems_cluster_wide(kind)) {
            self.demand(resource, Requirement::Namespace(namespace.to_owned()), Moment::Applied);
        }
        // Flux applies these two before the rest of a build.
        let is_early = ["CustomResourceDefinition", "Namespace"].contains(&kind);
        let moment = if is_early { Moment::Applied } else { Moment::Reconciled };
        for requirement in made_by(resource) {
            self.provisions.push(Provision { resource, requirement, moment, basis: Basis::Known });
        }
        match resource.id.as_ref().map(|id| id.kind) {
            Some(Kind::Kustomization) => self.read_kustomization(resource),
            Some(Kind::HelmRelease) => {
                let spec: ReleaseSpec = spec_of(resource.item());
                if self.read_references(resource, &spec.values_from, "", spec.source()) {
                    release::read(self, resource, &spec, cluster);
                }
            }
            None => {}
        }
    }

    fn read_kustomization(&mut self, resource: &'a Resource) {
        let spec: KustomizationSpec = spec_of(resource.item());
        let settings = spec.post_build.map(|build| build.substitute_from).unwrap_or_default();
        let (key, source) = (&spec.decryption.secret_ref.name, spec.source_ref.as_ref());
        if self.read_references(resource, &settings, key, source) && !spec.wait {
            for check in &spec.health_checks {
                if check.kind == "CustomResourceDefinition" {
                    let group = Requirement::group(group_in(&check.name.value));
                    self.provide(resource, group, Basis::Checked);
                }
            }
        }
    }

    /// Demands what a HelmRelease or a Kustomization names, and says whether it works on its own cluster.
    fn read_references(
        &mut self,
        resource: &'a Resource,
        settings: &[SettingsRef],
        decryption_key: &str,
        source: Option<&SourceRef>,
    ) -> bool {
        let (own, common) = (resource.header().namespace, spec_of::<CommonSpec>(resource.item()));
        let settings = settings.iter().filter(|reference| !reference.optional);
        let mut named = Vec::from_iter(settings.map(|named| (&*named.kind, own, &*named.name)));
        if let Some(kube_config) = &common.kube_config {
            named.push(("Secret", own, &kube_config.secret_ref.name));
            named.push(("ConfigMap", own, &kube_config.config_map_ref.name));
        }
        named.push(("Secret", own, decryption_key));
        let source = source.map(|source| source.seen_from(own));
        named
            .extend(source.iter().map(|source| (&*source.kind, &*source.namespace, &*source.name)));
        for (kind, namespace, name) in named {
            self.demand(resource, Requirement::object(kind, namespace, name), Moment::Start);
        }
        common.kube_config.is_none()
    }
}

/// What a resource is, or has a controller make. [`may_make`] has to know each of these kinds.
fn made_by(resource: &Resource) -> Vec<Requirement> {
    let (item, Header { group, kind, namespace, name }) = (resource.item(), resource.header());
    let object = |kind, name: &str| Requirement::object(kind, namespace, name);
    let secret = |field: &[&str]| vec![object("Secret", item.text_at(field).unwrap_or(name))];
    match (group, kind) {
        ("", "Namespace") => vec![Requirement::Namespace(name.to_owned())],
        ("", "Secret" | "ConfigMap") | ("source.toolkit.fluxcd.io", _) => vec![object(kind, name)],
        ("apiextensions.k8s.io", "CustomResourceDefinition")
        | ("apiextensions.crossplane.io", "CompositeResourceDefinition") => defined_by(resource),
        ("external-secrets.io", "ExternalSecret") => secret(&["spec", "target", "name"]),
        ("bitnami.com", "SealedSecret") => secret(&["metadata", "name"]),
        ("cert-manager.io", "Certificate") => secret(&["spec", "secretName"]),
        ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
            let artifacts = spec_of::<GeneratorSpec>(item).artifacts;
            artifacts.iter().map(|made| object("ExternalArtifact", &made.name)).collect()
        }
        _ => Vec::new(),
    }
}

/// The kinds of which an object that was not read could provide a requirement.
pub(super) fn may_make(requirement: &Requirement) -> Vec<&str> {
    let mut kinds = match requirement {
        Requirement::Api { .. } => vec!["CustomResourceDefinition", "CompositeResourceDefinition"],
        Requirement::Namespace(_) => vec!["Namespace"],
        Requirement::Object { kind, .. } => match kind.as_str() {
            "Secret" => vec![kind, "ExternalSecret", "SealedSecret", "Certificate"],
            "ExternalArtifact" => vec![kind, "ArtifactGenerator"],
            _ => vec![kind.as_str()],
        },
    };
    kinds.push(Kind::HelmRelease.name());
    kinds
}

/// The name of a definition is always `plural.group`.
fn group_in(name: &str) -> &str {
    name.split_once('.').map_or("", |(_, group)| group)
}

/// Where it shows no kind, any may be meant.
fn defined_by(definition: &Resource) -> Vec<Requirement> {
    let Definition { group, names, claim_names, .. } = spec_of(definition.item());
    let group = group.as_deref().unwrap_or(group_in(definition.header().name));
    let Some(kind) = names.kind else { return vec![Requirement::group(group)] };
    [kind].into_iter().chain(claim_names.kind).map(|kind| Requirement::api(group, &kind)).collect()
}
