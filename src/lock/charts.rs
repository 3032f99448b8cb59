//! Locks that rest on charts. A run that has not rendered those would drop their entries.

use flux_render::{Build, Rendering};
use itertools::Itertools;

use super::format::lock::{self, ChartsUsed};
use super::locker::Locker;
use super::on_disk::LockFiles;
use crate::config::Config;
use crate::finding::Code;
use crate::model::{Id, Unread, UnreadPart};
use crate::needs::Verdict;
use crate::plan::Plan;
use crate::words::some_of;

/// Why this run can neither write the locks nor judge them.
pub(crate) struct LackingCharts {
    pub(crate) cause: String,
    pub(crate) help: &'static str,
}

impl Locker<'_> {
    /// For the header of a lock that serves `builds`.
    pub(super) fn charts_used(&self, builds: &[&Build]) -> Option<ChartsUsed> {
        let clusters = builds.iter().map(|build| build.cluster).unique();
        let plans = clusters.map(|cluster| &self.evidence.plans[cluster.0]);
        let plans = plans.filter(|plan| rests_on_charts(plan)).collect_vec();
        let unread_parts = plans.iter().flat_map(|plan| plan.order.cluster.unread_parts());
        let without = unread_parts.filter(|part| part.is_a_chart()).flat_map(|part| &part.applier);
        (!plans.is_empty()).then(|| ChartsUsed {
            are_downloaded: plans.iter().any(|plan| plan.order.cluster.has_downloaded_charts()),
            without: without.map(Id::path).collect(),
        })
    }
}

impl LockFiles {
    pub(crate) fn lacking_charts(
        &self,
        rendering: &Rendering,
        config: &Config,
    ) -> Option<LackingCharts> {
        let accepts_failures = config.spec.ignore.contains(&Code::NotRead);
        self.locks.iter().find_map(|(folder, file)| {
            let used = lock::charts_of(file.text().ok()?.text())?;
            let is_lacking = |part: &&UnreadPart| {
                let counts = match part.unread {
                    Unread::RemoteChart { .. } => used.are_downloaded,
                    Unread::Chart(_) => !accepts_failures,
                    _ => false,
                };
                counts && part.applier.as_ref().is_some_and(|id| !used.without.contains(&id.path()))
            };
            let served =
                rendering.builds.iter().filter(|own| own.footprint.folders.contains(folder));
            let clusters = served.map(|build| build.cluster).unique();
            let unread_parts =
                clusters.flat_map(|cluster| &rendering.clusters[cluster.0].unread_parts);
            let lacking = unread_parts.filter(is_lacking).collect_vec();
            let help = match lacking.first()?.unread {
                Unread::RemoteChart { .. } => {
                    "pass --charts, or run `syncwaves unlock` to start anew"
                }
                _ => "`syncwaves check` says why; to lock without them, pass --ignore not-read",
            };
            let releases = some_of(lacking.iter().flat_map(|part| &part.applier).map(Id::path));
            let cause =
                format!("{} rests on charts, and this run lacks those of {releases}", file.path);
            Some(LackingCharts { cause, help })
        })
    }
}

/// A download also bears on which waits are safe. A chart of the repository is nearly always at
/// hand, so it counts only by its own needs.
fn rests_on_charts(Plan { order, needs, .. }: &Plan<'_>) -> bool {
    let ordered = needs.iter().filter(|need| need.verdict == Verdict::Ordered);
    let mut resources = ordered.flat_map(|need| &need.resources);
    !order.made.is_empty()
        && (order.cluster.has_downloaded_charts() || resources.any(|own| own.summary().is_some()))
}
