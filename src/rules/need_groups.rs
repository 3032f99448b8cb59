//! What the rules on needs share: one finding stands for all who need something of one provider.

use indexmap::IndexMap;

use super::prelude::*;
use crate::config::Selector;
use crate::model::Requirement;
use crate::needs::{Need, UnmetBecause, Verdict};
use crate::words::NAMES_SHOWN;

/// It follows any advice to move a file, since the old Kustomization deletes what leaves it.
pub(super) const BEFORE_A_MOVE: &str = " (on a running cluster, first commit the annotation \
    `kustomize.toolkit.fluxcd.io/prune: disabled` on what moves and let Flux apply that, or the \
    move deletes it)";

pub(super) struct NeedGroup<'p, 'a> {
    order: &'p Order<'a>,
    pub(super) first: &'p Need<'a>,
    pub(super) all: Vec<&'p Need<'a>>,
}

pub(super) fn groups<'p, 'a>(
    plan: &'p Plan<'a>,
    counts: impl Fn(&Need<'a>) -> bool,
) -> Vec<NeedGroup<'p, 'a>> {
    let mut groups = IndexMap::new();
    for need in plan.needs.iter().filter(|need| counts(need)) {
        let (provider, is_doubted) = (need.possible_events().next(), need.doubt.is_some());
        let stalls = need.stalls && need.verdict == Verdict::Unordered;
        // A guess is confirmed for one thing at a time.
        let subject =
            (provider.is_none() || need.guess().is_some()).then(|| need.requirement.whole());
        let key = (subject, cause_of(need), provider, is_doubted, stalls);
        let new = NeedGroup { order: &plan.order, first: need, all: Vec::new() };
        groups.entry(key).or_insert(new).all.push(need);
    }
    groups.into_values().collect()
}

/// A provider that comes too late is one cause, by whichever way.
fn cause_of<'n>(need: &'n Need<'_>) -> &'n Verdict {
    match &need.verdict {
        Verdict::Unmet(UnmetBecause::NeedsWhatComesAfter) => {
            &Verdict::Unmet(UnmetBecause::ComesAfter)
        }
        other => other,
    }
}

impl NeedGroup<'_, '_> {
    /// `fault` ends the first line, and `detail` is any further lines.
    pub(super) fn finding(&self, code: Code, fault: &str, detail: &str, help: String) -> Finding {
        let resources = self.all.iter().flat_map(|need| &need.resources);
        let names = resources.map(ToString::to_string).unique().collect_vec();
        let line = |start: &str, rest: String| {
            if rest.is_empty() { rest } else { format!("\n{start} {rest}") }
        };
        let through =
            line("through", self.first.through.iter().map(Requirement::describe).join(", then "));
        let others = self.all.iter().map(|need| need.describe()).unique().skip(1);
        let rest = others.clone().skip(NAMES_SHOWN).map(|other| format!("and for {other}"));
        let others = line("the same goes for", some_of(others));
        let message = format!(
            "{} {} {}, and {fault}\n{}{through}{others}{detail}",
            count(names.len(), "object"),
            if names.len() == 1 { "needs" } else { "need" },
            self.first.describe(),
            some_of(&names),
        );
        let blocked = self.first.blocked.and_then(|event| self.order.object(event.node()));
        let cause =
            format!("{} {:?} {}", self.first.describe(), cause_of(self.first), self.provider());
        let mut finding =
            Finding::new(code, message, help).on_any(blocked).caused_by(cause).with_rest(rest);
        if self.first.resources[0].site.file().is_some() {
            finding = finding.at(&self.first.resources[0].site);
        }
        let parts = self.all.iter().flat_map(|need| {
            need.resources.iter().map(|resource| format!("{resource} {}", need.requirement.whole()))
        });
        let resources = self.all.iter().flat_map(|need| need.resources.iter().copied());
        finding.involving(resources).made_of(parts).preexisting(true)
    }

    pub(super) fn holds(&self) -> impl Iterator<Item = Hold> {
        self.all.iter().map(|need| match need.blocked {
            Some(Event::Start(node)) => Hold::Start(self.order.id(node).clone()),
            Some(Event::Ready(node)) => Hold::Ready(self.order.id(node).clone()),
            None => Hold::Everything,
        })
    }

    /// The first known provider, or else the guess at one.
    pub(super) fn provider(&self) -> String {
        self.name(self.first.possible_events().next())
    }

    /// As the config spells them.
    pub(super) fn requirements(&self) -> String {
        some_of(self.all.iter().map(|need| format!("`{}`", need.requirement.whole())).unique())
    }

    pub(super) fn blocked(&self) -> String {
        some_of(self.all.iter().map(|need| self.name(need.blocked)).unique())
    }

    fn name(&self, event: Option<Event>) -> String {
        event.map_or("the bootstrap folder".into(), |event| self.order.id(event.node()).to_string())
    }

    /// What to do about a guess, as a sentence without its "if".
    pub(super) fn confirm(&self, guess: Event) -> String {
        let provider = Selector::from(self.order.id(guess.node())).text;
        format!("add `{provider}: [{}]` under `provides`", self.first.requirement.whole())
    }
}

/// The end of a help, where one file beside an operator is all that makes its Kustomization wait.
pub(super) fn free_an_operator(plan: &Plan<'_>, need: &Need<'_>) -> Option<String> {
    let (order, Some(Event::Start(waiting))) = (&plan.order, need.blocked) else { return None };
    let is_alike = |other: &&Need<'_>| {
        other.blocked == need.blocked && other.possible_events().eq(need.possible_events())
    };
    let resources = plan.needs.iter().filter(is_alike).flat_map(|need| &need.resources);
    let file = resources.map(|resource| resource.site.file()).all_equal_value().ok()??;
    let is_beside = |node: &&NodeId| {
        order.nodes.appliers(**node).contains(&waiting)
            && order.object(**node).is_some_and(|own| own.site.file() != Some(file))
    };
    let operator = order.id(*plan.providers.of_apis.iter().find(is_beside)?);
    Some(format!(
        "; moving {file} to a Kustomization of its own would free {operator}{BEFORE_A_MOVE}"
    ))
}
