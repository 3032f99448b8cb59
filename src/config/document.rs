//! Reading a `SyncWaves` document, with errors that point into it.

use krm_fn::{Node, Value};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use serde_path_to_error::{Path, Segment};

use super::invalid::invalid;
use super::line::RequirementLine;
use super::selector::Selector;
use super::spec::{Document, Spec};
use crate::error::Result;
use crate::model::Site;
use crate::words::did_you_mean;

pub(super) fn read(node: Node<'_>) -> Result<Spec> {
    let value = Value::copy_of(node)
        .map_err(|error| invalid(error.to_string(), "use fewer aliases", &Site::of(node)))?;
    reject_repeated_keys(node.get("spec").unwrap_or(node))?;
    let mut document: Document = decode(as_text(value), |path| Site::of(node_at(node, path)))?;
    if let Some(spec) = node.get("spec") {
        note_sites(&mut document.spec, spec);
    }
    Ok(document.spec)
}

/// Records where each name is written, so that findings can point at it.
fn note_sites<'a>(config: &mut Spec, spec: Node<'a>) {
    let items = |node: Node<'a>, key: &str| node.get(key).into_iter().flat_map(Node::items);
    let locate = |selectors: &mut [Selector], node, key| {
        for (selector, item) in selectors.iter_mut().zip(items(node, key)) {
            selector.site = Site::of(item);
        }
    };
    locate(&mut config.roots, spec, "roots");
    locate(&mut config.external, spec, "external");
    for (wave, node) in config.waves.iter_mut().zip(items(spec, "waves")) {
        locate(&mut wave.members, node, "members");
        locate(&mut wave.non_blocking, node, "nonBlocking");
    }
    for (group, node) in config.groups.iter_mut().zip(items(spec, "groups")) {
        group.after_sites = items(node, "after").map(Site::of).collect();
    }
    let locate_lines = |lines: &mut [RequirementLine], node, key: &str| {
        lines.iter_mut().zip(items(node, key)).for_each(|(line, item)| line.site = Site::of(item));
    };
    locate_lines(&mut config.preinstalled, spec, "preinstalled");
    for (selector, lines) in &mut config.provides {
        locate_lines(lines, spec.get("provides").unwrap_or(spec), &selector.text);
    }
    for (cluster, node) in config.clusters.iter_mut().zip(items(spec, "clusters")) {
        cluster.site = Site::of(node.get("path").unwrap_or(node));
        locate_lines(&mut cluster.preinstalled, node, "preinstalled");
    }
    config.config_map_site = spec.get("configMap").map(Site::of).unwrap_or_default();
}

/// Deserializes, and turns what goes wrong into a finding that suggests the nearest name.
pub(super) fn decode<T: DeserializeOwned>(
    json: Json,
    site: impl FnOnce(&Path) -> Site,
) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        let (path, cause) = (error.path(), error.inner().to_string());
        let unknown = cause.split_once(", expected ").filter(|_| cause.starts_with("unknown "));
        let (message, help) = if let Some((unknown, known)) = unknown {
            let written = unknown.split('`').nth(1).unwrap_or_default();
            let known = known.split('`').skip(1).step_by(2);
            (unknown.replace("variant", "value"), did_you_mean(written, known))
        } else if let Some((message, help)) = cause.split_once("; ") {
            (message.to_owned(), help.to_owned())
        } else {
            (in_yaml_words(&cause), "`syncwaves schema` describes every field".to_owned())
        };
        let place =
            if path.iter().next().is_some() { format!(" (at {path})") } else { String::new() };
        invalid(message + &place, help, &site(path)).into()
    })
}

fn in_yaml_words(cause: &str) -> String {
    let cause = cause
        .split_once("expected struct")
        .map_or(cause.to_owned(), |(found, _)| format!("{found}expected a mapping"));
    cause.replace("sequence", "list").replace("invalid type: ", "found ")
}

/// Every scalar as text. A field without a value counts as absent.
fn as_text(value: Value) -> Json {
    match value {
        Value::Plain(text) if text == "null" => Json::Null,
        Value::Plain(text) | Value::Text(text) => Json::String(text),
        Value::List(items) => items.into_iter().map(as_text).collect(),
        Value::Map(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, as_text(value)))
            .filter(|(_, value)| !value.is_null())
            .collect(),
    }
}

fn reject_repeated_keys(node: Node<'_>) -> Result<()> {
    let mut keys = std::collections::HashSet::new();
    for (key, value) in node.entries() {
        if let Some(twice) = key.text().filter(|key| !keys.insert(*key)) {
            return Err(invalid(
                format!("`{twice}` is set twice"),
                "merge the two, or remove one",
                &Site::of(key),
            )
            .into());
        }
        reject_repeated_keys(value)?;
    }
    node.items().try_for_each(reject_repeated_keys)
}

fn node_at<'a>(top: Node<'a>, path: &Path) -> Node<'a> {
    let (mut node, mut shown) = (top, top);
    for segment in path {
        let next = match segment {
            Segment::Seq { index } => node.items().nth(*index).map(|item| (item, item)),
            Segment::Map { key } => {
                node.entries().into_iter().find(|(name, _)| name.text() == Some(key))
            }
            _ => None,
        };
        (shown, node) = next.unwrap_or((shown, node));
    }
    shown
}
