//! An admission webhook that refuses new objects until it is running.

use flux_render::manifest::Header;
use krm_fn::Node;
use serde::{Deserialize, Serialize};

use super::pods::{at_each, texts_at};
use crate::model::Requirement;

/// The label that the API server gives every namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Webhook {
    /// The Service that it calls, where that is known.
    pub(super) service: Option<Requirement>,
    /// Each rule's API group, with its resources. Either can be `*`.
    rules: Vec<Rule>,
    only_in: Option<Vec<String>>,
    not_in: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Rule {
    group: String,
    resources: Vec<String>,
}

impl Webhook {
    pub(super) fn all_of(item: Node<'_>) -> Vec<Self> {
        if Header::of(item).group != "admissionregistration.k8s.io" {
            return Vec::new();
        }
        at_each(item, "webhooks").into_iter().filter_map(Self::read).collect()
    }

    /// The webhook of a known chart, which covers these kinds.
    pub(super) fn on(apis: impl Iterator<Item = Requirement>) -> Self {
        let rule = |api| match api {
            Requirement::Api { group, kind } => {
                let resource = kind.map_or("*".into(), |kind| kind.to_lowercase());
                Some(Rule { group, resources: vec![resource] })
            }
            _ => None,
        };
        Self { rules: apis.filter_map(rule).collect(), ..Self::default() }
    }

    /// `None` if it lets objects pass while it is down, runs outside the cluster, or covers only
    /// objects that opt in.
    fn read(webhook: Node<'_>) -> Option<Self> {
        let service = webhook.at(&["clientConfig", "service"])?;
        let (namespace, name) = (service.text_at(&["namespace"])?, service.text_at(&["name"])?);
        let service = Some(Requirement::object("Service", namespace, name));
        let mut read =
            Self { service: service.filter(Requirement::is_complete), ..Self::default() };
        for rule in at_each(webhook, "rules") {
            if texts_at(rule, "operations").iter().any(|verb| ["CREATE", "*"].contains(verb)) {
                let resources = owned(texts_at(rule, "resources"));
                let groups = owned(texts_at(rule, "apiGroups")).into_iter();
                read.rules.extend(groups.map(|group| Rule { group, resources: resources.clone() }));
            }
        }
        for selector in
            ["namespaceSelector", "objectSelector"].map(|field| (field, webhook.get(field)))
        {
            let (field, Some(selector)) = selector else { continue };
            let is_by_name =
                |key: Option<&str>| field == "namespaceSelector" && key == Some(NAME_LABEL);
            for (key, value) in selector.get("matchLabels").map(Node::entries).unwrap_or_default() {
                let name = value.text().filter(|_| is_by_name(key.text()))?;
                read.only_in = Some(vec![name.into()]);
            }
            for test in at_each(selector, "matchExpressions") {
                let names = || owned(texts_at(test, "values"));
                match (test.text_at(&["operator"])?, is_by_name(test.text_at(&["key"]))) {
                    ("In", true) => read.only_in = Some(names()),
                    ("NotIn", true) => read.not_in.extend(names()),
                    ("NotIn" | "DoesNotExist", _) => {}
                    _ => return None,
                }
            }
        }
        let is_strict = webhook.text_at(&["failurePolicy"]) != Some("Ignore")
            && at_each(webhook, "matchConditions").is_empty();
        is_strict.then_some(read)
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(|rule| rule.group.as_str())
    }

    /// Whether its rules for `group`, which may be `*`, cover an object.
    pub(super) fn covers(&self, group: &str, object: Header<'_>) -> bool {
        let kind = object.kind.to_lowercase();
        let names_kind = |resource: &String| {
            ["*", "*/*"].contains(&resource.as_str())
                || resource.strip_prefix(&kind).is_some_and(|end| ["", "s", "es"].contains(&end))
                || resource
                    .strip_suffix("ies")
                    .is_some_and(|stem| Some(stem) == kind.strip_suffix('y'))
        };
        let has_namespace = |names: &Vec<String>| names.iter().any(|name| name == object.namespace);
        self.rules.iter().any(|rule| rule.group == group && rule.resources.iter().any(names_kind))
            && self.only_in.as_ref().is_none_or(has_namespace)
            && !has_namespace(&self.not_in)
    }
}

fn owned(texts: Vec<&str>) -> Vec<String> {
    texts.into_iter().map(Into::into).collect()
}
