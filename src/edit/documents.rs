//! Edits to the users' own manifests.

use std::collections::BTreeMap;

use flux_render::{Changes, Rendering};
use itertools::Itertools;
use krm_fn::{EditError, Editor, Node, Stream};

use super::proof::Mismatch;
use crate::error::{Error, Result};
use crate::model::Resource;

/// A file, and the place of a manifest in it.
pub(crate) type DocumentKey<'a> = (&'a str, usize);

/// A change to one document.
pub(crate) trait Edit {
    /// If not, the file has the change already.
    fn changes_the_file(&self) -> bool;
    fn write<'a>(&self, editor: &mut Editor<'a>, item: Node<'a>) -> Result<(), EditError>;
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
    pub(crate) by_document: BTreeMap<DocumentKey<'a>, E>,
}

pub(crate) fn document_of(resource: &Resource) -> Option<DocumentKey<'_>> {
    resource.origin.as_ref().map(|origin| (origin.stream.source().name(), origin.position))
}

impl<E> Default for Edits<'_, E> {
    fn default() -> Self {
        Self { by_document: BTreeMap::new() }
    }
}

impl<'a, E: Edit> Edits<'a, E> {
    /// The edited files, or else the documents that have to go without their edits.
    pub(crate) fn files(&self, rendering: &Rendering) -> Result<Changes, UnfitDocuments<'a>> {
        let origins = rendering.resources().filter_map(|resource| resource.origin.as_ref());
        let streams: BTreeMap<&str, &Stream> =
            origins.map(|origin| (origin.stream.source().name(), &*origin.stream)).collect();
        let (mut files, mut unfit) = (Changes::new(), UnfitDocuments::new());
        for (file, edits) in &self.changing().chunk_by(|((file, _), _)| *file) {
            let stream = streams[file];
            let (items, mut editor) = (stream.items(), Editor::new(stream));
            let protection = protection_of(stream, rendering);
            for (document, edit) in edits {
                let refusal = edit.write(&mut editor, items[document.1]).err().map(Unfit::Editor);
                unfit.extend(protection.clone().or(refusal).map(|cause| (*document, cause)));
            }
            files.insert(file.to_owned(), Some(editor.to_string()));
        }
        if unfit.is_empty() { Ok(files) } else { Err(unfit) }
    }

    /// The documents to give up after a failed proof. There is at least one.
    pub(crate) fn to_blame(&self, mismatches: &[Mismatch<'a>]) -> Result<UnfitDocuments<'a>> {
        let mut unfit = UnfitDocuments::new();
        for Mismatch { build, object, .. } in mismatches {
            match object.and_then(document_of).filter(|own| self.by_document.contains_key(own)) {
                Some(document) => drop(unfit.insert(document, Unfit::Undone)),
                None => {
                    let documents = self.changing().map(|(document, _)| *document);
                    let used = documents.filter(|(file, _)| build.footprint.files.contains(*file));
                    unfit.extend(used.map(|document| (document, Unfit::SideEffect)));
                }
            }
        }
        let message = "a build changes though none of its files does, so no edit can be proven";
        let unexplained = || Error::new(message, "look for a remote reference that is not pinned");
        Some(unfit).filter(|unfit| !unfit.is_empty()).ok_or_else(unexplained)
    }

    pub(crate) fn of<'s>(&'s self, resource: &'s Resource) -> Option<&'s E> {
        self.by_document.get(&document_of(resource)?)
    }

    fn changing(&self) -> impl Iterator<Item = (&DocumentKey<'a>, &E)> {
        self.by_document.iter().filter(|(_, edit)| edit.changes_the_file())
    }
}

/// Why no document of a file may change.
fn protection_of(stream: &Stream, rendering: &Rendering) -> Option<Unfit> {
    let (tree, source) = (&rendering.snapshot.tree, stream.source());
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
