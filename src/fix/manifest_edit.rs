//! From the lines that a document should have to the edit that gives them, and what proves it.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use krm_fn::{Commented, EditError, Editor, LineEdit, Node, Value};

use super::document::Document;
use super::lines::{Line, Lines};
use crate::edit::{Edit, difference};
use crate::model::{
    Field, FileList, comment_for, entry_for, flux_duration, health_check_for, is_marked_key,
    mark_of,
};
use crate::order::Reason;

const TIMEOUT: &str = "timeout";
/// It ends the mark of a line that `needs_downloads`.
pub(super) const WITH_CHARTS: &str = " (--charts)";
const FOR_A_KEY: &str = "added";
const FOR_A_TIMEOUT: &str = "ends the health check in time for the next commit";

pub(super) struct ManifestEdit {
    edits: Vec<(&'static str, LineEdit)>,
    lists: Vec<ListChange>,
    /// The marked `timeout` that the file has, unless it is to stay, and the one that it should have.
    old_timeout: Option<String>,
    timeout: Option<String>,
    pub(super) added: Vec<Line>,
}

struct ListChange {
    field: Field,
    removed: Vec<Value>,
    /// Those that the file has already too.
    wanted: Vec<Value>,
}

/// All that an entry or a health check says, however it is ordered, quoted or folded.
type Meaning = BTreeMap<String, String>;

impl ManifestEdit {
    pub(super) fn new(document: &Document<'_>, item: Node<'_>, lines: &Lines) -> Self {
        let (edits, lists, added) = Default::default();
        let mut edit = Self { edits, lists, added, old_timeout: None, timeout: None };
        for field in Field::ALL {
            edit.change_list(field, document, item, lines);
        }
        if !document.keeps_timeout() {
            edit.change_timeout(item, lines.timeout.map(flux_duration));
        }
        edit
    }

    pub(super) fn changes_the_file(&self) -> bool {
        !self.edits.is_empty()
    }

    pub(super) fn has_lines(&self) -> bool {
        self.lists.iter().any(|list| !list.wanted.is_empty())
    }

    pub(super) fn removed(&self) -> usize {
        self.lists.iter().map(|list| list.removed.len()).sum()
    }

    /// A marked item that says what it should stays where it is.
    fn change_list(
        &mut self,
        field: Field,
        document: &Document<'_>,
        item: Node<'_>,
        lines: &Lines,
    ) {
        let wanted = lines.waits.iter().filter(|line| line.field == field).collect_vec();
        let mut lacking: HashMap<_, _> =
            wanted.iter().map(|line| (meaning(&line.value()), *line)).collect();
        let (mut remove, mut removed, mut remaining) = (Vec::new(), Vec::new(), 0);
        for (node, in_file) in FileList::of(item, field.key()).iter() {
            let value = Value::copy_of(*node).unwrap_or(Value::Map(Vec::new()));
            let stays = match &in_file.mark {
                Some(_) if document.keeps(field, in_file.position) => true,
                Some(mark) => {
                    let meaning = meaning(&value);
                    lacking.get(&meaning).is_some_and(|line| line.can_have(mark))
                        && lacking.remove(&meaning).is_some()
                }
                None => field != Field::DependsOn || !lines.dropped.contains(&in_file.position),
            };
            if stays {
                remaining += 1;
            } else {
                remove.push(in_file.position);
                removed.push(value);
            }
        }
        let added = wanted
            .iter()
            .filter(|line| lacking.contains_key(&meaning(&line.value())))
            .collect_vec();
        let commented =
            |line: &&&Line| Commented { value: line.value(), comment: comment_for(&line.mark()) };
        let append = added.iter().map(commented).collect_vec();
        let key_goes = is_marked_key(item, field.key()) && is_block_or_null(item, field)
            || field == Field::DependsOn && !lines.dropped.is_empty();
        if remaining == 0 && append.is_empty() && key_goes {
            self.edits.push((field.key(), LineEdit::Remove));
        } else if !remove.is_empty() || !append.is_empty() {
            let key_comment = comment_for(FOR_A_KEY);
            self.edits.push((field.key(), LineEdit::Items { remove, append, key_comment }));
        }
        self.added.extend(added.into_iter().map(|line| (*line).clone()));
        let wanted = wanted.into_iter().map(Line::value).collect();
        self.lists.push(ListChange { field, removed, wanted });
    }

    fn change_timeout(&mut self, item: Node<'_>, timeout: Option<String>) {
        let written = item.at(&["spec", TIMEOUT]);
        let marked = written.filter(|_| is_marked_key(item, TIMEOUT));
        let is_current =
            |old: Node<'_>| old.text() == timeout.as_deref() && mark_of(old) == Some(FOR_A_TIMEOUT);
        match &timeout {
            // Only a patch that takes it away could have hidden it, and then the proof fails.
            _ if written.is_some() && marked.is_none() => {}
            _ if marked.is_some_and(is_current) => {}
            Some(new) => {
                let (value, comment) = (Value::Plain(new.clone()), comment_for(FOR_A_TIMEOUT));
                self.edits.push((TIMEOUT, LineEdit::Scalar(Commented { value, comment })));
            }
            None => self.edits.extend(marked.map(|_| (TIMEOUT, LineEdit::Remove))),
        }
        (self.old_timeout, self.timeout) = (marked.and_then(Node::text).map(Into::into), timeout);
    }
}

impl Edit for ManifestEdit {
    fn write<'a>(&self, editor: &mut Editor<'a>, item: Node<'a>) -> Result<(), EditError> {
        if self.edits.is_empty() { Ok(()) } else { editor.edit_lines(item, &["spec"], &self.edits) }
    }

    /// A patch may add to a list, or give a `timeout` of its own, as long as it does so both times.
    fn holds(&self, mut before: Value, mut after: Value) -> bool {
        let namespace = before.get("metadata").and_then(|metadata| metadata.get("namespace"));
        let namespace = namespace.and_then(Value::text).unwrap_or_default().to_owned();
        let lists_hold = self.lists.iter().all(|list| {
            let [old, new] = [&mut before, &mut after].map(|built| take(built, list.field.key()));
            list.holds(old.as_ref(), new.as_ref(), &namespace)
        });
        let [old, new] = [&mut before, &mut after]
            .map(|built| take(built, TIMEOUT).and_then(|value| value.text().map(str::to_owned)));
        let of_others = old.filter(|old| Some(old) != self.old_timeout.as_ref());
        let is_right = new == of_others.or(self.timeout.clone())
            || self.timeout.is_none() && new == self.old_timeout;
        lists_hold && is_right && difference(&before, &after).is_none()
    }
}

impl ListChange {
    fn holds(&self, before: Option<&Value>, after: Option<&Value>, namespace: &str) -> bool {
        // A `nameReference` configuration spells out the namespace of an entry.
        let in_full = |item: &Value| {
            let mut meaning = meaning(item);
            meaning.entry("namespace".into()).or_insert_with(|| namespace.to_owned());
            meaning
        };
        let mut counts = before.map_or(&[][..], Value::items).iter().map(in_full).counts();
        for removed in self.removed.iter().map(in_full) {
            counts.entry(removed).and_modify(|count| *count = count.saturating_sub(1));
        }
        let staying = counts.into_iter().filter_map(|(item, count)| (count > 0).then_some(item));
        let expected: HashSet<_> = staying.chain(self.wanted.iter().map(in_full)).collect();
        expected == after.map_or(&[][..], Value::items).iter().map(in_full).collect()
    }
}

impl Line {
    /// Runs with and without `--charts` must not take turns at rewording it.
    fn can_have(&self, mark: &str) -> bool {
        match mark.strip_suffix(WITH_CHARTS) {
            Some(reason) => !self.needs_downloads || reason == reason_for(&self.reason),
            None => mark == reason_for(&self.reason),
        }
    }

    fn mark(&self) -> String {
        reason_for(&self.reason) + if self.needs_downloads { WITH_CHARTS } else { "" }
    }

    pub(crate) fn value(&self) -> Value {
        match self.field {
            Field::DependsOn => entry_for(&self.name.in_namespace(""), &self.name, self.ready_expr),
            Field::HealthChecks => health_check_for(&self.name),
        }
    }
}

/// It holds no wave's number, so that renumbering the waves changes no line.
pub(super) fn reason_for(reason: &Reason) -> String {
    let of_waves = || match reason {
        Reason::Root => "a root",
        Reason::MaxParallel => "to take turns",
        Reason::Bridge(_) => "to order waves across kinds",
        _ => "an earlier wave",
    };
    let words = reason.purpose().unwrap_or_else(|| of_waves().to_owned());
    words.replace(|next: char| !next.is_ascii_graphic() && next != ' ', "?")
}

fn meaning(item: &Value) -> Meaning {
    let Value::Map(fields) = item else { return Meaning::from([(String::new(), item.to_flow())]) };
    let text = |value: &Value| match value.text() {
        Some(text) => text.split_whitespace().join(" "),
        None => value.to_flow(),
    };
    fields.iter().map(|(key, value)| (key.clone(), text(value))).collect()
}

fn is_block_or_null(item: Node<'_>, field: Field) -> bool {
    item.at(&["spec", field.key()])
        .is_some_and(|list| list.is_null() || list.is_sequence() && !list.is_flow())
}

fn take(manifest: &mut Value, key: &str) -> Option<Value> {
    manifest.get_mut("spec")?.remove(key)
}
