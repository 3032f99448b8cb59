//! One object: what it waits for and why, and what waits for it.

use std::io::{self, Write};

use itertools::Itertools;
use tabwriter::TabWriter;

use super::{printable, why_needs};
use crate::config::Config;
use crate::flux::{Condition, Object, Readiness};
use crate::plan::{Edge, Field, NodeId, Plan, Purpose, Reason};
use crate::words::{count, some_of};

type Rows = Vec<(NodeId, String)>;

pub(crate) fn write(
    out: &mut dyn Write,
    config: &Config,
    plan: &Plan<'_>,
    node: NodeId,
) -> io::Result<()> {
    let cluster = plan.cluster.name.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    writeln!(out, "{}", printable(&format!("{}{cluster}: {}", plan.id(node), place(plan, node))))?;
    if let Some(site) = plan.object(node).and_then(|object| object.site.describe()) {
        writeln!(out, "  defined at {}", printable(&site))?;
    }

    let mut starts_after: Rows =
        plan.nodes.appliers(node).into_iter().map(|parent| (parent, "applies it".into())).collect();
    starts_after
        .extend(plan.edges(node).map(|(object, edge)| (edge.to, reason(plan, node, object, edge))));
    let mut holds_up: Rows = Vec::new();
    for (dependent, object, edge) in plan.all_edges() {
        let reason = || reason(plan, dependent, object, edge);
        match plan.bridges.get(&(dependent, edge.to)) {
            _ if edge.to == node => holds_up.push((dependent, reason())),
            Some(&(later, earlier)) if later == node && dependent != node => {
                starts_after.push((earlier, reason()))
            }
            Some(&(later, earlier)) if earlier == node => holds_up.push((later, reason())),
            _ => {}
        }
    }
    let awaited = plan.awaited();
    let how =
        |parent: NodeId, child| match plan.additions.purpose(Field::HealthChecks, parent, child) {
            Some(purpose) => {
                format!("through `healthChecks`, which the lock adds {}", purpose.describe())
            }
            None if plan.object(parent).is_some_and(|it| it.readiness == Readiness::Children) => {
                "through `wait`".to_owned()
            }
            None => "through `healthChecks`".to_owned(),
        };
    holds_up.extend(
        awaited
            .iter()
            .filter(|(_, child)| *child == node)
            .map(|(parent, _)| (*parent, how(*parent, node))),
    );
    let ready_after: Rows = awaited
        .iter()
        .filter(|(parent, _)| *parent == node)
        .map(|(_, child)| (*child, how(node, *child)))
        .collect();

    section(out, plan, "It starts after", starts_after)?;
    passed_over(out, plan, node)?;
    why_needs::write(out, config, plan, node)?;
    if !ready_after.is_empty() {
        section(out, plan, "It is ready after", ready_after)?;
    }
    section(out, plan, "It is waited for by", holds_up)?;
    let blocked = count(plan.blocks(node), "object");
    if plan.install_only_edges() == 0 {
        return writeln!(out, "\nIts failure would block {blocked}.");
    }
    let at_install = plan.model.blocks(node);
    writeln!(
        out,
        "\nIts failure would block {blocked} in a running cluster, and {at_install} at install."
    )
}

fn passed_over(out: &mut dyn Write, plan: &Plan<'_>, node: NodeId) -> io::Result<()> {
    let with_place = |member: NodeId| {
        let place = plan.nodes[member].place.as_ref()?;
        Some(((&place.group, place.wave), plan.id(member).path()))
    };
    let waves = plan.passed_over(node).into_iter().filter_map(with_place).into_group_map();
    for ((group, wave), members) in waves.into_iter().sorted() {
        let line = format!(
            "It passes over wave {wave} of group {group}, which has only non-blocking members: {}.",
            some_of(members)
        );
        writeln!(out, "\n{}", printable(&line))?;
    }
    Ok(())
}

fn section(out: &mut dyn Write, plan: &Plan<'_>, title: &str, rows: Rows) -> io::Result<()> {
    if rows.is_empty() {
        return writeln!(out, "\n{title} nothing.");
    }
    writeln!(out, "\n{title}:")?;
    let mut table = TabWriter::new(out);
    for (node, reason) in rows.into_iter().unique() {
        let absent = if plan.object(node).is_none() { " (not found)" } else { "" };
        writeln!(
            table,
            "  {}{absent}\t{}",
            printable(&plan.id(node).to_string()),
            printable(&reason)
        )?;
    }
    table.flush()
}

fn place(plan: &Plan<'_>, node: NodeId) -> String {
    match &plan.nodes[node].place {
        _ if plan.nodes[node].root => "a root".into(),
        Some(place) => format!(
            "wave {} of group {}{}",
            place.wave,
            place.group,
            if place.blocking { "" } else { ", non-blocking" }
        ),
        None => "in no wave".into(),
    }
}

fn reason(plan: &Plan<'_>, dependent: NodeId, object: &Object, edge: Edge) -> String {
    let written = edge.written_entry(object);
    let reason = match (edge.reason, &plan.nodes[dependent].place, &plan.nodes[edge.to].place) {
        (Reason::Root, ..) => "every wave follows the roots".into(),
        (Reason::MaxParallel, ..) => "its turn under `maxParallel`".into(),
        (Reason::Wave, Some(own), Some(other)) if own.group == other.group => {
            format!("wave {} follows wave {}", own.wave, other.wave)
        }
        (Reason::Wave, Some(own), Some(other)) => format!(
            "group {} comes after group {}, which ends in wave {}",
            own.group, other.group, other.wave
        ),
        (Reason::Need | Reason::Upgrade, ..) => {
            let purpose = plan.additions.purpose(Field::DependsOn, dependent, edge.to);
            purpose.map(Purpose::describe).unwrap_or_default()
        }
        (Reason::Bridge, ..) => {
            let (later, earlier) = plan.bridges[&(dependent, edge.to)];
            let (later, earlier) = (plan.id(later), plan.id(earlier));
            let through = if plan.id(dependent) == later {
                format!("{} applies the release and waits for it", plan.id(edge.to))
            } else {
                format!("{} applies the release, and depends on it instead", plan.id(dependent))
            };
            format!("bridge: {later} follows {earlier}; {through}")
        }
        _ => written
            .and_then(|entry| entry.site.describe())
            .map_or("hand-written".into(), |site| format!("hand-written at {site}")),
    };
    match edge.ready_expr(object) {
        Some(_) if plan.condition(edge) == Condition::Install => {
            format!("{reason}, at install only")
        }
        Some(expression) => format!("{reason}, until `{}`", expression.trim()),
        None => reason,
    }
}
