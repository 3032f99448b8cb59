//! Where `fix` places a wait: as a marked line in the manifest itself.

mod manifest_edit;

use std::collections::{BTreeMap, HashMap};

use flux_render::Changes;
use itertools::Itertools;
use manifest_edit::ManifestEdit;

use crate::edit::{DocumentKey, Edit, Edits, Mismatch, UnfitDocuments};
use crate::error::Result;
use crate::plan::Plan;
use crate::rules::unwritable::Cause;
use crate::write::{Access, Draft, Home, Line, Placer, Text, Unfit, Wanted};

#[derive(Default)]
pub(crate) struct Fixer<'a> {
    edits: Edits<'a, ManifestEdit>,
    /// The text of each document that has an edit.
    texts: HashMap<DocumentKey<'a>, usize>,
    unfit: Unfit,
}

impl Fixer<'_> {
    pub(crate) fn added(&self) -> Vec<Line> {
        self.edits.by_document.values().flat_map(|edit| edit.added.clone()).collect()
    }

    /// How many dependencies and health checks go.
    pub(crate) fn removed(&self) -> usize {
        self.edits.by_document.values().map(|edit| edit.removed).sum()
    }

    fn texts_of(&self, unfit: UnfitDocuments<'_>) -> Unfit {
        unfit.into_iter().map(|(key, cause)| (self.texts[&key], Cause::Unfit(cause))).collect()
    }
}

impl<'a> Placer<'a> for Fixer<'a> {
    fn changing(&mut self, draft: &Draft<'a>, wanted: &Wanted) -> Vec<usize> {
        let (mut by_document, mut changing) = (BTreeMap::new(), Vec::new());
        self.unfit.clear();
        for (number, (text, lines)) in draft.texts.iter().zip(&wanted.lines).enumerate() {
            let dropped = dropped_by_all(text, wanted.plans.all());
            let origin =
                text.copies[0].as_written.resource.as_ref().and_then(|own| own.origin.as_ref());
            match (text.home.zip(origin), dropped) {
                _ if text.access == Access::Untouched => {}
                (Some((Home::Manifest(key), origin)), Some(dropped)) => {
                    let edit = ManifestEdit::new(text, origin.item(), lines, &dropped);
                    changing.extend(edit.changes_the_file().then_some(number));
                    if edit.changes_the_file() || !lines.waits.is_empty() {
                        by_document.insert(key, edit);
                        self.texts.insert(key, number);
                    }
                }
                (Some(_), None) => self.unfit.push((number, Cause::DropsForSome)),
                (_, Some(_)) if lines.waits.is_empty() => {}
                _ => self.unfit.push((number, Cause::NoHome)),
            }
        }
        self.edits = Edits { by_document };
        changing
    }

    fn place(&mut self, draft: &Draft<'a>, _: &Wanted) -> Result<Result<Changes, Unfit>> {
        if !self.unfit.is_empty() {
            return Ok(Err(std::mem::take(&mut self.unfit)));
        }
        Ok(self.edits.files(draft.rendering).map_err(|unfit| self.texts_of(unfit)))
    }

    fn blame(&mut self, _: &Draft<'a>, mismatches: Vec<Mismatch<'a>>) -> Result<Unfit> {
        Ok(self.texts_of(self.edits.to_blame(&mismatches)?))
    }
}

/// The places of the hand-written dependencies that `existing: replace` drops. None if the copies
/// would drop different ones, or one that a patch has added.
fn dropped_by_all(text: &Text<'_>, plans: &[Plan<'_>]) -> Option<Vec<usize>> {
    let dropped = text.copies.iter().map(|copy| -> Option<Vec<usize>> {
        let dropped = plans[copy.cluster].order.dropped(copy.manifest).into_iter();
        dropped.map(|(dependency, _)| dependency.position).collect()
    });
    dropped.into_iter().all_equal_value().ok()?
}
