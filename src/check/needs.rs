//! `unmet-need`, `unordered-need` and `unknown-provider`: one finding for each provider and need.

use std::cell::LazyCell;
use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::Scope;
use super::obstacle::explain;
use crate::config::{Config, Needs, Selector};
use crate::finding::{Code, Finding, Severity};
use crate::flux::{Extent, Kind, Resource, Thing};
use crate::graph::Event;
use crate::plan::{Demand, Loop, Obstacle, Plan, State};
use crate::words::{count, some_of};

/// Demands that one finding stands for.
struct Group<'d, 'a> {
    plan: &'d Plan<'a>,
    demands: Vec<&'d Demand<'a>>,
    obstacle: Option<Obstacle>,
}

pub(super) fn findings(config: &Config, plan: &Plan<'_>, scope: Scope) -> Vec<Finding> {
    if plan.cluster.inventory.resources.is_empty() {
        return Vec::new();
    }
    let all = scope == Scope::AllNeeds;
    let demands = plan.demands(config, &plan.model);
    let is_unmet = |demand: &&Demand<'_>| matches!(demand.state, State::Unmet(_));
    let unmet_without_waves = LazyCell::new(|| {
        let demands = plan.demands(config, &plan.hand_written_model());
        demands.iter().filter(is_unmet).map(|it| (it.thing, it.blocked)).collect::<HashSet<_>>()
    });

    let mut groups = IndexMap::new();
    for demand in &demands {
        let is_reported = match demand.state {
            State::Preinstalled | State::Ordered | State::Unknown => false,
            State::Unmet(_) | State::Misplaced(_) => true,
            State::Unordered => all || demand.stalls,
            State::Guessed | State::UpToTheUnread => all,
        };
        if !is_reported {
            continue;
        }
        let is_new =
            is_unmet(&demand) && !unmet_without_waves.contains(&(demand.thing, demand.blocked));
        let blocked = demand.blocked.map(|blocked| (blocked, demand.thing.clone()));
        let obstacle = blocked.and_then(|it| plan.additions.unordered_needs.get(&it).copied());
        let state = if is_unmet(&demand) { State::Unmet(Loop::ThroughWaits) } else { demand.state };
        let provider = demand.providers.first().map(|provider| provider.event);
        let key = (
            demand.thing.whole(),
            provider,
            state,
            is_new,
            demand.stalls && state == State::Unordered,
        );
        groups
            .entry(key)
            .or_insert(Group { plan, demands: Vec::new(), obstacle })
            .demands
            .push(demand);
    }
    let mut findings = Vec::new();
    for ((.., is_new, _), group) in groups {
        findings.push(if is_new {
            group.caused_by_waves()
        } else {
            group.finding(config).preexisting(true)
        });
    }
    findings.extend(unknown_groups(&demands).filter(|_| all));
    findings
}

pub(super) fn order_in_a_stream(config: &Config, plan: &Plan<'_>) -> Option<Finding> {
    let message = "`needs: order` takes a repository, so here it adds no entry";
    let help =
        "use `syncwaves lock`, which sees what each Kustomization applies, or remove the field";
    (config.spec.needs == Needs::Order && plan.cluster.extent == Extent::Stream)
        .then(|| Finding::new(Code::UnorderedNeed, message, help))
}

impl<'a> Group<'_, 'a> {
    fn finding(&self, config: &Config) -> Finding {
        let (demand, thing) = (self.demands[0], self.demands[0].thing.whole());
        let preinstalled = format!("list `{thing}` under `preinstalled`");
        let provider = self.provider();
        match demand.state {
            State::Unmet(_) => {
                let is_direct =
                    self.demands.iter().any(|it| it.state == State::Unmet(Loop::ThroughWaits));
                let cause = if is_direct {
                    "comes with or after"
                } else {
                    "in turn needs what comes after"
                };
                let fault =
                    format!("a new cluster never gets it: {provider} {cause} {}", self.blocked());
                let help =
                    format!("{}; if it is installed before Flux, {preinstalled}", self.move_it());
                self.say(Code::UnmetNeed, &fault, "", help)
            }
            State::Misplaced(namesake) => {
                let fault = format!("only {} exists", namesake.describe());
                let help = format!(
                    "name or make it in the right namespace; if something else creates it, {preinstalled}"
                );
                self.say(Code::UnmetNeed, &fault, "", help)
            }
            State::UpToTheUnread => {
                let fault = format!("no order can put {provider} before {}", self.blocked());
                let detail =
                    "\nunless something that was not read provides it, a new cluster never gets it";
                let help =
                    format!("{}; if it is installed before Flux, {preinstalled}", self.move_it());
                self.say(Code::UnorderedNeed, &fault, detail, help)
            }
            State::Guessed => {
                let guess = demand.providers[0].resource.id.as_ref().map(Selector::from);
                let line = format!("{}: [{thing}]", guess.map(|it| it.text).unwrap_or_default());
                let fault =
                    format!("nothing puts {provider} first, which is a guess at its provider");
                self.say(
                    Code::UnorderedNeed,
                    &fault,
                    "",
                    format!("if that is right, add `{line}` under `provides`"),
                )
            }
            _ => self.unordered(config, &provider),
        }
    }

    fn unordered(&self, config: &Config, provider: &str) -> Finding {
        let fault = format!("nothing puts {provider} first");
        let stall = if self.demands[0].stalls {
            "\nif it comes late, the install fails and is never tried again"
        } else {
            ""
        };
        if let Some(obstacle) = self.obstacle {
            let (_, cause, help) = explain(self.plan, obstacle);
            return self.say(
                Code::UnorderedNeed,
                &fault,
                &format!("{stall}\nno entry is safe: {cause}"),
                help.into(),
            );
        }
        let mut help = self.entry_to_add();
        if config.spec.needs != Needs::Order {
            help += ", or set `needs: order` and lock";
        }
        self.say(Code::UnorderedNeed, &fault, stall, help)
    }

    fn caused_by_waves(&self) -> Finding {
        let fault = format!("the waves put {} after {}", self.provider(), self.blocked());
        let help = "move the provider to an earlier wave, or what needs it to a later one";
        let blocked = self.demands.iter().filter_map(|demand| demand.blocked);
        self.say(Code::UnmetNeed, &fault, "", help.into())
            .severity(Severity::Error)
            .awaiting(blocked.unique().map(|node| self.plan.id(node).clone()))
    }

    fn say(&self, code: Code, fault: &str, detail: &str, help: String) -> Finding {
        let resources = self.resources();
        let verb = if resources.len() == 1 { "needs" } else { "need" };
        let message = format!(
            "{} {verb} {}, and {fault}\n{}{detail}",
            count(resources.len(), "object"),
            self.demands[0].thing.describe(),
            some_of(&resources),
        );
        let mut finding = Finding::new(code, message, help);
        if let Some(object) = self.demands[0].blocked.and_then(|node| self.plan.object(node)) {
            finding = finding.on(object);
        }
        if resources[0].site.file().is_some() {
            finding = finding.at(&resources[0].site);
        }
        let thing = self.demands[0].thing.whole();
        finding.made_of(resources.iter().map(|resource| format!("{resource} {thing}")))
    }

    fn resources(&self) -> Vec<&'a Resource> {
        let all = self.demands.iter().flat_map(|demand| &demand.resources).copied();
        all.unique_by(|resource| (&resource.kind, &resource.path)).collect()
    }

    fn provider(&self) -> String {
        let Some(provider) = self.demands[0].providers.first() else { return String::new() };
        match provider.event {
            Some(Event::Start(parent) | Event::Ready(parent)) => self.plan.id(parent).to_string(),
            None => provider.resource.to_string(),
        }
    }

    fn blocked(&self) -> String {
        let name = |demand: &&Demand<'_>| match demand.blocked {
            Some(node) => self.plan.id(node).to_string(),
            None => "the bootstrap folder".to_owned(),
        };
        some_of(self.demands.iter().map(name).unique())
    }

    fn move_it(&self) -> String {
        let (demand, file) = (self.demands[0], |it: &Resource| it.site.file().map(str::to_owned));
        let provider = demand.providers[0];
        match (provider.event, file(provider.resource), file(demand.resources[0])) {
            (Some(Event::Start(_)), Some(file), _) => {
                format!("move {file} to a Kustomization that comes earlier")
            }
            (_, _, Some(file)) => {
                format!("move {file} to a Kustomization that comes after the provider")
            }
            _ => "move it to a Kustomization that comes after the provider".to_owned(),
        }
    }

    /// The entry that would order the first demand.
    fn entry_to_add(&self) -> String {
        let (plan, demand) = (self.plan, self.demands[0]);
        let (Some(blocked), Some(Event::Start(provider) | Event::Ready(provider))) =
            (demand.blocked, demand.providers[0].event)
        else {
            return "put the provider in an earlier wave".to_owned();
        };
        let is_one_kind = plan.id(blocked).kind == plan.id(provider).kind;
        let stand_in = |node| match plan.id(node).kind {
            Kind::HelmRelease if !is_one_kind => {
                plan.nodes.appliers(node).first().copied().unwrap_or(node)
            }
            _ => node,
        };
        let (from, to) = (stand_in(blocked), stand_in(provider));
        let waits = if plan.model.orders_readiness(to, provider) {
            ""
        } else {
            " with a health check on the release"
        };
        format!("let {} depend on {}{waits}", plan.id(from), plan.id(to).path())
    }
}

fn unknown_groups(demands: &[Demand<'_>]) -> Option<Finding> {
    let is_unknown =
        |it: &&Demand<'_>| it.state == State::Unknown && matches!(it.thing, Thing::Api { .. });
    let unknown = demands.iter().filter(is_unknown).collect_vec();
    let groups = unknown
        .iter()
        .map(|demand| demand.thing.whole().to_string())
        .sorted()
        .dedup()
        .collect_vec();
    let message = format!(
        "nothing is known to provide {}\n{}",
        count(groups.len(), "API group"),
        groups.join("\n")
    );
    let help =
        "list each under `provides` with the release that installs it, or under `preinstalled`";
    let finding = Finding::new(Code::UnknownProvider, message, help);
    Some(finding.at(&unknown.first()?.resources[0].site).made_of(groups).preexisting(true))
}
