//! Which findings stop a lock, and what `check` has to say of the locks.

use itertools::Itertools;

use super::locker::Locker;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding};
use crate::rules::{cannot_lock, unread_cluster};

/// The findings of a run of `lock`, after `ignore` and `strict`.
pub(crate) struct Judged {
    pub(crate) stopping: Vec<Finding>,
    pub(crate) others: Vec<Finding>,
}

impl Judged {
    /// The codes that `--ignore` would have to name for the lock to go on.
    pub(crate) fn ignorable(&self) -> Vec<Code> {
        let warnings = self.stopping.iter().filter(|finding| !finding.is_error());
        warnings.map(|finding| finding.code).unique().collect()
    }
}

impl Locker<'_> {
    /// `findings` are those that every command has.
    pub(crate) fn sort_out(&self, mut findings: Vec<Finding>) -> Judged {
        findings.extend(unread_cluster::check(&self.evidence));
        findings.extend(cannot_lock::blind_spots(&self.evidence));
        let findings = self.evidence.config.to_report(findings).into_iter();
        let (stopping, others) = findings.partition(Finding::stops_a_write);
        Judged { stopping, others }
    }

    /// What `check` adds to those `findings`.
    pub(crate) fn check(&self, findings: &[Finding]) -> Result<Vec<Finding>> {
        let mut own = unread_cluster::check(&self.evidence);
        // Without any lock, the waves may be meant for the function.
        if !self.on_disk.has_locks()
            || self.on_disk.lacking_charts(self.rendering, self.evidence.config).is_some()
            || self.sort_out(findings.to_vec()).stopping.iter().any(Finding::is_error)
        {
            return Ok(own);
        }
        match self.changes() {
            Ok(changes) if changes.is_empty() => {}
            Ok(changes) => own.extend(self.drift()?.stale(&changes)),
            Err(Error::Findings(refusals)) => own.extend(refusals),
            Err(other) => return Err(other),
        }
        Ok(own)
    }
}
