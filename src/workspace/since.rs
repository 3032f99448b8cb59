//! `--since`: telling what a change has brought from what was there before it.

use std::collections::{HashMap, HashSet};

use flux_render::ClusterName;
use itertools::Itertools;

use super::Workspace;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Scope};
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
        let check_old = || self.workspace().map(|old| old.check(scope)).transpose();
        let (findings, old) = rayon::join(|| now.check(scope), check_old);
        let (mut findings, old) = (findings?, old?.unwrap_or_default());
        let known =
            KnownFaults::of(old.iter().filter(|finding| !left_out.contains(&finding.cluster)));
        findings.retain(|finding| !known.has(finding));
        Ok(Comparison { new: findings, caveat })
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
