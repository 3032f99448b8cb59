//! What a new cluster has to be given from outside: the fewest things with which it comes up.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;

use super::built_in;
use super::inventory::Inventory;
use super::need::{Consequence, Doubt, Need, Provider, UnmetBecause, Verdict};
use super::stage::Stage;
use super::verdict::needs_beside;
use crate::model::{Cluster, Requirement};
use crate::order::graph::startup::{Point, Startup};
use crate::order::{Event, NodeId, Order, Scenario};

/// One thing to supply before Flux starts.
pub(crate) struct Supply<'a> {
    pub(crate) requirement: Requirement,
    /// Those that the repository does not meet. What flux-operator logs in with has none.
    pub(crate) needs: Vec<Need<'a>>,
    /// The helmfile that supplies it.
    pub(crate) file: Option<&'a str>,
    /// The objects that do not come up without it.
    pub(crate) waiting: Vec<NodeId>,
    point: Point,
}

/// A new cluster that is given its `supplies`.
pub(crate) struct NewCluster<'a> {
    pub(crate) supplies: Vec<Supply<'a>>,
    /// What no manifest gives, and an operator or an unread part may.
    pub(crate) unconfirmed: Vec<Need<'a>>,
    pub(crate) startup: Startup,
    /// When the bootstrap folder is applied.
    pub(crate) bootstrap: Point,
}

impl<'a> NewCluster<'a> {
    pub(crate) fn of(inventory: &Inventory<'a>, order: &Order<'a>) -> Self {
        let scenario = if order.graph.has_loops() { Scenario::Certain } else { Scenario::Possible };
        let (startup, bootstrap) = Startup::of(&order.graph_of(scenario));
        let mut new = Self { supplies: Vec::new(), unconfirmed: Vec::new(), startup, bootstrap };
        let needs = needs_beside(&inventory.only_built_in(), inventory, order);
        new.find_candidates(&needs, inventory, order);
        new.add_waits(&needs, inventory);
        new.startup.run();
        for node in order.nodes.all() {
            if order.nodes.is_suspended(node) || order.nodes.is_never_created(node) {
                new.startup.withhold(Event::Start(node).into());
            }
        }
        new.keep_the_fewest(order);
        new
    }

    fn find_candidates(
        &mut self,
        needs: &[Need<'a>],
        inventory: &Inventory<'a>,
        order: &Order<'a>,
    ) {
        let mut candidates: IndexMap<_, Vec<_>> =
            inventory.for_the_bootstrap.iter().map(|own| (own.clone(), Vec::new())).collect();
        let makers = RunTimeMakers::of(order.cluster);
        for need in needs.iter().filter(|need| need.requirement.consumed_claim().is_none()) {
            let is_lacking = match need.verdict {
                _ if inventory.for_the_bootstrap.contains(&need.requirement) => true,
                _ if matches!(need.doubt, Some(Doubt::UnreadChart)) => {
                    self.unconfirmed.push(need.clone());
                    false
                }
                Verdict::Unknown if makers.may_meet(need) => {
                    self.unconfirmed.push(need.clone());
                    false
                }
                Verdict::Unknown | Verdict::Misplaced(_) | Verdict::Unmet(_) => true,
                Verdict::Unordered => need.stalls && need.doubt.is_none(),
                Verdict::Preinstalled | Verdict::Ordered | Verdict::Moot => false,
            };
            if is_lacking {
                candidates.entry(need.requirement.whole()).or_default().push(need.clone());
            }
        }
        let there = inventory.preinstalled(order.config, order.cluster);
        self.unconfirmed.retain(|need| !there.has(&need.cluster, &need.requirement));
        for (requirement, needs) in candidates {
            let file = needs.iter().map(|need| there.file_of(&need.requirement)).all_equal_value();
            let (file, point) = (file.ok().flatten(), self.startup.new_point());
            self.supplies.push(Supply { requirement, needs, file, waiting: Vec::new(), point });
        }
    }

    /// Each need becomes a wait for one of its providers, or for a supply.
    fn add_waits(&mut self, needs: &[Need<'a>], inventory: &Inventory<'a>) {
        let supplied: HashMap<_, _> =
            self.supplies.iter().map(|own| (&own.requirement, own)).collect();
        // The early stages of a build are applied even if a later one fails.
        let mut stages = HashMap::new();
        for provider in
            needs.iter().flat_map(|need| &need.providers).filter(|own| own.stage < Stage::Rest)
        {
            if let Some(start @ Event::Start(_)) = provider.event {
                let new = || self.startup.new_point_like(start.into());
                stages.entry((start, provider.stage)).or_insert_with(new);
            }
        }
        let point_of = |provider: &Provider<'_>| {
            let event = provider.event?;
            Some(stages.get(&(event, provider.stage)).copied().unwrap_or(event.into()))
        };
        for need in needs {
            let own = supplied.get(&need.requirement.whole());
            let can_come = matches!(
                need.verdict,
                Verdict::Unordered | Verdict::Unmet(UnmetBecause::NeedsWhatComesAfter)
            );
            let mut any_of = match need.verdict {
                Verdict::Unordered if need.stalls && need.doubt.is_none() => Vec::new(),
                _ if need.consequence == Consequence::Race
                    || matches!(need.doubt, Some(Doubt::UnreadChart)) =>
                {
                    continue;
                }
                _ if can_come => need.providers.iter().filter_map(point_of).collect(),
                Verdict::Unknown if !own.is_some_and(|own| own.is_for(need)) => continue,
                _ if need.verdict.is_met() || own.is_none() => continue,
                _ => Vec::new(),
            };
            let links = need.through.iter().filter_map(|link| supplied.get(link));
            any_of.extend(own.into_iter().chain(links).map(|supply| supply.point));
            let held_back = [Stage::Definitions, Stage::Classes, Stage::Custom].into_iter();
            let held_back = held_back.filter(|stage| *stage >= need.candidates.stage);
            for stage in held_back.filter_map(|stage| stages.get(&(need.blocked?, stage))) {
                self.startup.wait(*stage, any_of.clone());
            }
            self.startup.wait(need.blocked.map_or(self.bootstrap, Point::from), any_of);
        }
        for first in &inventory.for_the_bootstrap {
            self.startup.wait(self.bootstrap, vec![supplied[first].point]);
        }
    }

    /// Of needs that wait for each other only some have to be supplied. Those that a helmfile
    /// supplies are kept first, and then CRDs, which are the easiest to get.
    fn keep_the_fewest(&mut self, order: &Order<'_>) {
        let startup = &mut self.startup;
        self.supplies.sort_by_key(|own| {
            (own.file.is_some(), matches!(own.requirement, Requirement::Api { .. }))
        });
        self.supplies.retain(|supply| {
            // What lies behind a loop still needs this once the loop is mended.
            let is_only_stuck = |need: &Need<'_>| {
                need.verdict == Verdict::Unknown
                    && need.blocked.is_some_and(|own| {
                        !startup.has_happened(own.into())
                            && order.nodes.suspended_at_or_above(own.node()).is_none()
                    })
            };
            let is_needed_later = supply.needs.iter().any(is_only_stuck);
            let lost = startup.withhold(supply.point);
            let is_needed = is_needed_later || lost.len() > 1;
            if is_needed {
                startup.give_back(supply.point, &lost);
            }
            is_needed
        });
        for supply in &mut self.supplies {
            let lost = startup.withhold(supply.point);
            supply.waiting = startup
                .objects_among(&lost)
                .into_iter()
                .filter(|own| order.object(*own).is_some())
                .sorted()
                .collect();
            startup.give_back(supply.point, &lost);
        }
        self.supplies
            .sort_by_cached_key(|own| (usize::MAX - own.waiting.len(), own.requirement.clone()));
    }
}

impl Supply<'_> {
    fn is_for(&self, need: &Need<'_>) -> bool {
        self.needs.iter().any(|own| {
            (own.blocked, &own.requirement, &own.cluster)
                == (need.blocked, &need.requirement, &need.cluster)
        })
    }
}

/// What may make objects that no manifest shows.
struct RunTimeMakers<'c> {
    has_unread_parts: bool,
    /// Those with a custom resource or a Job.
    namespaces: HashSet<&'c str>,
}

impl<'c> RunTimeMakers<'c> {
    fn of(cluster: &'c Cluster) -> Self {
        let of_charts =
            cluster.charts().iter().flat_map(|chart| &chart.resources).map(|own| &own.1);
        let headers = cluster.resources.iter().chain(of_charts).map(|resource| resource.header());
        let makers = headers.filter(|own| {
            own.kind == "Job"
                || !built_in::has_group(own.group) && !cluster.controllers.serve(own.group)
        });
        let namespaces = makers.map(|own| own.namespace).collect();
        Self { has_unread_parts: !cluster.unread_parts().is_empty(), namespaces }
    }

    /// What Flux itself needs is asked for, and so is a login. What pods use is mostly made for them.
    fn may_meet(&self, need: &Need<'_>) -> bool {
        let is_for_a_pod = need.consequence == Consequence::Delay
            || matches!(need.requirement, Requirement::Operator(_))
            || need.requirement.is_a("Service");
        match &need.requirement {
            _ if need.guess().is_some()
                || need.candidates.is_a_guess
                || !need.cluster.is_home() =>
            {
                true
            }
            _ if need.login_of().is_some() || !is_for_a_pod => false,
            Requirement::Object { namespace, .. } if self.namespaces.contains(&**namespace) => true,
            _ => self.has_unread_parts,
        }
    }
}
