//! The first line of a command: what the repository told that the user had not.

use flux_render::{Bootstrap, Rendering, Sign, Unread, path};
use itertools::Itertools;

use crate::words::{count, some_of};

const CLUSTERS_SHOWN: usize = 8;

/// `clusters` are those that were found.
pub(super) fn describe(clusters: &[&Bootstrap], rendering: &Rendering) -> Option<String> {
    let (sources, settings) = (&rendering.found_sources, &rendering.found_settings);
    let mut parts = Vec::new();
    if !clusters.is_empty() {
        let shown =
            clusters.iter().take(CLUSTERS_SHOWN).map(|own| path::show(&own.path)).join(", ");
        let more = if clusters.len() > CLUSTERS_SHOWN { ", ..." } else { "" };
        let guessed = clusters.iter().filter(|own| own.sign != Sign::Named);
        let guess = match some_of(guessed.clone().filter_map(|own| own.site.file()).unique()) {
            _ if guessed.count() == 0 => String::new(),
            none if none.is_empty() => " (a guess, since no manifest declares one)".into(),
            files => format!(" (a guess from {files})"),
        };
        parts.push(format!("{}: {shown}{more}{guess}", count(clusters.len(), "cluster")));
    }
    if !rendering.found_tops.is_empty() {
        parts.push(format!("paths that start at {}", some_of(&rendering.found_tops)));
    }
    if !sources.is_empty() {
        parts.push(format!("this repository under the name {}", some_of(sources)));
    }
    if !settings.is_empty() {
        parts.push(format!("variables in {}", some_of(settings)));
    }
    if let Some(first) = parts.first_mut() {
        first.insert_str(0, "found ");
    }
    let unread_parts = rendering.clusters.iter().flat_map(|cluster| &cluster.unread_parts);
    let charts =
        unread_parts.filter(|part| matches!(part.unread, Unread::RemoteChart { is_located: true }));
    if let charts @ 1.. = charts.count() {
        parts.push(format!("left out {}, which --charts downloads", count(charts, "chart")));
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}
