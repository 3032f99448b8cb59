//! *Want*: planning again and again, until the copies of every text agree on their lines.

use std::collections::HashMap;
use std::sync::Arc;

use flux_render::{ClusterName, Rendering};

use super::lines::{Impossible, Lines};
use super::text::{Access, Placement, Text, to_plan};
use super::unread::Unseen;
use crate::config::Config;
use crate::model::{Flag, ManifestId};
use crate::order::{Wait, WantedWait};
use crate::plan::{Clusters, Plan, Plans};
use crate::rules::unwritable::{Cause, Unwritten};

/// The texts of a repository, and which waits each of them has turned out not to take.
pub(crate) struct Draft<'a> {
    pub(super) config: Config,
    pub(super) placement: Placement,
    /// These two are without the locks, so that old waits never feed new ones.
    pub(super) clusters: &'a Arc<Clusters>,
    pub(crate) rendering: &'a Rendering,
    pub(crate) texts: Vec<Text<'a>>,
    pub(super) unwritten: Vec<Unwritten>,
    /// For each cluster, the flags that this run has read it with.
    flags: &'a [Vec<Flag>],
    unseen: Unseen<'a>,
}

/// The order that is wanted, as far as the texts can take it.
pub(crate) struct Wanted {
    pub(crate) plans: Plans,
    /// For each text.
    pub(crate) lines: Vec<Lines>,
    /// The waits that were given up on the way.
    pub(crate) unwritten: Vec<Unwritten>,
}

impl Wanted {
    pub(crate) fn of_stream(plans: Plans) -> Self {
        Self { plans, lines: Vec::new(), unwritten: Vec::new() }
    }

    /// All that waves and needs call for in each cluster, whether or not it can be written.
    pub(crate) fn waits(&self) -> Vec<(ClusterName, Vec<WantedWait>)> {
        let of = |(number, plan): (usize, &Plan<'_>)| {
            let missed =
                self.unwritten.iter().filter(|own| own.cluster == number && own.is_missed(plan));
            let waits = plan.order.wanted_waits().chain(missed.map(|own| own.wait.clone()));
            Some((plan.order.cluster.name()?.clone(), waits.collect()))
        };
        self.plans.all().iter().enumerate().filter_map(of).collect()
    }
}

impl<'a> Draft<'a> {
    pub(crate) fn new(
        config: Config,
        placement: Placement,
        (clusters, rendering): (&'a Arc<Clusters>, &'a Rendering),
        flags: &'a [Vec<Flag>],
    ) -> Self {
        let (texts, unseen) =
            (Text::all_in(clusters, rendering, placement), Unseen::in_run(rendering));
        Self { config, placement, clusters, rendering, texts, unwritten: Vec::new(), flags, unseen }
    }

    /// Leaves the marked lines for needs as they are, so that only the waves are planned anew.
    pub(crate) fn keep_lines_for_needs(&mut self) {
        for text in &mut self.texts {
            text.keep_all(|_, ours| ours.position.is_some() && ours.mark.reason.is_inferred());
        }
    }

    /// It plans again only after it has forbidden a target, restricted a text or kept a line. None of
    /// that is ever undone, so the loop ends.
    pub(crate) fn want(&mut self) -> Wanted {
        loop {
            let edited = to_plan(self.clusters, &self.texts, self.placement);
            let plans = self.clusters.plan(&self.config, Some(edited));
            let (mut lines, mut is_settled) = (Vec::new(), true);
            for text in 0..self.texts.len() {
                let (own, impossible) = Lines::of(&self.texts[text], plans.all(), self.flags);
                is_settled &= !self.give_up(text, impossible, plans.all());
                lines.push(own);
            }
            if !self.unseen.keep_what_may_rest_on_it(&mut self.texts, plans.all()) && is_settled {
                return Wanted { plans, lines, unwritten: self.unwritten.clone() };
            }
        }
    }

    /// For each object of a build: its text, and its place among the copies of that.
    pub(crate) fn index(&self) -> HashMap<(usize, ManifestId), (usize, usize)> {
        let mut index = HashMap::new();
        for (number, text) in self.texts.iter().enumerate() {
            let copies = text.copies.iter().enumerate();
            index.extend(copies.map(|(at, copy)| ((copy.cluster, copy.manifest), (number, at))));
        }
        index
    }

    /// Forbids each of these waits. Says whether the next plan can differ.
    fn give_up(&mut self, text: usize, impossible: Vec<Impossible>, plans: &[Plan<'_>]) -> bool {
        let Some(first) = impossible.first().map(|own| own.cause.clone()) else { return false };
        let mut forbids_more = false;
        for Impossible { copy, wait, cause } in impossible {
            let own = &mut self.texts[text].copies[copy];
            if own.forbidden.insert(plans[own.cluster].order.id(wait.to).clone()) {
                self.note_unwritten(text, copy, &wait, cause, plans);
                forbids_more = true;
            }
        }
        forbids_more || self.restrict(text, Access::RemoveOnly, &first, plans)
    }

    /// Lets a text change no further than `access` allows. Says whether it could change more before.
    pub(super) fn restrict(
        &mut self,
        text: usize,
        access: Access,
        cause: &Cause,
        plans: &[Plan<'_>],
    ) -> bool {
        if self.texts[text].access >= access {
            return false;
        }
        self.note_all_unwritten(text, cause, plans);
        self.unseen.keep_unless_gone(&mut self.texts[text], plans, |_, _| true);
        self.texts[text].access = access;
        true
    }

    pub(super) fn note_all_unwritten(&mut self, text: usize, cause: &Cause, plans: &[Plan<'_>]) {
        for copy in 0..self.texts[text].copies.len() {
            let own = &self.texts[text].copies[copy];
            for wait in plans[own.cluster].order.new_waits(own.manifest) {
                self.note_unwritten(text, copy, wait, cause.clone(), plans);
            }
        }
    }

    fn note_unwritten(
        &mut self,
        text: usize,
        copy: usize,
        wait: &Wait,
        cause: Cause,
        plans: &[Plan<'_>],
    ) {
        let copy = &self.texts[text].copies[copy];
        self.unwritten.push(Unwritten::new(copy.cluster, copy.planned(plans), wait, cause));
    }
}
