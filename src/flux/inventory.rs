//! Every object that a cluster applies, with what it needs and what it provides.

use std::fmt;
use std::str::FromStr;

use super::Id;
use crate::finding::Site;

/// The kinds that can be needed by name.
const NEEDED_KINDS: [&str; 8] = [
    "Secret",
    "ConfigMap",
    "GitRepository",
    "OCIRepository",
    "HelmRepository",
    "HelmChart",
    "Bucket",
    "ExternalArtifact",
];

/// Only a repository shows enough to fill it.
#[derive(Debug, Default)]
pub(crate) struct Inventory {
    pub(crate) resources: Vec<Resource>,
    pub(crate) unread: Vec<Unread>,
    /// What is there before Flux applies anything.
    pub(crate) preinstalled: Vec<Thing>,
}

/// An object of any kind.
#[derive(Debug)]
pub(crate) struct Resource {
    pub(crate) group: String,
    pub(crate) kind: String,
    /// `namespace/name`.
    pub(crate) path: String,
    pub(crate) site: Site,
    /// The Kustomization that applies it. The bootstrap folder is there from the start.
    pub(crate) parent: Option<Id>,
    /// Set for a HelmRelease or a Kustomization.
    pub(crate) id: Option<Id>,
    pub(crate) needs: Vec<Need>,
    pub(crate) provides: Vec<Provision>,
    /// The chart of a release, unless it is a known one.
    pub(crate) unknown_chart: Option<String>,
}

/// Part of a build that was not read, and so may provide anything.
#[derive(Debug)]
pub(crate) struct Unread {
    pub(crate) parent: Option<Id>,
    /// The names and URLs that may hint at what it holds.
    pub(crate) hint: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Thing {
    /// Without a kind, the whole group.
    Api {
        group: String,
        kind: Option<String>,
    },
    Namespace(String),
    /// A Secret, a ConfigMap or a source.
    Object {
        kind: String,
        namespace: String,
        name: String,
    },
}

#[derive(Debug)]
pub(crate) struct Need {
    pub(crate) thing: Thing,
    pub(crate) phase: Phase,
    /// If it comes late, Flux never tries again.
    pub(crate) stalls: bool,
}

#[derive(Debug)]
pub(crate) struct Provision {
    pub(crate) thing: Thing,
    pub(crate) phase: Phase,
    /// The chart can provide it, but its values or its maker are not known.
    pub(crate) is_guess: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    /// When its Kustomization applies it.
    Apply,
    /// When its own controller works on it: a need comes before that, and a provision after.
    Reconcile,
}

impl Thing {
    pub(crate) fn object(kind: &str, namespace: &str, name: &str) -> Self {
        Self::Object { kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// An API group for one of its kinds; anything else as it is.
    pub(crate) fn whole(&self) -> Self {
        match self {
            Self::Api { group, .. } => Self::Api { group: group.clone(), kind: None },
            other => other.clone(),
        }
    }

    /// In a sentence.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Api { group, .. } => format!("the API group {group}"),
            Self::Namespace(name) => format!("the namespace {name}"),
            Self::Object { kind, namespace, name } => format!("{kind} {namespace}/{name}"),
        }
    }
}

/// As the config spells it.
impl fmt::Display for Thing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Api { group, kind: None } => write!(formatter, "{group}"),
            Self::Api { group, kind: Some(kind) } => write!(formatter, "{group}/{kind}"),
            Self::Namespace(name) => write!(formatter, "Namespace/{name}"),
            Self::Object { kind, namespace, name } => {
                write!(formatter, "{kind}/{namespace}/{name}")
            }
        }
    }
}

impl FromStr for Thing {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<_> = text.trim().split('/').collect();
        let kind = NEEDED_KINDS.into_iter().find(|kind| kind.eq_ignore_ascii_case(parts[0]));
        let is_group = parts[0].contains('.');
        let api = |kind| Self::Api { group: parts[0].to_lowercase(), kind };
        match (&parts[1..], kind) {
            _ if parts.iter().any(|part| part.is_empty() || part.contains(char::is_whitespace)) => {
                None
            }
            ([], _) if is_group => Some(api(None)),
            ([kind], _) if is_group && kind.starts_with(char::is_uppercase) => {
                Some(api(Some((*kind).to_owned())))
            }
            ([name], _) if parts[0].eq_ignore_ascii_case("Namespace") => {
                Some(Self::Namespace((*name).to_owned()))
            }
            ([namespace, name], Some(kind)) => Some(Self::object(kind, namespace, name)),
            _ => None,
        }
        .ok_or_else(|| {
            format!(
                "`{text}` is nothing that can be needed; write an API group without its version, \
                 Namespace/NAME, or KIND/NAMESPACE/NAME for a Secret, a ConfigMap or a source"
            )
        })
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::Thing;

    #[test]
    fn a_thing_reads_back_as_it_is_written() {
        for text in ["a.example", "a.example/Backup", "Namespace/web", "Secret/web/login"] {
            assert_eq!(text.parse::<Thing>().unwrap().to_string(), text);
        }
        assert_eq!(" secret/a/b".parse(), Ok(Thing::object("Secret", "a", "b")));
        for text in ["", "web", "a.example/v1", "Secret/login", "Pod/a/b", "Secret//b"] {
            assert!(text.parse::<Thing>().is_err(), "{text}");
        }
    }
}
