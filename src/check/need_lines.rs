//! `unmatched-line`: a line of `provides` or `preinstalled` that has no effect in any cluster.

use std::collections::BTreeSet;

use crate::config::{Config, Selector};
use crate::finding::{Code, Finding};
use crate::flux::{Cluster, Extent};
use crate::words::did_you_mean;

pub(crate) fn unmatched(config: &Config, clusters: &[Cluster]) -> Vec<Finding> {
    let spec = &config.spec;
    let has_lines = !spec.provides.is_empty() || !spec.preinstalled.is_empty();
    if !has_lines || clusters.iter().all(|cluster| cluster.extent == Extent::Stream) {
        return Vec::new();
    }
    let ids = || clusters.iter().flat_map(|cluster| &cluster.objects).map(|object| &object.id);
    let mut findings = Vec::new();
    for (selector, lines) in spec.provides.iter().filter(|(it, _)| !ids().any(|id| it.matches(id)))
    {
        let message = format!("`provides` names {}, which is in none of the clusters", selector.id);
        let names = ids()
            .flat_map(|id| [Selector::from(id).text, Selector::from(&id.in_namespace("")).text]);
        let site = lines.first().map(|line| line.site.clone()).unwrap_or_default();
        findings.push(
            Finding::new(Code::UnmatchedLine, message, did_you_mean(&selector.text, names))
                .at(&site),
        );
    }

    let resources = clusters.iter().flat_map(|cluster| &cluster.inventory.resources);
    let things = resources.flat_map(|resource| &resource.needs).map(|need| &need.thing);
    let needed: BTreeSet<_> =
        things.flat_map(|it| [it.whole().to_string(), it.to_string()]).collect();
    let provided = spec.provides.values().flatten().map(|line| ("provides", line));
    for (field, line) in provided.chain(spec.preinstalled.iter().map(|line| ("preinstalled", line)))
    {
        let written = line.thing.to_string();
        if !needed.contains(&written) {
            let message = format!("`{field}` lists `{written}`, which nothing needs");
            findings.push(
                Finding::new(Code::UnmatchedLine, message, did_you_mean(&written, &needed))
                    .at(&line.site),
            );
        }
    }
    findings.into_iter().map(|finding| finding.preexisting(true)).collect()
}
