//! The members that have to be non-blocking, because a whole wave must not depend on them.

use itertools::Itertools;

use crate::model::Id;
use crate::needs::{UnmetBecause, Verdict};
use crate::order::graph::Graph;
use crate::order::{Event, NodeId, Scenario};
use crate::plan::Plan;
use crate::rules::{loops, never_applied};
use crate::write::Wanted;

/// Those members, each with the reason. `trial` has the same `cluster` with the new waves.
pub(super) fn required(
    before: &Plan<'_>,
    trial: &Wanted,
    cluster: usize,
) -> Vec<(Id, &'static str)> {
    let after = &trial.plans.all()[cluster];
    let (order, nodes) = (&after.order, &after.order.nodes);
    let new_dependencies = || {
        let new =
            order.all_dependencies().filter(|(_, _, dependency)| dependency.written.is_none());
        new.map(|(node, _, dependency)| (node, dependency.to))
    };
    let targets = || new_dependencies().map(|(_, to)| to);
    let mut found = Vec::new();
    let mut blame = |members: Vec<NodeId>, reason| {
        found.extend(members.into_iter().unique().map(|member| (order.id(member).clone(), reason)));
    };
    let all_loops =
        [order.cycles(|_| true), order.loops(Scenario::Certain), order.loops(Scenario::Possible)];
    blame(
        all_loops.iter().flatten().flat_map(|steps| loops::generated_targets(steps)).collect(),
        "that would deadlock",
    );
    let lost =
        trial.unwritten.iter().filter(|own| own.cluster == cluster && own.loses_a_member(after));
    blame(
        lost.filter_map(|own| nodes.find(&own.wait.to)).collect(),
        "a cluster that shares a folder with its dependents does not have it",
    );
    blame(
        never_applied::under_suspended(order).into_values().concat(),
        "it is applied through a suspended Kustomization",
    );
    blame(
        targets().filter(|to| nodes.is_never_created(*to)).collect(),
        "its annotations tell Flux not to create it",
    );
    let reversed =
        after.needs.iter().filter(|need| need.verdict == Verdict::Unmet(UnmetBecause::Waves));
    let needs_what_is_later = "it needs what a later wave provides";
    blame(reversed.filter_map(|need| need.blocked).map(Event::node).collect(), needs_what_is_later);
    blame(targets().filter(|to| nodes.is_suspended(*to)).collect(), "it is suspended");
    if let Some(graph) = with_needs(before, after) {
        let reversing = new_dependencies()
            .filter(|(from, to)| graph.waits(Event::Ready(*to), Event::Start(*from)));
        blame(reversing.map(|(_, to)| to).collect(), needs_what_is_later);
    }

    if found.is_empty() && order.depth() > before.order.depth() {
        // A parent's health checks make chains longer than `dependsOn` alone shows.
        let [old, new] = [before, after].map(|plan| plan.order.graph.chains(|_| 1));
        let is_new_delay = |&(from, to): &(NodeId, NodeId)| {
            new[to].ready + 1 == new[from].start
                && old.get(to).is_some_and(|target| target.ready >= old[from].start)
        };
        let delaying = new_dependencies().filter(is_new_delay).map(|(_, to)| to).unique();
        found.extend(
            delaying.map(|to| (order.id(to).clone(), "that would lengthen the longest chain")),
        );
    }
    found
}

/// The graph of `after`, where each object also waits for the providers that could come first today.
fn with_needs(before: &Plan<'_>, after: &Plan<'_>) -> Option<Graph> {
    let mut graph = None;
    for need in before.needs.iter().filter(|need| need.verdict != Verdict::Ordered) {
        let Some(blocked) = need.blocked else { continue };
        for provider in
            need.possible_events().filter(|event| !before.order.graph.waits(*event, blocked))
        {
            graph.get_or_insert_with(|| after.order.graph.clone()).wait(blocked, provider);
        }
    }
    graph
}
