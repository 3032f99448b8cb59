//! What differs between two plans, as data for the formats that show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::Handover;
use super::plan::{ObjectView, PlanView, WaitView};
use crate::finding::Finding;
use crate::model::{Condition, Id};
use crate::order::Reason;

/// All that `--diff` or `--since` has found.
#[derive(Debug)]
pub(crate) struct Comparison {
    /// The other side, in words.
    pub(crate) with: String,
    /// Why some clusters could not be compared.
    pub(crate) caveat: Option<String>,
    pub(crate) changes: Vec<Change>,
    pub(crate) blockers: Vec<Blocker>,
    pub(crate) handovers: Vec<Handover>,
    /// Those on what the change removes.
    pub(crate) findings: Vec<Finding>,
}

/// An object of one cluster.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct InCluster {
    pub(crate) cluster: Option<Arc<str>>,
    pub(crate) id: Id,
}

/// What a diff compares of a wait.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WaitKey {
    pub(crate) is_health_check: bool,
    pub(crate) target: Id,
    pub(crate) ready_expr: Option<String>,
}

impl WaitKey {
    pub(crate) fn condition(&self) -> Condition {
        Condition::of(self.ready_expr.as_deref(), self.target.kind)
    }
}

/// An object that came, went, moved, or waits for something else.
#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) subject: InCluster,
    /// Its place among the waves, in words. An object that is new had none.
    pub(crate) was: Option<String>,
    /// An object that is gone has none.
    pub(crate) is: Option<String>,
    pub(crate) now_waits_for: Vec<WaitKey>,
    pub(crate) no_longer_waits_for: Vec<WaitKey>,
}

/// An object whose failure blocks more objects than it did.
#[derive(Debug)]
pub(crate) struct Blocker {
    pub(crate) subject: InCluster,
    pub(crate) before: usize,
    pub(crate) after: usize,
}

/// Files, depths, reasons and the order of dependencies are no change of plan.
pub(crate) fn between(old: &PlanView, new: &PlanView) -> Vec<Change> {
    let (old, new) = (by_subject(old), by_subject(new));
    let mut changes = Vec::new();
    for subject in old.keys().merge(new.keys()).dedup() {
        let (before, after) = (old.get(subject).copied(), new.get(subject).copied());
        // An older plan does not say what was checked. An object that comes or goes under a `wait`
        // is a change of its own, and none to its parent.
        let counts = |target: &Id, check: &WaitView| {
            let key = InCluster { cluster: subject.cluster.clone(), id: target.clone() };
            before.is_none_or(|before| before.health_checks.is_some())
                && (check.reason != Some(Reason::Wait)
                    || old.contains_key(&key) && new.contains_key(&key))
        };
        let [waited, waits] = [before, after]
            .map(|object| object.map(|object| waits(object, counts)).unwrap_or_default());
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
pub(crate) fn blockers(old: &PlanView, new: &PlanView) -> Vec<Blocker> {
    let old = by_subject(old);
    let mut blockers = Vec::new();
    for (subject, object) in by_subject(new) {
        let before = old.get(&subject).map_or(0, |object| object.blocks);
        if object.blocks > before {
            blockers.push(Blocker { subject, before, after: object.blocks });
        }
    }
    blockers.sort_by_key(|blocker| Reverse(blocker.after - blocker.before));
    blockers
}

fn by_subject(plan: &PlanView) -> BTreeMap<InCluster, &ObjectView> {
    let subject =
        |object: &ObjectView| InCluster { cluster: object.cluster.clone(), id: object.id.clone() };
    plan.objects.iter().map(|object| (subject(object), object)).collect()
}

fn place(object: &ObjectView) -> String {
    match (&object.group, object.wave) {
        _ if object.root => "a root".into(),
        (Some(group), Some(wave)) if object.blocking => format!("in wave {wave} of {group}"),
        (Some(group), Some(wave)) => format!("non-blocking in wave {wave} of {group}"),
        _ => "in no wave".into(),
    }
}

fn waits(object: &ObjectView, counts: impl Fn(&Id, &WaitView) -> bool) -> BTreeSet<WaitKey> {
    let checks = object.checked().filter(|(target, check)| counts(target, check));
    let key = |(target, wait): (Id, &WaitView), is_health_check| WaitKey {
        is_health_check,
        target,
        ready_expr: wait.ready_expr.as_ref().map(|expression| expression.trim().to_owned()),
    };
    let dependencies = object.targets().map(|dependency| key(dependency, false));
    dependencies.chain(checks.map(|check| key(check, true))).collect()
}
