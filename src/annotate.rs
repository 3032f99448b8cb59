//! `adopt --annotate`: waves written into source files, and proven by building again.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use krm_fn::{Editor, Value};

use crate::adopt::Places;
use crate::error::Result;
use crate::flux::{BLOCKING, GROUP, Id};
use crate::plan::Place;
use crate::repo::{Build, FileChange, Manifest, Output, Repository, Snapshot, difference};

/// A file, and the place of an item in it.
type Document<'a> = (&'a str, usize);

pub(crate) struct Annotated {
    pub(crate) changes: Vec<FileChange>,
    /// The objects that still need their place in the config.
    pub(crate) rest: HashSet<Id>,
}

struct Annotator<'a> {
    wave_key: &'a str,
    /// The documents to annotate, each with one object that it feeds.
    chosen: BTreeMap<Document<'a>, (&'a Manifest, &'a Place)>,
}

fn document(manifest: &Manifest) -> Option<Document<'_>> {
    manifest.origin.as_ref().map(|origin| (origin.stream.source().name(), origin.item))
}

pub(crate) fn annotate(
    repository: &Repository,
    places: &Places,
    wave_key: &str,
) -> Result<Annotated> {
    let manifests = || repository.builds.iter().flat_map(Build::manifests).map(|(_, it)| it);
    let fed =
        manifests().filter_map(|manifest| Some((document(manifest)?, manifest))).into_group_map();
    let agreed = fed.into_iter().filter_map(|(document, manifests)| {
        let place = manifests
            .iter()
            .map(|manifest| places.get(&manifest.object.id))
            .all_equal_value()
            .ok()??;
        // We cannot know what the value would mean to a cluster that was not read.
        (!repository.unread().files.contains(document.0))
            .then_some((document, (manifests[0], place)))
    });
    let mut annotator = Annotator { wave_key, chosen: agreed.collect() };
    loop {
        let changes = annotator.edit();
        let texts =
            changes.iter().map(|change| (change.path.clone(), change.after.clone())).collect();
        let tree = Snapshot::new(repository.snapshot.tree.with(&texts));
        let is_reached =
            |build: &&Build| build.footprint.files.iter().any(|file| texts.contains_key(file));
        let builds = repository.builds.iter().filter(is_reached).collect_vec();
        let outputs = repository.rebuild(&builds, &tree)?;
        let suspects = builds
            .iter()
            .zip(&outputs)
            .flat_map(|(build, after)| annotator.suspects(build, after.as_ref().ok()));
        let suspects: BTreeSet<_> = suspects.collect();
        if suspects.is_empty() {
            let rest = manifests()
                .filter(|manifest| annotator.place_of(manifest).is_none())
                .map(|manifest| manifest.object.id.clone());
            return Ok(Annotated { changes, rest: rest.collect() });
        }
        annotator.chosen.retain(|document, _| !suspects.contains(document));
    }
}

impl<'a> Annotator<'a> {
    fn place_of(&self, manifest: &'a Manifest) -> Option<&'a Place> {
        self.chosen.get(&document(manifest)?).map(|(_, place)| *place)
    }

    fn annotations(&self, place: &Place) -> Vec<(String, Value)> {
        let blocking = (!place.blocking).then(|| (BLOCKING, "false".to_owned()));
        let fields = [(self.wave_key, place.wave.to_string()), (GROUP, place.group.to_string())]
            .into_iter()
            .chain(blocking);
        fields.map(|(key, text)| (key.to_owned(), text.into())).collect()
    }

    /// The edited files. Documents that cannot be edited leave `chosen`.
    fn edit(&mut self) -> Vec<FileChange> {
        let (mut changes, mut refused) = (Vec::new(), BTreeSet::new());
        for (file, documents) in &self.chosen.iter().chunk_by(|((file, _), _)| *file) {
            let documents = documents.collect_vec();
            let Some(origin) = &documents[0].1.0.origin else { continue };
            let (items, before) = (origin.stream.items(), origin.stream.source().text());
            // One signature covers every document of a file.
            let is_signed = items.iter().any(|item| item.get("sops").is_some());
            let mut editor = Editor::new(&origin.stream);
            for (document, (_, place)) in documents {
                if is_signed
                    || editor
                        .set_fields(
                            items[document.1],
                            &["metadata", "annotations"],
                            self.annotations(place),
                        )
                        .is_err()
                {
                    refused.insert(*document);
                }
            }
            let after = Some(editor.to_string()).filter(|after| after != before);
            changes.extend(after.map(|after| FileChange {
                path: file.to_owned(),
                before: Some(before.to_owned()),
                after: Some(after),
            }));
        }
        self.chosen.retain(|document, _| !refused.contains(document));
        changes
    }

    /// The documents to give up, if the build differs in more or less than their annotations.
    fn suspects(&self, build: &'a Build, after: Option<&Output>) -> Vec<Document<'a>> {
        let all_of_build = || {
            self.chosen
                .keys()
                .copied()
                .filter(|(file, _)| build.footprint.files.contains(*file))
                .collect()
        };
        let Some(pairs) = after.and_then(|after| build.output.counterparts_in(after)) else {
            return all_of_build();
        };
        let mut suspects = Vec::new();
        for (before, after) in build.output.manifests.iter().zip(pairs) {
            let (place, mut expected) = (self.place_of(before), before.value());
            if let (Some(place), Some(metadata)) = (place, expected.get_mut("metadata")) {
                let mut annotations =
                    metadata.remove("annotations").unwrap_or(Value::Map(Vec::new()));
                self.annotations(place)
                    .into_iter()
                    .for_each(|(key, it)| annotations.insert(&key, it));
                metadata.insert("annotations", annotations);
            }
            match difference(&expected, &after.value()) {
                None => {}
                Some(_) if place.is_some() => suspects.extend(document(before)),
                Some(_) => return all_of_build(),
            }
        }
        suspects
    }
}
