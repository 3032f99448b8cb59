//! Where the time of a wait went: along the chain of objects that ended last.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;

use super::reading::Reading;
use super::subject::Subject;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Spent {
    Work,
    /// From a failure to the next attempt.
    Retries,
    /// From when its dependency or its source was ready to when Flux noticed.
    Polling,
}

/// What an object or a source was doing at one reading.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Phase {
    /// `None` once nobody has to wait for it.
    pub(super) spent: Option<Spent>,
    /// While any of these is not ready, the time is that one's.
    pub(super) behind: Vec<Subject>,
    pub(super) parent: Option<Subject>,
}

/// One link of the chain, in whole seconds. Those of all links add up to the time that passed.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Step {
    /// `None` for the time in which nothing was seen to be under way.
    pub(crate) object: Option<Subject>,
    pub(crate) work: u64,
    pub(crate) retries: u64,
    pub(crate) polling: u64,
}

#[derive(Default)]
pub(crate) struct Timeline {
    /// The second of each reading. What a reading shows is taken to hold until the next.
    readings: Vec<u64>,
    /// Each change of phase, by the number of the reading that showed it.
    changes: HashMap<Subject, Vec<(usize, Phase)>>,
}

impl Timeline {
    pub(crate) fn note(&mut self, elapsed: Duration, reading: &Reading) {
        self.note_phases(elapsed.as_secs(), &reading.phases);
    }

    fn note_phases(&mut self, second: u64, phases: &[(Subject, Phase)]) {
        let number = self.readings.len();
        self.readings.push(second);
        let present: HashSet<_> = phases.iter().map(|(subject, _)| subject).collect();
        let deleted = self.changes.keys().filter(|own| !present.contains(own));
        let gone = Phase { spent: None, behind: Vec::new(), parent: None };
        let deleted: Vec<_> = deleted.map(|own| (own.clone(), gone.clone())).collect();
        for (subject, phase) in phases.iter().chain(&deleted) {
            let changes = self.changes.entry(subject.clone()).or_default();
            if changes.last().is_none_or(|(_, last)| last != phase) {
                changes.push((number, phase.clone()));
            }
        }
    }

    /// The chain in the order in which it ran. It is walked from the last reading back to the first.
    pub(crate) fn slowest_chain(&self) -> Vec<Step> {
        let (mut steps, mut current) = (IndexMap::<_, Step>::new(), None);
        for (number, pair) in self.readings.windows(2).enumerate().rev() {
            current = self.holder_at(number, current);
            let step = steps
                .entry(current)
                .or_insert(Step { object: current.cloned(), ..Step::default() });
            *match current.and_then(|own| self.phase(own, number)?.spent) {
                Some(Spent::Retries) => &mut step.retries,
                Some(Spent::Polling) => &mut step.polling,
                Some(Spent::Work) | None => &mut step.work,
            } += pair[1] - pair[0];
        }
        steps.entry(None).or_default().work += self.readings.first().copied().unwrap_or_default();
        let unseen = steps.shift_remove(&None);
        let all = unseen.into_iter().chain(steps.into_values().rev());
        all.filter(|step| step.work + step.retries + step.polling > 0).collect()
    }

    /// Whose time it was at a reading, given whose it was at the next.
    fn holder_at<'t>(&'t self, number: usize, later: Option<&'t Subject>) -> Option<&'t Subject> {
        let parent = |own: &&'t Subject| self.changes.get(*own)?.first()?.1.parent.as_ref();
        let mut line = std::iter::successors(later, parent).take(self.changes.len());
        let nearest = line.find(|own| self.phase(own, number).is_some());
        // It may not have been seen waiting. A parent can apply between two readings.
        let awaited = || {
            let behind = self.changes.get(later?)?.iter().flat_map(|(_, own)| &own.behind);
            self.last_to_end(number, behind)
        };
        let mut holder = self
            .last_to_end(number, nearest)
            .or_else(awaited)
            .or_else(|| self.last_to_end(number, self.changes.keys()))?;
        let mut seen = HashSet::from([holder]);
        while let Some(next) = self.last_to_end(number, &self.phase(holder, number)?.behind)
            && seen.insert(next)
        {
            holder = next;
        }
        Some(holder)
    }

    /// Of those that are under way at a reading, the one that stays so for longest.
    fn last_to_end<'t>(
        &self,
        number: usize,
        subjects: impl IntoIterator<Item = &'t Subject>,
    ) -> Option<&'t Subject> {
        let is_under_way =
            |own: &&Subject| self.phase(own, number).is_some_and(|own| own.spent.is_some());
        let end = |own: &Subject| {
            let mut changes = self.changes[own].iter();
            changes
                .find(|(at, phase)| *at > number && phase.spent.is_none())
                .map_or(usize::MAX, |own| own.0)
        };
        // Of two that end together, one that waits may well be waiting for the other.
        let waits =
            |own: &Subject| self.changes[own].iter().any(|(_, phase)| !phase.behind.is_empty());
        subjects.into_iter().filter(is_under_way).max_by_key(|own| (end(own), waits(own), *own))
    }

    fn phase(&self, subject: &Subject, number: usize) -> Option<&Phase> {
        let changes = self.changes.get(subject)?;
        changes[..changes.partition_point(|(at, _)| *at <= number)].last().map(|(_, phase)| phase)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// A column is a reading, two seconds after the last: `w`ork, `r`etries, `p`olling, `.` for ready,
    /// a space for absent, and a capital for the object that it waits behind.
    fn chain(rows: &[(&str, &str)]) -> String {
        let (subject, mut timeline) =
            (|name: &str| Subject::new("K", "", name), Timeline::default());
        for column in 0..rows[0].1.len() {
            let phase = |(name, row): &(&str, &str)| {
                let letter = &row[column..=column];
                let (spent, behind) = match letter {
                    " " => return None,
                    "." => (None, None),
                    "w" => (Some(Spent::Work), None),
                    "r" => (Some(Spent::Retries), None),
                    "p" => (Some(Spent::Polling), None),
                    other => (Some(Spent::Polling), Some(subject(other))),
                };
                let parent = Some(subject("P"));
                Some((subject(name), Phase { spent, behind: Vec::from_iter(behind), parent }))
            };
            timeline.note_phases(2 * column as u64, &rows.iter().filter_map(phase).collect_vec());
        }
        let words = |Step { object, work, retries, polling }: Step| {
            format!("{} {work}+{retries}+{polling}", object.map_or("-".into(), |own| own.name))
        };
        timeline.slowest_chain().into_iter().map(words).join(", ")
    }

    #[test]
    fn each_second_goes_to_one_link_of_the_chain_that_ended_last() {
        let rows = [
            ("P", " ww........."),
            ("A", "   wrrw....."),
            ("B", "   wwwwww..."),
            ("C", "   AAAApppw."),
        ];
        assert_eq!(chain(&rows), "- 2+0+0, P 4+0+0, A 4+4+0, C 2+0+6");
    }

    #[test]
    fn a_loop_or_an_unfinished_wait_is_accounted_for_too() {
        assert_eq!(chain(&[("A", "BBB"), ("B", "AAA")]).matches("0+0+2").count(), 2);
        assert_eq!(chain(&[("A", "wrr"), ("B", "AAA"), ("C", "w..")]), "A 2+2+0");
    }
}
