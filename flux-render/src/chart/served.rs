//! The APIs that a cluster will serve beyond the built-in ones, as far as the repository shows them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use krm_fn::Node;
use serde::{Deserialize, Serialize};

use crate::manifest::{Header, Id};

/// An API that a cluster will have, though its CRD may not be at hand.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ExpectedApi {
    /// Its API group.
    pub group: String,
    /// `None` stands for any kind.
    pub kind: Option<String>,
    /// The release that is thought to install it. CRDs of the group in its render take its place.
    pub release: Option<Id>,
}

/// What a CRD adds to a cluster.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Definition {
    group: String,
    kind: String,
    /// Those that are served. `None` if it lists none.
    versions: Option<Vec<String>>,
}

impl Definition {
    pub(super) fn of(item: Node<'_>) -> Option<Self> {
        let spec =
            item.get("spec").filter(|_| Header::of(item).kind == "CustomResourceDefinition")?;
        let served = |version: Node<'_>| {
            let is_served = version.get("served").is_none_or(Node::is_true);
            version.text_at(&["name"]).filter(|_| is_served).map(str::to_owned)
        };
        Some(Self {
            group: spec.text_at(&["group"])?.into(),
            kind: spec.text_at(&["names", "kind"])?.into(),
            versions: spec.get("versions").map(|all| all.items().filter_map(served).collect()),
        })
    }
}

#[derive(Default)]
pub(super) struct ServedApis(BTreeMap<String, Group>);

#[derive(Default)]
struct Group {
    defined: BTreeSet<Definition>,
    expected: Vec<ExpectedApi>,
}

impl ServedApis {
    pub(super) fn expecting(all: HashSet<ExpectedApi>) -> Self {
        let mut served = Self::default();
        for api in all {
            served.0.entry(api.group.clone()).or_default().expected.push(api);
        }
        served
    }

    pub(super) fn define(&mut self, definition: &Definition, release: Option<&Id>) {
        let group = self.0.entry(definition.group.clone()).or_default();
        group.expected.retain(|api| release.is_none() || api.release.as_ref() != release);
        group.defined.insert(definition.clone());
    }

    /// Whether it serves `group/version` or `group/version/Kind`.
    pub(super) fn has(&self, api: &str) -> bool {
        let mut parts = api.split('/');
        let (Some(group), Some(version)) =
            (parts.next().and_then(|name| self.0.get(name)), parts.next())
        else {
            return false;
        };
        let kind = parts.next();
        let fits = |own: &str| kind.is_none_or(|kind| kind == own);
        let has_version = |own: &Definition| {
            own.versions.as_ref().is_none_or(|all| all.iter().any(|own| own == version))
        };
        // Where the CRD of a kind is at hand, it alone says which versions there are.
        let is_undefined = |kind: &str| group.defined.iter().all(|own| own.kind != kind);
        let may_be_it = |api: &ExpectedApi| match &api.kind {
            Some(own) => fits(own) && is_undefined(own),
            None => kind.is_none_or(is_undefined),
        };
        group.defined.iter().any(|own| fits(&own.kind) && has_version(own))
            || group.expected.iter().any(may_be_it)
    }

    /// What a chart could put together from `start`, a group with or without a version.
    pub(super) fn completions(&self, start: &str) -> Vec<String> {
        let (name, version) =
            start.split_once('/').map_or((start, None), |(name, rest)| (name, Some(rest)));
        let Some(group) = self.0.get(name).filter(|_| start.matches('/').count() < 2) else {
            return Vec::new();
        };
        let versions: BTreeSet<_> = match version {
            Some(version) => [version].into(),
            None => group
                .defined
                .iter()
                .flat_map(|own| own.versions.iter().flatten())
                .map(String::as_str)
                .collect(),
        };
        let expected = group.expected.iter().flat_map(|api| &api.kind);
        let kinds = group.defined.iter().map(|own| &own.kind).chain(expected);
        let endings = Vec::from_iter(kinds.map(|kind| format!("/{kind}")).chain([String::new()]));
        let with = |version| endings.iter().map(move |ending| format!("{name}/{version}{ending}"));
        versions.into_iter().flat_map(with).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_decides_on_its_kind_and_an_expectation_on_the_others() {
        let meter = Definition {
            group: "a.example".into(),
            kind: "Meter".into(),
            versions: Some(vec!["v2".into()]),
        };
        let answers = |expected: &[ExpectedApi]| {
            let mut served = ServedApis::expecting(expected.iter().cloned().collect());
            served.define(&meter, None);
            ["v2", "v2/Meter", "v1/Meter", "v1", "v2/Gauge"]
                .map(|rest| served.has(&format!("a.example/{rest}")))
        };
        assert_eq!(answers(&[]), [true, true, false, false, false]);
        let any_kind = ExpectedApi { group: "a.example".into(), kind: None, release: None };
        assert_eq!(answers(&[any_kind]), [true, true, false, true, true]);
    }
}
