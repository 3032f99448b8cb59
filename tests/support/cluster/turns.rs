//! Reconciling in an order that the test chooses. The controllers of `Cluster::start_taking_turns`
//! see only objects with a label, so all others wait, even those that are being deleted.

use itertools::Itertools;
use serde_json::json;

use super::{Live, Record, Scenario};

pub(super) const LABEL: &str = "has-its-turn";

impl Scenario {
    /// Lets the objects that `place` gives a number reconcile in that order, round after round, until
    /// a round changes nothing. Returns those that have not applied the last commit by then.
    pub(super) fn take_turns(&self, place: impl Fn(&Live) -> Option<usize>) -> Vec<Live> {
        let commit = self.commit();
        let pending = |record: &Record| {
            let all = record.objects().filter(|own| own.is_orderable() && place(own).is_some());
            all.filter(|own| !is_finished(own, &commit)).cloned().collect_vec()
        };
        let state = |objects: &[Live]| {
            let of = |own: &Live| (own.uid().to_owned(), own.at("/metadata/generation").as_u64());
            objects.iter().map(of).collect_vec()
        };
        let mut before = pending(&self.record());
        loop {
            let (mut due, mut next) = (before.clone(), 0);
            while let Some(now) = due.iter().filter_map(&place).filter(|own| *own >= next).min() {
                due.retain(|own| place(own) == Some(now));
                (due, next) = (pending(&self.give_a_turn(&due, &commit)), now + 1);
            }
            let after = pending(&self.record());
            if after.is_empty() || state(&after) == state(&before) {
                return after;
            }
            before = after;
        }
    }

    fn give_a_turn(&self, objects: &[Live], commit: &str) -> Record {
        let token = format!("turn-{}", objects.iter().map(Live::version).max().unwrap());
        let request = json!({"reconcile.fluxcd.io/requestedAt": token});
        let metadata = json!({"labels": {LABEL: "yes"}, "annotations": request});
        self.patch(objects, &json!({"metadata": metadata}));

        let remaining = |record: &Record| {
            let is_asked = |own: &&Live| objects.iter().any(|asked| asked.uid() == own.uid());
            record.objects().filter(is_asked).cloned().collect_vec()
        };
        let has_tried = |own: &Live| {
            let is_stuck = own.is_blocked() || own.condition("Ready", "reason").ends_with("Failed");
            own.text("/status/lastHandledReconcileAt") == token
                && (is_finished(own, commit) || is_stuck && !own.is_being_deleted())
        };
        let record =
            self.watch_for("each has had its turn", |now| remaining(now).iter().all(has_tried));
        self.patch(&remaining(&record), &json!({"metadata": {"labels": {LABEL: null}}}));
        record
    }
}

fn is_finished(object: &Live, commit: &str) -> bool {
    !object.is_being_deleted() && (object.is_suspended() || object.is_ready_at(commit))
}
