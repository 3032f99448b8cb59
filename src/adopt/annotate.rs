//! `adopt --annotate`: waves written into source files.

use std::collections::HashSet;

use flux_render::Rendering;
use itertools::Itertools;
use krm_fn::{EditError, Editor, Node, Value};

use super::parts::Places;
use crate::edit::{Deviation, Edit, Edits, FileChange, difference, document_of, prove, value_of};
use crate::error::Result;
use crate::model::{BLOCKING, GROUP, Id, Resource};
use crate::order::Place;

pub(crate) struct Annotated {
    pub(crate) changes: Vec<FileChange>,
    /// The objects that could not be annotated, so their waves stay in the config.
    pub(crate) rest: HashSet<Id>,
}

struct NewAnnotations(Vec<(String, Value)>);

pub(crate) fn annotate(
    rendering: &Rendering,
    places: &Places,
    wave_key: &str,
) -> Result<Annotated> {
    let objects =
        || rendering.resources().filter_map(|resource| Some((resource, resource.id.as_ref()?)));
    let places_by_document = objects()
        .filter_map(|(resource, id)| Some((document_of(resource)?, places.get(id))))
        .into_group_map();
    // A manifest is annotated only if all copies of its object get the same wave.
    let agreed = places_by_document.into_iter().filter_map(|(document, places)| {
        let place = places.into_iter().all_equal_value().ok()??;
        Some((document, NewAnnotations::new(place, wave_key)))
    });
    // We cannot know what a wave would mean to a cluster that was not read.
    let agreed = agreed.filter(|((file, _), _)| !rendering.all_unread().files.contains_key(*file));
    let mut edits = Edits { by_document: agreed.collect() };
    // Each further round goes without some of the edits.
    let files = loop {
        let refused = match edits.files(rendering) {
            Ok(files) => {
                match &prove(rendering, &files, |_, before, after| judge(&edits, before, after))?[..]
                {
                    [] => break files,
                    mismatches => edits.to_blame(mismatches)?,
                }
            }
            Err(refused) => refused,
        };
        edits.by_document.retain(|document, _| !refused.contains_key(document));
    };
    let changes = FileChange::all_to(&rendering.snapshot.tree, files).collect();
    let rest = objects().filter(|(resource, _)| edits.of(resource).is_none());
    Ok(Annotated { changes, rest: rest.map(|(_, id)| id.clone()).collect() })
}

impl NewAnnotations {
    fn new(place: &Place, wave_key: &str) -> Self {
        let mut fields = vec![(wave_key, place.wave.to_string()), (GROUP, place.group.to_string())];
        if !place.blocking {
            fields.push((BLOCKING, "false".to_owned()));
        }
        Self(fields.into_iter().map(|(key, text)| (key.to_owned(), text.into())).collect())
    }
}

impl Edit for NewAnnotations {
    fn changes_the_file(&self) -> bool {
        true
    }

    fn write<'a>(&self, editor: &mut Editor<'a>, item: Node<'a>) -> Result<(), EditError> {
        editor.set_fields(item, &["metadata", "annotations"], self.0.clone())
    }
}

/// An object has its new annotations, if it is to get any, and is otherwise as it was.
fn judge(
    edits: &Edits<'_, NewAnnotations>,
    before: &Resource,
    after: &Resource,
) -> Result<(), Deviation> {
    let mut expected = value_of(before);
    if let Some((new, metadata)) = edits.of(before).zip(expected.get_mut("metadata")) {
        let mut annotations = metadata.remove("annotations").unwrap_or(Value::Map(Vec::new()));
        new.0.iter().for_each(|(key, value)| annotations.insert(key, value.clone()));
        metadata.insert("annotations", annotations);
    }
    difference(&expected, &value_of(after)).map_or(Ok(()), |found| Err(Deviation::Value(found)))
}
