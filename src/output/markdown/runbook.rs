//! The report on rebuilding a cluster, as a page of a runbook. It leaves nothing out.

use itertools::Itertools;

use super::text::{code, prose};
use crate::output::rebuild::{
    GUESSED, NOTHING_TO_SUPPLY, Section, UNCONFIRMED, behind, how_it_comes_up, sections, thing,
    who_waits,
};
use crate::view::rebuild::{ClusterRebuild, RebuildView, Stop, SupplyView};

pub(crate) fn runbook(report: &RebuildView) -> String {
    report.clusters.iter().map(|cluster| paragraphs(cluster).join("\n\n") + "\n").join("\n")
}

fn paragraphs(cluster: &ClusterRebuild) -> Vec<String> {
    let mut all = vec![format!("## Rebuilding {}", code(&cluster.name))];
    all.extend(cluster.guessed.then(|| GUESSED.to_owned()));
    for (section, title) in sections(cluster) {
        all.extend([format!("### {title}"), body(section, cluster)]);
    }
    all
}

fn body(section: Section, cluster: &ClusterRebuild) -> String {
    match section {
        Section::Stops => cluster.stops.iter().map(stop).join("\n"),
        Section::Supply if cluster.supply.is_empty() => NOTHING_TO_SUPPLY.into(),
        Section::Supply => cluster.supply.iter().map(|own| supply(own, cluster)).join("\n"),
        Section::Start => how_it_comes_up(cluster, code).join(" "),
        Section::Unconfirmed => {
            let lines = cluster.unconfirmed.iter();
            let lines =
                lines.map(|own| format!("- {}: {}", prose(&thing(&own.need)), prose(&own.why)));
            format!("{UNCONFIRMED}:\n\n{}", lines.format("\n"))
        }
        Section::Unread => {
            cluster.unread.iter().map(|part| format!("- {}", prose(part))).join("\n")
        }
    }
}

fn supply(supply: &SupplyView, cluster: &ClusterRebuild) -> String {
    let file = supply.supplied_by.iter().map(|file| format!(" {} supplies it.", code(file)));
    let (what, why) = (prose(&thing(&supply.need)), prose(&supply.why));
    format!("- [ ] **{what}**: {why}; {}.{}", who_waits(supply, cluster), file.format(""))
}

fn stop(stop: &Stop) -> String {
    let place = stop.place.iter().map(|place| format!(" at {}", code(place)));
    let mut lines = vec![format!("- [ ] `{}`{}", stop.code, place.format(""))];
    lines.extend(stop.message.lines().map(prose).chain(behind(stop, code)));
    lines.push(format!("*help:* {}", prose(&stop.help)));
    lines.join("<br>")
}
