//! What can be said of the parts that were not read: whether they are new, and whether they are
//! deleted although the new revision has them too.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use flux_render::manifest::{KustomizationSpec, SourceSpec, spec_of};
use flux_render::{File, Tree, is_yaml, path};
use itertools::Itertools;
use krm_fn::Value;
use regex::Regex;

use super::harmless::is_harmless;
use super::owners::{Owner, Owners};
use super::pruning::Removal;
use crate::model::Unread;

/// An unread part that its owner deletes, though it is meant to stay.
pub(crate) struct UnreadLoss<'r> {
    pub(crate) owner: &'r Owner,
    pub(crate) part: &'r Unread,
    /// Who has it in the new revision.
    pub(crate) heir: &'r Owner,
}

impl Removal<'_> {
    /// If so, a resource that seems to have left the owner may only have moved to that part.
    pub(super) fn has_a_new_unread_part(&self, owner: &Owner) -> bool {
        let [old, new] = [&self.before, &self.after].map(|owners| {
            owners.unread.get(owner).into_iter().flatten().filter_map(|part| place(part)).counts()
        });
        new.iter().any(|(place, number)| old.get(place).is_none_or(|old| old < number))
    }

    /// Whether the new revision has an unread part, other than a chart, that the old one lacks.
    pub(crate) fn has_any_new_unread_part(&self) -> bool {
        self.after.unread.keys().any(|owner| self.has_a_new_unread_part(owner))
    }

    /// Each unread part of the old revision.
    pub(crate) fn unread_before(&self) -> impl Iterator<Item = (&Owner, &Unread)> {
        let all = self.before.unread.iter();
        all.flat_map(|(owner, parts)| parts.iter().map(move |part| (owner, *part)))
    }

    pub(crate) fn unread_losses(&self) -> impl Iterator<Item = UnreadLoss<'_>> {
        let losses = self.unread_before().filter_map(|(owner, part)| {
            if self.before.marks_all(owner, owner.protection()) {
                return None;
            }
            let is_emptied = self.emptying(owner).is_some_and(|own| own.container.is_none());
            let is_pruned = self.after.applied.contains_key(owner) && self.prunes(owner);
            let heir = match part {
                _ if !is_emptied && !is_pruned => None,
                // A generator makes a ConfigMap of such a file.
                Unread::RemoteFile { url, .. } if url.ends_with(".json") => None,
                Unread::RemoteFile { .. } => self.heir_of_file(owner, part, is_emptied),
                Unread::Build { folder, .. } => is_emptied
                    .then(|| self.heir_of_spec(owner))
                    .flatten()
                    .or_else(|| self.heir_of_folder(owner, folder)),
                Unread::Chart(_) | Unread::RemoteChart { .. } => None,
                _ => self.heir_of_spec(owner).filter(|_| is_emptied),
            };
            Some(UnreadLoss { owner, part, heir: heir? })
        });
        losses.unique_by(|loss| loss.owner)
    }

    fn heir_of_file(&self, owner: &Owner, file: &Unread, is_emptied: bool) -> Option<&Owner> {
        let has_it = |owners: &Owners<'_>, owner: &Owner| {
            owners.unread.get(owner).into_iter().flatten().any(|own| place(own) == place(file))
        };
        if has_it(&self.after, owner) {
            return self.after.unread.get_key_value(owner).map(|own| own.0).filter(|_| is_emptied);
        }
        self.after.unread.keys().find(|own| has_it(&self.after, own) && !has_it(&self.before, own))
    }

    /// The owner itself, or a new one that is told to apply the same.
    fn heir_of_spec(&self, owner: &Owner) -> Option<&Owner> {
        let wanted = self.before.input_of(owner)?;
        let all = self.after.applied.keys().chain(self.after.unread.keys());
        let mut heirs = all.filter(|own| *own == owner || self.before.manifest(own).is_none());
        heirs.find(|own| *own == owner || self.after.input_of(own).as_ref() == Some(&wanted))
    }

    /// For a folder that did not build, by what its files say: who has an object that has left
    /// them, a release with another target, or an owner in the place of one that has left.
    fn heir_of_folder(&self, owner: &Owner, folder: &str) -> Option<&Owner> {
        let [old, new] = [&self.before, &self.after]
            .map(|owners| written_in(&owners.rendering.snapshot.tree, folder));
        let left = || old.difference(&new);
        let mut added =
            self.after.by_key.iter().filter(|own| !self.before.by_key.contains_key(own.0));
        added.find_map(|(key, copies)| {
            let (heir, resource) = &copies[0];
            let is_it = |own: &Written| own.kind == key.header.kind && own.name == key.header.name;
            let is_an_owner = Owner::declared_by(resource).is_some();
            let is_moved = left().any(is_it) && (heir != owner || new.iter().any(is_it));
            let is_renamed = is_an_owner
                && new.iter().any(is_it)
                && !old.iter().any(is_it)
                && left().any(|own| own.kind == key.header.kind);
            (is_moved && (is_an_owner || !is_harmless(resource)) || is_renamed).then_some(heir)
        })
    }
}

impl Owners<'_> {
    /// What decides the objects of a Kustomization or a ResourceSet, whatever its name.
    fn input_of(&self, owner: &Owner) -> Option<String> {
        let manifest = self.manifest(owner)?;
        if let Owner::ResourceSet(_) = owner {
            let field = |name| Value::copy_of(manifest.item().at(&["spec", name])?).ok();
            let templates = ["resources", "resourcesTemplate"].into_iter().filter_map(field);
            let templates = templates.map(|own| own.to_flow()).join(" ");
            return Some(templates).filter(|own| !own.contains(owner.protection().0));
        }
        let spec: KustomizationSpec = spec_of(manifest.item());
        let source = spec.source_ref?.seen_from(manifest.header().namespace);
        // The source may be renamed along with it.
        let found = self.by_key.iter().find(|(key, _)| {
            (key.header.kind, key.header.namespace, key.header.name)
                == (&source.kind, &source.namespace, &source.name)
        });
        let url = found.map(|(_, copies)| spec_of::<SourceSpec>(copies[0].1.item()).url);
        let source = url.filter(|url| !url.is_empty()).unwrap_or(source.to_string());
        let folder = path::within("", &spec.path.map(|own| own.value).unwrap_or_default());
        Some(format!("{source} {folder} {} {}", spec.target_namespace, manifest.works_on()))
    }
}

/// What tells an unread part from the others of its owner. A new version of a file is the same part.
fn place(part: &Unread) -> Option<String> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[0-9a-f]{7,}|v?\d+(\.\d+)*(-(alpha|beta|rc)[.\d]*)?").expect("it is valid")
    });
    match part {
        Unread::RemoteFile { url, .. } => Some(VERSION.replace_all(url, "").into_owned()),
        Unread::Folder { folder, .. } => Some(folder.clone()),
        Unread::Template { kind, .. } => Some(kind.clone().unwrap_or_default()),
        Unread::Source(_) | Unread::Variables(_) | Unread::Build { .. } => Some(String::new()),
        Unread::RestOfCluster | Unread::Chart(_) | Unread::RemoteChart { .. } => None,
    }
}

/// A manifest, as far as its text tells without a parser, since its file may be broken.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Written {
    kind: String,
    name: String,
    /// The fields by which a HelmRelease names its release.
    targets: BTreeSet<String>,
}

fn written_in(tree: &Tree, folder: &str) -> BTreeSet<Written> {
    static FIELDS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let keys = [
            r"(?m)(?:^|^[-\s]*\{[^{}]*?)kind",
            r"(?s)metadata:.*?[\s{,]name",
            r"\b(?:releaseName|targetNamespace|storageNamespace|chart)",
        ];
        keys.map(|key| {
            Regex::new(&format!(r#"{key}: +(?:&\S+ +)?["']?([\w./-]+)"#)).expect("it is valid")
        })
    });
    let read = |document: &str| {
        let [kind, name, target] = &*FIELDS;
        let [kind, name] = [kind, name].map(|own| Some(own.captures(document)?[1].to_owned()));
        let targets = target.find_iter(document).filter(|_| kind.as_deref() == Some("HelmRelease"));
        let targets = targets.map(|own| own.as_str().to_owned()).collect();
        Some(Written { kind: kind?, name: name?, targets })
    };
    let mut written = BTreeSet::new();
    for source in yaml_in(tree, folder).filter_map(|file| file.text().ok()) {
        written.extend(source.text().split("\n---").filter_map(read));
    }
    written
}

fn yaml_in<'t>(tree: &'t Tree, folder: &'t str) -> impl Iterator<Item = &'t File> {
    tree.files_in(folder).filter(|(path, _)| is_yaml(path)).map(|(_, file)| file)
}

/// Whether a file could not be read because Git does not have it.
pub(crate) fn is_lacking(cause: &str) -> bool {
    cause.contains("partial clone")
}

/// The files of `old` that hold objects of Flux in `folder` and are not the same in `new`, and those
/// anywhere that Git lacks.
pub(crate) fn changed_files(old: &Tree, new: &Tree, folder: &str) -> Vec<String> {
    let is_changed = |file: &&File| match file.text() {
        Err(cause) => is_lacking(&cause.to_string()),
        Ok(source) => {
            let now = || new.file(&file.path)?.text().ok();
            (folder.is_empty() || file.path.starts_with(&format!("{folder}/")))
                && source.text().contains(".toolkit.fluxcd.io/")
                && now().is_none_or(|now| now.text() != source.text())
        }
    };
    yaml_in(old, "").filter(is_changed).map(|file| file.path.clone()).collect()
}
