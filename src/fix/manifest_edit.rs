//! From the lines that a manifest should have to the edit that gives it them.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use krm_fn::{Commented, EditError, Editor, LineEdit, Node, Value};

use crate::edit::Edit;
use crate::model::{Field, Key, Mark, Setting, flux_duration};
use crate::write::{Line, Lines, Text};

#[derive(Default)]
pub(super) struct ManifestEdit {
    edits: Vec<(&'static str, LineEdit)>,
    pub(super) added: Vec<Line>,
    /// How many dependencies and health checks go.
    pub(super) removed: usize,
}

/// All that an item of a list says, however it is ordered, quoted or folded.
type Meaning = BTreeMap<String, String>;

impl ManifestEdit {
    /// `dropped` are the places of the hand-written dependencies that have to go.
    pub(super) fn new(
        text: &Text<'_>,
        manifest: Node<'_>,
        lines: &Lines,
        dropped: &[usize],
    ) -> Self {
        let mut edit = Self::default();
        edit.change_list(Field::DependsOn, text, manifest, lines, dropped);
        edit.change_list(Field::HealthChecks, text, manifest, lines, &[]);
        let checks =
            manifest.at(&["spec", Key::HealthChecks.name()]).into_iter().flat_map(Node::items);
        let keeps_a_check =
            (0..checks.count()).any(|position| text.keeps(Field::HealthChecks, position));
        for (key, seconds) in
            [(Key::Timeout, lines.timeout), (Key::RetryInterval, lines.retry_interval)]
        {
            if seconds.is_some() || !keeps_a_check {
                edit.change_setting(key, manifest, seconds);
            }
        }
        edit
    }

    /// A marked item that says what it should stays where it is.
    fn change_list(
        &mut self,
        field: Field,
        text: &Text<'_>,
        manifest: Node<'_>,
        lines: &Lines,
        dropped: &[usize],
    ) {
        let (key, id) = (field.key(), &text.copies[0].as_written.id);
        let wanted = lines.in_list(field).map(|line| (meaning(&line.value()), line)).collect_vec();
        let mut lacking: HashMap<_, _> = wanted.iter().map(|(says, line)| (says, *line)).collect();
        let list = manifest.at(&["spec", key.name()]);
        let items = list.into_iter().flat_map(Node::items).collect_vec();
        let mut stays = |position: usize| match Mark::on(items[position], id, id) {
            Some(_) if text.keeps(field, position) => true,
            Some(mark) => Value::copy_of(items[position]).is_ok_and(|item| {
                let says = meaning(&item);
                lacking.get(&says).is_some_and(|line| line.mark.gives_the_reason_of(&mark))
                    && lacking.remove(&says).is_some()
            }),
            None => !dropped.contains(&position),
        };
        let remove = (0..items.len()).filter(|position| !stays(*position)).collect_vec();
        let added = wanted.iter().filter(|(says, _)| lacking.contains_key(says));
        let added = added.map(|(_, line)| (*line).clone()).collect_vec();
        self.removed += remove.len();

        let is_a_list = list.is_some_and(|list| list.is_null() || list.is_sequence());
        let key_goes = is_a_list && key.is_marked_in(manifest) || !dropped.is_empty();
        if remove.len() == items.len() && added.is_empty() && key_goes {
            self.edits.push((key.name(), LineEdit::Remove));
        } else if !remove.is_empty() || !added.is_empty() {
            let commented =
                |line: &Line| Commented { value: line.value(), comment: line.mark.comment() };
            let (append, key_comment) = (added.iter().map(commented).collect(), key.comment());
            self.edits.push((key.name(), LineEdit::Items { remove, append, key_comment }));
        }
        self.added.extend(added);
    }

    /// A hand-written value stays. So does a marked `timeout` that someone has raised, and a marked
    /// `retryInterval` that someone has changed.
    fn change_setting(&mut self, key: Key, manifest: Node<'_>, seconds: Option<u64>) {
        let written = manifest.at(&["spec", key.name()]);
        let setting = Setting::of(written.and_then(Node::text).unwrap_or_default());
        let edit = match seconds {
            _ if written.is_some() && !key.is_marked_in(manifest) => return,
            Some(seconds) if setting.may_reach(if key == Key::Timeout { seconds } else { 0 }) => {
                return;
            }
            Some(seconds) => {
                let value = Value::Plain(flux_duration(seconds));
                LineEdit::Scalar(Commented { value, comment: key.comment() })
            }
            None if written.is_some() => LineEdit::Remove,
            None => return,
        };
        self.edits.push((key.name(), edit));
    }
}

impl Edit for ManifestEdit {
    fn changes_the_file(&self) -> bool {
        !self.edits.is_empty()
    }

    fn write<'a>(&self, editor: &mut Editor<'a>, item: Node<'a>) -> Result<(), EditError> {
        editor.edit_lines(item, &["spec"], &self.edits)
    }
}

fn meaning(item: &Value) -> Meaning {
    let Value::Map(fields) = item else { return Meaning::from([(String::new(), item.to_flow())]) };
    let text = |value: &Value| match value.text() {
        Some(text) => text.split_whitespace().join(" "),
        None => value.to_flow(),
    };
    fields.iter().map(|(key, value)| (key.clone(), text(value))).collect()
}
