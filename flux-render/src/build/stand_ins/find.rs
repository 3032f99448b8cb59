//! Finding the values of Secrets in YAML, and writing a stand-in over each. All other bytes stay.
//!
//! It errs towards taking too much for a value. That does no harm, since every value returns.

use std::collections::HashSet;
use std::sync::Arc;

use krm_fn::{Fields, Node, Source, Stream, Value};

use super::splices::Splices;
use super::vault::Vault;
use crate::build::aliases::refuse_alias_bomb;
use crate::build::builder::Failure;
use crate::build::references::is_field;
use crate::path;
use crate::secret::may_hold_secret;
use crate::site::Site;

/// Aliases can nest deeper than any text may.
const MAX_DEPTH: usize = 300;
/// The fields of a Secret, of a generator and of a JSON patch's operation that hold no value.
const OF_A_SECRET: &str = "apiVersion kind metadata type immutable sops";
const OF_A_GENERATOR: &str = "apiVersion kind metadata name namespace behavior type options";
const OF_AN_OPERATION: &str = "op path from";
/// The fields of a patch by which kustomize finds what to change.
const SELECTING: &str = "apiVersion kind metadata name op path from";

/// What a text is to kustomize.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A kustomization file or the config of a plugin. kustomize reads the patches in its strings.
    Config,
    /// A manifest or a patch. kustomize does not look into its strings.
    Manifest,
    /// A patch that may be applied to a Secret, whatever kind it names itself.
    SecretPatch,
}

pub(super) struct Finder<'a> {
    pub(super) vault: &'a mut Vault,
    /// The files that the configs seen so far name as a generator's `envs`, as its `files`, and as
    /// patches that may be applied to a Secret.
    pub(super) env_files: HashSet<String>,
    pub(super) value_files: HashSet<String>,
    pub(super) secret_patches: HashSet<String>,
}

/// Where a node stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a str,
    role: Role,
    /// The values from `--var` that get a stand-in here.
    given: &'a [String],
    depth: usize,
}

impl Place<'_> {
    fn inside(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn has_given(&self, text: &str) -> bool {
        self.given.iter().any(|value| text.contains(value))
    }
}

impl<'a> Finder<'a> {
    pub(super) fn new(vault: &'a mut Vault) -> Self {
        let (env_files, value_files, secret_patches) = Default::default();
        Self { vault, env_files, value_files, secret_patches }
    }

    /// A file with its stand-ins. It fails where a Secret is too broken to tell its values.
    pub(super) fn in_file(
        &mut self,
        file: &str,
        bytes: &[u8],
        role: Role,
        given: &[String],
    ) -> Result<String, Failure> {
        let text = String::from_utf8_lossy(bytes);
        refuse_alias_bomb(file, &text)?;
        let replaced = match str::from_utf8(bytes) {
            Ok(text) => self.in_text(text, Place { file, role, given, depth: 0 }),
            Err(error) => Err(error.valid_up_to()),
        };
        replaced.map_err(|offset| {
            let source = Arc::new(Source::new(file, &*text));
            Failure::new(format!(
                "{file} is not valid YAML; it may hold a Secret, so it is not quoted"
            ))
            .at(Site::new(&source, offset..offset).without_quote())
        })
    }

    /// An error is the offset at which the text stops being YAML.
    fn in_text(&mut self, text: &str, place: Place<'_>) -> Result<String, usize> {
        let (mut documents, mut start) = (Vec::new(), 0);
        for document in text.split("\n---") {
            let mut splices = Splices::default();
            if place.role != Role::Manifest
                || may_hold_secret(document)
                || place.has_given(document)
            {
                // The line break before the next document may end a value.
                let end = text.len().min(start + document.len() + 1);
                let stream = Stream::parse(Source::new("", &text[start..end]), &Fields::all());
                let stream = stream.map_err(|error| start + error.offset)?;
                if stream.expanded_size() > (document.len() + (1 << 20)) as u64 {
                    return Err(start);
                }
                stream.documents().for_each(|top| self.in_document(top, place, &mut splices));
            }
            documents.push(splices.applied_to(document));
            start += document.len() + "\n---".len();
        }
        Ok(documents.join("\n---"))
    }

    fn in_document(&mut self, top: Node<'_>, place: Place<'_>, out: &mut Splices) {
        let kind = top.text_at(&["kind"]);
        for (key, value) in top.entries().into_iter().filter(|_| place.role != Role::Config) {
            if is_one_of(key, "data") && (kind.is_none() || place.role == Role::SecretPatch) {
                self.in_data(value, place, out);
            } else if kind == Some("Secret") && !is_one_of(key, OF_A_SECRET) {
                // A value that is indented too little lands here.
                self.in_entry(key, value, place, out);
            }
        }
        self.in_node(top, place, out);
    }

    fn in_node(&mut self, node: Node<'_>, place: Place<'_>, out: &mut Splices) {
        if place.depth > MAX_DEPTH {
            return;
        }
        if let Some(text) = node.text() {
            // Without a colon it is no manifest or patch, though it may be a path like `/stringData/a`.
            if text.contains(':') && may_hold_secret(text)
                || place.role != Role::Config && place.has_given(text)
            {
                self.all_of(node, place, out);
            }
            return;
        }
        node.items().for_each(|item| self.in_node(item, place.inside(), out));
        let (kind, place) = (node.text_at(&["kind"]), place.inside());
        if kind == Some("SecretGenerator") {
            return self.in_generator(node, place, out);
        }
        let changed = node.get("op").and(node.text_at(&["path"])).unwrap_or_default();
        let changes_data = matches!(changed.split('/').nth(1), Some("data" | "stringData"));
        let may_target_a_secret = node
            .get("target")
            .is_some_and(|target| target.text_at(&["kind"]).is_none_or(|kind| kind == "Secret"));
        for (key, value) in node.entries() {
            let is_config = place.role == Role::Config;
            if is_one_of(key, "stringData") || is_one_of(key, "data") && kind == Some("Secret") {
                self.in_data(value, place, out);
            } else if changes_data && !is_one_of(key, OF_AN_OPERATION) {
                self.in_entry(key, value, place, out);
            } else if is_one_of(key, "secretGenerator") {
                value.items().for_each(|generator| self.in_generator(generator, place, out));
            } else if is_one_of(key, "patch")
                && may_target_a_secret
                && value.text().is_some_and(mentions_data)
            {
                self.in_inline_yaml(value, Role::SecretPatch, place, out);
            } else if is_config && is_one_of(key, "patch patches patchesStrategicMerge paths") {
                self.in_inline_yaml(value, Role::Manifest, place, out);
            } else if is_config && is_one_of(key, "generators transformers validators") {
                self.in_inline_yaml(value, Role::Config, place, out);
            } else if is_config && is_one_of(key, "literals") {
                let literals = value.items().filter(|own| own.text().is_some_and(may_hold_secret));
                literals.for_each(|literal| self.in_literal(literal, place, out));
            } else if is_config && is_one_of(key, "path") && may_target_a_secret {
                self.secret_patches.extend(files_named_by(value, place));
            } else if is_one_of(key, SELECTING) || changed.starts_with("/metadata") {
                self.in_node(value, Place { given: &[], ..place }, out);
            } else {
                self.in_node(value, place, out);
            }
        }
    }

    /// `node` is a string that holds YAML, or a list that may have such strings.
    fn in_inline_yaml(&mut self, node: Node<'_>, role: Role, place: Place<'_>, out: &mut Splices) {
        for one in node.items().chain([node].into_iter().filter(|own| !own.is_sequence())) {
            let Some(text) = one.text() else {
                self.in_node(one, place, out);
                continue;
            };
            let inner = Place { role, ..place.inside() };
            let is_read = place.role == Role::Config && place.depth <= MAX_DEPTH;
            match is_read.then(|| self.in_text(text, inner).ok()).flatten() {
                Some(replaced) if replaced == text => {}
                Some(replaced) => out.add(one, Value::Text(replaced).to_flow()),
                None => self.all_of(one, place, out),
            }
        }
    }

    fn in_generator(&mut self, generator: Node<'_>, place: Place<'_>, out: &mut Splices) {
        if !generator.is_mapping() {
            return self.all_of(generator, place, out);
        }
        for (key, value) in generator.entries() {
            if is_one_of(key, "envs env") {
                self.env_files.extend(files_named_by(value, place));
            } else if is_one_of(key, "files") {
                self.value_files.extend(files_named_by(value, place));
            } else if is_one_of(key, "literals") && value.is_sequence() {
                value.items().for_each(|literal| self.in_literal(literal, place, out));
            } else if !is_one_of(key, OF_A_GENERATOR) {
                self.in_entry(key, value, place, out);
            }
        }
    }

    fn in_literal(&mut self, literal: Node<'_>, place: Place<'_>, out: &mut Splices) {
        // In a manifest, the stand-in has to turn back into the very same text.
        match literal.text().filter(|_| place.role == Role::Config) {
            Some(text) => out.add(literal, quoted(&self.vault.for_literal(text))),
            None => self.all_of(literal, place, out),
        }
    }

    /// The `data` or `stringData` of a Secret.
    fn in_data(&mut self, data: Node<'_>, place: Place<'_>, out: &mut Splices) {
        if !data.is_mapping() {
            return self.all_of(data, place, out);
        }
        data.entries().into_iter().for_each(|(key, value)| self.in_entry(key, value, place, out));
    }

    /// The key stays, unless it has no value and so may be one itself.
    fn in_entry(&mut self, key: Node<'_>, value: Node<'_>, place: Place<'_>, out: &mut Splices) {
        if is_one_of(key, "data stringData") {
            self.in_data(value, place.inside(), out);
        } else if value.is_null() && value.span().is_empty() && place.role != Role::SecretPatch {
            self.all_of(key, place, out);
        } else if !is_one_of(key, "$patch") {
            self.all_of(value, place, out);
        }
    }

    /// Every scalar in `node`, keys too.
    fn all_of(&mut self, node: Node<'_>, place: Place<'_>, out: &mut Splices) {
        if let Some(text) = node.text().filter(|text| !text.is_empty() && !text.starts_with("ENC["))
        {
            out.add(node, quoted(&self.vault.for_scalar(text, node.is_plain())));
        } else if place.depth <= MAX_DEPTH {
            let entries = node.entries().into_iter().flat_map(<[_; 2]>::from);
            node.items().chain(entries).for_each(|inner| self.all_of(inner, place.inside(), out));
        }
    }
}

/// Whether a patch may touch the field `data`.
pub(super) fn mentions_data(patch: &str) -> bool {
    patch.match_indices("data").any(|(at, _)| !patch[..at].ends_with("meta"))
}

fn is_one_of(key: Node<'_>, fields: &str) -> bool {
    key.text().is_some_and(|key| fields.split(' ').any(|field| is_field(key, field)))
}

/// In a form that is both YAML and JSON.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `node` is a reference, or a list of them. Each may begin with `KEY=`.
fn files_named_by(node: Node<'_>, place: Place<'_>) -> Vec<String> {
    let references = node.items().chain([node]).filter_map(Node::text);
    let paths = references.flat_map(|own| [own, own.split_once('=').map_or(own, |(_, file)| file)]);
    paths.filter_map(|file| path::join(path::parent(place.file), file)).collect()
}
