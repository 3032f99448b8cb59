//! How users name an object: `[Kind/][namespace/]name`.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::model::{Id, Kind, Site};

#[derive(Debug, Clone, SerializeDisplay, DeserializeFromStr, schemars::JsonSchema)]
#[schemars(with = "String", rename = "Object")]
#[schemars(description = "[Kind/][namespace/]name; the kind defaults to HelmRelease.")]
pub(crate) struct Selector {
    pub(crate) id: Id,
    /// As the user wrote it.
    pub(crate) text: String,
    pub(crate) names_kind: bool,
    /// It comes from an env file, whose objects are usually in another repository.
    pub(crate) from_env: bool,
    /// Where it is written in the config.
    pub(crate) site: Site,
}

impl Selector {
    pub(crate) fn matches(&self, id: &Id) -> bool {
        self.id.kind == id.kind
            && self.id.name == id.name
            && self.id.namespace().is_none_or(|namespace| *namespace == *id.namespace)
    }
}

fn kind_named(word: &str) -> Option<Kind> {
    Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(word))
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let parts: Vec<_> = text.split('/').collect();
        let kind = kind_named(parts[0]).filter(|_| parts.len() > 1);
        let is_name = |part: &&str| {
            !part.is_empty()
                && !part.contains(|next: char| next.is_whitespace() || ",\"'".contains(next))
        };
        let (namespace, name) = match parts[usize::from(kind.is_some())..] {
            [name] if parts.iter().all(is_name) => ("", name),
            [namespace, name] if parts.iter().all(is_name) => (namespace, name),
            _ => {
                return Err(format!(
                    "`{text}` does not name one object; write [Kind/][namespace/]name, with HelmRelease or Kustomization as the kind"
                ));
            }
        };
        let id = Id::new(kind.unwrap_or(Kind::HelmRelease), namespace, name);
        Ok(Self {
            id,
            text: text.to_owned(),
            names_kind: kind.is_some(),
            from_env: false,
            site: Site::default(),
        })
    }
}

impl From<&Id> for Selector {
    fn from(id: &Id) -> Self {
        let names_kind = id.kind != Kind::HelmRelease || kind_named(&id.namespace).is_some();
        let text = if names_kind { format!("{}/{}", id.kind, id.path()) } else { id.path() };
        Self { id: id.clone(), text, names_kind, from_env: false, site: Site::default() }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
