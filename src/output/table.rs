//! A plan as a table.

use std::io::{self, Write};

use itertools::Itertools;
use tabwriter::TabWriter;

use super::terminal::printable;
use crate::view::{ClusterView, ObjectView, PlanView};
use crate::words::{count, duration};

const CHAIN_SHOWN: usize = 12;

pub(crate) fn write(out: &mut dyn Write, plan: &PlanView) -> io::Result<()> {
    for (position, cluster) in plan.clusters.iter().enumerate() {
        if let Some(name) = &cluster.name {
            writeln!(out, "{}{}", if position == 0 { "" } else { "\n" }, printable(name))?;
        }
        let objects =
            plan.objects.iter().filter(|object| object.cluster == cluster.name).collect_vec();
        let mut table = TabWriter::new(&mut *out);
        writeln!(table, "DEPTH\tGROUP\tWAVE\tKIND\tOBJECT\tWAITS FOR\tBLOCKS")?;
        for object in &objects {
            let ObjectView { depth, id, group, .. } = object;
            let [group, name] = [group.as_deref().unwrap_or("-"), &id.path()].map(printable);
            let [wave, waits, blocks] = [wave, waits_for, blocks].map(|column| column(object));
            writeln!(table, "{depth}\t{group}\t{wave}\t{}\t{name}\t{waits}\t{blocks}", id.kind)?;
        }
        table.flush()?;
        writeln!(out, "\n{}", summary(cluster, &objects))?;
        if let Some(chain) = longest_chain(cluster, printable) {
            writeln!(out, "{chain}")?;
        }
    }
    Ok(())
}

pub(super) fn wave(object: &ObjectView) -> String {
    match object.wave {
        _ if object.root => "root".into(),
        Some(wave) if object.blocking => wave.to_string(),
        Some(wave) => format!("{wave} (non-blocking)"),
        None => "-".into(),
    }
}

fn waits_for(object: &ObjectView) -> String {
    let names = match &object.depends_on[..] {
        [] => "-".into(),
        [only] => printable(&only.name),
        [first, rest @ ..] => format!("{} +{}", printable(&first.name), rest.len()),
    };
    match object.depends_on.iter().filter(|dependency| dependency.unwritten).count() {
        0 => names,
        all if all == object.depends_on.len() => format!("{names} (not written)"),
        some => format!("{names} ({some} not written)"),
    }
}

pub(super) fn blocks(object: &ObjectView) -> String {
    match object.blocks_at_install.filter(|at_install| *at_install != object.blocks) {
        Some(at_install) => format!("{} ({at_install} at install)", object.blocks),
        None => object.blocks.to_string(),
    }
}

/// `name` sets users' text as the format needs it.
pub(super) fn longest_chain(cluster: &ClusterView, name: fn(&str) -> String) -> Option<String> {
    // A Kustomization mostly has the name of its release.
    let names = shortened(cluster.longest_chain.iter().map(|id| name(&id.name)).dedup().collect());
    (!names.is_empty()).then(|| format!("The longest chain: {}.", names.join(", then ")))
}

/// A long chain without its middle.
pub(super) fn shortened(mut names: Vec<String>) -> Vec<String> {
    if names.len() > CHAIN_SHOWN {
        names.splice(CHAIN_SHOWN - 2..names.len() - 1, ["...".to_owned()]);
    }
    names
}

pub(super) fn summary(cluster: &ClusterView, objects: &[&ObjectView]) -> String {
    let waves =
        objects.iter().filter_map(|object| Some((&object.group, object.wave?))).unique().count();
    let mut summary = format!(
        "{} in {}; {}; depth {}.",
        count(objects.len(), "object"),
        count(waves, "wave"),
        count(cluster.edges, "dependency"),
        cluster.depth
    );
    let unwritten = objects.iter().filter(|object| object.unwritten() > 0).count();
    if unwritten > 0 {
        let objects = count(unwritten, "object");
        summary += &format!(
            "\nNot written yet: the order of {objects}. Flux gets it after `syncwaves fix` or `syncwaves lock`."
        );
    }
    if let Some(gated) = cluster.install_only_edges {
        let dependencies = count(gated, "dependency");
        summary += &format!(
            "\nAt install only: {dependencies}, through which a failure blocks nothing that runs."
        );
    }
    if cluster.depth > 1 {
        let event = if cluster.install_only_edges.is_some() { "an install" } else { "a rollout" };
        let polls = count(cluster.depth as usize - 1, "poll");
        let each = cluster.intervals.iter().map(|seconds| duration(*seconds)).join(" or ");
        let total = duration(cluster.polling_seconds);
        summary += &format!("\nPolling can add {total} to {event}: {polls} of up to {each}.");
    }
    summary
}
