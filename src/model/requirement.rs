//! What an object can need, and another provide.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The kinds that can be needed by name: their group, those with a namespace, and those without.
const NAMED_KINDS: [(&str, &[&str], &[&str]); 9] = [
    (
        "",
        &["Secret", "ConfigMap", "ServiceAccount", "Service", "PersistentVolumeClaim"],
        &["PersistentVolume"],
    ),
    (
        "source.toolkit.fluxcd.io",
        &[
            "GitRepository",
            "OCIRepository",
            "HelmRepository",
            "HelmChart",
            "Bucket",
            "ExternalArtifact",
        ],
        &[],
    ),
    ("storage.k8s.io", &[], &["StorageClass", "CSIDriver"]),
    ("scheduling.k8s.io", &[], &["PriorityClass"]),
    ("node.k8s.io", &[], &["RuntimeClass"]),
    ("resource.k8s.io", &["ResourceClaim", "ResourceClaimTemplate"], &["DeviceClass"]),
    ("k8s.cni.cncf.io", &["NetworkAttachmentDefinition"], &[]),
    ("external-secrets.io", &["SecretStore"], &["ClusterSecretStore"]),
    ("cert-manager.io", &["Issuer"], &["ClusterIssuer"]),
];

#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) enum Requirement {
    /// Without a kind, the whole group.
    Api {
        group: String,
        kind: Option<String>,
    },
    Namespace(String),
    /// Of one of the named kinds. The namespace is empty where the kind has none.
    Object {
        kind: String,
        namespace: String,
        name: String,
    },
    /// For a claim that names no StorageClass.
    DefaultClass,
    /// A role for a ServiceAccount, by its `namespace/name`.
    Binding(String),
    /// The controller of an API group, running.
    Operator(String),
    /// An admission webhook that serves, by the `namespace/name` of what runs it.
    Webhook(String),
    /// A pod that uses a claim, by the `namespace/name` of the claim.
    Consumer(String),
    /// A HelmRelease that runs, by its `namespace/name`, with all that it provides.
    Release(String),
}

fn named_kinds() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    NAMED_KINDS.into_iter().flat_map(|(group, with, without)| {
        let with = with.iter().map(move |kind| (group, *kind, true));
        with.chain(without.iter().map(move |kind| (group, *kind, false)))
    })
}

impl Requirement {
    pub(crate) fn api(group: &str, kind: &str) -> Self {
        Self::Api { group: group.into(), kind: Some(kind.into()) }
    }

    pub(crate) fn group(group: &str) -> Self {
        Self::Api { group: group.into(), kind: None }
    }

    /// A kind that has no namespace loses it.
    pub(crate) fn object(kind: &str, namespace: &str, name: &str) -> Self {
        let is_cluster_wide = named_kinds().any(|(_, own, has_one)| own == kind && !has_one);
        let namespace = if is_cluster_wide { "" } else { namespace };
        Self::Object { kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    pub(crate) fn is_a(&self, wanted: &str) -> bool {
        matches!(self, Self::Object { kind, .. } if kind == wanted)
    }

    pub(crate) fn is_a_source(&self) -> bool {
        matches!(self, Self::Object { kind, .. } if Self::can_name("source.toolkit.fluxcd.io", kind))
    }

    /// `*.b.c` and `*.c` for the driver `a.b.c`. Known charts have such patterns for drivers whose
    /// prefix the user chooses.
    pub(crate) fn patterns(&self) -> Vec<Self> {
        match self {
            Self::Object { kind, name, .. } if kind == "CSIDriver" => {
                let endings = name.match_indices('.').map(|(at, _)| &name[at..]);
                endings.map(|ending| Self::object(kind, "", &format!("*{ending}"))).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn consumed_claim(&self) -> Option<Self> {
        let Self::Consumer(claim) = self else { return None };
        let (namespace, name) = claim.split_once('/')?;
        Some(Self::object("PersistentVolumeClaim", namespace, name))
    }

    pub(crate) fn can_name(group: &str, kind: &str) -> bool {
        named_kinds().any(|own| (own.0, own.1) == (group, kind))
    }

    /// Whether it can be looked for: no part of it is empty, malformed or a variable.
    pub(crate) fn is_complete(&self) -> bool {
        let written = self.to_string();
        !written.contains("${") && written.parse().as_ref() == Ok(self)
    }

    pub(crate) fn can_be_a_pods(&self) -> bool {
        matches!(self, Self::Object { .. } | Self::DefaultClass | Self::Operator(_))
    }

    /// An API group for one of its kinds; anything else as it is.
    pub(crate) fn whole(&self) -> Self {
        match self {
            Self::Api { group, .. } => Self::group(group),
            other => other.clone(),
        }
    }

    /// In a sentence.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Api { group, .. } => format!("the API group {group}"),
            Self::Namespace(name) => format!("the namespace {name}"),
            Self::Object { .. } => self.to_string().replacen('/', " ", 1),
            Self::DefaultClass => "a default StorageClass".into(),
            Self::Binding(account) => format!("a binding for ServiceAccount {account}"),
            Self::Operator(group) => format!("the operator of {group}"),
            Self::Webhook(runner) => format!("the webhook of {runner}"),
            Self::Release(path) => format!("HelmRelease {path}"),
            Self::Consumer(claim) => format!("a pod that uses PersistentVolumeClaim {claim}"),
        }
    }
}

impl Requirement {
    /// The reverse of [`Self::describe`].
    pub(super) fn from_description(text: &str) -> Option<Self> {
        let (start, name) = text.rsplit_once(' ')?;
        let line = match start {
            "the API group" => name.to_owned(),
            "the namespace" => format!("Namespace/{name}"),
            "a default" => format!("Default{name}"),
            "a binding for ServiceAccount" => format!("Binding/{name}"),
            "the operator of" => format!("Operator/{name}"),
            "the webhook of" => return Some(Self::Webhook(name.to_owned())),
            kind => format!("{kind}/{name}"),
        };
        line.parse().ok()
    }
}

/// As the config spells it.
impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Api { group, kind: None } => write!(formatter, "{group}"),
            Self::Api { group, kind: Some(kind) } => write!(formatter, "{group}/{kind}"),
            Self::Namespace(name) => write!(formatter, "Namespace/{name}"),
            Self::Object { kind, namespace, name } if namespace.is_empty() => {
                write!(formatter, "{kind}/{name}")
            }
            Self::Object { kind, namespace, name } => {
                write!(formatter, "{kind}/{namespace}/{name}")
            }
            Self::DefaultClass => write!(formatter, "DefaultStorageClass"),
            Self::Binding(account) => write!(formatter, "Binding/{account}"),
            Self::Operator(group) => write!(formatter, "Operator/{group}"),
            Self::Webhook(runner) => write!(formatter, "Webhook/{runner}"),
            Self::Release(path) => write!(formatter, "HelmRelease/{path}"),
            Self::Consumer(claim) => write!(formatter, "Consumer/{claim}"),
        }
    }
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<_> = text.trim().split('/').collect();
        let (first, rest) = (parts[0], parts[1..].join("/"));
        let is = |word: &str| first.eq_ignore_ascii_case(word);
        let kind = named_kinds().find(|(_, kind, _)| is(kind));
        let api = |kind| Self::Api { group: first.to_lowercase(), kind };
        match (&parts[1..], kind) {
            _ if parts.iter().any(|part| part.is_empty() || part.contains(char::is_whitespace)) => {
                None
            }
            ([], _) if first.contains('.') => Some(api(None)),
            ([kind], _) if first.contains('.') && kind.starts_with(char::is_uppercase) => {
                Some(api(Some(rest)))
            }
            ([], _) if is("DefaultStorageClass") => Some(Self::DefaultClass),
            ([_], _) if is("Namespace") => Some(Self::Namespace(rest)),
            ([_], _) if is("Operator") => Some(Self::Operator(rest)),
            ([_, _], _) if is("Binding") => Some(Self::Binding(rest)),
            ([_, _], _) if is("Webhook") => Some(Self::Webhook(rest)),
            ([_, _], _) if is("HelmRelease") => Some(Self::Release(rest)),
            ([_, _], _) if is("Consumer") => Some(Self::Consumer(rest)),
            ([namespace, name], Some((_, kind, true))) => Some(Self::object(kind, namespace, name)),
            // The name of a driver can hold a slash.
            ([_, ..], Some((_, kind, false))) => Some(Self::object(kind, "", &rest)),
            _ => None,
        }
        .ok_or_else(|| {
            format!(
                "`{text}` is nothing that can be needed; write an API group without its version, \
                 Namespace/NAME, or KIND/[NAMESPACE/]NAME for a Secret, a source, a class or the like"
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Requirement;

    #[test]
    fn a_requirement_reads_back_as_it_is_written() {
        for text in ["a.example", "a.example/Backup", "Namespace/web", "Secret/web/login"] {
            assert_eq!(text.parse::<Requirement>().unwrap().to_string(), text);
        }
        assert_eq!(" secret/a/b".parse(), Ok(Requirement::object("Secret", "a", "b")));
        for text in ["", "web", "a.example/v1", "Secret/login", "Pod/a/b", "Secret//b"] {
            assert!(text.parse::<Requirement>().is_err(), "{text}");
        }
    }
}
