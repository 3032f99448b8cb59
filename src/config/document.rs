//! Reading a `SyncWaves` document, with errors that point into it.

use std::collections::HashMap;

use krm_fn::{Node, Value};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use serde_path_to_error::{Path, Segment};

use super::spec::Document;
use super::{Config, invalid};
use crate::error::Result;
use crate::finding::Site;
use crate::words::did_you_mean;

pub(super) fn read(node: Node<'_>) -> Result<Config> {
    let value = Value::copy_of(node)
        .map_err(|error| invalid(error.to_string(), "use fewer aliases", &Site::of(node)))?;
    let mut sites = HashMap::new();
    index(node.get("spec").unwrap_or(node), &mut sites)?;
    let document: Document = decode(as_text(value), |path| Site::of(node_at(node, path)))?;
    Ok(Config { spec: document.spec, sites })
}

/// Deserializes, and turns what goes wrong into a finding that suggests the nearest name.
pub(super) fn decode<T: DeserializeOwned>(
    json: Json,
    site: impl FnOnce(&Path) -> Site,
) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        let (path, cause) = (error.path(), error.inner().to_string());
        let (message, help) =
            match cause.split_once(", expected ").filter(|_| cause.starts_with("unknown ")) {
                Some((unknown, known)) => {
                    let written = unknown.split('`').nth(1).unwrap_or_default();
                    (
                        unknown.replace("variant", "value"),
                        did_you_mean(written, known.split('`').skip(1).step_by(2)),
                    )
                }
                None => match cause.split_once("; ") {
                    Some((message, help)) => (message.to_owned(), help.to_owned()),
                    None => (
                        in_yaml_words(&cause),
                        "`syncwaves schema` describes every field".to_owned(),
                    ),
                },
            };
        let place =
            if path.iter().next().is_some() { format!(" (at {path})") } else { String::new() };
        invalid(message + &place, help, &site(path))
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

/// Notes where each text first stands, and rejects a key that is set twice.
fn index(node: Node<'_>, sites: &mut HashMap<String, Site>) -> Result<()> {
    if let Some(text) = node.text() {
        sites.entry(text.trim().to_owned()).or_insert_with(|| Site::of(node));
    }
    let mut keys = std::collections::HashSet::new();
    for (key, value) in node.entries() {
        if let Some(twice) = key.text().filter(|key| !keys.insert(*key)) {
            return Err(invalid(format!("`{twice}` is set twice"), "join the two", &Site::of(key)));
        }
        index(value, sites)?;
    }
    node.items().try_for_each(|item| index(item, sites))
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
