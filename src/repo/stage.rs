//! Working out the scratch copy for one build: the files it uses, and nothing else.
//!
//! Flux builds with kustomize's load restrictions off, so we must too. To make that safe, each
//! reference is looked up in the [`Tree`], and kustomize reads our rewrite of each file that
//! holds references, never the original.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use krm_fn::{Fields, Source, Stream, Value};

use super::additions::Additions;
use super::references::{IN_KUSTOMIZATION, IN_PLUGIN, Reference, Table, is_remote, rewrite};
use super::tree::File;
use super::{Tree, path};
use crate::error::{Error, parse_yaml};
use crate::finding::Site;

const MAX_ALIASED_NODES: u64 = 1_000_000;

/// Why a build failed.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub(crate) cause: String,
    pub(crate) site: Option<Site>,
}

impl Failure {
    pub(super) fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), site: None }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input { message, site, .. } if site.file().is_some() => {
                Self { cause: message, site: Some(site) }
            }
            other => Self::new(other),
        }
    }
}

/// What a build uses, by paths in the repository.
#[derive(Debug, Clone, Default)]
pub(crate) struct Footprint {
    pub(crate) files: BTreeSet<String>,
    /// The folders whose kustomization file it uses, or would use if they had one.
    pub(crate) folders: BTreeSet<String>,
    /// References that were left out, each with the file that holds it.
    pub(super) left_out: Vec<(String, String)>,
}

/// Builds a folder of plugin configs, which kustomize allows in place of a file.
pub(super) type BuildPlugins<'a> = &'a dyn Fn(&str) -> Result<(String, Footprint), Failure>;

pub(super) struct Stage<'a> {
    tree: &'a Tree,
    allow_remote: bool,
    build_plugins: BuildPlugins<'a>,
    pending: Vec<String>,
    pub(super) copies: BTreeMap<String, &'a File>,
    pub(super) texts: BTreeMap<String, String>,
    /// By folder.
    pub(super) kustomizations: BTreeMap<String, Value>,
    pub(super) footprint: Footprint,
}

impl<'a> Stage<'a> {
    pub(super) fn new(tree: &'a Tree, allow_remote: bool, build_plugins: BuildPlugins<'a>) -> Self {
        let (pending, copies, texts, kustomizations, footprint) = Default::default();
        Self {
            tree,
            allow_remote,
            build_plugins,
            pending,
            copies,
            texts,
            kustomizations,
            footprint,
        }
    }

    /// Adds the build of `top`. After a failure, the footprint holds all that could be reached.
    pub(super) fn add(&mut self, top: &str, additions: &Additions) -> Result<(), Failure> {
        let mut outcome = self.add_folder(top, Some(additions));
        while let Some(folder) = self.pending.pop() {
            if !self.kustomizations.contains_key(&folder) {
                outcome = outcome.and(self.add_folder(&folder, None));
            }
        }
        outcome
    }

    fn add_folder(&mut self, folder: &str, additions: Option<&Additions>) -> Result<(), Failure> {
        self.kustomizations.insert(folder.to_owned(), Value::Map(Vec::new()));
        self.footprint.folders.extend(home_of(self.tree, folder));
        let file = self.tree.kustomization_in(folder).and_then(|path| self.tree.file(&path));
        let mut kustomization = match file {
            Some(file) => self
                .read(file, |stream| stream.documents().take(1).collect())?
                .pop()
                .unwrap_or(Value::Map(Vec::new())),
            None if additions.is_some() => self.scan(folder),
            None => {
                return Err(Failure::new(format!(
                    "{} is used as a base, and has no kustomization file",
                    path::show(folder)
                )));
            }
        };
        if let Some(additions) = additions {
            additions.apply(&mut kustomization, |component| {
                path::join(folder, component).and_then(|path| self.tree.folder(&path)).is_some()
            });
        }
        let holder = file.map_or(path::show(folder), |file| &file.path);
        let outcome = self.follow_all(&mut kustomization, IN_KUSTOMIZATION, folder, holder);
        self.kustomizations.insert(folder.to_owned(), kustomization);
        outcome
    }

    fn scan(&mut self, folder: &str) -> Value {
        let mut resources = Vec::new();
        for found in self.tree.scan(folder) {
            if self.tree.is_link(found) && self.tree.file(found).is_none() {
                self.footprint.left_out.push((found.to_owned(), found.to_owned()));
                continue;
            }
            let subfolders = std::iter::successors(Some(path::parent(found)), |inner| {
                (*inner != folder).then(|| path::parent(inner))
            });
            self.footprint
                .folders
                .extend(subfolders.filter_map(|subfolder| home_of(self.tree, subfolder)));
            resources.push(path::relative(folder, found).into());
        }
        Value::map([("resources", Value::List(resources))])
    }

    fn read(
        &mut self,
        file: &File,
        pick: impl Fn(&Stream) -> Vec<krm_fn::Node<'_>>,
    ) -> Result<Vec<Value>, Failure> {
        self.footprint.files.insert(file.path.clone());
        let stream = parse_yaml(self.tree.text(file)?, &Fields::all())?;
        let copy = |node| {
            Value::copy_of(node)
                .map_err(|error| Failure { cause: error.to_string(), site: Some(Site::of(node)) })
        };
        pick(&stream).into_iter().map(copy).collect()
    }

    fn follow_all(
        &mut self,
        value: &mut Value,
        table: Table,
        folder: &str,
        holder: &str,
    ) -> Result<(), Failure> {
        let mut failure = None;
        for (field, kind) in table {
            rewrite(value, &field.split('.').collect_vec(), &mut |reference| {
                self.follow(*kind, reference, folder, holder).unwrap_or_else(|mut failed| {
                    failed.site.get_or_insert_with(|| self.site_of(reference, holder));
                    failure.get_or_insert(failed);
                    None
                })
            });
        }
        for field in [&["patch"][..], &["patches", "patch"], &["patchesJson6902", "patch"]] {
            rewrite(value, field, &mut |patch| {
                failure = failure.take().or(refuse_alias_bomb(Source::new(holder, patch)).err());
                Some(patch.to_owned())
            });
        }
        failure.map_or(Ok(()), Err)
    }

    /// What kustomize should see in place of `reference`, if anything.
    fn follow(
        &mut self,
        kind: Reference,
        reference: &str,
        folder: &str,
        holder: &str,
    ) -> Result<Option<String>, Failure> {
        let (key, target) = match reference.split_once('=') {
            Some((key, target)) if kind == Reference::KeyedFile && !is_remote(key) => {
                (format!("{key}="), target)
            }
            _ => (String::new(), reference),
        };
        let path = path::join(folder, target);
        let file = path.as_ref().and_then(|path| self.tree.file(path));
        let base = path.as_ref().and_then(|path| self.tree.folder(path));
        let inline = || {
            let stream = Stream::parse(Source::new(holder, reference), &Fields::all()).ok()?;
            let items = stream
                .items()
                .into_iter()
                .map(|item| Value::copy_of(item).ok().filter(|_| item.is_mapping()));
            items.collect::<Option<Vec<_>>>()
        };
        match (kind, file, base) {
            (Reference::Plugin, Some(file), _) => {
                let configs = self.read(file, Stream::items)?;
                self.plugin_file(configs, folder, &file.path)
            }
            (Reference::Plugin, _, Some(base)) => {
                let (text, footprint) = (self.build_plugins)(&base)?;
                self.footprint.files.extend(footprint.files);
                self.footprint.left_out.extend(footprint.left_out);
                let stream = parse_yaml(Source::new(&base, text), &Fields::all())?;
                let configs = stream
                    .items()
                    .into_iter()
                    .map(Value::copy_of)
                    .try_collect()
                    .map_err(Failure::new)?;
                self.plugin_file(configs, folder, holder)
            }
            (_, Some(file), _) => {
                if kind != Reference::KeyedFile {
                    self.tree.text(file).map_or(Ok(()), refuse_alias_bomb)?;
                }
                let path = path.unwrap_or_default();
                let reference = key + &path::relative(folder, &path);
                self.footprint.files.insert(file.path.clone());
                self.copies.insert(path, file);
                Ok(Some(reference))
            }
            (Reference::FileOrFolder, _, Some(base)) => {
                let reference = path::relative(folder, &base);
                self.pending.push(base);
                Ok(Some(reference))
            }
            _ if is_remote(target)
                && self.allow_remote
                && kind != Reference::Plugin
                && !target.to_lowercase().contains("file:") =>
            {
                Ok(Some(reference.to_owned()))
            }
            _ if is_remote(target) => {
                self.footprint.left_out.push((target.to_owned(), holder.to_owned()));
                Ok(None)
            }
            (Reference::Plugin, ..) if let Some(configs) = inline() => {
                self.inline_plugins(configs, folder, holder)
            }
            (Reference::FileOrInline, ..) if let Some(patches) = inline() => {
                Ok(as_inline(&patches))
            }
            _ => Err(Failure::new(match path {
                Some(path) if !self.tree.is_link(&path) => {
                    format!("{holder} names `{target}`, which is absent, ignored or not a file")
                }
                _ => format!("{holder} names `{target}`, which leads out of the repository"),
            })),
        }
    }

    /// kustomize runs inline configs before those from files, so these have to stay a file.
    fn plugin_file(
        &mut self,
        configs: Vec<Value>,
        folder: &str,
        holder: &str,
    ) -> Result<Option<String>, Failure> {
        let Some(text) = self.inline_plugins(configs, folder, holder)? else { return Ok(None) };
        let name = format!(".syncwaves-plugins-{}", self.texts.len());
        self.texts.insert(path::child(folder, &name), text);
        Ok(Some(name))
    }

    fn inline_plugins(
        &mut self,
        configs: Vec<Value>,
        folder: &str,
        holder: &str,
    ) -> Result<Option<String>, Failure> {
        let mut vetted = Vec::new();
        for mut config in configs {
            if config.get("apiVersion").and_then(Value::text) != Some("builtin") {
                let kind = config.get("kind").and_then(Value::text).unwrap_or("without a kind");
                return Err(Failure::new(format!(
                    "{holder} holds the plugin {kind}; Flux runs no functions or plugins, so use `syncwaves lock` for waves"
                )));
            }
            // Lists are opened by now; none may slip through under a second `kind`.
            config.remove("items");
            let left_out = self.footprint.left_out.len();
            self.follow_all(&mut config, IN_PLUGIN, folder, holder)?;
            vetted.extend((self.footprint.left_out.len() == left_out).then_some(config));
        }
        Ok(as_inline(&vetted))
    }

    fn site_of(&self, reference: &str, holder: &str) -> Site {
        let source = self.tree.file(holder).and_then(|file| self.tree.text(file).ok());
        let found = source.and_then(|source| Some((source.text().find(reference)?, source)));
        found.map_or_else(
            || Site::in_file(holder),
            |(at, source)| Site::new(&source.into(), at..at + reference.len()),
        )
    }
}

/// kustomize expands aliases without any limit. What we cannot parse is left for it to judge.
fn refuse_alias_bomb(source: Source) -> Result<(), Failure> {
    let (site, limit) =
        (Site::in_file(source.name()), source.text().len() as u64 + MAX_ALIASED_NODES);
    let has_aliases = source.text().contains('&') && source.text().contains('*');
    if has_aliases
        && Stream::parse(source, &Fields::all()).is_ok_and(|stream| stream.expanded_size() > limit)
    {
        let cause =
            format!("its aliases expand too far, past the limit of {MAX_ALIASED_NODES} nodes");
        return Err(Failure { cause, site: Some(site) });
    }
    Ok(())
}

/// It ends in a line break, so kustomize cannot take it for the path of a file that exists.
fn as_inline(documents: &[Value]) -> Option<String> {
    (!documents.is_empty())
        .then(|| documents.iter().map(|document| format!("---\n{document}")).collect())
}

/// The folder of the repository that a folder of `tree` is a copy of.
pub(super) fn home_of(tree: &Tree, folder: &str) -> Option<String> {
    if tree.is_repository() {
        return Some(folder.to_owned());
    }
    let kustomization = tree.kustomization_in(folder);
    let mut paths = kustomization.as_deref().into_iter().chain(tree.paths_in(folder));
    let (path, file) = paths.find_map(|path| Some((path, tree.file(path)?)))?;
    Some(file.path.strip_suffix(path::below(folder, path)?)?.trim_end_matches('/').to_owned())
}
