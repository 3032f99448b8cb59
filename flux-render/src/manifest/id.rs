//! What names an object.

use std::fmt;
use std::sync::Arc;

use krm_fn::Node;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The group, kind, namespace and name of a manifest. A field that is not set is empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Header<'a> {
    /// Its API group, which is empty for the core group.
    pub group: &'a str,
    /// Its `kind`.
    pub kind: &'a str,
    /// Its `metadata.namespace`.
    pub namespace: &'a str,
    /// Its `metadata.name`.
    pub name: &'a str,
}

impl<'a> Header<'a> {
    /// Reads it from a manifest.
    pub fn of(item: Node<'a>) -> Self {
        let text = |path: &[&str]| item.text_at(path).unwrap_or_default();
        Self {
            group: group_of(text(&["apiVersion"])),
            kind: text(&["kind"]),
            namespace: text(&["metadata", "namespace"]),
            name: text(&["metadata", "name"]),
        }
    }
}

/// The API group of an `apiVersion`.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// The two kinds that have `dependsOn`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// Of helm-controller.
    HelmRelease,
    /// Of kustomize-controller.
    Kustomization,
}

impl Kind {
    /// Both.
    pub const ALL: [Self; 2] = [Self::HelmRelease, Self::Kustomization];

    /// Other groups use the same kind names, and any version counts.
    pub fn of(api_version: &str, kind: &str) -> Option<Self> {
        Self::named(kind).filter(|known| known.group() == group_of(api_version))
    }

    /// By its name alone.
    pub fn named(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == kind)
    }

    /// The kind of a manifest, unless it is marked `local-config` and so is never applied.
    pub fn of_item(item: Node<'_>) -> Option<Self> {
        Self::of(item.text_at(&["apiVersion"])?, item.text_at(&["kind"])?)
            .filter(|_| !item.is_local_config())
    }

    /// As a manifest spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::HelmRelease => "HelmRelease",
            Self::Kustomization => "Kustomization",
        }
    }

    /// Its API group.
    pub fn group(self) -> &'static str {
        match self {
            Self::HelmRelease => "helm.toolkit.fluxcd.io",
            Self::Kustomization => "kustomize.toolkit.fluxcd.io",
        }
    }

    /// The name of its controller's Deployment.
    pub fn controller(self) -> &'static str {
        match self {
            Self::HelmRelease => "helm-controller",
            Self::Kustomization => "kustomize-controller",
        }
    }

    /// The other of the two kinds.
    pub fn other(self) -> Self {
        match self {
            Self::HelmRelease => Self::Kustomization,
            Self::Kustomization => Self::HelmRelease,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// A HelmRelease or a Flux Kustomization of one cluster.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id {
    /// Which of the two it is.
    pub kind: Kind,
    /// Empty while a later step has yet to set it.
    #[serde(serialize_with = "null_if_empty", deserialize_with = "empty_if_null", default)]
    pub namespace: Arc<str>,
    /// Its `metadata.name`.
    pub name: Arc<str>,
}

fn null_if_empty<S: Serializer>(text: &str, out: S) -> Result<S::Ok, S::Error> {
    Some(text).filter(|text| !text.is_empty()).serialize(out)
}

fn empty_if_null<'de, D: Deserializer<'de>>(input: D) -> Result<Arc<str>, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

impl Id {
    /// The namespace may be empty.
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    /// The id of a manifest, if it is of one of the two kinds and has a name.
    pub fn of(item: Node<'_>) -> Option<Self> {
        let (kind, Header { namespace, name, .. }) = (Kind::of_item(item)?, Header::of(item));
        (!name.is_empty()).then(|| Self::new(kind, namespace, name))
    }

    /// Its namespace, if that is set.
    pub fn namespace(&self) -> Option<&str> {
        Some(&*self.namespace).filter(|namespace| !namespace.is_empty())
    }

    /// The id of the same kind and name in another namespace.
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// `namespace/name`, as Flux prints it.
    pub fn path(&self) -> String {
        self.namespace()
            .map_or_else(|| self.name.to_string(), |namespace| format!("{namespace}/{}", self.name))
    }

    /// Whether it holds a `${VAR}` that has no value.
    pub fn is_unresolved(&self) -> bool {
        self.name.contains("${") || self.namespace.contains("${")
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.path())
    }
}
