//! `--since`: telling what a change has brought from what was there before it.

use std::collections::{HashMap, HashSet};

use flux_render::ClusterName;
use itertools::Itertools;

use super::Workspace;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Scope};
use crate::plan::Plan;
use crate::removal::{Owners, Removal};
use crate::rules::unsafe_removal;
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

    /// See [`Workspace::into_intended`].
    pub(crate) fn into_intended(self) -> Result<Self> {
        let workspace = match self.workspace {
            Ok(workspace) => Ok(workspace.into_intended()?),
            unreadable => unreadable,
        };
        Ok(Self { workspace, ..self })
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
        let plans_of_old = || self.workspace().map(Workspace::plans_in_force).unwrap_or_default();
        let (plans, old_plans) = rayon::join(|| now.plans_in_force(), plans_of_old);
        let check_old =
            || self.workspace().map(|old| old.check_plans(&old_plans, scope)).transpose();
        let (findings, old) = rayon::join(|| now.check_plans(&plans, scope), check_old);
        let (mut findings, old) = (findings?, old?.unwrap_or_default());
        let known =
            KnownFaults::of(old.iter().filter(|finding| !left_out.contains(&finding.cluster)));
        findings.retain(|finding| !known.has(finding));
        self.each_removal(now, [&old_plans, &plans], |removal, before, after| {
            findings.extend(unsafe_removal::check(removal, before, after));
        });
        Ok(Comparison { new: findings, caveat })
    }

    /// What changes owner and what Flux prunes, and the findings on that.
    pub(crate) fn removals(&self, now: &Workspace) -> (Vec<Handover>, Vec<Finding>) {
        let old_plans = self.workspace().map(Workspace::plans_in_force).unwrap_or_default();
        let (mut handovers, mut findings) = (Vec::new(), Vec::new());
        self.each_removal(now, [&old_plans, &now.plans_in_force()], |removal, before, after| {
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
        let old = self.workspace().and_then(|old| old.repository.as_ref());
        let Some((old, new)) = old.zip(now.repository.as_ref()) else { return };
        for after in
            now.shown(plans).into_iter().filter(|plan| plan.order.cluster.is_bootstrapped())
        {
            let name = after.order.cluster.name();
            let before = old_plans.iter().find(|plan| plan.order.cluster.name() == name);
            let Some((before, name)) = before.zip(name) else { continue };
            let [had, has] = [old, new].map(|own| Owners::of(&own.rendering, &name.bootstrap));
            let [used_to_follow, follows] = [before, after].map(|plan| plan.order.commit_order());
            let removal = Removal::between(had, has, |later, earlier| {
                used_to_follow(later, earlier) && follows(later, earlier)
            });
            take(&removal, before, after);
        }
    }
}

/// Findings by what stays the same when lines move, each with whether it was an error.
pub(super) struct KnownFaults<'a>(HashMap<(Option<&'a ClusterName>, Code, String), bool>);

impl<'a> KnownFaults<'a> {
    pub(super) fn of(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut known = HashMap::new();
        for finding in findings {
            for key in keys(finding) {
                *known.entry(key).or_default() |= finding.is_error();
            }
        }
        Self(known)
    }

    /// A warning that has become an error is new.
    fn has(&self, finding: &'a Finding) -> bool {
        keys(finding)
            .all(|key| self.0.get(&key).is_some_and(|was_error| *was_error || !finding.is_error()))
    }

    pub(super) fn has_any_of(&self, finding: &'a Finding) -> bool {
        keys(finding).any(|key| self.0.contains_key(&key))
    }
}

fn keys(finding: &Finding) -> impl Iterator<Item = (Option<&ClusterName>, Code, String)> {
    finding.faults().into_iter().map(|fault| (finding.cluster.as_ref(), finding.code, fault))
}
