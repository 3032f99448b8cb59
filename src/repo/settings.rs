//! The variables of a Kustomization: its own, those of the ConfigMaps and Secrets that it names,
//! and those that the user gave.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use krm_fn::Node;

use super::substitute::{Mode, Substitution, Variable};
use super::{Manifest, Resource};
use crate::flux::Skip;

type Variables = BTreeMap<String, Variable>;

/// The ConfigMaps and Secrets that a cluster applies, by kind, namespace and name.
#[derive(Debug, Clone, Default)]
pub(super) struct Settings(HashMap<[String; 3], Arc<Resource>>);

impl Settings {
    pub(super) fn learn(&mut self, resource: &Arc<Resource>) {
        let item = resource.item();
        let text = |path: &[&str]| item.text_at(path).unwrap_or_default().to_owned();
        if text(&["apiVersion"]) == "v1" && ["ConfigMap", "Secret"].contains(&&*text(&["kind"])) {
            let key = [&["kind"][..], &["metadata", "namespace"], &["metadata", "name"]].map(text);
            self.0.insert(key, Arc::clone(resource));
        }
    }

    /// `given` stands in for `substituteFrom`, and wins over what that is seen to hold.
    pub(super) fn substitution(
        &self,
        kustomization: &Manifest,
        given: &IndexMap<String, String>,
    ) -> Substitution {
        let post_build = kustomization.resource.item().at(&["spec", "postBuild"]);
        let Some(post_build) = post_build.filter(|node| !node.is_null()) else {
            return Substitution::default();
        };
        let (mut variables, mut mode) = (Variables::new(), Mode::Closed);
        let mut read_from = Vec::new();
        for reference in post_build.get("substituteFrom").into_iter().flat_map(Node::items) {
            let text = |field| reference.text_at(&[field]).unwrap_or_default().to_owned();
            let key = [text("kind"), kustomization.object.id.namespace.to_string(), text("name")];
            let seen = self.0.get(&key).map(|resource| resource.item());
            match seen.filter(|item| !is_filled_elsewhere(*item)) {
                Some(item) => {
                    variables.extend(variables_of(item));
                    read_from.push(format!("{} {}", key[0], key[2]));
                }
                None => mode = Mode::Open,
            }
        }
        variables.extend(from_flags(given).variables);
        for (name, value) in post_build.get("substitute").map(Node::entries).unwrap_or_default() {
            let name = name.text().unwrap_or_default();
            let guessed = kustomization.guesses.in_variables.get(name).cloned().unwrap_or_default();
            let variable = Variable { guessed, ..plain(value.text().unwrap_or_default()) };
            variables.insert(name.to_owned(), variable);
        }
        let always = post_build.text_at(&["substituteStrategy"]) == Some("Always");
        if mode == Mode::Closed && variables.is_empty() && !always {
            mode = Mode::Off;
        }
        Substitution { variables, mode, read_from }
    }
}

/// For a bootstrap folder whose own Kustomization is not in the repository.
pub(super) fn from_flags(given: &IndexMap<String, String>) -> Substitution {
    let variables = given.iter().map(|(name, value)| (name.clone(), plain(value))).collect();
    Substitution { variables, mode: Mode::Unknown, read_from: Vec::new() }
}

pub(super) fn holds_plain_secret(item: Node<'_>) -> bool {
    item.text_at(&["kind"]) == Some("Secret")
        && variables_of(item).values().any(|variable| variable.value.is_some())
}

/// An empty one, or one that Flux leaves alone, gets its values from something else.
fn is_filled_elsewhere(item: Node<'_>) -> bool {
    Skip::of(item).is_some() || variables_of(item).is_empty()
}

fn plain(value: &str) -> Variable {
    Variable { value: Some(value.replace('\n', "")), ..Variable::default() }
}

fn variables_of(item: Node<'_>) -> Variables {
    let is_secret = item.text_at(&["kind"]) == Some("Secret");
    let mut variables = Variables::new();
    for field in ["data", "stringData"] {
        for (name, value) in item.get(field).map(Node::entries).unwrap_or_default() {
            let written = value.text().unwrap_or_default();
            let decoded = BASE64_STANDARD.decode(written.replace(['\r', '\n'], "")).ok();
            let text = match decoded.as_deref().filter(|_| is_secret && field == "data") {
                Some(bytes) => String::from_utf8_lossy(bytes),
                None => written.into(),
            };
            let variable =
                if text.starts_with("ENC[") { Variable::default() } else { plain(&text) };
            let name = name.text().unwrap_or_default().to_owned();
            variables.insert(name, Variable { is_secret, ..variable });
        }
    }
    variables
}
