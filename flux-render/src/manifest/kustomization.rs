//! The fields that only a Flux Kustomization has.

use std::collections::BTreeMap;
use std::fmt;

use regex::Regex;

use super::id::{Id, Kind, group_of};
use super::read::{Spanned, specs};
use super::source::SourceRef;
use super::spec::{LocalRef, SettingsRef};

specs! {
    pub struct KustomizationSpec {
        pub source_ref: Option<SourceRef>,
        pub path: Option<Spanned<String>>,
        pub prune: Option<bool>,
        pub deletion_policy: String,
        pub target_namespace: String,
        pub retry_interval: String,
        pub wait: bool,
        /// Flux ignores them under `wait`.
        pub health_checks: Vec<HealthCheck>,
        /// Each names only an API version and a kind.
        pub health_check_exprs: Vec<HealthCheck>,
        pub ignore: Vec<IgnoreRule>,
        pub patches: Vec<Patch>,
        pub post_build: Option<PostBuild>,
        pub decryption: Decryption,
    }

    /// Flux takes the reference as it is written: the namespace has no default.
    pub struct HealthCheck {
        pub api_version: String,
        pub kind: String,
        pub namespace: String,
        pub name: Spanned<String>,
    }

    pub struct IgnoreRule {
        pub paths: Vec<Spanned<String>>,
        pub target: PatchTarget,
    }

    pub struct Patch {
        pub patch: String,
        pub target: Option<PatchTarget>,
    }

    /// The first four are regular expressions. One that is empty matches anything.
    pub struct PatchTarget {
        pub group: String,
        pub kind: String,
        pub namespace: String,
        pub name: String,
        pub label_selector: String,
        pub annotation_selector: String,
    }

    pub struct PostBuild {
        pub substitute: BTreeMap<String, String>,
        pub substitute_from: Vec<SettingsRef>,
        pub substitute_strategy: String,
    }

    pub struct Decryption {
        pub provider: String,
        pub secret_ref: LocalRef,
    }
}

impl HealthCheck {
    /// The API group in which Flux looks for it.
    pub fn group(&self) -> &str {
        if self.api_version.is_empty() { "apps" } else { group_of(&self.api_version) }
    }

    /// The HelmRelease or Kustomization that Flux looks up for it.
    pub fn target(&self) -> Option<Id> {
        Some(Id::new(Kind::of(&self.api_version, &self.kind)?, &self.namespace, &self.name.value))
    }
}

impl fmt::Display for HealthCheck {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        SourceRef::new(&self.kind, &self.namespace, &self.name.value).fmt(formatter)
    }
}

impl PatchTarget {
    /// Whether it matches an object, ignoring its two selectors. An unknown namespace always
    /// matches.
    pub fn names(&self, group: &str, kind: &str, namespace: Option<&str>, name: &str) -> bool {
        let fits = |pattern: &str, text: &str| match pattern.chars().all(char::is_alphanumeric) {
            true => pattern.is_empty() || pattern == text,
            false => {
                Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|regex| regex.is_match(text))
            }
        };
        fits(&self.kind, kind)
            && fits(&self.group, group)
            && fits(&self.name, name)
            && namespace.is_none_or(|namespace| fits(&self.namespace, namespace))
    }
}
