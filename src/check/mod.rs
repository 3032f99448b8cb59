//! Judging a plan: where Flux would block, or would not enforce the order. One file for each concern.

mod dependencies;
mod entries;
mod kinds;
mod loops;
mod readiness;

use crate::config::Config;
use crate::finding::Finding;
use crate::plan::Plan;

/// What the waves do to the lists. A function sees one build, and too little to judge more.
pub(crate) fn lists(plan: &Plan<'_>) -> Vec<Finding> {
    let mut findings = of_lists(plan);
    findings.extend(
        readiness::weak_dependencies(plan).into_iter().filter(|finding| !finding.preexisting),
    );
    findings
}

/// That, and how the whole cluster would fare.
pub(crate) fn cluster(config: &Config, plan: &Plan<'_>) -> Vec<Finding> {
    let findings = [
        of_lists(plan),
        loops::deadlocks(plan),
        readiness::never_applied(plan),
        readiness::weak_dependencies(plan),
        readiness::short_timeouts(plan),
        dependencies::missing(config, plan),
    ];
    findings
        .into_iter()
        .flatten()
        .map(|finding| finding.in_cluster(plan.cluster.name.as_deref()))
        .collect()
}

fn of_lists(plan: &Plan<'_>) -> Vec<Finding> {
    let checks = [
        loops::cycles,
        entries::dropped,
        entries::duplicates,
        entries::unknown_namespaces,
        entries::wide_waves,
        entries::lost_to_shared_folders,
        kinds::unordered,
        readiness::cross_source,
    ];
    checks.iter().flat_map(|check| check(plan)).collect()
}
