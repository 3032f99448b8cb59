//! Edits to the users' own manifests. Each is proven by building again, or else given up.

mod annotate;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use annotate::annotate;
use itertools::Itertools;
use krm_fn::{EditError, Editor, Node, Stream, Value};

use crate::error::Result;
use crate::repo::{Build, FileChange, Manifest, Output, Repository, Snapshot, difference};

/// A file, and the place of an item in it.
type Document<'a> = (&'a str, usize);

/// A change to one document.
trait Edit {
    fn write<'a>(&self, editor: &mut Editor<'a>, item: Node<'a>) -> Result<(), EditError>;
    /// Makes the same change to an object that was built from the document.
    fn expect_in(&self, built: &mut Value);
}

struct Edits<'a, E> {
    repository: &'a Repository,
    by_document: BTreeMap<Document<'a>, E>,
}

fn document(manifest: &Manifest) -> Option<Document<'_>> {
    manifest.origin.as_ref().map(|origin| (origin.stream.source().name(), origin.item))
}

impl<'a, E: Edit> Edits<'a, E> {
    /// The edited files. An edit that cannot be made, or has another effect than it should, goes.
    fn prove(&mut self) -> Result<Vec<FileChange>> {
        let repository = self.repository;
        // We cannot know what an edit would mean to a cluster that was not read.
        self.by_document.retain(|(file, _), _| !repository.unread().files.contains(*file));
        loop {
            let changes = self.write();
            let texts =
                changes.iter().map(|change| (change.path.clone(), change.after.clone())).collect();
            let edited = Snapshot::new(repository.snapshot.tree.with(&texts));
            let is_reached =
                |build: &&Build| build.footprint.files.iter().any(|file| texts.contains_key(file));
            let builds = repository.builds.iter().filter(is_reached).collect_vec();
            let mut suspects = BTreeSet::new();
            for (build, after) in builds.iter().zip(repository.rebuild(&builds, &edited)?) {
                suspects.extend(self.suspects(build, after.as_ref().ok()));
            }
            if suspects.is_empty() {
                return Ok(changes);
            }
            self.by_document.retain(|document, _| !suspects.contains(document));
        }
    }

    fn of(&self, manifest: &'a Manifest) -> Option<&E> {
        self.by_document.get(&document(manifest)?)
    }

    fn write(&mut self) -> Vec<FileChange> {
        let manifests = self.repository.builds.iter().flat_map(|build| &build.output.manifests);
        let streams: BTreeMap<&str, &Stream> = manifests
            .filter_map(|manifest| manifest.origin.as_ref())
            .map(|origin| (origin.stream.source().name(), &*origin.stream))
            .collect();
        let (mut changes, mut refused) = (Vec::new(), BTreeSet::new());
        for (file, edits) in &self.by_document.iter().chunk_by(|((file, _), _)| *file) {
            let stream = streams[file];
            let (items, before) = (stream.items(), stream.source().text());
            // One signature covers every document of a file.
            let is_signed = items.iter().any(|item| item.get("sops").is_some());
            let mut editor = Editor::new(stream);
            for (document, edit) in edits {
                if is_signed || edit.write(&mut editor, items[document.1]).is_err() {
                    refused.insert(*document);
                }
            }
            let after = editor.to_string();
            if after != before {
                let (before, after) = (Some(before.to_owned()), Some(after));
                changes.push(FileChange { path: file.to_owned(), before, after });
            }
        }
        self.by_document.retain(|document, _| !refused.contains(document));
        changes
    }

    /// The documents to give up, if the build differs in more or less than their edits.
    fn suspects(&self, build: &'a Build, after: Option<&Output>) -> Vec<Document<'a>> {
        let all_of_build = || {
            let documents = self.by_document.keys().copied();
            documents.filter(|(file, _)| build.footprint.files.contains(*file)).collect()
        };
        let Some(pairs) = after.and_then(|after| build.output.counterparts_in(after)) else {
            return all_of_build();
        };
        let mut suspects = Vec::new();
        for (before, after) in build.output.manifests.iter().zip(pairs) {
            let (edit, mut expected) = (self.of(before), before.value());
            if let Some(edit) = edit {
                edit.expect_in(&mut expected);
            }
            match difference(&expected, &after.value()) {
                None => {}
                Some(_) if edit.is_some() => suspects.extend(document(before)),
                Some(_) => return all_of_build(),
            }
        }
        suspects
    }
}
