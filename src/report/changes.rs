//! What differs between two plans, as data for the formats that show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::saved::{Entry, SavedPlan, Target};
use crate::flux::{Condition, Id};

/// An object of one cluster.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Subject {
    pub(super) cluster: Option<Arc<str>>,
    pub(super) id: Id,
}

/// An entry of `dependsOn`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Wait {
    /// `namespace/name`.
    pub(super) target: String,
    pub(super) ready_expr: Option<String>,
}

impl Wait {
    pub(super) fn is_install_only(&self) -> bool {
        self.ready_expr.as_deref() == Condition::Install.ready_expr()
    }
}

/// An object that came, went, moved, or waits for something else.
#[derive(Debug)]
pub(crate) struct Change {
    pub(super) subject: Subject,
    /// Its place among the waves, in words. An object that is new had none.
    pub(super) was: Option<String>,
    /// An object that is gone has none.
    pub(super) is: Option<String>,
    pub(super) now_waits_for: Vec<Wait>,
    pub(super) no_longer_waits_for: Vec<Wait>,
}

/// An object whose failure blocks more objects than it did.
#[derive(Debug)]
pub(crate) struct Blocker {
    pub(super) subject: Subject,
    pub(super) before: usize,
    pub(super) after: usize,
}

/// Files, depths and the order of entries are no change of plan.
pub(crate) fn between(old: &SavedPlan, new: &SavedPlan) -> Vec<Change> {
    let (old, new) = (by_subject(old), by_subject(new));
    let mut changes = Vec::new();
    for subject in old.keys().merge(new.keys()).dedup() {
        let (before, after) = (old.get(subject).copied(), new.get(subject).copied());
        let waited = before.map(waits).unwrap_or_default();
        let waits = after.map(waits).unwrap_or_default();
        let (was, is) = (before.map(place), after.map(place));
        if was != is || waited != waits {
            changes.push(Change {
                subject: subject.clone(),
                was,
                is,
                now_waits_for: waits.difference(&waited).cloned().collect(),
                no_longer_waits_for: waited.difference(&waits).cloned().collect(),
            });
        }
    }
    changes
}

/// The greatest rise is first.
pub(crate) fn blockers(old: &SavedPlan, new: &SavedPlan) -> Vec<Blocker> {
    let old = by_subject(old);
    let mut blockers = Vec::new();
    for (subject, entry) in by_subject(new) {
        let before = old.get(&subject).map_or(0, |entry| entry.blocks);
        if entry.blocks > before {
            blockers.push(Blocker { subject, before, after: entry.blocks });
        }
    }
    blockers.sort_by_key(|blocker| Reverse(blocker.after - blocker.before));
    blockers
}

fn by_subject(plan: &SavedPlan) -> BTreeMap<Subject, &Entry> {
    let subject = |entry: &Entry| Subject { cluster: entry.cluster.clone(), id: entry.id() };
    plan.objects.iter().map(|entry| (subject(entry), entry)).collect()
}

fn place(entry: &Entry) -> String {
    match (&entry.group, entry.wave) {
        _ if entry.root => "a root".into(),
        (Some(group), Some(wave)) if entry.blocking => format!("in wave {wave} of {group}"),
        (Some(group), Some(wave)) => format!("non-blocking in wave {wave} of {group}"),
        _ => "in no wave".into(),
    }
}

fn waits(entry: &Entry) -> BTreeSet<Wait> {
    let wait = |(id, target): (Id, &Target)| Wait {
        target: id.path(),
        ready_expr: target.ready_expr.as_ref().map(|expression| expression.trim().to_owned()),
    };
    entry.targets().map(wait).collect()
}
