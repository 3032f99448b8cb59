//! Edits to the users' own manifests. Each is proven by building again, or else refused.

use std::collections::BTreeMap;
use std::sync::Arc;

use flux_render::{Build, Changes, Rendering, Snapshot};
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
    /// Whether an object that is built from the document has changed as it should, and no further.
    fn holds(&self, before: Value, after: Value) -> bool;
}

/// Why a document cannot have its edit.
#[derive(Debug, Clone)]
pub(crate) enum Unfit {
    Editor(EditError),
    /// SOPS has signed its file.
    Signed,
    /// Its file says that a program writes it.
    Generated,
    InSubmodule,
    /// An artifact pieces its file together.
    Merged,
    /// An object that is built from it does not end up as the edit has it.
    Undone,
    /// Something else in a build changes with the file, or the build fails.
    SideEffect,
}

pub(crate) type UnfitDocuments<'a> = BTreeMap<DocumentKey<'a>, Unfit>;

pub(crate) struct Edits<'a, E> {
    pub(crate) rendering: &'a Rendering,
    pub(crate) by_document: BTreeMap<DocumentKey<'a>, E>,
}

pub(crate) fn document_of(resource: &Resource) -> Option<DocumentKey<'_>> {
    resource.origin.as_ref().map(|origin| (origin.stream.source().name(), origin.position))
}

impl<'a, E: Edit> Edits<'a, E> {
    /// The edited files, or else some documents that have to go without.
    pub(crate) fn prove(&self) -> Result<Result<Vec<FileChange>, UnfitDocuments<'a>>> {
        let (changes, mut unfit) = self.write();
        if !unfit.is_empty() {
            return Ok(Err(unfit));
        }
        let texts: Changes =
            changes.iter().map(|change| (change.path.clone(), change.after.clone())).collect();
        let is_reached =
            |build: &&Build| build.footprint.files.iter().any(|file| texts.contains_key(file));
        let (reached, others): (Vec<_>, Vec<_>) =
            self.rendering.builds.iter().partition(is_reached);
        let edited = Snapshot::new(self.rendering.snapshot.tree.with(&texts));
        for (build, after) in reached.iter().zip(self.rendering.rebuild(&reached, &edited)?) {
            unfit.extend(self.unfit_in(build, after.as_deref().ok(), &texts));
        }
        // A file may have its edit already, and a patch have undone it since.
        for resource in others.iter().flat_map(|build| &build.resources) {
            if self
                .of(resource)
                .is_some_and(|edit| !edit.holds(value_of(resource), value_of(resource)))
            {
                unfit.extend(document_of(resource).map(|document| (document, Unfit::Undone)));
            }
        }
        Ok(if unfit.is_empty() { Ok(changes) } else { Err(unfit) })
    }

    pub(crate) fn of(&self, resource: &'a Resource) -> Option<&E> {
        self.by_document.get(&document_of(resource)?)
    }

    fn write(&self) -> (Vec<FileChange>, UnfitDocuments<'a>) {
        let origins = self.rendering.resources().filter_map(|resource| resource.origin.as_ref());
        let streams: BTreeMap<&str, &Stream> =
            origins.map(|origin| (origin.stream.source().name(), &*origin.stream)).collect();
        let (mut changes, mut unfit) = (Vec::new(), UnfitDocuments::new());
        for (file, edits) in &self.by_document.iter().chunk_by(|((file, _), _)| *file) {
            let (stream, edits) = (streams[file], edits.collect_vec());
            let (items, mut editor) = (stream.items(), Editor::new(stream));
            for &(document, edit) in &edits {
                if let Err(error) = edit.write(&mut editor, items[document.1]) {
                    unfit.insert(*document, Unfit::Editor(error));
                }
            }
            let (before, after) = (stream.source().text(), editor.to_string());
            if after == before {
                continue;
            }
            if let Some(cause) = self.keeps_us_from(stream) {
                unfit.extend(edits.iter().map(|(document, _)| (**document, cause.clone())));
            }
            let (before, after) = (Some(before.to_owned()), Some(after));
            changes.push(FileChange { path: file.to_owned(), before, after });
        }
        (changes, unfit)
    }

    /// Why no document of a file may change.
    fn keeps_us_from(&self, stream: &Stream) -> Option<Unfit> {
        let (tree, source) = (&self.rendering.snapshot.tree, stream.source());
        let in_tree = tree.file(source.name()).and_then(|file| file.text().ok());
        let first_item = stream.documents().next().map_or(0, |first| first.span().start);
        if !tree.is_own(source.name()) {
            Some(Unfit::InSubmodule)
        } else if in_tree.is_none_or(|own| own.text() != source.text()) {
            Some(Unfit::Merged)
        } else if stream.items().iter().any(|item| item.get("sops").is_some()) {
            Some(Unfit::Signed)
        } else {
            source.text()[..first_item].contains("DO NOT EDIT").then_some(Unfit::Generated)
        }
    }

    /// The documents to give up, if the build differs in more or less than their edits.
    fn unfit_in(
        &self,
        build: &'a Build,
        after: Option<&[Arc<Resource>]>,
        changed: &Changes,
    ) -> UnfitDocuments<'a> {
        let all_of_build = || {
            let is_used =
                |file: &str| changed.contains_key(file) && build.footprint.files.contains(file);
            let documents = self.by_document.keys().filter(|(file, _)| is_used(file));
            documents.map(|document| (*document, Unfit::SideEffect)).collect()
        };
        let Some(pairs) = after.and_then(|after| counterparts(&build.resources, after)) else {
            return all_of_build();
        };
        let mut unfit = UnfitDocuments::new();
        for (before, after) in pairs {
            match self.of(before).zip(document_of(before)) {
                Some((edit, _)) if edit.holds(value_of(before), value_of(after)) => {}
                Some((_, document)) => drop(unfit.insert(document, Unfit::Undone)),
                None if before.raw_text() == after.raw_text() => {}
                None if difference(&value_of(before), &value_of(after)).is_none() => {}
                None => return all_of_build(),
            }
        }
        unfit
    }
}
