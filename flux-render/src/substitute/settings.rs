//! The variables of a Kustomization: its own, those of the ConfigMaps and Secrets that it names,
//! and those that the user gave.
//!
//! A variable from a Secret counts as set, with an unknown value, so that the value reaches no name
//! and no message. The exception is a value that names a folder of the repository: that is no
//! secret, and paths often use it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use krm_fn::Node;

use super::expand::{Mode, Names, Substitution, Variable};
use crate::artifact::Snapshot;
use crate::manifest::{Document, Header, PostBuild, Skip};

const FIELDS: [&str; 2] = ["data", "stringData"];

type Variables = BTreeMap<String, Variable>;

/// The ConfigMaps and Secrets that a cluster applies, by kind, namespace and name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Settings(HashMap<[String; 3], Arc<Document>>);

impl Settings {
    pub(crate) fn learn(&mut self, object: &Arc<Document>) {
        if let Header { group: "", kind: kind @ ("ConfigMap" | "Secret"), namespace, name } =
            object.header()
        {
            self.0.insert([kind, namespace, name].map(str::to_owned), Arc::clone(object));
        }
    }

    /// For a Kustomization in `namespace`. `guessed` has the defaults behind each of its own values.
    /// `given` stands in for `substituteFrom`, and wins over what that is seen to hold.
    pub(crate) fn substitution(
        &self,
        post_build: &PostBuild,
        namespace: &str,
        guessed: &BTreeMap<String, Names>,
        given: &IndexMap<String, String>,
        snapshot: &Snapshot,
    ) -> Substitution {
        let (mut variables, mut mode) = (Variables::new(), Mode::Closed);
        let mut read_from = Vec::new();
        for reference in &post_build.substitute_from {
            let key = [&reference.kind, namespace, &reference.name].map(str::to_owned);
            let seen = self.0.get(&key).map(|object| object.item());
            match seen.filter(|item| !is_filled_elsewhere(*item)) {
                Some(item) => {
                    variables.extend(variables_of(item, snapshot));
                    read_from.push(format!("{} {}", key[0], key[2]));
                }
                None => mode = Mode::Open,
            }
        }
        variables.extend(from_given(given, snapshot).variables);
        for (name, value) in &post_build.substitute {
            let guessed = guessed.get(name).cloned().unwrap_or_default();
            variables.insert(name.clone(), Variable { guessed, ..plain(value) });
        }
        let always = post_build.substitute_strategy == "Always";
        if mode == Mode::Closed && variables.is_empty() && !always {
            mode = Mode::Off;
        }
        Substitution { variables, mode, read_from }
    }
}

/// For a bootstrap folder whose own Kustomization is not in the repository.
pub(crate) fn from_given(given: &IndexMap<String, String>, snapshot: &Snapshot) -> Substitution {
    let variable =
        |value: &str| Variable { is_secret: !snapshot.names_folders(value), ..plain(value) };
    let variables = given.iter().map(|(name, value)| (name.clone(), variable(value))).collect();
    Substitution { variables, mode: Mode::Unknown, read_from: Vec::new() }
}

/// Whether a ConfigMap or a Secret gets its values from something else, because it is empty or Flux
/// is told to leave it alone.
pub(crate) fn is_filled_elsewhere(item: Node<'_>) -> bool {
    Skip::of(item).is_some() || FIELDS.iter().all(|field| entries(item, field).is_empty())
}

fn plain(value: &str) -> Variable {
    Variable { value: Some(value.replace('\n', "")), ..Variable::default() }
}

fn entries<'a>(item: Node<'a>, field: &str) -> Vec<(Node<'a>, Node<'a>)> {
    item.get(field).map(Node::entries).unwrap_or_default()
}

/// The value of one key of a ConfigMap or a Secret.
pub(crate) fn text_in(item: Node<'_>, key: &str) -> Option<String> {
    FIELDS.iter().rev().find_map(|field| Some(decoded(item, field, item.at(&[field, key])?)))
}

fn decoded(item: Node<'_>, field: &str, value: Node<'_>) -> String {
    let written = value.text().unwrap_or_default();
    let is_encoded = field == "data" && item.text_at(&["kind"]) == Some("Secret");
    match is_encoded.then(|| BASE64_STANDARD.decode(written.replace(['\r', '\n'], ""))) {
        Some(Ok(bytes)) => String::from_utf8_lossy(&bytes).into_owned(),
        _ => written.to_owned(),
    }
}

fn variables_of(item: Node<'_>, snapshot: &Snapshot) -> Variables {
    let is_secret = item.text_at(&["kind"]) == Some("Secret");
    let mut variables = Variables::new();
    for field in FIELDS {
        for (name, value) in entries(item, field) {
            let text = decoded(item, field, value);
            let is_hidden =
                text.starts_with("ENC[") || is_secret && !snapshot.names_folders(text.trim());
            let variable = if is_hidden { Variable::default() } else { plain(&text) };
            let name = name.text().unwrap_or_default().to_owned();
            variables.insert(name, variable);
        }
    }
    variables
}
