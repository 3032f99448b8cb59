//! A plan as a table.

use std::io::{self, Write};

use itertools::Itertools;
use tabwriter::TabWriter;

use super::printable;
use super::saved::{Entry, SavedPlan, Summary};
use crate::words::{count, duration};

pub(crate) fn write(out: &mut dyn Write, plan: &SavedPlan) -> io::Result<()> {
    for (position, cluster) in plan.clusters.iter().enumerate() {
        if let Some(name) = &cluster.name {
            writeln!(out, "{}{}", if position == 0 { "" } else { "\n" }, printable(name))?;
        }
        let entries =
            plan.objects.iter().filter(|entry| entry.cluster == cluster.name).collect_vec();
        let mut table = TabWriter::new(&mut *out);
        writeln!(table, "DEPTH\tGROUP\tWAVE\tKIND\tOBJECT\tWAITS FOR\tBLOCKS")?;
        for entry in &entries {
            let (group, name) =
                (printable(entry.group.as_deref().unwrap_or("-")), printable(&entry.id().path()));
            writeln!(
                table,
                "{}\t{group}\t{}\t{}\t{name}\t{}\t{}",
                entry.depth,
                wave(entry),
                entry.kind,
                waits_for(entry),
                blocks(entry)
            )?;
        }
        table.flush()?;
        writeln!(out, "\n{}", summary(cluster, &entries))?;
    }
    Ok(())
}

pub(super) fn wave(entry: &Entry) -> String {
    match entry.wave {
        _ if entry.root => "root".into(),
        Some(wave) if entry.blocking => wave.to_string(),
        Some(wave) => format!("{wave} (non-blocking)"),
        None => "-".into(),
    }
}

fn waits_for(entry: &Entry) -> String {
    match &entry.depends_on[..] {
        [] => "-".into(),
        [only] => printable(&only.name),
        [first, rest @ ..] => format!("{} +{}", printable(&first.name), rest.len()),
    }
}

pub(super) fn blocks(entry: &Entry) -> String {
    match entry.blocks_at_install.filter(|at_install| *at_install != entry.blocks) {
        Some(at_install) => format!("{} ({at_install} at install)", entry.blocks),
        None => entry.blocks.to_string(),
    }
}

pub(super) fn summary(cluster: &Summary, entries: &[&Entry]) -> String {
    let waves =
        entries.iter().filter_map(|entry| Some((&entry.group, entry.wave?))).unique().count();
    let mut summary = format!(
        "{} in {}; {}; depth {}.",
        count(entries.len(), "object"),
        count(waves, "wave"),
        count(cluster.edges, "edge"),
        cluster.depth
    );
    if let Some(gated) = cluster.install_only_edges {
        let edges = count(gated, "edge");
        summary += &format!(
            "\nAt install only: {edges}, through which a failure blocks nothing that runs."
        );
    }
    if cluster.depth > 1 {
        let event = if cluster.install_only_edges.is_some() { "an install" } else { "a rollout" };
        let (polls, each) = (
            count(cluster.depth as usize - 1, "poll"),
            cluster.intervals.iter().map(|seconds| duration(*seconds)).join(" or "),
        );
        summary += &format!(
            "\nPolling can add {} to {event}: {polls} of up to {each}.",
            duration(cluster.polling_seconds)
        );
    }
    summary
}
