//! The report on rebuilding a cluster, as parts of the page.

use serde::Serialize;

use super::texts::{Text, Texts};
use crate::output::rebuild::{
    GUESSED, NOTHING_TO_SUPPLY, UNCONFIRMED, behind, how_it_comes_up, reason, thing, where_it_stops,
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
    let ClusterRebuild { guessed, stops, supply, unconfirmed, unread, .. } = cluster;
    let only_if = |holds: bool, sentence: &str| Vec::from_iter(holds.then(|| sentence.to_owned()));
    let parts = [
        ("Check first", only_if(*guessed, GUESSED), Vec::new()),
        ("Mend first", Vec::new(), stops.iter().map(stop).collect()),
        (
            "Supply before Flux starts",
            only_if(supply.is_empty(), NOTHING_TO_SUPPLY),
            supply.iter().map(|own| (thing(&own.need), reason(own, cluster))).collect(),
        ),
        ("Start Flux", how_it_comes_up(cluster, str::to_owned), Vec::new()),
        (
            "If something does not come up",
            only_if(!unconfirmed.is_empty(), &format!("{UNCONFIRMED}:")),
            unconfirmed.iter().map(|own| (thing(&own.need), own.why.clone())).collect(),
        ),
        ("Not read", unread.clone(), Vec::new()),
    ];
    parts
        .into_iter()
        .filter(|(_, sentences, rows)| !sentences.is_empty() || !rows.is_empty())
        .map(|(title, sentences, rows)| Part {
            title,
            sentences: texts.add_all(sentences),
            rows: rows.into_iter().map(|(what, why)| (texts.add(what), texts.add(why))).collect(),
        })
        .collect()
}

fn stop(stop: &Stop) -> (String, String) {
    let mut lines = vec![stop.message.clone()];
    lines.extend(behind(stop, str::to_owned));
    lines.push(format!("help: {}", stop.help));
    (where_it_stops(stop), lines.join("\n"))
}
