//! Releases whose upgrades `gate: commit` cannot order: one finding for each cause.

use super::obstacles::explain;
use super::prelude::*;
use crate::config::Gate;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    if order.config.spec.gate == Gate::Commit && order.cluster.is_stream() {
        let message =
            "`gate: commit` takes a repository, so here it orders no more than `gate: ready`";
        let help = "use `syncwaves lock`, which sees the Kustomizations that apply the releases, or set `gate: ready`";
        return vec![Finding::new(Code::UnorderedUpgrade, message, help)];
    }
    let refusals = order.refusals.iter().filter(|refusal| refusal.reason == Reason::Upgrade);
    let by_obstacle = refusals.into_group_map_by(|refusal| refusal.obstacle);
    let mut findings = Vec::new();
    for (obstacle, pairs) in by_obstacle.into_iter().sorted_by_key(|(obstacle, _)| *obstacle) {
        let (blamed, cause, help) = explain(order, obstacle);
        let later = pairs.iter().map(|pair| order.id(pair.later).path()).unique().collect_vec();
        let earlier = pairs.iter().map(|pair| order.id(pair.earlier).path()).unique();
        let message = format!(
            "upgrades cannot be ordered, because {cause}\n{} may upgrade before {}",
            some_of(&later),
            some_of(earlier),
        );
        let finding = Finding::new(Code::UnorderedUpgrade, message, help)
            .made_of(later.iter().map(|later| format!("{later} {cause}")));
        findings.push(order.object(blamed).into_iter().fold(finding, Finding::on));
    }
    findings
}
