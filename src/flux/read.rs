//! From YAML items to objects.

use std::sync::Arc;

use krm_fn::{Fields, Node, Stream};
use rayon::prelude::*;

use super::{
    Cluster, Dependency, Extent, Id, Kind, KustomizationSpec, Object, Readiness, Skip, SourceRef,
    marks,
};
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Site};

/// All that syncwaves reads of an item.
pub(crate) fn fields() -> Fields {
    Fields::of_items(&[
        "data",
        "spec.dependsOn",
        "spec.healthCheckExprs",
        "spec.healthChecks",
        "spec.ignore",
        "spec.install.disableWait",
        "spec.interval",
        "spec.kubeConfig",
        "spec.retryInterval",
        "spec.sourceRef",
        "spec.suspend",
        "spec.timeout",
        "spec.upgrade.disableWait",
        "spec.wait",
        "sops",
        "status.conditions",
        "status.observedGeneration",
    ])
}

/// The kind of an item that takes part in waves.
pub(crate) fn kind_of(item: Node<'_>) -> Option<Kind> {
    Kind::of(item.text_at(&["apiVersion"])?, item.text_at(&["kind"])?)
        .filter(|_| !item.is_local_config())
}

/// Whether [`read_object`] makes an object of an item.
pub(crate) fn is_object(item: Node<'_>) -> bool {
    kind_of(item).is_some() && item.text_at(&["metadata", "name"]).is_some_and(|it| !it.is_empty())
}

/// The cluster that a stream shows, and the item of each of its objects.
pub(crate) fn read_stream<'a>(
    stream: &'a Stream,
    wave_keys: &[String],
    findings: &mut Vec<Finding>,
) -> Result<(Cluster, Vec<Node<'a>>)> {
    let mut items = stream.items();
    let is_no_object =
        |item: &&Node<'_>| !item.is_mapping() || item.text_at(&["kind"]) == Some("ResourceList");
    if let Some(item) = items.iter().find(is_no_object) {
        return Err(Error::Input {
            message: format!(
                "{} holds something that is not a Kubernetes object",
                stream.source().name()
            ),
            help: "pass manifests: YAML documents, JSON, a List or a ResourceList".into(),
            site: Site::of(*item),
        });
    }
    let read = |item: &Node<'a>| {
        let mut found = Vec::new();
        (read_object(*item, wave_keys, &mut found), found)
    };
    items.retain(|item| kind_of(*item).is_some());
    let (objects, found): (Vec<_>, Vec<_>) = items.par_iter().with_min_len(256).map(read).unzip();
    findings.extend(found.into_iter().flatten());
    let items = items
        .into_iter()
        .zip(&objects)
        .filter_map(|(item, object)| object.as_ref().map(|_| item))
        .collect();
    #[expect(clippy::filter_map_identity, reason = "unlike `flatten`, it reuses the allocation")]
    let objects = objects.into_iter().filter_map(std::convert::identity).collect();
    let mut cluster = Cluster { objects, ..Cluster::new(None, Extent::Stream) };
    cluster.controllers.learn_from(stream);
    Ok((cluster, items))
}

/// Reads a HelmRelease or a Flux Kustomization. Any other item gives nothing.
pub(crate) fn read_object(
    item: Node<'_>,
    wave_keys: &[String],
    findings: &mut Vec<Finding>,
) -> Option<Object> {
    let kind = kind_of(item)?;
    let origin: Option<Arc<str>> = item.origin().map(Into::into);
    let locate = |site: Site| site.copied_from(origin.clone());
    let Some(name) = item
        .at(&["metadata", "name"])
        .filter(|name| name.text().is_some_and(|name| !name.is_empty()))
    else {
        let finding = Finding::new(
            Code::InvalidObject,
            format!("a {kind} has no name"),
            "set `metadata.name`",
        );
        findings.push(finding.at(&locate(Site::of(item))));
        return None;
    };
    let id =
        Id::new(kind, item.text_at(&["metadata", "namespace"]).unwrap_or_default(), name.text()?);

    let mut found = Vec::new();
    let mut marks = marks::read(item, &id, wave_keys, &mut found);
    let mut depends_on = read_dependencies(item, &id).unwrap_or_else(|(node, fault, help)| {
        found.push(
            Finding::new(Code::InvalidObject, format!("{id} is malformed: {fault}"), help)
                .at(&Site::of(node)),
        );
        Vec::new()
    });
    let sites = marks
        .waves
        .iter_mut()
        .map(|(_, site)| site)
        .chain(marks.group.iter_mut().map(|(_, site)| site));
    for site in sites.chain(depends_on.iter_mut().map(|dependency| &mut dependency.site)) {
        *site = locate(std::mem::take(site));
    }

    let object = Object {
        site: locate(Site::of(name)),
        marks,
        depends_on,
        suspended: item.at(&["spec", "suspend"]).is_some_and(Node::is_true),
        skip: Skip::of(item),
        readiness: read_readiness(item, kind),
        kustomization: (kind == Kind::Kustomization)
            .then(|| Box::new(KustomizationSpec::read(item, locate))),
        parent: read_parent(item),
        bootstrapped: false,
        source: item.at(&["spec", "sourceRef"]).map(|source| SourceRef {
            kind: source.text_at(&["kind"]).unwrap_or_default().to_owned(),
            namespace: source.text_at(&["namespace"]).unwrap_or(&id.namespace).to_owned(),
            name: source.text_at(&["name"]).unwrap_or_default().to_owned(),
        }),
        in_every_cluster: None,
        id,
    };
    findings.extend(found.into_iter().map(|finding| {
        let site = locate(finding.site.clone());
        finding.on(&object).at(&site)
    }));
    Some(object)
}

type Malformed<'a> = (Node<'a>, &'static str, &'static str);

fn read_dependencies<'a>(item: Node<'a>, id: &Id) -> Result<Vec<Dependency>, Malformed<'a>> {
    const ENTRY: &str =
        "write each entry as `- name: NAME`, with `namespace` and `readyExpr` where needed";
    let present = |path: &[&str]| item.at(path).filter(|node| !node.is_null());
    if let Some(annotations) =
        present(&["metadata", "annotations"]).filter(|node| !node.is_mapping())
    {
        return Err((
            annotations,
            "`annotations` is not a mapping",
            "write `key: value` lines, with a space after the colon",
        ));
    }
    if let Some(spec) = present(&["spec"]).filter(|spec| !spec.is_mapping()) {
        return Err((spec, "`spec` is not a mapping", "write its fields as `key: value` lines"));
    }
    let Some(list) = present(&["spec", "dependsOn"]) else { return Ok(Vec::new()) };
    if !list.is_sequence() {
        return Err((list, "`dependsOn` is not a list", ENTRY));
    }
    let read_entry = |entry: Node<'a>| {
        let name =
            entry.get("name").filter(|name| name.text().is_some_and(|name| !name.is_empty()));
        let name = name.ok_or((entry, "an entry of `dependsOn` has no name", ENTRY))?;
        let namespace = entry.text_at(&["namespace"]).filter(|namespace| !namespace.is_empty());
        let namespace = namespace.map_or_else(|| Arc::clone(&id.namespace), Arc::from);
        Ok(Dependency {
            target: Id { kind: id.kind, namespace, name: name.text().unwrap_or_default().into() },
            ready_expr: entry.text_at(&["readyExpr"]).map(str::to_owned),
            site: Site::of(name),
        })
    };
    list.items().map(read_entry).collect()
}

fn read_readiness(item: Node<'_>, kind: Kind) -> Readiness {
    let is_set = |path: &[&str]| item.at(path).is_some_and(Node::is_true);
    if kind == Kind::HelmRelease {
        let disabled = is_set(&["spec", "install", "disableWait"])
            || is_set(&["spec", "upgrade", "disableWait"]);
        return if disabled { Readiness::Applied } else { Readiness::Workloads };
    }
    let first_check = item.at(&["spec", "healthChecks"]).and_then(|checks| checks.items().next());
    match first_check {
        _ if is_set(&["spec", "wait"]) => Readiness::Children,
        Some(_) => Readiness::Checks,
        None => Readiness::Applied,
    }
}

/// The controller, and `flux build`, label what a Kustomization applies.
fn read_parent(item: Node<'_>) -> Option<Id> {
    let labels = item.at(&["metadata", "labels"])?;
    let name = labels.text_at(&["kustomize.toolkit.fluxcd.io/name"])?;
    Some(Id::new(
        Kind::Kustomization,
        labels.text_at(&["kustomize.toolkit.fluxcd.io/namespace"])?,
        name,
    ))
}
