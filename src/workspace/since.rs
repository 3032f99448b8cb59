//! `--since`: telling what a change has brought from what was there before it.

use std::collections::HashSet;

use flux_render::ClusterName;
use itertools::Itertools;

use super::Workspace;
use crate::error::{Error, Result};
use crate::finding::{Finding, KnownFaults, Scope};
use crate::plan::Plan;
use crate::removal::{Owners, Removal};
use crate::rules::{Evidence, build_failed, unsafe_removal};
use crate::view::Handover;
use crate::words::some_of;

/// The repository at the merge base, as far as it can be compared with.
pub(crate) struct Baseline {
    revision: String,
    workspace: Result<Workspace, String>,
}

/// The findings that are new, and what the user should know of the comparison.
pub(crate) struct Comparison {
    pub(crate) new: Vec<Finding>,
    pub(crate) caveat: Option<String>,
}

impl Baseline {
    pub(crate) fn new(revision: &str, workspace: Result<Workspace>) -> Result<Self> {
        let workspace = match workspace {
            Err(signal @ Error::Failed(flux_render::Error::Interrupted)) => return Err(signal),
            other => {
                other.map_err(|error| error.to_string().lines().next().unwrap_or_default().into())
            }
        };
        Ok(Self { revision: revision.to_owned(), workspace })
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
        self.each_removal(now, [&old_plans, &orders.applied], |removal, before, after| {
            findings.extend(unsafe_removal::check(removal, before, after));
        });
        Ok(Comparison { new: findings, caveat })
    }

    /// What changes owner and what Flux prunes, and the findings on that.
    pub(crate) fn removals(&self, now: &Workspace) -> (Vec<Handover>, Vec<Finding>) {
        let old_plans = self.workspace().map(Workspace::applied_plans).unwrap_or_default();
        let (mut handovers, mut findings) = (Vec::new(), Vec::new());
        self.each_removal(now, [&old_plans, &now.applied_plans()], |removal, before, after| {
            handovers.extend(Handover::all_of(removal, after.order.cluster.name()));
            findings.extend(unsafe_removal::check(removal, before, after));
        });
        (handovers, now.to_report(findings))
    }

    /// For each bootstrapped cluster that both revisions have, with its old plan and its new.
    fn each_removal<'a>(
        &'a self,
        now: &'a Workspace,
        [old_plans, plans]: [&[Plan<'a>]; 2],
        mut take: impl FnMut(&Removal<'a>, &Plan<'a>, &Plan<'a>),
    ) {
        let old = self.workspace().and_then(|old| old.applied().1);
        let Some((old, new)) = old.zip(now.applied().1) else { return };
        for after in
            now.shown(plans).into_iter().filter(|plan| plan.order.cluster.is_bootstrapped())
        {
            let name = after.order.cluster.name();
            let before = old_plans.iter().find(|plan| plan.order.cluster.name() == name);
            let Some((before, name)) = before.zip(name) else { continue };
            let [had, has] = [old, new].map(|own| Owners::of(own, &name.bootstrap));
            let [used_to_follow, follows] = [before, after].map(|plan| plan.order.commit_order());
            let removal = Removal::between(had, has, |later, earlier| {
                used_to_follow(later, earlier) && follows(later, earlier)
            });
            take(&removal, before, after);
        }
    }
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
