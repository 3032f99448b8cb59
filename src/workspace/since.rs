//! `--since`: telling what a change has brought from what was there before it.

use std::collections::HashSet;

use flux_render::{ClusterName, Rendering, Tree};
use itertools::Itertools;

use super::Workspace;
use crate::error::{Error, Result};
use crate::finding::{Finding, KnownFaults, Scope};
use crate::plan::Plan;
use crate::removal::{Owners, Removal, changed_files};
use crate::rules::{Evidence, build_failed, unsafe_removal};
use crate::view::Handover;
use crate::words::some_of;

/// The repository at the merge base, as far as it can be compared with.
pub(crate) struct Baseline {
    revision: String,
    files: Tree,
    workspace: Result<Workspace, String>,
}

/// The findings that are new, and what the user should know of the comparison.
pub(crate) struct Comparison {
    pub(crate) new: Vec<Finding>,
    pub(crate) caveat: Option<String>,
}

impl Baseline {
    pub(crate) fn new(revision: &str, files: Tree, workspace: Result<Workspace>) -> Result<Self> {
        let workspace = match workspace {
            Err(signal @ Error::Failed(flux_render::Error::Interrupted)) => return Err(signal),
            other => {
                other.map_err(|error| error.to_string().lines().next().unwrap_or_default().into())
            }
        };
        Ok(Self { revision: revision.to_owned(), files, workspace })
    }

    pub(crate) fn workspace(&self) -> Option<&Workspace> {
        self.workspace.as_ref().ok()
    }

    /// The clusters of `now` that it has nothing to compare with, and a line that says why.
    ///
    /// A build that fails in the same way on both sides leaves the rest comparable.
    pub(crate) fn incomparable(
        &self,
        now: &Workspace,
    ) -> (HashSet<Option<ClusterName>>, Option<String>) {
        let all = now.clusters.iter().map(|cluster| cluster.name().cloned());
        let (left_out, cause): (HashSet<_>, _) = match &self.workspace {
            Err(cause) => (all.chain([None]).collect(), format!("it cannot be read ({cause})")),
            Ok(old) => {
                let [failed, failing] = [old, now].map(Workspace::failed_builds);
                let failing = KnownFaults::of(failing.iter());
                let repaired = failed.iter().filter(|failure| !failing.has(failure));
                let broken = repaired.map(|finding| finding.cluster.clone()).collect_vec();
                let absent = all
                    .filter(|name| {
                        old.clusters.iter().all(|cluster| cluster.name() != name.as_ref())
                    })
                    .collect_vec();
                let says = |verb: &str, clusters: &[Option<ClusterName>]| {
                    let names = some_of(clusters.iter().flatten().unique());
                    (!names.is_empty()).then(|| format!("it {verb} {names}"))
                };
                let causes = [says("does not build", &broken), says("has no cluster", &absent)];
                (
                    broken.into_iter().chain(absent).collect(),
                    causes.into_iter().flatten().join(", and "),
                )
            }
        };
        let caveat = format!("at {}, {cause}, so all there counts as new", self.revision);
        let caveat = (!left_out.is_empty()).then_some(caveat);
        (left_out, caveat)
    }

    /// The findings are before `ignore` and `strict`.
    pub(crate) fn compare(&self, now: &Workspace, scope: Scope) -> Result<Comparison> {
        let (left_out, caveat) = self.incomparable(now);
        let (orders, old_orders) =
            rayon::join(|| now.orders(), || self.workspace().map(Workspace::orders));
        let check_old = || {
            let old = self.workspace().zip(old_orders.as_ref());
            old.map(|(old, orders)| old.check_orders(orders, scope)).transpose()
        };
        let (findings, old) = rayon::join(|| now.check_orders(&orders, scope), check_old);
        let (mut findings, old) = (findings?, old?.unwrap_or_default());
        let known =
            KnownFaults::of(old.iter().filter(|finding| !left_out.contains(&finding.cluster)));
        findings.retain(|finding| !known.has(finding));
        let old_plans = old_orders.map(|own| own.applied).unwrap_or_default();
        findings.extend(self.check_removals(now, [&old_plans, &orders.applied], |_, _| {})?);
        Ok(Comparison { new: findings, caveat })
    }

    /// What changes owner and what Flux prunes, and the findings on that.
    pub(crate) fn removals(&self, now: &Workspace) -> Result<(Vec<Handover>, Vec<Finding>)> {
        let old_plans = self.workspace().map(Workspace::applied_plans).unwrap_or_default();
        let mut handovers = Vec::new();
        let findings =
            self.check_removals(now, [&old_plans, &now.applied_plans()], |removal, name| {
                handovers.extend(Handover::all_of(removal, Some(name)));
            })?;
        Ok((handovers, now.to_report(findings)))
    }

    /// The findings on what each bootstrapped cluster loses. `take` is shown all that it loses.
    fn check_removals<'a>(
        &'a self,
        now: &'a Workspace,
        [old_plans, plans]: [&[Plan<'a>]; 2],
        mut take: impl FnMut(&Removal<'a>, &ClusterName),
    ) -> Result<Vec<Finding>> {
        let (old, mut findings) = (self.workspace().and_then(|old| old.applied().1), Vec::new());
        let Some(new) = now.applied().1 else { return Ok(findings) };
        for after in now.shown(plans) {
            let Some(name) = bootstrapped(after) else { continue };
            let has = Owners::of(new, &name.bootstrap);
            let earlier = old.and_then(|old| same_cluster(name, &has, old_plans, [old, new]));
            let Some((before, had)) = earlier else {
                findings.extend(self.not_compared(name, &new.snapshot.tree));
                continue;
            };
            let [used_to_follow, follows] = [before, after].map(|plan| plan.order.commit_order());
            let removal = Removal::between(had, has, &|later, earlier| {
                used_to_follow(later, earlier) && follows(later, earlier)
            })?;
            take(&removal, name);
            findings.extend(unsafe_removal::check(&removal, before, after));
        }
        Ok(findings)
    }

    /// For a cluster that the old revision does not show. One that is new loses nothing.
    fn not_compared(&self, cluster: &ClusterName, now: &Tree) -> Option<Finding> {
        let folder = if self.workspace.is_ok() { &*cluster.bootstrap } else { "" };
        let changed = changed_files(&self.files, now, folder);
        let unreadable = changed.iter().find_map(|file| self.files.file(file)?.text().err());
        let cause = match (unreadable, &self.workspace) {
            _ if changed.is_empty() => return None,
            (Some(cause), _) => cause.to_string(),
            (None, Err(cause)) => cause.clone(),
            (None, Ok(_)) => "that folder could not be read as a cluster".into(),
        };
        let cause = format!("it changes {}, and at {}: {cause}", some_of(changed), self.revision);
        Some(unsafe_removal::not_compared(&cluster.to_string(), &cause).in_cluster(Some(cluster)))
    }
}

fn bootstrapped<'a>(plan: &Plan<'a>) -> Option<&'a ClusterName> {
    plan.order.cluster.name().filter(|_| plan.order.cluster.is_bootstrapped())
}

/// The old plan of a cluster, and what it had. If its folder is new, that is the cluster whose
/// folder is gone and that shares most objects with it: at least half of those of the smaller one.
fn same_cluster<'p, 'a>(
    name: &ClusterName,
    has: &Owners<'a>,
    old_plans: &'p [Plan<'a>],
    [old, new]: [&'a Rendering; 2],
) -> Option<(&'p Plan<'a>, Owners<'a>)> {
    let all = || old_plans.iter().filter_map(|plan| Some((plan, &*bootstrapped(plan)?.bootstrap)));
    if let Some((plan, folder)) = all().find(|(_, folder)| *folder == name.bootstrap) {
        return Some((plan, Owners::of(old, folder)));
    }
    let shared =
        |had: &Owners<'a>| had.by_key.keys().filter(|key| has.by_key.contains_key(*key)).count();
    all()
        .filter(|(_, folder)| !new.snapshot.tree.is_folder(folder))
        .map(|(plan, folder)| (plan, Owners::of(old, folder)))
        .filter(|(_, had)| 2 * shared(had) >= had.by_key.len().min(has.by_key.len()))
        .max_by_key(|(_, had)| shared(had))
}

impl Workspace {
    fn applied_plans(&self) -> Vec<Plan<'_>> {
        self.applied().0.as_written(&self.config)
    }

    fn failed_builds(&self) -> Vec<Finding> {
        let plans = self.applied().0.without_needs(&self.config);
        build_failed::check(&Evidence::new(&self.config, &plans, self.applied().1))
    }
}
