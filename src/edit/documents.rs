//! Edits to the users' own manifests. Each is proven by building again, or else given up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flux_render::{Build, Rendering, Snapshot};
use itertools::Itertools;
use krm_fn::{EditError, Editor, Node, Stream, Value};

use super::compare::{counterparts, difference, value_of};
use super::write::FileChange;
use crate::error::Result;
use crate::model::Resource;

/// A file, and the place of an item in it.
pub(crate) type DocumentKey<'a> = (&'a str, usize);

/// A change to one document.
pub(crate) trait Edit {
    fn write<'a>(&self, editor: &mut Editor<'a>, item: Node<'a>) -> Result<(), EditError>;
    /// Makes the same change to an object that was built from the document.
    fn expect_in(&self, built: &mut Value);
}

pub(crate) struct Edits<'a, E> {
    pub(crate) rendering: &'a Rendering,
    pub(crate) by_document: BTreeMap<DocumentKey<'a>, E>,
}

pub(crate) fn document_of(resource: &Resource) -> Option<DocumentKey<'_>> {
    resource.origin.as_ref().map(|origin| (origin.stream.source().name(), origin.position))
}

impl<'a, E: Edit> Edits<'a, E> {
    /// The edited files. An edit that cannot be made, or has another effect than it should, goes.
    pub(crate) fn prove(&mut self) -> Result<Vec<FileChange>> {
        let rendering = self.rendering;
        // We cannot know what an edit would mean to a cluster that was not read, nor commit one
        // to a submodule.
        self.by_document.retain(|(file, _), _| {
            !rendering.outside().files.contains(*file) && rendering.snapshot.tree.is_own(file)
        });
        loop {
            let changes = self.write();
            let texts =
                changes.iter().map(|change| (change.path.clone(), change.after.clone())).collect();
            let edited = Snapshot::new(rendering.snapshot.tree.with(&texts));
            let is_reached =
                |build: &&Build| build.footprint.files.iter().any(|file| texts.contains_key(file));
            let builds = rendering.builds.iter().filter(is_reached).collect_vec();
            let mut suspects = BTreeSet::new();
            for (build, after) in builds.iter().zip(rendering.rebuild(&builds, &edited)?) {
                suspects.extend(self.suspects(build, after.as_deref().ok()));
            }
            if suspects.is_empty() {
                return Ok(changes);
            }
            self.by_document.retain(|document, _| !suspects.contains(document));
        }
    }

    pub(crate) fn of(&self, resource: &'a Resource) -> Option<&E> {
        self.by_document.get(&document_of(resource)?)
    }

    fn write(&mut self) -> Vec<FileChange> {
        let streams: BTreeMap<&str, &Stream> = self
            .rendering
            .resources()
            .filter_map(|resource| resource.origin.as_ref())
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
    fn suspects(&self, build: &'a Build, after: Option<&[Arc<Resource>]>) -> Vec<DocumentKey<'a>> {
        let all_of_build = || {
            let documents = self.by_document.keys().copied();
            documents.filter(|(file, _)| build.footprint.files.contains(*file)).collect()
        };
        let Some(pairs) = after.and_then(|after| counterparts(&build.resources, after)) else {
            return all_of_build();
        };
        let mut suspects = Vec::new();
        for (before, after) in pairs {
            let (edit, mut expected) = (self.of(before), value_of(before));
            if let Some(edit) = edit {
                edit.expect_in(&mut expected);
            }
            match difference(&expected, &value_of(after)) {
                None => {}
                Some(_) if edit.is_some() => suspects.extend(document_of(before)),
                Some(_) => return all_of_build(),
            }
        }
        suspects
    }
}
