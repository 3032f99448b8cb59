//! Working out the [`Input`] of one build: the files that it uses, and nothing else.
//!
//! Flux builds with kustomize's load restrictions off, so we must too. To make that safe, each
//! reference is looked up in the [`Tree`], and kustomize reads our rewrite of each file that
//! holds references, never the original.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat;
use std::rc::Rc;

use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream, Value};

use super::additions::Additions;
use super::aliases::refuse_alias_bomb;
use super::builder::{Builder, Failure, Fault, Input};
use super::references::{
    IN_KUSTOMIZATION, IN_PLUGIN, Reference, Table, is_remote, rewrite, without_login,
};
use super::stand_ins::build_with_stand_ins;
use super::unread::Unread;
use super::{lenient, schema};
use crate::path;
use crate::site::Site;
use crate::tree::{Entry, File, Tree};

const MAX_PLUGIN_NESTING: usize = 8;
/// Folders that list each other many times would take for ever, even within that depth.
const MAX_PLUGIN_FOLDERS: usize = 200;
pub(super) const PLUGIN_FILE: &str = ".rewritten-plugins-";

/// What a build uses, by paths in the repository.
#[derive(Debug, Clone, Default)]
pub struct Footprint {
    /// The files that it reads.
    pub files: BTreeSet<String>,
    /// The folders whose kustomization file it uses, or would use if they had one.
    pub folders: BTreeSet<String>,
    /// The symlinks in folders that have no kustomization file. Flux skips them, and so do we.
    pub symlinks: Vec<String>,
    pub(crate) unread: Vec<Unread>,
}

/// The file that holds a reference.
#[derive(Clone, Copy)]
struct Referrer<'a> {
    /// The folder that it is relative to.
    folder: &'a str,
    file: &'a str,
}

pub(crate) struct Stage<'a> {
    tree: &'a Tree,
    /// Builds a folder of plugin configs, which kustomize allows in place of a file.
    builder: Option<&'a dyn Builder>,
    allow_remote: bool,
    plugin_nesting: usize,
    /// How many folders of plugin configs the whole build has asked for.
    plugin_folders: Rc<Cell<usize>>,
    pending: Vec<String>,
    /// By folder.
    kustomizations: BTreeMap<String, Value>,
    input: Input,
    footprint: Footprint,
}

impl<'a> Stage<'a> {
    pub(crate) fn new(
        tree: &'a Tree,
        builder: Option<&'a dyn Builder>,
        allow_remote: bool,
    ) -> Self {
        Self {
            tree,
            builder,
            allow_remote,
            plugin_nesting: 0,
            plugin_folders: Rc::default(),
            pending: Vec::new(),
            kustomizations: BTreeMap::new(),
            input: Input { can_skip_schema: true, ..Input::default() },
            footprint: Footprint::default(),
        }
    }

    /// The input that builds `top`. After a failure, the footprint holds all that could be reached.
    ///
    /// Origins make each patch many times slower, so a rebuild does without them.
    pub(crate) fn input(
        mut self,
        top: &str,
        additions: &Additions,
        with_origins: bool,
    ) -> (Result<Input, Failure>, Footprint) {
        let mut outcome = self.add_folder(top, Some(additions));
        while let Some(folder) = self.pending.pop() {
            if !self.kustomizations.contains_key(&folder) {
                outcome = outcome.and(self.add_folder(&folder, None));
            }
        }
        for (folder, mut kustomization) in self.kustomizations {
            // kustomize rejects an empty kustomization file, as is left when all resources were
            // remote. Any field cures that.
            let is_empty = match kustomization.get("resources") {
                Some(resources) => resources.items().is_empty(),
                None => folder == top,
            };
            if folder == top {
                kustomization.remove("buildMetadata");
            }
            if is_empty || folder == top && with_origins {
                kustomization
                    .insert("buildMetadata", Value::List(vec!["originAnnotations".into()]));
            }
            let file = path::child(&folder, "kustomization.yaml");
            self.input.files.insert(file, kustomization.to_string().into_bytes().into());
        }
        self.input.folder = top.to_owned();
        (outcome.map(|()| self.input), self.footprint)
    }

    /// Stages the kustomization file of a folder. Only the folder that Flux builds has `additions`.
    fn add_folder(&mut self, folder: &str, additions: Option<&Additions>) -> Result<(), Failure> {
        self.kustomizations.insert(folder.to_owned(), Value::Map(Vec::new()));
        self.footprint.folders.extend(self.tree.folder_in_repository(folder));
        let files = self.tree.kustomizations_in(folder).collect_vec();
        let mut kustomization = match files[..] {
            [file] => {
                let first = self.read(file, |stream| stream.documents().take(1).collect())?.pop();
                first.unwrap_or(Value::Map(Vec::new()))
            }
            [] if additions.is_some() => self.scan(folder),
            [] => {
                let folder = path::show(folder);
                let cause = format!(
                    "{folder} is listed in a kustomization file, but has no kustomization file itself"
                );
                return Err(Failure::new(cause));
            }
            [first, second, ..] => {
                let cause = format!("there are both {} and {}; keep one", first.path, second.path);
                return Err(Failure::new(cause).at(Site::in_file(&second.path)));
            }
        };
        if let Some(additions) = additions {
            lenient::read_as_flux_does(&mut kustomization);
            additions.apply(&mut kustomization, |component| {
                path::join(folder, component).is_some_and(|path| self.tree.is_folder(&path))
            });
        }
        let file = files.first().map_or(path::show(folder), |file| &file.path);
        let outcome =
            self.follow_all(&mut kustomization, IN_KUSTOMIZATION, Referrer { folder, file });
        self.kustomizations.insert(folder.to_owned(), kustomization);
        outcome
    }

    /// The kustomization file that Flux makes up for a folder that has none.
    fn scan(&mut self, folder: &str) -> Value {
        let mut resources = Vec::new();
        for (found, entry) in self.tree.scan(folder) {
            match entry {
                Entry::Symlink(_) => self.footprint.symlinks.push(found.into()),
                Entry::Unseen(reason) => {
                    let unseen = Unread::Folder { folder: found.into(), reason: reason.clone() };
                    self.footprint.unread.push(unseen);
                }
                Entry::File(_) | Entry::Folder => {
                    let between = path::ancestors(found).take_while(|above| *above != folder);
                    self.footprint
                        .folders
                        .extend(between.filter_map(|above| self.tree.folder_in_repository(above)));
                    resources.push(path::relative(folder, found).into());
                }
            }
        }
        Value::map([("resources", Value::List(resources))])
    }

    fn read(
        &mut self,
        file: &File,
        pick: impl Fn(&Stream) -> Vec<Node<'_>>,
    ) -> Result<Vec<Value>, Failure> {
        self.footprint.files.insert(file.path.clone());
        let stream = file.parsed()?;
        let copy = |node| {
            Value::copy_of(node).map_err(|error| Failure::new(error).at(Site::of(node).guarded()))
        };
        pick(&stream).into_iter().map(copy).collect()
    }

    /// Rewrites every reference in `value`, and goes on past one that fails.
    fn follow_all(
        &mut self,
        value: &mut Value,
        table: Table,
        from: Referrer<'_>,
    ) -> Result<(), Failure> {
        let mut failures = Vec::new();
        let fields = table.iter().flat_map(|(names, kind)| names.split(' ').zip(repeat(kind)));
        for (field, kind) in fields {
            rewrite(value, &field.split('.').collect_vec(), &mut |reference| {
                self.follow(*kind, reference, from).unwrap_or_else(|mut failure| {
                    if failures.is_empty() {
                        failure.site.get_or_insert_with(|| self.site_of(reference, from.file));
                    }
                    failures.push(failure);
                    None
                })
            });
        }
        for field in [&["patch"][..], &["patches", "patch"], &["patchesJson6902", "patch"]] {
            rewrite(value, field, &mut |patch| {
                failures.extend(refuse_alias_bomb(from.file, patch).err());
                Some(patch.to_owned())
            });
        }
        let read = |name: &str| {
            str::from_utf8(self.input.files.get(&path::join(from.folder, name)?)?).ok()
        };
        if schema::is_needed_by(value, read) {
            self.input.can_skip_schema = false;
        }
        failures.into_iter().next().map_or(Ok(()), Err)
    }

    /// What kustomize should see in place of `reference`, if anything.
    fn follow(
        &mut self,
        kind: Reference,
        reference: &str,
        from: Referrer<'_>,
    ) -> Result<Option<String>, Failure> {
        let key_length = match reference.split_once('=') {
            Some((key, _)) if kind == Reference::KeyedFile && !is_remote(key) => key.len() + 1,
            _ => 0,
        };
        let (key, target) = reference.split_at(key_length);
        let path = path::join(from.folder, target);
        let found = path.as_deref().and_then(|path| Some((path, self.tree.entry(path)?)));
        match (kind, found) {
            (Reference::Plugin, Some((_, Entry::File(file)))) => {
                let configs = self.read(file, Stream::items)?;
                self.plugin_file(configs, Referrer { file: &file.path, ..from })
            }
            (Reference::Plugin, Some((folder, Entry::Folder))) => {
                let configs = self.build_plugins(folder)?;
                self.plugin_file(configs, from)
            }
            (_, Some((path, Entry::File(file)))) => {
                self.footprint.files.insert(file.path.clone());
                let is_new = self.input.files.insert(path.to_owned(), file.bytes()?).is_none();
                if kind != Reference::KeyedFile {
                    self.input.data_files.remove(path);
                } else if is_new {
                    self.input.data_files.insert(path.to_owned());
                }
                Ok(Some(format!("{key}{}", path::relative(from.folder, path))))
            }
            (Reference::FileOrFolder, Some((folder, Entry::Folder))) => {
                self.pending.push(folder.to_owned());
                Ok(Some(path::relative(from.folder, folder)))
            }
            _ if is_remote(target) => {
                let is_download =
                    kind != Reference::Plugin && !target.to_lowercase().contains("file:");
                if self.allow_remote && is_download {
                    (self.input.is_remote, self.input.can_skip_schema) = (true, false);
                    return Ok(Some(reference.to_owned()));
                }
                let remote =
                    Unread::RemoteFile { url: without_login(target), named_in: from.file.into() };
                self.footprint.unread.push(remote);
                Ok(None)
            }
            (Reference::Plugin, _) if let Some(configs) = parse_inline(reference) => {
                self.inline_plugins(configs, from)
            }
            (Reference::FileOrInline, _) if let Some(patches) = parse_inline(reference) => {
                Ok(as_inline(&patches))
            }
            _ => {
                let fault = match path.as_deref().map(|path| self.tree.why_unreachable(path)) {
                    None => "which leads out of the repository".to_owned(),
                    Some(None) => "which is absent, ignored or not a file".to_owned(),
                    Some(Some(obstacle)) => format!("but {obstacle}"),
                };
                // Text that stands in the place of a path by mistake may be a Secret's value, so it
                // is not quoted.
                let is_path = kind == Reference::FileOrFolder
                    || key.is_empty() && !target.contains([' ', '\n', '=', ':']);
                let named = if is_path { format!("`{target}`") } else { "a file".to_owned() };
                Err(Failure::new(format!("{} names {named}, {fault}", from.file)))
            }
        }
    }

    fn build_plugins(&mut self, folder: &str) -> Result<Vec<Value>, Failure> {
        if self.plugin_nesting == MAX_PLUGIN_NESTING || self.kustomizations.contains_key(folder) {
            return Err(Failure::new("folders of plugin configs list each other"));
        }
        self.plugin_folders.update(|count| count + 1);
        if self.plugin_folders.get() > MAX_PLUGIN_FOLDERS {
            return Err(Failure::new(format!(
                "it lists over the limit of {MAX_PLUGIN_FOLDERS} folders of plugin configs"
            )));
        }
        let mut inner = Stage::new(self.tree, self.builder, self.allow_remote);
        inner.plugin_nesting = self.plugin_nesting + 1;
        inner.plugin_folders = Rc::clone(&self.plugin_folders);
        let (input, footprint) = inner.input(folder, &Additions::keeping_local_config(), false);
        self.footprint.files.extend(footprint.files);
        self.footprint.unread.extend(footprint.unread);
        let Some(builder) = self.builder else { return Ok(Vec::new()) };
        let objects = build_with_stand_ins(builder, &input?, &[])?;
        Ok(objects.iter().filter_map(|object| parse_inline(&object.text)).flatten().collect())
    }

    /// kustomize runs inline configs before those from files, so these have to stay a file.
    fn plugin_file(
        &mut self,
        configs: Vec<Value>,
        from: Referrer<'_>,
    ) -> Result<Option<String>, Failure> {
        let Some(text) = self.inline_plugins(configs, from)? else { return Ok(None) };
        let name = format!("{PLUGIN_FILE}{}", self.input.files.len());
        self.input.files.insert(path::child(from.folder, &name), text.into_bytes().into());
        Ok(Some(name))
    }

    fn inline_plugins(
        &mut self,
        configs: Vec<Value>,
        from: Referrer<'_>,
    ) -> Result<Option<String>, Failure> {
        let mut vetted = Vec::new();
        for mut config in configs {
            if config.get("apiVersion").and_then(Value::text) != Some("builtin") {
                let kind = config.get("kind").and_then(Value::text).unwrap_or("without a kind");
                let cause = format!(
                    "{} holds the plugin {kind}; Flux runs no functions or plugins",
                    from.file
                );
                return Err(Failure { fault: Fault::Plugin, ..Failure::new(cause) });
            }
            // Lists have been opened already. `items` could hide a plugin that is not built in.
            config.remove("items");
            let unread = self.footprint.unread.len();
            self.follow_all(&mut config, IN_PLUGIN, from)?;
            if self.footprint.unread.len() == unread {
                vetted.push(config);
            }
        }
        Ok(as_inline(&vetted))
    }

    fn site_of(&self, reference: &str, file: &str) -> Site {
        let source = self.tree.file(file).and_then(|file| file.text().ok());
        match source.and_then(|source| Some((source.text().find(reference)?, source))) {
            Some((at, source)) => Site::new(&source.into(), at..at + reference.len()).guarded(),
            None => Site::in_file(file),
        }
    }
}

fn parse_inline(text: &str) -> Option<Vec<Value>> {
    let stream = Stream::parse(Source::new("inline", text), &Fields::all()).ok()?;
    let copy = |item: Node<'_>| Value::copy_of(item).ok().filter(|_| item.is_mapping());
    stream.items().into_iter().map(copy).collect()
}

/// It ends in a line break, so kustomize cannot take it for the path of a file that exists.
fn as_inline(documents: &[Value]) -> Option<String> {
    (!documents.is_empty())
        .then(|| documents.iter().map(|document| format!("---\n{document}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_of_plugin_configs_that_list_each_other_many_times_fail_at_once() {
        let listing = |other| format!("transformers: [{}]", vec![other; 30].join(", "));
        let files =
            [("a/kustomization.yaml", listing("../b")), ("b/kustomization.yaml", listing("../a"))];
        let tree = Tree::of_texts(&files.each_ref().map(|(file, text)| (*file, &**text)));
        Stage::new(&tree, None, false).input("a", &Additions::default(), false).0.unwrap_err();
    }
}
