//! Judging a plan: where Flux would block, or would not enforce the order. One file for each concern.

mod dependencies;
mod entries;
mod kinds;
mod loops;
mod readiness;

use crate::config::Config;
use crate::finding::Finding;
use crate::plan::Plan;

/// How much there is to judge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// What the waves do. A function sees too little to judge the rest.
    Waves,
    Everything,
}

pub(crate) fn check(config: &Config, plan: &Plan<'_>, depth: Depth) -> Vec<Finding> {
    let mut findings = loops::cycles_and_deadlocks(plan);
    findings.extend(entries::dropped(plan));
    findings.extend(entries::duplicates(plan));
    findings.extend(entries::unknown_namespaces(plan));
    findings.extend(entries::wide_waves(plan));
    findings.extend(entries::lost_to_shared_folders(plan));
    findings.extend(kinds::unordered(plan));
    findings.extend(readiness::never_applied(plan));
    findings.extend(readiness::cross_source(plan));
    let of_the_waves = |finding: &Finding| depth == Depth::Everything || !finding.preexisting;
    findings.extend(readiness::weak_dependencies(plan).into_iter().filter(of_the_waves));
    if depth == Depth::Everything {
        findings.extend(readiness::short_timeouts(plan));
        findings.extend(dependencies::missing(config, plan));
    }
    findings.into_iter().map(|finding| finding.in_cluster(plan.cluster.name.as_deref())).collect()
}
