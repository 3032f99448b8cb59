//! `fix` on a whole repository: its manifests first, and then its locks for what is left.

use std::sync::Arc;

use flux_render::{Snapshot, WorkTree};
use itertools::Itertools;

use super::since::KnownFaults;
use super::{Repository, Workspace};
use crate::config::Route;
use crate::edit::FileChange;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Scope, Severity};
use crate::fix::Fix;
use crate::lock::needs_create;
use crate::plan::{Plan, plan};
use crate::rules::{self, Evidence, cannot_fix};

/// The findings that `fix` may cure. To try that takes time, so no others give cause to.
const OF_MISSING_WAITS: [Code; 6] = [
    Code::UnorderedNeed,
    Code::CrossKind,
    Code::UnorderedUpgrade,
    Code::HeldWorkers,
    Code::DroppedDependency,
    Code::StaleLock,
];
const OF_STALE_LINES: [Code; 8] = [
    Code::InvalidObject,
    Code::Cycle,
    Code::Deadlock,
    Code::MissingDependency,
    Code::WrongKind,
    Code::ImpossibleHealthCheck,
    Code::Suspended,
    Code::SkippedDependency,
];

pub(crate) struct Fixed {
    pub(crate) fix: Fix,
    /// The manifests come first: a lock must not go before its entries stand elsewhere.
    pub(crate) changes: Vec<FileChange>,
    /// Of the repository as it is left, after `ignore` and `strict`.
    pub(crate) findings: Vec<Finding>,
}

impl Workspace {
    pub(crate) fn fix(&self) -> Result<Fixed> {
        let repository = self.repository.as_ref().expect("a repository was opened");
        if let Some(lack) = self.lacking_charts() {
            return Err(Error::new(lack.cause, lack.help));
        }
        let fix = Fix::of(&self.config, &self.clusters, &repository.rendering)?;
        let plans = plan(&fix.config, &fix.clusters);
        let stopping = fix.stopped.values().flatten().cloned().map(as_a_refusal).collect_vec();
        let mut findings = self.findings_after(&fix, &plans, Scope::Cluster);
        findings.retain(|finding| !finding.stops_a_write());
        findings.extend(cannot_fix::unsafe_needs(&without_stopped(&fix, &plans)));

        let lock_changes = if repository.has_locks() {
            // A lock sets whole lists, so a stale one must not be mixed with new lines.
            if !stopping.is_empty() {
                return Err(Error::Findings(self.config.to_report(stopping)));
            }
            let edited = repository.edited(&fix.changes)?;
            let locked = edited.plans();
            findings.extend(cannot_fix::check(&without_stopped(&fix, &locked), &fix.unwritten));
            edited.locks_for_the_rest(&locked)?
        } else {
            findings.extend(cannot_fix::check(&without_stopped(&fix, &plans), &fix.unwritten));
            repository.lock_files.leftovers(repository.work_tree.tree())
        };
        drop(plans);
        let changes = fix.changes.iter().cloned().chain(lock_changes).collect();
        Ok(Fixed { fix, changes, findings: self.config.to_report([stopping, findings].concat()) })
    }

    /// As `fix` means it to be, where that has written to it. So each entry has its reason.
    pub(crate) fn into_intended(self) -> Result<Self> {
        match &self.repository {
            Some(repository) if self.config.route == Route::AfterFix && !repository.has_locks() => {
                let fix = Fix::of(&self.config, &self.clusters, &repository.rendering)?;
                Ok(Self { config: fix.config, clusters: fix.clusters, ..self })
            }
            _ => Ok(self),
        }
    }

    /// How many of its `findings` would be gone after `fix`.
    pub(crate) fn curable(&self, findings: &[Finding], scope: Scope) -> Result<usize> {
        let may_be_cured = |finding: &Finding| {
            OF_MISSING_WAITS.contains(&finding.code)
                || self.config.route == Route::AfterFix && OF_STALE_LINES.contains(&finding.code)
        };
        let Some(repository) =
            self.repository.as_ref().filter(|_| findings.iter().any(may_be_cured))
        else {
            return Ok(0);
        };
        let fix = Fix::of(&self.config, &self.clusters, &repository.rendering)?;
        if !repository.has_locks() && fix.changes.is_empty() {
            return Ok(0);
        }
        let after = self.findings_after(&fix, &plan(&fix.config, &fix.clusters), scope);
        let staying = KnownFaults::of(after.iter());
        let is_cured = |finding: &&Finding| {
            may_be_cured(finding) && !is_stopped(&fix, finding) && !staying.has_any_of(finding)
        };
        Ok(findings.iter().filter(is_cured).count())
    }

    fn findings_after(&self, fix: &Fix, plans: &[Plan<'_>], scope: Scope) -> Vec<Finding> {
        rules::check(&Evidence { config: &fix.config, ..self.evidence(plans) }, scope)
    }

    /// `fix` makes no kustomization file, and changes nothing if the locks cannot follow.
    fn locks_for_the_rest(&self, plans: &[Plan<'_>]) -> Result<Vec<FileChange>> {
        let locker = self.locker(plans).expect("a repository was opened");
        let stopping = locker.sort_out(self.findings(plans, Scope::Cluster)).stopping;
        if !stopping.is_empty() {
            return Err(Error::Findings(stopping.into_iter().map(as_a_refusal).collect()));
        }
        let changes = locker.changes()?;
        let help = "run `syncwaves lock --create` first, or write those files yourself";
        match needs_create(&changes, help) {
            Some(refusal) => Err(refusal.into()),
            None => Ok(changes),
        }
    }
}

impl Repository {
    fn edited(&self, changes: &[FileChange]) -> Result<Workspace> {
        let texts = changes.iter().map(|change| (change.path.clone(), change.after.clone()));
        let snapshot = Snapshot::new(self.work_tree.tree().with(&texts.collect()));
        let (root, git) = (self.work_tree.root.clone(), self.work_tree.git.clone());
        let (config, selection, tools) = &self.reading;
        Workspace::of_repository(
            Arc::new(WorkTree { root, git, snapshot }),
            config.clone(),
            selection,
            tools,
        )
    }
}

fn as_a_refusal(mut finding: Finding) -> Finding {
    if !finding.is_error() {
        finding.help += &format!("; to accept it, pass --ignore {}", finding.code);
    }
    finding.severity(Severity::Error)
}

fn is_stopped(fix: &Fix, finding: &Finding) -> bool {
    match &finding.cluster {
        Some(cluster) => fix.stopped.contains_key(&cluster.bootstrap),
        None => !fix.stopped.is_empty(),
    }
}

fn without_stopped<'p, 'a>(fix: &Fix, plans: &'p [Plan<'a>]) -> Vec<Option<&'p Plan<'a>>> {
    let is_free = |plan: &&Plan<'_>| {
        plan.order.cluster.name().is_some_and(|name| !fix.stopped.contains_key(&name.bootstrap))
    };
    plans.iter().map(|plan| Some(plan).filter(is_free)).collect()
}
