//! Gates that cannot do their job here.

use itertools::Itertools;

use super::obstacle::explain;
use crate::config::Gate;
use crate::finding::{Code, Finding};
use crate::flux::{Extent, FluxVersion, Kind};
use crate::plan::Plan;
use crate::words::some_of;

/// The first release that knows `readyExpr`.
const READY_EXPR_SINCE: FluxVersion = FluxVersion { major: 2, minor: 7 };

pub(super) fn commit_in_a_stream(plan: &Plan<'_>) -> Vec<Finding> {
    if plan.gate != Gate::Commit || plan.cluster.extent != Extent::Stream {
        return Vec::new();
    }
    let message = "`gate: commit` takes a repository, so here it orders no more than `gate: ready`";
    let help = "use `syncwaves lock`, which sees the Kustomizations that apply the releases, or set `gate: ready`";
    vec![Finding::new(Code::UnorderedUpgrade, message, help)]
}

/// One finding for each cause, however many pairs of releases it leaves unordered.
pub(super) fn unordered_upgrades(plan: &Plan<'_>) -> Vec<Finding> {
    let pairs = plan.additions.unordered_upgrades.iter();
    let by_obstacle = pairs.into_group_map_by(|(_, _, obstacle)| *obstacle);
    let mut findings = Vec::new();
    for (obstacle, pairs) in by_obstacle.into_iter().sorted_by_key(|(obstacle, _)| *obstacle) {
        let (blamed, cause, help) = explain(plan, obstacle);
        let later = pairs.iter().map(|(later, ..)| plan.id(*later).path()).unique().collect_vec();
        let earlier = pairs.iter().map(|(_, earlier, _)| plan.id(*earlier).path()).unique();
        let message = format!(
            "upgrades cannot be ordered, because {cause}\n{} may upgrade before {}",
            some_of(&later),
            some_of(earlier),
        );
        let finding = Finding::new(Code::UnorderedUpgrade, message, help)
            .made_of(later.iter().map(|later| format!("{later} {cause}")));
        findings.push(match plan.object(blamed) {
            Some(object) => finding.on(object),
            None => finding,
        });
    }
    findings
}

pub(super) fn install_against_controllers(plan: &Plan<'_>) -> Vec<Finding> {
    if plan.gate != Gate::Install {
        return Vec::new();
    }
    let controllers = Kind::ALL.map(|kind| (kind, plan.cluster.controllers.of(kind)));
    let mut findings = Vec::new();
    let versions = controllers.iter().filter_map(|(_, controller)| controller.version.as_ref());
    if let Some((version, site)) = versions.min_by_key(|(version, _)| *version)
        && *version < READY_EXPR_SINCE
    {
        let message = format!(
            "`gate: install` needs Flux {READY_EXPR_SINCE}, and this cluster installs Flux {version}"
        );
        let help =
            "upgrade Flux first, or set `gate: ready`: an older one does not know `readyExpr`";
        findings.push(Finding::new(Code::UnsupportedGate, message, help).at(site));
    }
    for (kind, controller) in controllers {
        let Some(site) = &controller.additive_expressions else { continue };
        let message = format!(
            "{} runs with AdditiveCELDependencyCheck, so under `gate: install` a failure still blocks each later {kind}",
            kind.controller()
        );
        let help = "turn that feature gate off, or set `gate: ready`";
        findings.push(Finding::new(Code::IneffectiveGate, message, help).at(site));
    }
    findings
}
