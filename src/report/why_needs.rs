//! The part of `why` that shows an object's needs, their providers, and the wave that meets them.

use std::io::{self, Write};

use itertools::Itertools;
use tabwriter::TabWriter;

use super::printable;
use crate::config::Config;
use crate::flux::Thing;
use crate::graph::Event;
use crate::plan::{Demand, NodeId, Place, Plan, State};
use crate::words::some_of;

pub(super) fn write(
    out: &mut dyn Write,
    config: &Config,
    plan: &Plan<'_>,
    node: NodeId,
) -> io::Result<()> {
    let is_own = |demand: &Demand<'_>| {
        demand.blocked == Some(node)
            || demand.resources.iter().any(|it| it.id.as_ref() == Some(plan.id(node)))
    };
    let mut demands = plan.demands(config, &plan.model);
    // What was there before Flux, or that nothing here makes, has no bearing on the order.
    demands.retain(|it| is_own(it) && !is_beside_the_point(it));
    if demands.is_empty() {
        return Ok(());
    }
    writeln!(out, "\nIt needs:")?;
    let mut table = TabWriter::new(&mut *out);
    for (thing, provider) in
        demands.iter().map(|it| (it.thing.describe(), provider(plan, it))).unique()
    {
        writeln!(table, "  {}\t{}", printable(&thing), printable(&provider))?;
    }
    table.flush()?;

    let earliest_providers =
        demands.iter().filter(|it| it.blocked == Some(node)).filter_map(|demand| {
            let events = demand.providers.iter().filter_map(|provider| provider.event);
            events.filter_map(|event| place_of(plan, node, event)).min_by_key(|place| place.wave)
        });
    let by_group =
        earliest_providers.map(|place| (&place.group, place.wave)).into_grouping_map().max();
    for (group, wave) in by_group.into_iter().sorted() {
        let (wave, group) = (wave.saturating_add(1), printable(group));
        writeln!(out, "The earliest wave of group {group} that meets them is {wave}.")?;
    }
    Ok(())
}

fn is_beside_the_point(demand: &Demand<'_>) -> bool {
    match demand.state {
        State::Preinstalled => true,
        State::Unknown => !matches!(demand.thing, Thing::Api { .. }),
        _ => false,
    }
}

fn provider(plan: &Plan<'_>, demand: &Demand<'_>) -> String {
    let names = some_of(demand.providers.iter().map(|provider| match provider.event {
        Some(Event::Start(node) | Event::Ready(node)) => plan.id(node).to_string(),
        None => "the bootstrap folder".to_owned(),
    }));
    match demand.state {
        State::Ordered | State::Preinstalled => format!("from {names}, which comes first"),
        State::Unordered => format!("from {names}, which nothing puts first"),
        State::Guessed => format!("perhaps from {names}, which nothing puts first"),
        State::Unmet(_) | State::UpToTheUnread => format!("from {names}, which cannot come first"),
        State::Misplaced(namesake) => format!("only {} exists", namesake.describe()),
        State::Unknown => "nothing is known to provide it".to_owned(),
    }
}

/// The wave of a provider, or of the Kustomization that applies it, whichever can precede `node`.
fn place_of<'p>(plan: &'p Plan<'_>, node: NodeId, event: Event) -> Option<&'p Place> {
    let (Event::Start(provider) | Event::Ready(provider)) = event;
    let is_above = |other: &NodeId| plan.ancestors(node).contains(other);
    let candidates =
        [provider].into_iter().chain(plan.ancestors(provider)).take_while(|it| !is_above(it));
    let placed = candidates.filter(|it| *it != node && plan.nodes[*it].place.is_some());
    let nearest = placed.min_by_key(|it| plan.id(*it).kind != plan.id(node).kind)?;
    plan.nodes[nearest].place.as_ref()
}
