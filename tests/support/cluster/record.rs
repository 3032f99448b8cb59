//! What happened to the Flux objects of each scenario, and where they stand now.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::Live;
use super::watch::Change;
use crate::support::daemon::PATIENCE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Created,
    /// It got past its dependencies, to apply a new revision or new values.
    Started,
    Ready,
    Failed,
    Deleted,
}

#[derive(Clone)]
pub(crate) struct Event {
    pub(crate) step: Step,
    /// The object just after the step.
    pub(crate) object: Live,
}

#[derive(Clone, Default)]
pub(crate) struct Record {
    by_uid: BTreeMap<String, Live>,
    /// In the order in which they happened.
    pub(crate) events: Vec<Event>,
}

impl Record {
    pub(crate) fn objects(&self) -> impl Iterator<Item = &Live> {
        self.by_uid.values()
    }

    /// See [`Live::is`] for the form of `id`.
    pub(crate) fn get(&self, id: &str) -> Option<&Live> {
        self.objects().find(|object| object.is(id))
    }

    /// Whether each of these exists and passes `test`.
    pub(crate) fn all(&self, ids: &[&str], test: impl Fn(&Live) -> bool) -> bool {
        ids.iter().all(|id| self.get(id).is_some_and(&test))
    }

    /// The objects that took `step`, in order, each as often as it did.
    pub(crate) fn took(&self, step: Step) -> impl Iterator<Item = &Live> {
        self.events.iter().filter(move |event| event.step == step).map(|event| &event.object)
    }

    /// The same objects, with only the events that came after all of `earlier`.
    pub(crate) fn since(mut self, earlier: &Self) -> Self {
        let last = earlier.events.last().map_or(0, |event| event.object.version());
        self.events.retain(|event| event.object.version() > last);
        self
    }

    /// Whether `first` started and turned Ready, and `then` started only after that.
    pub(crate) fn is_in_order(&self, first: &str, then: &str) -> bool {
        let find = |step, id, after| {
            let versions = self.took(step).filter(|object| object.is(id)).map(Live::version);
            versions.filter(|version| *version >= after).min()
        };
        let ready = find(Step::Started, first, 0).and_then(|start| find(Step::Ready, first, start));
        ready.zip(find(Step::Started, then, 0)).is_some_and(|(ready, start)| ready < start)
    }

    /// Asserts that each wave was Ready before any member of the next one started.
    #[track_caller]
    pub(crate) fn assert_order(&self, waves: &[&[&str]]) {
        for pair in waves.windows(2) {
            for (first, then) in itertools::iproduct!(pair[0], pair[1]) {
                assert!(self.is_in_order(first, then), "{then} did not wait for {first}\n{self}");
            }
        }
    }

    #[track_caller]
    pub(crate) fn assert_no_failure(&self) {
        assert_eq!(self.took(Step::Failed).count(), 0, "a reconciliation failed\n{self}");
    }

    /// Whether the watch has delivered this version of an object, or a later one.
    pub(super) fn has_seen(&self, object: &Live) -> bool {
        let known = self.by_uid.get(object.uid());
        known.is_some_and(|known| known.version() >= object.version())
            || self.took(Step::Deleted).any(|deleted| deleted.uid() == object.uid())
    }

    fn store(&mut self, object: &Live) {
        let before = self.by_uid.insert(object.uid().to_owned(), object.clone());
        let differs =
            |pointer| before.as_ref().is_none_or(|old| old.at(pointer) != object.at(pointer));
        let is_new_attempt = differs("/status/lastAttemptedRevision")
            || differs("/status/lastAttemptedConfigDigest");
        let was = |test: fn(&Live) -> bool| before.as_ref().is_some_and(test);
        let is_same_failure =
            before.as_ref().is_some_and(|old| old.to_string() == object.to_string());

        let steps = [
            (Step::Created, before.is_none()),
            (Step::Started, object.has_started() && is_new_attempt),
            (Step::Ready, object.is_ready() && !was(Live::is_ready)),
            (Step::Failed, object.has_failed() && !is_same_failure),
        ];
        for (step, is_taken) in steps {
            if is_taken {
                self.add_event(step, object);
            }
        }
    }

    fn delete(&mut self, object: &Live) {
        self.by_uid.remove(object.uid());
        self.add_event(Step::Deleted, object);
    }

    /// Each kind has its own watch, so events can arrive out of order.
    fn add_event(&mut self, step: Step, object: &Live) {
        let place = self.events.partition_point(|event| event.object.version() <= object.version());
        self.events.insert(place, Event { step, object: object.clone() });
    }
}

impl fmt::Display for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "what happened:")?;
        for event in &self.events {
            writeln!(formatter, "  {:?} {}", event.step, event.object)?;
        }
        writeln!(formatter, "how it stands:")?;
        self.objects().try_for_each(|object| writeln!(formatter, "  {object}"))
    }
}

/// The scenario that a namespace belongs to: `shop` owns `shop` and `shop-db`.
fn scenario_of(object: &Live) -> &str {
    object.namespace().split('-').next().unwrap()
}

/// The records of a cluster's scenarios, which the watches write and the tests wait on.
#[derive(Default)]
pub(super) struct Recorder {
    by_scenario: Mutex<HashMap<String, Arc<Shared>>>,
}

/// Each scenario has a lock of its own, so that a change wakes only the test that it concerns.
#[derive(Default)]
struct Shared {
    record: Mutex<Record>,
    changed: Condvar,
}

impl Recorder {
    pub(super) fn note(&self, change: Change) {
        let (Change::Stored(object) | Change::Deleted(object)) = &change;
        let shared = self.of(scenario_of(object));
        // One test's panic must not stop the watches.
        let mut record = shared.record.lock().unwrap_or_else(PoisonError::into_inner);
        match &change {
            Change::Stored(object) => record.store(object),
            Change::Deleted(object) => record.delete(object),
        }
        shared.changed.notify_all();
    }

    /// The scenario's record as soon as `holds` is true of it, or as an error if it never is.
    pub(super) fn wait(
        &self,
        scenario: &str,
        holds: impl Fn(&Record) -> bool,
    ) -> Result<Record, Record> {
        let shared = self.of(scenario);
        let record = shared.record.lock().unwrap();
        let (record, wait) =
            shared.changed.wait_timeout_while(record, PATIENCE, |record| !holds(record)).unwrap();
        if wait.timed_out() { Err(record.clone()) } else { Ok(record.clone()) }
    }

    fn of(&self, scenario: &str) -> Arc<Shared> {
        Arc::clone(self.by_scenario.lock().unwrap().entry(scenario.to_owned()).or_default())
    }
}
