//! The report on rebuilding a cluster, as a page of a runbook. It leaves nothing out.

use itertools::Itertools;

use super::text::{code, prose};
use crate::output::rebuild::{
    GUESSED, NOTHING_TO_SUPPLY, UNCONFIRMED, behind, how_it_comes_up, thing, who_waits,
};
use crate::view::rebuild::{ClusterRebuild, RebuildView, Stop, SupplyView};

pub(crate) fn runbook(report: &RebuildView) -> String {
    report.clusters.iter().map(|cluster| paragraphs(cluster).join("\n\n") + "\n").join("\n")
}

fn paragraphs(cluster: &ClusterRebuild) -> Vec<String> {
    let mut all = vec![format!("## Rebuilding {}", code(&cluster.name))];
    all.extend(cluster.guessed.then(|| GUESSED.to_owned()));
    if !cluster.stops.is_empty() {
        all.push("### Mend first".into());
        all.push(cluster.stops.iter().map(stop).join("\n"));
    }
    all.push("### Supply before Flux starts".into());
    all.push(match cluster.supply.iter().map(|own| supply(own, cluster)).join("\n") {
        none if none.is_empty() => NOTHING_TO_SUPPLY.into(),
        list => list,
    });
    all.push("### Start Flux".into());
    all.push(how_it_comes_up(cluster, code).join(" "));
    if !cluster.unconfirmed.is_empty() {
        all.extend(["### If something does not come up".into(), format!("{UNCONFIRMED}:")]);
        let lines = cluster.unconfirmed.iter();
        all.push(
            lines
                .map(|own| format!("- {}: {}", prose(&thing(&own.need)), prose(&own.why)))
                .join("\n"),
        );
    }
    if !cluster.unread.is_empty() {
        all.push("### Not read".into());
        all.push(cluster.unread.iter().map(|part| format!("- {}", prose(part))).join("\n"));
    }
    all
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
