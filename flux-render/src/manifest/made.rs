//! The Kustomizations that an object may bring into a cluster, whatever its kind.
//!
//! Each is cut down to the fields that decide which files it builds. What is not known of a field
//! is written as a variable, so the answer errs towards building more.

use std::sync::LazyLock;

use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream, Value};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::id::{Header, Kind};
use super::operator::InstanceSync;
use super::template::{UNKNOWN, with_unknown_inputs};

/// A ResourceSet can make a ResourceSet, and a ConfigMap can hold the values of a release.
const MAX_NESTING: usize = 3;
const KEPT_FIELDS: [&str; 7] =
    ["sourceRef", "components", "patches", "kubeConfig", "prune", "interval", "path"];

/// A Kustomization that a ResourceSet, a FluxInstance or a chart makes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct MadeKustomization {
    /// As YAML.
    pub(crate) text: String,
    /// Whether it is the `sync` of a FluxInstance, and so builds a bootstrap folder.
    pub(crate) is_sync: bool,
}

impl MadeKustomization {
    /// Whether `text` may hold a Kustomization or make one. It spares parsing all other files.
    pub(crate) fn may_be_in(text: &str) -> bool {
        static VALUES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(^|[\s{"']|\\n)instance["']?:"#).expect("the pattern is valid")
        });
        text.contains(Kind::Kustomization.group())
            || text.contains("fluxcd.controlplane.io/v")
            || text.contains("sync") && VALUES.is_match(text)
    }

    /// `item` itself if it is a Kustomization, or else those that it makes. `namespace` is for
    /// those that name none.
    pub(crate) fn all_of(item: Node<'_>, namespace: &str) -> Vec<Self> {
        let mut all = Vec::new();
        collect(item, namespace, 0, &mut all);
        all.into_iter().unique().collect()
    }

    fn new(namespace: &str, name: &str, spec: Value, is_sync: bool) -> Self {
        let manifest = Value::map([
            ("apiVersion", format!("{}/v1", Kind::Kustomization.group()).into()),
            ("kind", Kind::Kustomization.name().into()),
            ("metadata", Value::map([("name", name.into()), ("namespace", namespace.into())])),
            ("spec", spec),
        ]);
        Self { text: manifest.to_string().replace(UNKNOWN, "${INPUT}"), is_sync }
    }
}

fn collect(item: Node<'_>, namespace: &str, nesting: usize, all: &mut Vec<MadeKustomization>) {
    let header = Header::of(item);
    let namespace = if header.namespace.is_empty() { namespace } else { header.namespace };
    if Kind::of_item(item) == Some(Kind::Kustomization) {
        let name = if header.name.is_empty() { UNKNOWN } else { header.name };
        let made = |spec| MadeKustomization::new(namespace, name, spec, false);
        return all.extend(specs_of(item).into_iter().map(made));
    }
    if let Some(sync) = InstanceSync::written_in(item).filter(|sync| !sync.path.is_empty()) {
        let source = Value::map([("name", sync.source.name.as_str().into())]);
        let spec = Value::map([("path", sync.path.into()), ("sourceRef", source)]);
        all.push(MadeKustomization::new(&sync.source.namespace, &sync.source.name, spec, true));
    }
    if nesting == MAX_NESTING {
        return;
    }
    for text in inner_texts(item).iter().filter(|text| MadeKustomization::may_be_in(text)) {
        for document in text.split("\n---") {
            match Stream::parse(Source::new("", document), &Fields::all()) {
                Ok(stream) => {
                    for inner in stream.items() {
                        collect(inner, namespace, nesting + 1, all);
                    }
                }
                Err(_) => all.extend(by_path_lines(document, namespace)),
            }
        }
    }
}

/// The templates of a ResourceSet, or the values for the chart flux-instance in a ConfigMap.
fn inner_texts(item: Node<'_>) -> Vec<String> {
    if Header::of(item).kind != "ConfigMap" {
        return with_unknown_inputs(item);
    }
    let values = item.get("data").map(Node::entries).unwrap_or_default();
    let texts = values.into_iter().filter_map(|(_, value)| value.text());
    // Nothing applies a manifest that a ConfigMap holds.
    texts.filter(|text| !text.contains("apiVersion")).map(str::to_owned).collect()
}

/// The branches of a template can each set `path` and `components`. Every one of them counts.
fn specs_of(kustomization: Node<'_>) -> Vec<Value> {
    let (mut spec, mut paths, mut components) = (Value::Map(Vec::new()), Vec::new(), Vec::new());
    for (key, value) in kustomization.get("spec").map(Node::entries).unwrap_or_default() {
        let key = key.text().filter(|key| KEPT_FIELDS.contains(key));
        match key.zip(Value::copy_of(value).ok()) {
            Some(("path", path)) => paths.push(path),
            Some(("components", list)) => components.extend_from_slice(list.items()),
            Some((key, value)) => spec.insert(key, value),
            None => {}
        }
    }
    spec.insert("components", Value::List(components));
    if paths.is_empty() {
        return vec![spec];
    }
    let with_path = |path| {
        let mut spec = spec.clone();
        spec.insert("path", path);
        spec
    };
    paths.into_iter().map(with_path).collect()
}

/// For a template that is not YAML until its operator has run it.
fn by_path_lines(template: &str, namespace: &str) -> Vec<MadeKustomization> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\bpath["']?:[ \t]*["']?([^\s"',]+)"#).expect("the pattern is valid")
    });
    let paths = PATH.captures_iter(template).filter(|_| MadeKustomization::may_be_in(template));
    let specs = paths.map(|path| Value::map([("path", path[1].into())]));
    specs.map(|spec| MadeKustomization::new(namespace, UNKNOWN, spec, false)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
                        metadata: {name: a-<< inputs.id >>}";

    fn paths(manifest: &str) -> String {
        let parse = |text: &str| Stream::parse(Source::new("", text), &Fields::all()).unwrap();
        let all = MadeKustomization::all_of(parse(manifest).items()[0], "ns");
        let path = |made: &MadeKustomization| {
            parse(&made.text).items()[0].text_at(&["spec", "path"]).unwrap().to_owned()
        };
        all.iter().map(path).join(" ")
    }

    fn set(inputs: &str, spec: &str) -> String {
        let template = Value::from(format!("{HEAD}\nspec:\n{spec}")).to_flow();
        format!(
            "{{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, \
             spec: {{inputs: [{inputs}], resourcesTemplate: {template}}}}}"
        )
    }

    #[test]
    fn a_template_builds_every_path_that_it_may_get() {
        let branches = "<<- if inputs.x >>\n  path: a\n<<- else >>\n  path: b\n<<- end >>";
        for (inputs, spec, expected) in [
            ("{id: a}, {id: b}", "  path: apps/<< inputs.id >>", "apps/a apps/b"),
            ("", "  path: apps/<< inputs.id | slugify >>", "apps/${INPUT}"),
            ("", "  path: apps/<< if inputs.x >>a<< else >>b<< end >>/c", "apps/${INPUT}/c"),
            ("", branches, "a b"),
            ("", "  path: a\n  << inputs.more | toYaml | nindent 2 >>", "a"),
            ("", "  path: a\n broken: [", "a"),
        ] {
            assert_eq!(paths(&set(inputs, spec)), expected, "{spec}");
        }
    }

    #[test]
    fn an_instance_builds_its_sync_path_wherever_that_is_written() {
        for manifest in [
            "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, spec: {sync: {path: a}}}",
            "{kind: HelmRelease, spec: {kubeConfig: {}, values: {instance: {sync: {path: a}}}}}",
            "{kind: ConfigMap, data: {values.yaml: 'instance: {sync: {path: a}}'}}",
            "instance: {sync: {path: a}}",
        ] {
            assert!(MadeKustomization::may_be_in(manifest), "{manifest}");
            assert_eq!(paths(manifest), "a", "{manifest}");
        }
    }
}
