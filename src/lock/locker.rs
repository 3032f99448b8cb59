//! All that the steps of locking go by.

use std::collections::HashMap;

use flux_render::{Build, Rendering, WorkTree};

use super::on_disk::LockFiles;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::order::Order;
use crate::rules::Evidence;

pub(crate) struct Locker<'a> {
    pub(super) evidence: Evidence<'a>,
    /// Made without the locks, so that old entries never feed new ones.
    pub(super) rendering: &'a Rendering,
    pub(super) work_tree: &'a WorkTree,
    pub(super) on_disk: &'a LockFiles,
    /// For each folder, the builds that use it, as their own or as a base.
    pub(super) users: HashMap<&'a str, Vec<&'a Build>>,
}

impl<'a> Locker<'a> {
    pub(crate) fn new(
        evidence: Evidence<'a>,
        rendering: &'a Rendering,
        work_tree: &'a WorkTree,
        on_disk: &'a LockFiles,
    ) -> Self {
        let mut users = HashMap::<_, Vec<_>>::new();
        for build in &rendering.builds {
            for folder in &build.footprint.folders {
                users.entry(folder.as_str()).or_default().push(build);
            }
        }
        Self { evidence, rendering, work_tree, on_disk, users }
    }

    pub(super) fn order_of(&self, build: &Build) -> &'a Order<'a> {
        &self.evidence.plans[build.cluster.0].order
    }

    /// The builds that a lock in `folder` reaches.
    pub(super) fn builds_served(&self, folder: &str) -> &[&'a Build] {
        self.users.get(folder).map_or(&[], Vec::as_slice)
    }

    pub(super) fn needs_lock(&self, build: &Build) -> bool {
        self.order_of(build).rewrites_any_of(build.id)
    }
}

pub(super) fn refuse(refusals: Vec<Finding>) -> Result<()> {
    if refusals.is_empty() { Ok(()) } else { Err(Error::Findings(refusals)) }
}

/// All the values, or all the refusals, so that one run shows everything that needs mending.
pub(super) fn collect_all<T>(outcomes: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut refusals) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(value) => values.push(value),
            Err(Error::Findings(findings)) => refusals.extend(findings),
            Err(other) => return Err(other),
        }
    }
    refuse(refusals).map(|()| values)
}
