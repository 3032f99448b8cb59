//! A line of `provides` or `preinstalled` that has no effect in any cluster.

use std::collections::BTreeSet;

use super::prelude::*;
use crate::config::Selector;
use crate::model::Requirement;

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let spec = &evidence.config.spec;
    let preinstalled =
        evidence.orders().flat_map(|order| evidence.config.preinstalled(order.cluster));
    let preinstalled = preinstalled.unique_by(|line| &line.requirement).collect_vec();
    if spec.provides.is_empty() && preinstalled.is_empty() || evidence.rendering.is_none() {
        return Vec::new();
    }
    let ids = || evidence.objects().map(|object| &object.id);
    let mut findings = Vec::new();
    for (selector, lines) in
        spec.provides.iter().filter(|(selector, _)| !ids().any(|id| selector.matches(id)))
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

    let needs = evidence.plans.iter().flat_map(|plan| &plan.needs).map(|need| &need.requirement);
    let needed: BTreeSet<_> =
        needs.flat_map(|needed| [needed.whole().to_string(), needed.to_string()]).collect();
    let lacks_charts = evidence
        .orders()
        .flat_map(|order| order.cluster.unread_parts())
        .any(UnreadPart::is_a_chart);
    let provided = spec.provides.iter().flat_map(|(_, lines)| lines).map(|line| ("provides", line));
    for (field, line) in provided.chain(preinstalled.into_iter().map(|line| ("preinstalled", line)))
    {
        let written = line.requirement.to_string();
        if field == "preinstalled" && matches!(line.requirement, Requirement::Release(_)) {
            let releases = ids().map(|id| format!("{}/{}", id.kind, id.path())).collect_vec();
            if !releases.contains(&written) {
                let message =
                    format!("`preinstalled` lists `{written}`, which is in none of the clusters");
                findings.push(
                    Finding::new(Code::UnmatchedLine, message, did_you_mean(&written, releases))
                        .at(&line.site),
                );
            }
            continue;
        }
        // A chart that was not read may need anything, so then only a likely misspelling is reported.
        let is_near = |other: &String| strsim::osa_distance(other, &written) <= 2;
        if !needed.contains(&written) && (!lacks_charts || needed.iter().any(is_near)) {
            let message = format!("`{field}` lists `{written}`, which nothing needs");
            findings.push(
                Finding::new(Code::UnmatchedLine, message, did_you_mean(&written, &needed))
                    .at(&line.site),
            );
        }
    }
    findings
}
