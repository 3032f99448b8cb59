//! Judging a plan: where Flux would block, or would not enforce the order. One file for each concern.

mod absent;
mod dependencies;
mod entries;
mod gate;
mod groups;
mod health;
mod kinds;
mod loops;
mod readiness;
mod skipped;
mod suspension;

pub(crate) use entries::dropped;

use crate::config::Config;
use crate::finding::Finding;
use crate::plan::Plan;

/// What the waves do to the lists. A function sees one build, and too little to judge more.
pub(crate) fn lists(plan: &Plan<'_>) -> Vec<Finding> {
    let mut findings = of_lists(plan);
    let weak = suspension::suspended(plan).into_iter().chain(readiness::not_awaited(plan));
    findings.extend(weak.filter(|finding| !finding.preexisting));
    findings
}

/// That, and how the whole cluster would fare.
pub(crate) fn cluster(config: &Config, plan: &Plan<'_>) -> Vec<Finding> {
    let findings = [
        of_lists(plan),
        loops::deadlocks(plan),
        suspension::never_applied(plan),
        suspension::suspended(plan),
        readiness::not_awaited(plan),
        readiness::short_timeouts(plan),
        dependencies::missing(config, plan),
        health::impossible(config, plan),
        skipped::never_created(plan),
        skipped::never_updated(plan),
        Vec::from_iter(groups::lone_waves(config, plan)),
        gate::install_against_controllers(plan),
    ];
    findings
        .into_iter()
        .flatten()
        .map(|finding| finding.in_cluster(plan.cluster.name.as_deref()))
        .collect()
}

/// The findings that can blame the members of a wave for being waited for.
pub(crate) fn unsafe_waits(plan: &Plan<'_>) -> Vec<Finding> {
    let checks = [
        loops::cycles,
        entries::lost_to_shared_folders,
        loops::deadlocks,
        suspension::never_applied,
        skipped::never_created,
    ];
    checks.iter().flat_map(|check| check(plan)).collect()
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
        gate::commit_in_a_stream,
    ];
    checks.iter().flat_map(|check| check(plan)).collect()
}
