//! Inferring what each object needs before it can be applied or installed, and what it provides.
//!
//! Whether the providers come first is a question to the plan: see `plan::needs`.

mod built_in;
mod charts;
mod release;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub(crate) use charts::names_of_charts_with;
use krm_fn::Node;

use crate::finding::Site;
use crate::flux::{self, Controllers, Id, Kind, Need, Phase, Provision, Resource, Skip, Thing};

/// An object as a build gives it.
pub(crate) struct Applied<'a> {
    pub(crate) item: Node<'a>,
    pub(crate) site: &'a Site,
    pub(crate) parent: Option<&'a Id>,
}

/// The objects of one cluster, for those that refer to others.
struct Lookup<'a> {
    /// By kind, namespace and name.
    objects: HashMap<[&'a str; 3], Node<'a>>,
    /// For the group and kind of each CRD, whether its objects have a namespace.
    is_namespaced: HashMap<[&'a str; 2], bool>,
    controllers: &'a Controllers,
}

pub(crate) fn infer(objects: &[Applied<'_>], controllers: &Controllers) -> Vec<Resource> {
    let is_applied = |it: &&Applied<'_>| !Skip::of(it.item).is_some_and(Skip::prevents_creation);
    let mut lookup = Lookup { objects: HashMap::new(), is_namespaced: HashMap::new(), controllers };
    for &Applied { item, .. } in objects {
        lookup.objects.insert([text(item, &["kind"]), namespace_of(item), name_of(item)], item);
        if text(item, &["kind"]) == "CustomResourceDefinition" {
            let defined = [text(item, &["spec", "group"]), text(item, &["spec", "names", "kind"])];
            lookup.is_namespaced.insert(defined, text(item, &["spec", "scope"]) != "Cluster");
        }
    }
    objects.iter().filter(is_applied).map(|object| read(object, &lookup)).collect()
}

/// The namespaces that every cluster with Flux has.
pub(crate) fn standard_namespaces() -> impl Iterator<Item = Thing> {
    let names = ["default", "kube-system", "kube-public", "kube-node-lease", "flux-system"];
    names.into_iter().map(|name| Thing::Namespace(name.to_owned()))
}

fn read(object: &Applied<'_>, lookup: &Lookup<'_>) -> Resource {
    let item = object.item;
    let group = text(item, &["apiVersion"]).split_once('/').map_or("", |(group, _)| group);
    let (kind, namespace, name) = (text(item, &["kind"]), namespace_of(item), name_of(item));
    let mut resource = Resource {
        group: group.to_owned(),
        kind: kind.to_owned(),
        path: if namespace.is_empty() { name.to_owned() } else { format!("{namespace}/{name}") },
        site: object.site.clone(),
        parent: object.parent.cloned(),
        id: flux::kind_of(item).map(|kind| Id::new(kind, namespace, name)),
        needs: Vec::new(),
        provides: Vec::new(),
        unknown_chart: None,
    };
    if !built_in::has_group(group) {
        resource.need(api(group, kind), Phase::Apply);
    }
    let known_scope = lookup.is_namespaced.get(&[group, kind]).copied();
    if known_scope.unwrap_or_else(|| !built_in::seems_cluster_wide(kind)) {
        resource.need(Thing::Namespace(namespace.to_owned()), Phase::Apply);
    }
    let given = things_made_by(item, group, kind).into_iter();
    resource.provides.extend(given.map(|thing| Provision {
        thing,
        phase: Phase::Apply,
        is_guess: false,
    }));
    match flux::kind_of(item) {
        Some(Kind::Kustomization) => {
            resource.need_references(item, &["postBuild", "substituteFrom"]);
            resource.provides.extend(awaited_groups(item));
        }
        Some(Kind::HelmRelease) => {
            resource.need_references(item, &["valuesFrom"]);
            release::read(&mut resource, item, lookup);
        }
        None => {}
    }
    resource
}

fn things_made_by(item: Node<'_>, group: &str, kind: &str) -> Vec<Thing> {
    let (namespace, name) = (namespace_of(item), name_of(item));
    let secret = |field: &[&str]| {
        vec![Thing::object("Secret", namespace, item.text_at(field).unwrap_or(name))]
    };
    match (group, kind) {
        ("", "Namespace") => vec![Thing::Namespace(name.to_owned())],
        ("", "Secret" | "ConfigMap") | ("source.toolkit.fluxcd.io", _) => {
            vec![Thing::object(kind, namespace, name)]
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition")
        | ("apiextensions.crossplane.io", "CompositeResourceDefinition") => defined_by(item),
        ("external-secrets.io", "ExternalSecret") => secret(&["spec", "target", "name"]),
        ("bitnami.com", "SealedSecret") => secret(&["metadata", "name"]),
        ("cert-manager.io", "Certificate") => secret(&["spec", "secretName"]),
        ("source.extensions.fluxcd.io", "ArtifactGenerator") => list(item, &["spec", "artifacts"])
            .map(|artifact| Thing::object("ExternalArtifact", namespace, text(artifact, &["name"])))
            .collect(),
        _ => Vec::new(),
    }
}

/// A Kustomization that checks a CRD is ready only with it, whoever installs that.
fn awaited_groups(kustomization: Node<'_>) -> impl Iterator<Item = Provision> {
    let is_set =
        |field, test: fn(Node<'_>) -> bool| kustomization.at(&["spec", field]).is_some_and(test);
    let checks_here =
        !is_set("wait", |it| it.is_true()) && !is_set("kubeConfig", |it| it.is_mapping());
    list(kustomization, &["spec", "healthChecks"])
        .filter(move |check| checks_here && text(*check, &["kind"]) == "CustomResourceDefinition")
        .map(|check| Thing::Api { group: group_in(text(check, &["name"])).into(), kind: None })
        .map(|thing| Provision { thing, phase: Phase::Reconcile, is_guess: true })
}

/// The name of a definition is always `plural.group`.
fn group_in(name: &str) -> &str {
    name.split_once('.').map_or("", |(_, group)| group)
}

/// Where it shows no kind, any may be meant.
fn defined_by(definition: Node<'_>) -> Vec<Thing> {
    let group = definition.text_at(&["spec", "group"]).unwrap_or(group_in(name_of(definition)));
    let kind_under = |field| definition.text_at(&["spec", field, "kind"]);
    let Some(kind) = kind_under("names") else {
        return vec![Thing::Api { group: group.to_owned(), kind: None }];
    };
    [kind].into_iter().chain(kind_under("claimNames")).map(|kind| api(group, kind)).collect()
}

impl Resource {
    /// What has no name yet cannot be looked for.
    fn need(&mut self, thing: Thing, phase: Phase) {
        let written = thing.to_string();
        if !written.contains("${") && !written.split('/').any(str::is_empty) {
            self.needs.push(Need { thing, phase, stalls: false });
        }
    }

    /// What a HelmRelease or a Kustomization names. `settings` is its list of ConfigMaps and Secrets.
    fn need_references(&mut self, item: Node<'_>, settings: &[&str]) {
        let (Some(spec), own) = (item.get("spec"), namespace_of(item)) else { return };
        for reference in list(spec, settings) {
            if !reference.get("optional").is_some_and(Node::is_true) {
                let thing =
                    Thing::object(text(reference, &["kind"]), own, text(reference, &["name"]));
                self.need(thing, Phase::Reconcile);
            }
        }
        for (kind, field) in [
            ("Secret", ["kubeConfig", "secretRef", "name"]),
            ("ConfigMap", ["kubeConfig", "configMapRef", "name"]),
            ("Secret", ["decryption", "secretRef", "name"]),
        ] {
            self.need(Thing::object(kind, own, text(spec, &field)), Phase::Reconcile);
        }
        if let Some([kind, namespace, name]) = source_of(item) {
            self.need(Thing::object(kind, namespace, name), Phase::Reconcile);
        }
    }
}

/// The kind, namespace and name of the source that a Flux object names.
fn source_of(item: Node<'_>) -> Option<[&str; 3]> {
    let fields: [&[_]; 3] =
        [&["spec", "sourceRef"], &["spec", "chartRef"], &["spec", "chart", "spec", "sourceRef"]];
    let source =
        fields.into_iter().find_map(|field| item.at(field).filter(|it| it.is_mapping()))?;
    let namespace = source.text_at(&["namespace"]).filter(|namespace| !namespace.is_empty());
    Some([
        text(source, &["kind"]),
        namespace.unwrap_or(namespace_of(item)),
        text(source, &["name"]),
    ])
}

fn api(group: &str, kind: &str) -> Thing {
    Thing::Api { group: group.to_owned(), kind: Some(kind.to_owned()) }
}

fn text<'a>(node: Node<'a>, path: &[&str]) -> &'a str {
    node.text_at(path).unwrap_or_default()
}

fn list<'a>(node: Node<'a>, path: &[&str]) -> impl Iterator<Item = Node<'a>> + use<'a> {
    node.at(path).into_iter().flat_map(Node::items)
}

fn namespace_of(item: Node<'_>) -> &str {
    text(item, &["metadata", "namespace"])
}

fn name_of(item: Node<'_>) -> &str {
    text(item, &["metadata", "name"])
}
