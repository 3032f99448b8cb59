//! The report on rebuilding a cluster, as parts of the page.

use serde::Serialize;

use super::texts::{Text, Texts};
use crate::output::rebuild::{
    GUESSED, NOTHING_TO_SUPPLY, Section, UNCONFIRMED, behind, how_it_comes_up, reason, sections,
    thing, where_it_stops,
};
use crate::view::rebuild::{ClusterRebuild, Stop};

#[derive(Serialize)]
pub(super) struct Part {
    title: &'static str,
    sentences: Vec<Text>,
    /// Each with what is said about it.
    rows: Vec<(Text, Text)>,
}

pub(super) fn parts(cluster: &ClusterRebuild, texts: &mut Texts) -> Vec<Part> {
    let guess = cluster.guessed.then(|| ("Check first", (vec![GUESSED.to_owned()], Vec::new())));
    let others = sections(cluster).map(|(section, title)| (title, body(section, cluster)));
    guess
        .into_iter()
        .chain(others)
        .map(|(title, (sentences, rows))| Part {
            title,
            sentences: texts.add_all(sentences),
            rows: rows.into_iter().map(|(what, why)| (texts.add(what), texts.add(why))).collect(),
        })
        .collect()
}

/// Its sentences and its rows.
fn body(section: Section, cluster: &ClusterRebuild) -> (Vec<String>, Vec<(String, String)>) {
    let ClusterRebuild { stops, supply, unconfirmed, unread, .. } = cluster;
    match section {
        Section::Stops => (Vec::new(), stops.iter().map(stop).collect()),
        Section::Supply => (
            Vec::from_iter(supply.is_empty().then(|| NOTHING_TO_SUPPLY.to_owned())),
            supply.iter().map(|own| (thing(&own.need), reason(own, cluster))).collect(),
        ),
        Section::Start => (how_it_comes_up(cluster, str::to_owned), Vec::new()),
        Section::Unconfirmed => (
            vec![format!("{UNCONFIRMED}:")],
            unconfirmed.iter().map(|own| (thing(&own.need), own.why.clone())).collect(),
        ),
        Section::Unread => (unread.clone(), Vec::new()),
    }
}

fn stop(stop: &Stop) -> (String, String) {
    let mut lines = vec![stop.message.clone()];
    lines.extend(behind(stop, str::to_owned));
    lines.push(format!("help: {}", stop.help));
    (where_it_stops(stop), lines.join("\n"))
}
