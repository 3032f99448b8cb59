//! What flux-operator creates: `flux-system` from a FluxInstance, and the objects of a ResourceSet.

use std::sync::LazyLock;

use krm_fn::Node;
use regex::Regex;
use serde::Deserialize;

use super::id::{Header, Id, Kind};
use super::read::{read, spec_of};
use super::release::ReleaseSpec;
use super::source::SourceRef;
use super::spec::CommonSpec;

/// The `sync` of a FluxInstance. It makes a source and a Kustomization of one name.
#[derive(Debug, Clone)]
pub(crate) struct InstanceSync {
    pub(crate) source: SourceRef,
    pub(crate) url: String,
    pub(crate) reference: String,
    pub(crate) path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SyncSpec {
    kind: String,
    name: String,
    url: String,
    r#ref: String,
    path: String,
}

/// An object that a ResourceSet creates.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Templated {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    /// The namespace and the name, unless they cannot be read.
    pub(crate) id: Option<(String, String)>,
}

fn is_operators(item: Node<'_>, kind: &str) -> bool {
    let header = Header::of(item);
    (header.group, header.kind) == ("fluxcd.controlplane.io", kind)
}

fn or<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}

impl InstanceSync {
    /// Of a FluxInstance, of a release of its chart, or of a file of values for that chart.
    pub(crate) fn of(item: Node<'_>) -> Option<Self> {
        let sync = if is_operators(item, "FluxInstance") {
            item.at(&["spec", "sync"])
        } else {
            item.at(&["spec", "values"]).unwrap_or(item).at(&["instance", "sync"])
        }?;
        let (sync, release): (SyncSpec, ReleaseSpec) = (read(Some(sync)), spec_of(item));
        // With a `kubeConfig`, a release installs the Flux of another cluster.
        if sync.url.is_empty() || spec_of::<CommonSpec>(item).kube_config.is_some() {
            return None;
        }
        let namespace =
            or(&release.target_namespace, or(Header::of(item).namespace, "flux-system"));
        let (kind, name) = (or(&sync.kind, "GitRepository"), or(&sync.name, namespace));
        Some(Self {
            source: SourceRef::new(kind, namespace, name),
            reference: or(&sync.r#ref, "refs/heads/main").to_owned(),
            url: sync.url,
            path: sync.path,
        })
    }

    pub(crate) fn kustomization(&self) -> Id {
        Id::new(Kind::Kustomization, &self.source.namespace, &self.source.name)
    }
}

impl Templated {
    /// Any item but a ResourceSet has none.
    pub(crate) fn all_of(item: Node<'_>) -> Vec<Self> {
        let Some(spec) = item.get("spec").filter(|_| is_operators(item, "ResourceSet")) else {
            return Vec::new();
        };
        let list = |field| spec.get(field).into_iter().flat_map(Node::items);
        let mut inputs: Vec<_> = list("inputs").map(Some).collect();
        if inputs.is_empty() || list("inputsFrom").next().is_some() {
            inputs.push(None);
        }
        let own_namespace = Header::of(item).namespace;
        let mut all = Vec::new();
        for part in [spec].into_iter().chain(list("steps")) {
            for resource in part.get("resources").into_iter().flat_map(Node::items) {
                all.extend(inputs.iter().map(|input| Self::read(resource, *input, own_namespace)));
            }
            // A template of free text could make anything.
            if part.text_at(&["resourcesTemplate"]).is_some() {
                all.push(Self { api_version: String::new(), kind: String::new(), id: None });
            }
        }
        all
    }

    /// A kind that cannot be read is empty.
    fn read(resource: Node<'_>, input: Option<Node<'_>>, own_namespace: &str) -> Self {
        let text = |path: &[&str], default| fill(resource.text_at(path).unwrap_or(default), input);
        let kind = text(&["kind"], "");
        let id =
            text(&["metadata", "namespace"], own_namespace).zip(text(&["metadata", "name"], ""));
        Self {
            api_version: text(&["apiVersion"], "").unwrap_or_default(),
            id: id.filter(|_| kind.is_some()),
            kind: kind.unwrap_or_default(),
        }
    }
}

/// `template`, if all that it holds is text and plain `<< inputs.KEY >>`.
fn fill(template: &str, input: Option<Node<'_>>) -> Option<String> {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*inputs\.(\w+)\s*(\|\s*quote\s*)?$").expect("the pattern is valid")
    });
    let mut parts = template.split("<<");
    let mut text = parts.next()?.to_owned();
    for part in parts {
        let (expression, rest) = part.split_once(">>")?;
        text.push_str(input?.text_at(&[&PLAIN.captures(expression)?[1]])?);
        text.push_str(rest);
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use krm_fn::{Fields, Source, Stream};

    use super::*;

    fn names(spec: &str) -> Vec<Option<String>> {
        let text = format!(
            "{{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, spec: {{{spec}}}}}"
        );
        let stream = Stream::parse(Source::new("test", text), &Fields::all()).unwrap();
        let made = Templated::all_of(stream.items()[0]);
        made.into_iter().map(|made| made.id.map(|(_, name)| name)).collect()
    }

    #[test]
    fn a_name_is_read_only_where_it_is_plain() {
        let with = |inputs, name| {
            names(&format!("{inputs}, resources: [{{kind: A, metadata: {{name: '{name}'}}}}]"))
        };
        let two = "inputs: [{id: a}, {id: b}]";
        assert_eq!(with(two, "db-<<inputs.id >>"), [Some("db-a".into()), Some("db-b".into())]);
        assert_eq!(with(two, "<< inputs.id | slugify >>"), [None, None]);
        assert_eq!(with("inputsFrom: [{name: x}]", "<< inputs.id >>"), [None]);
        assert_eq!(with("inputsFrom: [{name: x}]", "db"), [Some("db".into())]);
        assert_eq!(names("resourcesTemplate: anything"), [None]);
    }
}
