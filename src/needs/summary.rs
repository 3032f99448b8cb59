//! What one resource needs and provides. It holds only names, so no secret value is kept.

use std::sync::LazyLock;

use flux_render::Summaries;
use flux_render::manifest::{ChartSpec, GeneratorSpec, Header, SourceSpec, read, spec_of};
use itertools::Itertools;
use krm_fn::Node;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::pods::{self, at_each, texts_at};
use super::webhook::Webhook;
use crate::model::{Requirement, Resource};

/// Raise the version whenever the same object would get another summary: renders are cached.
pub(crate) const SUMMARIES: Summaries = Summaries {
    version: "4",
    of: |item, namespace| serde_json::json!(Summary::read(item, namespace)).into(),
};

/// The groups whose objects do nothing until their operator runs, and are then used by others.
pub(super) const NEED_THEIR_OPERATOR: [&str; 4] =
    ["external-secrets.io", "cert-manager.io", "bitnami.com", "k8s.cni.cncf.io"];

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Summary {
    /// The object itself, and what a controller makes from it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) makes: Vec<Requirement>,
    /// What it needs in order to work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) wants: Vec<Requirement>,
    /// Set if it can pass a health check while one of those is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) exemption: Option<Exemption>,
    /// For a bare Pod: what the API server refuses it without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) to_be_admitted: Vec<Requirement>,
    /// For a StorageClass, unless its `volumeBindingMode` is a variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) waits_for_a_consumer: Option<bool>,
    /// For a CRD: whether its objects have a namespace.
    pub(super) is_namespaced: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) webhooks: Vec<Webhook>,
}

/// When an object passes for ready although it does not work yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Exemption {
    Always,
    UnderHelm,
    UnderLegacyWaiter,
}

impl Exemption {
    fn of(item: Node<'_>, kind: &str) -> Option<Self> {
        let says = |dotted, value| texts_at(item, dotted) == [value];
        match kind {
            "CronJob"
            | "StorageClass"
            | "PersistentVolume"
            | "ResourceClaim"
            | "ResourceClaimTemplate"
            | "NetworkAttachmentDefinition" => Some(Self::Always),
            "HelmRepository" if says("spec.type", "oci") => Some(Self::Always),
            "StatefulSet" if says("spec.updateStrategy.type", "OnDelete") => Some(Self::Always),
            "DaemonSet" if says("spec.updateStrategy.type", "OnDelete") => {
                Some(Self::UnderLegacyWaiter)
            }
            "Deployment" if item.at(&["spec", "paused"]).is_some_and(Node::is_true) => {
                Some(Self::UnderHelm)
            }
            _ => None,
        }
    }
}

impl Summary {
    pub(super) fn of(resource: &Resource) -> Self {
        match resource.summary() {
            Some(kept) => read(Some(kept)),
            None => Self::read(resource.item(), resource.header().namespace),
        }
    }

    fn read(item: Node<'_>, namespace: &str) -> Self {
        let header @ Header { group, kind, .. } = Header { namespace, ..Header::of(item) };
        let complete = |all: Vec<Requirement>| {
            all.into_iter().filter(Requirement::is_complete).unique().collect()
        };
        let pod = item.get("spec").filter(|_| (group, kind) == ("", "Pod"));
        let mode = item.text_at(&["volumeBindingMode"]).unwrap_or_default();
        let scope = item.text_at(&["spec", "scope"]).filter(|_| kind == "CustomResourceDefinition");
        Self {
            makes: complete(made_by(item, header)),
            wants: complete(wanted_by(item, header)),
            exemption: Exemption::of(item, kind),
            to_be_admitted: complete(
                pod.map(|pod| pods::to_be_admitted(pod, namespace)).unwrap_or_default(),
            ),
            waits_for_a_consumer: (kind == "StorageClass" && !mode.contains("${"))
                .then_some(mode == "WaitForFirstConsumer"),
            is_namespaced: scope.map(|scope| scope != "Cluster"),
            webhooks: Webhook::all_of(item),
        }
    }
}

/// [`may_make`] has to know each of these kinds.
fn made_by(
    item: Node<'_>,
    Header { group, kind, namespace, name }: Header<'_>,
) -> Vec<Requirement> {
    let text = |dotted| texts_at(item, dotted).pop();
    let object = |kind, name: &str| Requirement::object(kind, namespace, name);
    let secret = |dotted| vec![object("Secret", text(dotted).unwrap_or(name))];
    let mut made = match (group, kind) {
        ("", "Namespace") => vec![Requirement::Namespace(name.to_owned())],
        ("apiextensions.k8s.io", "CustomResourceDefinition")
        | ("apiextensions.crossplane.io", "CompositeResourceDefinition") => {
            let group = text("spec.group").unwrap_or(group_in(name));
            // If the CRD names no kind, it counts for the whole group.
            match text("spec.names.kind") {
                Some(kind) => [kind]
                    .into_iter()
                    .chain(text("spec.claimNames.kind"))
                    .map(|kind| Requirement::api(group, kind))
                    .collect(),
                None => vec![Requirement::group(group)],
            }
        }
        ("templates.gatekeeper.sh", "ConstraintTemplate") => {
            let kind = text("spec.crd.spec.names.kind").unwrap_or_default();
            vec![Requirement::api("constraints.gatekeeper.sh", kind)]
        }
        ("external-secrets.io", "ExternalSecret") => match text("spec.target.creationPolicy") {
            Some("Merge" | "None") => Vec::new(),
            _ => secret("spec.target.name"),
        },
        ("bitnami.com", "SealedSecret") => secret("metadata.name"),
        ("cert-manager.io", "Certificate") => secret("spec.secretName"),
        ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
            let artifacts = spec_of::<GeneratorSpec>(item).artifacts;
            let sources = artifacts.iter().map(|made| made.source(namespace));
            sources
                .map(|source| Requirement::object(&source.kind, &source.namespace, &source.name))
                .collect()
        }
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            let bound = |subject: Node<'_>| {
                let is_account = subject.text_at(&["kind"]) == Some("ServiceAccount");
                let namespace = subject.text_at(&["namespace"]).unwrap_or(namespace);
                let name = subject.text_at(&["name"]).filter(|_| is_account)?;
                Some(Requirement::Binding(format!("{namespace}/{name}")))
            };
            at_each(item, "subjects").into_iter().filter_map(bound).collect()
        }
        ("storage.k8s.io", "StorageClass") => {
            let is_default = item.annotation("storageclass.kubernetes.io/is-default-class");
            Vec::from_iter((is_default == Some("true")).then_some(Requirement::DefaultClass))
        }
        ("", "Pod") | ("apps" | "batch", _) => pods::consumers_in(item, namespace),
        ("csi.ceph.io", "Driver") => vec![object("CSIDriver", name)],
        _ => Vec::new(),
    };
    made.extend(Requirement::can_name(group, kind).then(|| object(kind, name)));
    made
}

fn wanted_by(
    item: Node<'_>,
    Header { group, kind, namespace, .. }: Header<'_>,
) -> Vec<Requirement> {
    let object = |kind: &str, name: &str| Requirement::object(kind, namespace, name);
    let named =
        |kind, dotted| texts_at(item, dotted).into_iter().map(move |name| object(kind, name));
    let referred = |dotted, default| {
        at_each(item, dotted).into_iter().filter_map(move |reference| {
            // An issuer of another API group has its own controller, and is not followed.
            let is_same_group = reference.text_at(&["group"]).is_none_or(|other| other == group);
            let name = reference.text_at(&["name"]).filter(|_| is_same_group)?;
            Some(object(reference.text_at(&["kind"]).unwrap_or(default), name))
        })
    };
    let mut wanted = match (group, kind) {
        ("external-secrets.io", "ExternalSecret") => referred("spec.secretStoreRef", "SecretStore")
            .chain(referred("spec.data.sourceRef.storeRef", "SecretStore"))
            .chain(referred("spec.dataFrom.sourceRef.storeRef", "SecretStore"))
            .collect(),
        ("external-secrets.io", "SecretStore" | "ClusterSecretStore") => {
            [servers_of(item, namespace), logins_of(item, kind, namespace)].concat()
        }
        ("cert-manager.io", "Certificate") => referred("spec.issuerRef", "Issuer").collect(),
        ("cert-manager.io", "Issuer") => named("Secret", "spec.ca.secretName").collect(),
        ("cert-manager.io", "ClusterIssuer")
        | ("bitnami.com", "SealedSecret")
        | ("k8s.cni.cncf.io", "NetworkAttachmentDefinition") => Vec::new(),
        ("source.toolkit.fluxcd.io", "HelmChart") => {
            let source = spec_of::<ChartSpec>(item).source_ref.unwrap_or_default();
            vec![object(&source.kind, &source.name)]
        }
        ("source.toolkit.fluxcd.io", _) => {
            let spec: SourceSpec = spec_of(item);
            let all = [
                spec.secret_ref,
                spec.cert_secret_ref,
                spec.proxy_secret_ref,
                spec.verify.secret_ref,
            ];
            all.iter().map(|secret| object("Secret", &secret.name)).collect()
        }
        ("", "PersistentVolumeClaim") => {
            Vec::from_iter(item.get("spec").and_then(pods::storage_of))
        }
        ("", "PersistentVolume") => named("CSIDriver", "spec.csi.driver").collect(),
        ("storage.k8s.io", "StorageClass") => {
            // Those of Kubernetes itself need no driver.
            named("CSIDriver", "provisioner")
                .filter(|own| !own.to_string().contains("/kubernetes.io/"))
                .collect()
        }
        ("resource.k8s.io", "ResourceClaim" | "ResourceClaimTemplate") => [
            "spec.devices.requests.deviceClassName",
            "spec.devices.requests.exactly.deviceClassName",
            "spec.spec.devices.requests.deviceClassName",
            "spec.spec.devices.requests.exactly.deviceClassName",
        ]
        .into_iter()
        .flat_map(|dotted| named("DeviceClass", dotted))
        .collect(),
        _ => return pods::wanted_by(item, namespace),
    };
    wanted
        .extend(NEED_THEIR_OPERATOR.contains(&group).then(|| Requirement::Operator(group.into())));
    wanted
}

/// The Services that the URLs of a secret store name, such as a Vault in the same cluster.
fn servers_of(store: Node<'_>, namespace: &str) -> Vec<Requirement> {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^https?://([a-z0-9-]+)(?:\.([a-z0-9-]+)(?:\.svc[a-z0-9.-]*)?)?(?:[:/]|$)")
            .expect("the pattern is valid")
    });
    let providers = store.at(&["spec", "provider"]).map(Node::entries).unwrap_or_default();
    let settings = providers.into_iter().flat_map(|(_, provider)| provider.entries());
    let hosts = settings.filter_map(|(_, value)| HOST.captures(value.text()?));
    let service = |host: regex::Captures<'_>| {
        Requirement::object(
            "Service",
            host.get(2).map_or(namespace, |part| part.as_str()),
            &host[1],
        )
    };
    hosts.map(service).collect()
}

/// The Secrets with which a store logs in. One without a namespace is its user's, in a ClusterSecretStore.
fn logins_of(store: Node<'_>, kind: &str, namespace: &str) -> Vec<Requirement> {
    let providers = store.at(&["spec", "provider"]).map(Node::entries).unwrap_or_default();
    let settings = providers.into_iter().filter_map(|(_, provider)| provider.get("auth"));
    let login = |reference: Node<'_>| {
        let own =
            if kind == "SecretStore" { Some(namespace) } else { reference.text_at(&["namespace"]) };
        Some(Requirement::object(
            "Secret",
            own?,
            reference.get("key").and(reference.text_at(&["name"]))?,
        ))
    };
    settings.flat_map(|auth| auth.descendants(|_| true)).filter_map(login).collect()
}

/// The kinds of object that could provide a requirement, if an unread part contains one.
pub(super) fn may_make(requirement: &Requirement) -> Vec<&str> {
    let mut kinds = match requirement {
        Requirement::Api { .. } => {
            vec!["CustomResourceDefinition", "CompositeResourceDefinition", "ConstraintTemplate"]
        }
        Requirement::Namespace(_) => vec!["Namespace"],
        Requirement::Object { kind, .. } => match kind.as_str() {
            "Secret" => vec![kind, "ExternalSecret", "SealedSecret", "Certificate"],
            "ExternalArtifact" => vec![kind, "ArtifactGenerator"],
            "CSIDriver" => vec![kind, "Driver"],
            _ => vec![kind.as_str()],
        },
        Requirement::DefaultClass => vec!["StorageClass"],
        Requirement::Binding(_) => vec!["RoleBinding", "ClusterRoleBinding"],
        Requirement::Operator(_) | Requirement::Webhook(_) => vec!["Deployment"],
        Requirement::Release(_) => Vec::new(),
        Requirement::Consumer(_) => {
            vec!["Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"]
        }
    };
    kinds.push("HelmRelease");
    kinds
}

/// The name of a CRD is always `plural.group`.
pub(super) fn group_in(name: &str) -> &str {
    name.split_once('.').map_or("", |(_, group)| group)
}
