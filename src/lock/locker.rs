//! All that the steps of locking go by.

use std::collections::{HashMap, HashSet};

use flux_render::{Build, Rendering, WorkTree};

use super::on_disk::LockFiles;
use crate::error::{Error, Result};
use crate::finding::Finding;

pub(crate) struct Locker<'a> {
    /// Made without the locks.
    pub(super) rendering: &'a Rendering,
    pub(super) work_tree: &'a WorkTree,
    pub(super) on_disk: &'a LockFiles,
    /// For each folder, the builds that use it, as their own or as a base.
    pub(super) users: HashMap<&'a str, Vec<&'a Build>>,
    /// Whether it leaves out the builds that no lock reaches yet.
    pub(super) adds_no_lock: bool,
    /// The folders in which a patch has hit the wrong object. For those it asks kustomize what
    /// each target hits, since only kustomize knows the earlier names of an object.
    pub(super) probed: HashSet<&'a str>,
}

impl<'a> Locker<'a> {
    pub(crate) fn new(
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
        Self { rendering, work_tree, on_disk, users, adds_no_lock: false, probed: HashSet::new() }
    }

    pub(crate) fn for_existing_locks(self) -> Self {
        Self { adds_no_lock: true, ..self }
    }

    /// The builds that a lock in `folder` reaches.
    pub(super) fn builds_served(&self, folder: &str) -> &[&'a Build] {
        self.users.get(folder).map_or(&[], Vec::as_slice)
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
