//! Adding to the text of a config, so that its comments and its metadata stay.

use flux_render::{parse_yaml, path};
use krm_fn::{EditError, Editor, Fields, ListItem, Node, Source, Value};
use serde_json::json;

use super::document;
use super::spec::{ClusterSpec, Spec};
use crate::error::{Error, Result};

/// The waves of `additions` are added. Its `existing` and its clusters replace those that differ.
pub(super) fn extend(mut text: String, additions: &Spec) -> Result<String> {
    let stream = parse_yaml(Source::new("the config", &text), &Fields::all())?;
    let top = stream.documents().next().expect("a config is never empty");
    let written = document::read(top)?;
    // An empty `spec: {}` would put all that follows on one line.
    if top.get("spec").is_some_and(|spec| spec.is_mapping() && spec.entries().is_empty()) {
        text = edit(text, |editor, top| editor.set(top, &["spec"], Value::Plain(String::new())))?;
    }
    if additions.existing != written.existing {
        let existing = json!(additions.existing).into();
        text = edit(text, |editor, top| editor.set(top, &["spec", "existing"], existing))?;
    }
    let in_full = |spec: &ClusterSpec| {
        let path = path::show(&path::within("", &spec.path)).to_owned();
        json!(ClusterSpec { path, ..spec.clone() })
    };
    let cluster = |spec| match written.clusters.iter().position(|old| in_full(old) == in_full(spec))
    {
        Some(position) => ListItem::Kept(position),
        None => ListItem::New(in_full(spec).into()),
    };
    let new_waves = additions.waves.iter().map(|wave| ListItem::New(json!(wave).into()));
    let waves = (0..written.waves.len()).map(ListItem::Kept).chain(new_waves).collect();
    let clusters: Vec<_> = additions.clusters.iter().map(cluster).collect();
    for (field, items) in [("clusters", clusters), ("waves", waves)] {
        if !items.is_empty() {
            text = edit(text, |editor, top| editor.set_list(top, &["spec", field], items))?;
        }
    }
    Ok(text)
}

/// Each edit may have to add `spec`, so the text is parsed again for each.
fn edit(
    text: String,
    change: impl for<'a> FnOnce(&mut Editor<'a>, Node<'a>) -> Result<(), EditError>,
) -> Result<String> {
    let stream = parse_yaml(Source::new("the config", text), &Fields::all())?;
    let mut editor = Editor::new(&stream);
    change(&mut editor, stream.documents().next().expect("a config is never empty"))
        .map_err(|error| Error::new(format!("cannot add to the config: {error}"), error.help))?;
    Ok(editor.to_string())
}
