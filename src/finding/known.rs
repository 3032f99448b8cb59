//! Recognising a finding among those on another state of the repository.

use std::collections::HashMap;

use flux_render::ClusterName;

use super::{Code, Finding};

/// Findings by what stays the same when lines move, each with whether it was an error.
pub(crate) struct KnownFaults<'a>(HashMap<(Option<&'a ClusterName>, Code, String), bool>);

impl<'a> KnownFaults<'a> {
    pub(crate) fn of(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut known = HashMap::new();
        for finding in findings {
            for key in keys(finding) {
                *known.entry(key).or_default() |= finding.is_error();
            }
        }
        Self(known)
    }

    /// A warning that has become an error is new.
    pub(crate) fn has(&self, finding: &'a Finding) -> bool {
        keys(finding)
            .all(|key| self.0.get(&key).is_some_and(|was_error| *was_error || !finding.is_error()))
    }

    pub(crate) fn has_any_of(&self, finding: &'a Finding) -> bool {
        keys(finding).any(|key| self.0.contains_key(&key))
    }
}

fn keys(finding: &Finding) -> impl Iterator<Item = (Option<&ClusterName>, Code, String)> {
    finding.faults().into_iter().map(|fault| (finding.cluster.as_ref(), finding.code, fault))
}
