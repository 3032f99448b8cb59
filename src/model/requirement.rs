//! What an object can need, and another provide.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The kinds that can be needed by name.
const NEEDED_KINDS: &str =
    "Secret ConfigMap GitRepository OCIRepository HelmRepository HelmChart Bucket ExternalArtifact";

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
    /// A Secret, a ConfigMap or a source.
    Object {
        kind: String,
        namespace: String,
        name: String,
    },
}

impl Requirement {
    pub(crate) fn api(group: &str, kind: &str) -> Self {
        Self::Api { group: group.into(), kind: Some(kind.into()) }
    }

    pub(crate) fn group(group: &str) -> Self {
        Self::Api { group: group.into(), kind: None }
    }

    pub(crate) fn object(kind: &str, namespace: &str, name: &str) -> Self {
        Self::Object { kind: kind.into(), namespace: namespace.into(), name: name.into() }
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
            Self::Object { kind, namespace, name } => format!("{kind} {namespace}/{name}"),
        }
    }
}

/// As the config spells it.
impl fmt::Display for Requirement {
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

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<_> = text.trim().split('/').collect();
        let kind = NEEDED_KINDS.split(' ').find(|kind| kind.eq_ignore_ascii_case(parts[0]));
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
