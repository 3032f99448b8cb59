//! Which findings stop a lock, and what `check` has to say of the locks.

use itertools::Itertools;

use super::Locker;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding};

/// The findings of a run of `lock`, after `ignore` and `strict`.
pub(crate) struct Judged {
    pub(crate) stopping: Vec<Finding>,
    pub(crate) others: Vec<Finding>,
}

/// A fault that was there before the waves is reported, and does not stop a lock.
fn stops_a_lock(finding: &Finding) -> bool {
    matches!(finding.code, Code::DroppedDependency | Code::UnreadCluster | Code::SharedFolder)
        || finding.is_error() && !finding.preexisting
}

impl Judged {
    /// The codes that `--ignore` would have to name for the lock to go on.
    pub(crate) fn ignorable(&self) -> Vec<Code> {
        self.stopping.iter().filter(|it| !it.is_error()).map(|it| it.code).unique().collect()
    }
}

impl Locker<'_> {
    /// `findings` are those of reading and planning.
    pub(crate) fn judge(&self, config: &Config, mut findings: Vec<Finding>) -> Judged {
        findings.extend(self.unread_clusters());
        findings.extend(self.repository.blind_spots.iter().cloned());
        let (stopping, others) = config.judge(findings).into_iter().partition(stops_a_lock);
        Judged { stopping, others }
    }

    /// What `check` adds to the `findings` of reading and planning.
    pub(crate) fn check(&self, config: &Config, findings: &[Finding]) -> Result<Vec<Finding>> {
        let mut own = self.unread_clusters();
        // Without any lock, the waves may be meant for the function.
        if !self.present.has_locks()
            || self.judge(config, findings.to_vec()).stopping.iter().any(Finding::is_error)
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
