//! The report on rebuilding a cluster, for a terminal. The runbook and the page use its sentences too.

use std::io::{self, Write};

use itertools::Itertools;
use tabwriter::TabWriter;

use super::table::shortened;
use super::terminal::printable;
use crate::model::Requirement;
use crate::view::rebuild::{ClusterRebuild, RebuildView, Retried, Stop, SupplyView};
use crate::words::{count, duration, some_of};

pub(super) const GUESSED: &str = "No manifest declares this cluster, so it is a guess.";
pub(super) const NOTHING_TO_SUPPLY: &str = "Nothing has to be supplied before Flux starts.";
pub(super) const UNCONFIRMED: &str =
    "No manifest gives these, though an operator or an unread part may";

/// A part of the runbook and of the page.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Stops,
    Supply,
    Start,
    Unconfirmed,
    Unread,
}

/// Those that a cluster has, in order, each with its title.
pub(super) fn sections(cluster: &ClusterRebuild) -> impl Iterator<Item = (Section, &'static str)> {
    let all = [
        (Section::Stops, "Mend first", !cluster.stops.is_empty()),
        (Section::Supply, "Supply before Flux starts", true),
        (Section::Start, "Start Flux", true),
        (Section::Unconfirmed, "If something does not come up", !cluster.unconfirmed.is_empty()),
        (Section::Unread, "Not read", !cluster.unread.is_empty()),
    ];
    all.into_iter().filter_map(|(section, title, is_shown)| is_shown.then_some((section, title)))
}

pub(crate) fn write(out: &mut dyn Write, report: &RebuildView) -> io::Result<()> {
    for (position, cluster) in report.clusters.iter().enumerate() {
        writeln!(out, "{}{}", if position == 0 { "" } else { "\n" }, printable(&cluster.name))?;
        if cluster.guessed {
            writeln!(out, "{GUESSED}")?;
        }
        write_supplies(out, cluster)?;
        for sentence in how_it_comes_up(cluster, printable) {
            writeln!(out, "{sentence}")?;
        }
        for stop in &cluster.stops {
            writeln!(out, "{}:", printable(&where_it_stops(stop)))?;
            stop.message.lines().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
            behind(stop, printable).iter().try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        if !cluster.unconfirmed.is_empty() {
            let things = cluster.unconfirmed.iter().map(|own| printable(&thing(&own.need)));
            writeln!(out, "{UNCONFIRMED}: {}.", some_of(things))?;
        }
        cluster
            .unread
            .iter()
            .try_for_each(|part| writeln!(out, "Not read: {}.", printable(part)))?;
    }
    Ok(())
}

fn write_supplies(out: &mut dyn Write, cluster: &ClusterRebuild) -> io::Result<()> {
    if cluster.supply.is_empty() {
        return writeln!(out, "{NOTHING_TO_SUPPLY}");
    }
    writeln!(out, "Before Flux starts, supply:")?;
    let mut table = TabWriter::new(out);
    for supply in &cluster.supply {
        let [what, why] = [thing(&supply.need), reason(supply, cluster)].map(|own| printable(&own));
        writeln!(table, "  {what}\t{why}")?;
    }
    table.flush()
}

pub(super) fn reason(supply: &SupplyView, cluster: &ClusterRebuild) -> String {
    match &supply.supplied_by {
        Some(file) => format!("{}; {file} supplies it", supply.why),
        None => format!("{}; {}", supply.why, who_waits(supply, cluster)),
    }
}

pub(super) fn thing(need: &Requirement) -> String {
    match need {
        Requirement::Api { group, .. } => format!("CRDs of {group}"),
        Requirement::Namespace(name) => format!("Namespace {name}"),
        other => other.describe(),
    }
}

pub(super) fn who_waits(supply: &SupplyView, cluster: &ClusterRebuild) -> String {
    match supply.waiting.len() {
        0 => "it is needed once the stop is mended".into(),
        all if all >= cluster.objects => "everything waits".into(),
        1 => "1 object waits".into(),
        some => format!("{some} objects wait"),
    }
}

/// `name` sets users' text as the format needs it.
pub(super) fn how_it_comes_up(cluster: &ClusterRebuild, name: fn(&str) -> String) -> Vec<String> {
    let ClusterRebuild { objects, steps, retried, idle, stops, .. } = cluster;
    let names = shortened(steps.iter().map(|id| name(&id.name)).collect());
    let mut sentences = vec![match objects {
        0 => "Nothing comes up.".to_owned(),
        1 => format!("Then 1 object comes up: {}.", names.join(", ")),
        _ => format!(
            "Then {objects} objects come up in {}: {}.",
            count(steps.len(), "step"),
            names.join(", ")
        ),
    }];
    sentences.extend(retries(retried));
    if !idle.is_empty() {
        let names = some_of(idle.iter().map(|id| name(&id.path())));
        sentences.push(format!("Suspended or switched off, with what they hold: {names}."));
    }
    sentences.extend(stops.is_empty().then(|| "Nothing stops it.".to_owned()));
    sentences
}

fn retries(Retried { objects, slowest_seconds, fixable }: &Retried) -> Option<String> {
    let mut sentence = match objects.len() {
        0 => return None,
        1 => "1 can fail at first and is retried".to_owned(),
        several => format!("{several} can fail at first and are retried"),
    };
    sentence
        .extend(slowest_seconds.map(|pause| format!(", the slowest after {}", duration(pause))));
    sentence.extend((*fixable > 0).then(|| format!(". `syncwaves fix` orders {fixable} of them")));
    Some(sentence + ".")
}

pub(super) fn where_it_stops(stop: &Stop) -> String {
    let place = stop.place.iter().map(|place| format!(" at {place}"));
    format!("It stops{} ({})", place.format(""), stop.code)
}

pub(super) fn behind(stop: &Stop, name: fn(&str) -> String) -> Option<String> {
    let names = stop.behind.iter().map(|id| name(&id.path())).unique().join(", ");
    (!names.is_empty()).then(|| format!("These never come up: {names}."))
}
