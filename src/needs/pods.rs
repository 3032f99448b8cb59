//! What the pods of a workload need in order to start.

use flux_render::manifest::Header;
use krm_fn::Node;
use serde::Deserialize;

use crate::model::Requirement;

/// Where a pod names an object: the path to the reference, the field with the name, and the kind.
const IN_A_CONTAINER: [(&str, &str, &str); 4] = [
    ("env.valueFrom.secretKeyRef", "name", "Secret"),
    ("env.valueFrom.configMapKeyRef", "name", "ConfigMap"),
    ("envFrom.secretRef", "name", "Secret"),
    ("envFrom.configMapRef", "name", "ConfigMap"),
];
const IN_A_POD: [(&str, &str, &str); 8] = [
    ("volumes.secret", "secretName", "Secret"),
    ("volumes.configMap", "name", "ConfigMap"),
    ("volumes.projected.sources.secret", "name", "Secret"),
    ("volumes.projected.sources.configMap", "name", "ConfigMap"),
    ("volumes.persistentVolumeClaim", "claimName", "PersistentVolumeClaim"),
    ("volumes.csi", "driver", "CSIDriver"),
    ("resourceClaims", "resourceClaimName", "ResourceClaim"),
    ("resourceClaims", "resourceClaimTemplateName", "ResourceClaimTemplate"),
];

const BUILT_IN_PRIORITIES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

/// It is empty for an object that runs no pod.
pub(super) fn wanted_by(item: Node<'_>, namespace: &str) -> Vec<Requirement> {
    let Header { group, kind, .. } = Header::of(item);
    let template = match (group, kind) {
        ("", "Pod") => Some(item),
        ("apps", _) | ("batch", "Job") => item.at(&["spec", "template"]),
        _ => None,
    };
    let is_idle = item.text_at(&["spec", "replicas"]) == Some("0")
        || item.at(&["spec", "suspend"]).is_some_and(Node::is_true);
    let Some((template, pod)) =
        template.and_then(|template| Some((template, template.get("spec")?))).filter(|_| !is_idle)
    else {
        return Vec::new();
    };
    let containers =
        ["initContainers", "containers"].into_iter().flat_map(|field| at_each(pod, field));
    let specs =
        containers.map(|container| (container, &IN_A_CONTAINER[..])).chain([(pod, &IN_A_POD[..])]);
    let mut wanted = Vec::new();
    for (spec, table) in specs {
        for (path, field, kind) in table {
            let references = at_each(spec, path).into_iter();
            let required = references
                .filter(|reference| !reference.get("optional").is_some_and(Node::is_true));
            let names = required.filter_map(|reference| reference.text_at(&[field]));
            wanted.extend(names.map(|name| Requirement::object(kind, namespace, name)));
        }
    }
    let claims = [
        at_each(item, "spec.volumeClaimTemplates.spec"),
        at_each(pod, "volumes.ephemeral.volumeClaimTemplate.spec"),
    ];
    wanted.extend(claims.into_iter().flatten().filter_map(storage_of));
    let networks = template.annotation("k8s.v1.cni.cncf.io/networks").unwrap_or_default();
    wanted.extend(networks_in(networks, namespace));
    wanted.extend(to_be_admitted(pod, namespace));
    wanted
}

/// What the API server refuses a pod without. Every namespace has the account `default`.
pub(super) fn to_be_admitted(pod: Node<'_>, namespace: &str) -> Vec<Requirement> {
    let named = |field, kind, given: &[&str]| {
        let name = texts_at(pod, field).pop().filter(|name| !given.contains(name))?;
        Some(Requirement::object(kind, namespace, name))
    };
    let all = [
        named("serviceAccountName", "ServiceAccount", &["default"]),
        named("priorityClassName", "PriorityClass", &BUILT_IN_PRIORITIES),
        named("runtimeClassName", "RuntimeClass", &[]),
    ];
    all.into_iter().flatten().collect()
}

/// A consumer for each claim that its pods mount, be it later, as those of a CronJob do.
pub(super) fn consumers_in(item: Node<'_>, namespace: &str) -> Vec<Requirement> {
    let pods = ["spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"];
    let claims = pods.into_iter().flat_map(|pod| at_each(item, pod));
    let claims = claims.flat_map(|pod| texts_at(pod, "volumes.persistentVolumeClaim.claimName"));
    // A StatefulSet takes over a claim that has the name which it would give its own.
    let name = Header::of(item).name;
    let templates = texts_at(item, "spec.volumeClaimTemplates.metadata.name").into_iter();
    let replicas = item.text_at(&["spec", "replicas"]).and_then(|count| count.parse().ok());
    let numbered = templates.flat_map(|template| {
        (0..replicas.unwrap_or(1_u8)).map(move |number| format!("{template}-{name}-{number}"))
    });
    let all = claims.map(str::to_owned).chain(numbered);
    all.map(|claim| Requirement::Consumer(format!("{namespace}/{claim}"))).collect()
}

/// What the spec of a claim asks for.
pub(super) fn storage_of(claim: Node<'_>) -> Option<Requirement> {
    let text = |field| claim.get(field).filter(|value| !value.is_null()).and_then(Node::text);
    match (text("volumeName").filter(|name| !name.is_empty()), text("storageClassName")) {
        (Some(volume), _) => Some(Requirement::object("PersistentVolume", "", volume)),
        (None, Some("")) => None,
        (None, Some(class)) => Some(Requirement::object("StorageClass", "", class)),
        (None, None) => Some(Requirement::DefaultClass),
    }
}

/// Multus takes a list in JSON, or `[namespace/]name[@interface]` with commas between.
pub(super) fn networks_in(annotation: &str, namespace: &str) -> Vec<Requirement> {
    #[derive(Deserialize)]
    struct Network {
        name: String,
        namespace: Option<String>,
    }
    let network = |its_namespace: Option<&str>, name: &str| {
        Requirement::object("NetworkAttachmentDefinition", its_namespace.unwrap_or(namespace), name)
    };
    let list = annotation.trim();
    if list.starts_with('[') {
        let all: Vec<Network> = serde_json::from_str(list).unwrap_or_default();
        return all.iter().map(|item| network(item.namespace.as_deref(), &item.name)).collect();
    }
    let paths = list.split_terminator(',').filter_map(|item| item.trim().split('@').next());
    let by_path = |path: &str| match path.split_once('/') {
        Some((namespace, name)) => network(Some(namespace), name),
        None => network(None, path),
    };
    paths.map(by_path).collect()
}

/// All nodes at a dotted path. Where a step is a list, the path goes on in each item.
pub(super) fn at_each<'a>(top: Node<'a>, dotted: &str) -> Vec<Node<'a>> {
    let step = |nodes: Vec<Node<'a>>, key| {
        let values =
            nodes.into_iter().filter_map(|node| node.get(key)).filter(|value| !value.is_null());
        values
            .flat_map(|value| value.items().chain((!value.is_sequence()).then_some(value)))
            .collect()
    };
    dotted.split('.').fold(vec![top], step)
}

pub(super) fn texts_at<'a>(top: Node<'a>, dotted: &str) -> Vec<&'a str> {
    at_each(top, dotted).into_iter().filter_map(Node::text).collect()
}
