//! What a ResourceSet makes, as far as its inputs are static and its templates plain.

use std::sync::LazyLock;

use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream, Value};
use regex::{Captures, Regex};

use super::id::Header;
use super::operator::is_operators;

/// Stands for text that only the operator can work out. Unlike `${NAME}`, it is YAML anywhere.
pub(super) const UNKNOWN: &str = "UnknownTemplateInput";

/// An object that a ResourceSet makes.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Templated {
    /// As YAML.
    Whole(String),
    /// One whose template could not be worked out. The fields that are not known are empty.
    Partial { api_version: String, kind: String, id: Option<(String, String)> },
}

impl Templated {
    /// The objects that a ResourceSet makes, or `None` if `item` is of another kind.
    pub(crate) fn all_of(item: Node<'_>) -> Option<Vec<Self>> {
        let spec = item.get("spec").filter(|_| is_operators(item, "ResourceSet"))?;
        let inputs = inputs_of(spec);
        let own_namespace = Header::of(item).namespace;
        let mut all = Vec::new();
        for part in parts_of(spec) {
            for resource in part.get("resources").into_iter().flat_map(Node::items) {
                all.extend(
                    inputs.iter().filter_map(|input| Self::read(resource, *input, own_namespace)),
                );
            }
            let kinds = part.text_at(&["resourcesTemplate"]).into_iter().flat_map(kinds_in);
            all.extend(kinds.map(|kind| Self::Partial {
                api_version: String::new(),
                kind,
                id: None,
            }));
        }
        Some(all)
    }

    /// One resource for one input, or `None` if its annotation switches it off.
    fn read(resource: Node<'_>, input: Option<Node<'_>>, own_namespace: &str) -> Option<Self> {
        let text = |path: &[&str], default| fill(resource.text_at(path).unwrap_or(default), input);
        let switch = text(&["metadata", "annotations", "fluxcd.controlplane.io/reconcile"], "");
        if switch.as_deref() == Some("disabled") {
            return None;
        }
        // What a nested ResourceSet makes is not worked out, so it may be of any kind.
        let kind = text(&["kind"], "").filter(|kind| kind != "ResourceSet");
        let namespace = text(&["metadata", "namespace"], own_namespace);
        let id = namespace
            .zip(text(&["metadata", "name"], ""))
            .filter(|(_, name)| !name.is_empty() && kind.is_some());
        let whole = Value::copy_of(resource).ok().and_then(|template| filled(template, input));
        Some(match (whole, id) {
            (Some(mut whole), Some((namespace, _))) => {
                whole.get_mut("metadata")?.insert("namespace", namespace.into());
                Self::Whole(whole.to_string())
            }
            (_, id) => Self::Partial {
                api_version: text(&["apiVersion"], "").unwrap_or_default(),
                kind: kind.unwrap_or_default(),
                id,
            },
        })
    }
}

/// The kind of each document in a template of free text. It is empty where that may be any.
fn kinds_in(template: &str) -> impl Iterator<Item = String> {
    let kind = |document: &str| {
        let text = document.lines().map(|line| line_with_unknown_inputs(line, None)).join("\n");
        let stream = Stream::parse(Source::new("", text), &Fields::all());
        let Ok(stream) = stream else { return Some(String::new()) };
        let kind = Header::of(stream.documents().next().filter(|own| !own.is_null())?).kind;
        let is_known = !kind.contains(UNKNOWN) && kind != "ResourceSet";
        Some(if is_known { kind.to_owned() } else { String::new() })
    };
    let kinds = template.split("\n---").filter_map(kind).collect_vec();
    if kinds.is_empty() { vec![String::new()] } else { kinds }.into_iter()
}

/// `None` stands for the inputs that are not in the manifest.
fn inputs_of(spec: Node<'_>) -> Vec<Option<Node<'_>>> {
    let list = |field| spec.get(field).into_iter().flat_map(Node::items);
    let mut inputs: Vec<_> = list("inputs").map(Some).collect();
    if inputs.is_empty() || list("inputsFrom").next().is_some() {
        inputs.push(None);
    }
    inputs
}

/// The places that can have `resources` and a `resourcesTemplate`.
fn parts_of(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    [spec].into_iter().chain(spec.get("steps").into_iter().flat_map(Node::items))
}

/// Each template of a ResourceSet for each input, with all its branches, and with [`UNKNOWN`] for
/// what cannot be worked out. Any other item has none.
pub(super) fn with_unknown_inputs(item: Node<'_>) -> Vec<String> {
    let Some(spec) = item.get("spec").filter(|_| is_operators(item, "ResourceSet")) else {
        return Vec::new();
    };
    let templates = parts_of(spec).flat_map(|part| {
        let resources = part.get("resources").into_iter().flat_map(Node::items);
        let resources = resources.flat_map(Value::copy_of).map(|resource| resource.to_string());
        resources.chain(part.text_at(&["resourcesTemplate"]).map(str::to_owned))
    });
    let for_input = |(template, input): (String, _)| {
        template.lines().map(|line| line_with_unknown_inputs(line, input)).join("\n")
    };
    templates.cartesian_product(inputs_of(spec)).map(for_input).unique().collect()
}

fn line_with_unknown_inputs(line: &str, input: Option<Node<'_>>) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"<<-?\s*(if|range|with)\b.*>>", r"<<[^:].*?>>"]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [branches, expression] = &*PATTERNS;
    let value = |found: &Captures<'_>| fill(&found[0], input).unwrap_or(UNKNOWN.into());
    let line = expression.replace_all(&branches.replace(line, UNKNOWN), value).into_owned();
    // Such a line is an `if`, an `end`, or a block of further fields.
    if line.replace(UNKNOWN, "").trim().is_empty() { String::new() } else { line }
}

fn filled(template: Value, input: Option<Node<'_>>) -> Option<Value> {
    let field = |(key, value): (String, Value)| Some((fill(&key, input)?, filled(value, input)?));
    Some(match template {
        Value::Map(fields) => Value::Map(fields.into_iter().map(field).collect::<Option<_>>()?),
        Value::List(items) => {
            Value::List(items.into_iter().map(|item| filled(item, input)).collect::<Option<_>>()?)
        }
        Value::Text(text) | Value::Plain(text) if text.contains("<<") => {
            let result = fill(&text, input)?;
            let is_typed = result.parse::<i64>().is_ok() || result.parse::<bool>().is_ok();
            if is_typed && !text.contains("quote") { Value::Plain(result) } else { result.into() }
        }
        other => other,
    })
}

/// `template`, if all that it holds is text and plain `<< inputs.KEY >>`.
fn fill(template: &str, input: Option<Node<'_>>) -> Option<String> {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*inputs\.(\w+)\s*(\|\s*(quote|int|bool)\s*)?$")
            .expect("the pattern is valid")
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
    use super::*;

    /// What is whole stands in full, and of the rest only the name.
    fn made(spec: &str) -> Vec<String> {
        let text = format!(
            "{{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, spec: {{{spec}}}}}"
        );
        let stream = Stream::parse(Source::new("test", text), &Fields::all()).unwrap();
        let describe = |made| match made {
            Templated::Whole(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
            Templated::Partial { id, .. } => id.map_or("?".into(), |(_, name)| name),
        };
        Templated::all_of(stream.items()[0]).unwrap().into_iter().map(describe).collect()
    }

    #[test]
    fn a_template_is_read_only_where_it_is_plain() {
        let with = |inputs, name, size| {
            let metadata = format!("{{name: '{name}', namespace: ns}}");
            made(&format!(
                "{inputs}, resources: [{{kind: A, metadata: {metadata}, size: '{size}'}}]"
            ))
        };
        let (one, unknown) = ("inputs: [{id: a, size: '2'}]", "inputsFrom: [{name: x}]");
        let whole = "kind: A metadata: name: db-a namespace: ns size: 2";
        assert_eq!(with(one, "db-<<inputs.id >>", "<< inputs.size | int >>"), [whole]);
        assert_eq!(with(one, "<< inputs.id | slugify >>", ""), ["?"]);
        assert_eq!(with(unknown, "<< inputs.id >>", ""), ["?"]);
        assert_eq!(with(unknown, "db", "<< inputs.size >>"), ["db"]);
        assert_eq!(made("resourcesTemplate: anything"), ["?"]);
    }
}
