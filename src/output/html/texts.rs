//! The page's sentences. Most come many times, so each is stored once.

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use crate::output::terminal::printable;

/// A place in [`Texts`].
pub(super) type Text = usize;

#[derive(Default, Serialize)]
pub(super) struct Texts(IndexSet<String>);

impl Texts {
    pub(super) fn add(&mut self, text: impl AsRef<str>) -> Text {
        self.0.insert_full(text.as_ref().lines().map(printable).join("\n")).0
    }

    pub(super) fn add_all(&mut self, texts: impl IntoIterator<Item = String>) -> Vec<Text> {
        texts.into_iter().map(|text| self.add(text)).collect()
    }
}
