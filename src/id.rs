//! What names a HelmRelease or a Flux Kustomization.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Kind {
    HelmRelease,
    Kustomization,
}

impl Kind {
    pub(crate) const ALL: [Self; 2] = [Self::HelmRelease, Self::Kustomization];

    /// Other groups use the same kind names, and any version counts.
    pub(crate) fn of(api_version: &str, kind: &str) -> Option<Self> {
        let (group, _) = api_version.split_once('/')?;
        Self::ALL.into_iter().find(|known| known.name() == kind && known.group() == group)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::HelmRelease => "HelmRelease",
            Self::Kustomization => "Kustomization",
        }
    }

    pub(crate) fn group(self) -> &'static str {
        match self {
            Self::HelmRelease => "helm.toolkit.fluxcd.io",
            Self::Kustomization => "kustomize.toolkit.fluxcd.io",
        }
    }

    pub(crate) fn controller(self) -> &'static str {
        match self {
            Self::HelmRelease => "helm-controller",
            Self::Kustomization => "kustomize-controller",
        }
    }

    pub(crate) fn other(self) -> Self {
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

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id {
    pub(crate) kind: Kind,
    /// Empty while a later step has yet to set it.
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
}

impl Id {
    pub(crate) fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        Some(&*self.namespace).filter(|namespace| !namespace.is_empty())
    }

    pub(crate) fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// `namespace/name`, as Flux prints it.
    pub(crate) fn path(&self) -> String {
        self.namespace()
            .map_or_else(|| self.name.to_string(), |namespace| format!("{namespace}/{}", self.name))
    }

    /// Whether it holds a `${VAR}` that has no value.
    pub(crate) fn is_unresolved(&self) -> bool {
        self.name.contains("${") || self.namespace.contains("${")
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.path())
    }
}
