//! The lock: a plan as built-in kustomize patches, which stock Flux applies.
//!
//! Nothing here writes. It works out the files, and proves them by building again.

mod drift;
mod file;
mod folder;
mod guards;
mod link;
mod lists;
mod patches;
mod proof;
mod traces;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

pub(crate) use drift::Drift;
use folder::Folder;
use itertools::Itertools;
use proof::Disproof;
pub(crate) use traces::{Traces, in_safe_order};

use crate::error::{Error, Result};
use crate::finding::{Code, Finding};
use crate::flux::ManifestId;
use crate::plan::Plan;
use crate::repo::{
    Build, Changes, Excluded, FileChange, Output, Repository, TEMPORARY_PREFIX, Tree, path,
};

pub(crate) struct Locker<'a> {
    /// Read without its locks, so that old edges never feed new ones.
    repository: &'a Repository,
    plans: &'a [Plan<'a>],
    on_disk: &'a Arc<Tree>,
    traces: &'a Traces,
    excluded: &'a Excluded,
    /// For each folder, the builds that use it, as their own or as a base.
    users: HashMap<&'a str, Vec<usize>>,
}

fn cannot_lock(message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Code::CannotLock, message, help)
}

impl<'a> Locker<'a> {
    pub(crate) fn new(
        repository: &'a Repository,
        plans: &'a [Plan<'a>],
        on_disk: &'a Arc<Tree>,
        traces: &'a Traces,
        excluded: &'a Excluded,
    ) -> Self {
        let builds = repository.builds.iter().enumerate();
        let users = builds
            .flat_map(|(index, build)| {
                build.footprint.folders.iter().map(move |folder| (folder.as_str(), index))
            })
            .into_group_map();
        Self { repository, plans, on_disk, traces, excluded, users }
    }

    /// What has to change on disk, in order. Refusals come as [`Error::Findings`].
    pub(crate) fn changes(&self) -> Result<Vec<FileChange>> {
        let ours = self.folders_in_our_care()?;
        let mut changes = self.traces.removal.clone();
        changes.retain(|path, _| {
            ours.contains(path::parent(path)) || path::name(path).starts_with(TEMPORARY_PREFIX)
        });
        changes.extend(self.proven_files()?);
        let changes = in_safe_order(self.on_disk, changes);
        self.refuse_excluded_files(&changes)?;
        Ok(changes)
    }

    /// The builds that a lock in `folder` reaches.
    fn builds_served(&self, folder: &str) -> Vec<&'a Build> {
        self.users
            .get(folder)
            .into_iter()
            .flatten()
            .map(|build| &self.repository.builds[*build])
            .collect()
    }

    fn needs_lock(&self, build: usize) -> bool {
        let build = &self.repository.builds[build];
        build.copies.clone().map(ManifestId).any(|copy| self.plans[build.cluster].changes(copy))
    }

    /// An overlay inherits the lock of its base, and may have to undo it, so bases go first.
    fn proven_files(&self) -> Result<Changes> {
        let builds = &self.repository.builds;
        let mut pending = BTreeMap::<_, Vec<_>>::new();
        for (index, build) in builds.iter().enumerate() {
            match &build.output.folder {
                Some(folder) => pending.entry(folder.as_str()).or_default().push(index),
                None if self.needs_lock(index) => {
                    let message = format!(
                        "{} builds a folder that an artifact pieces together",
                        build.job.owner.iter().join("")
                    );
                    return Err(cannot_lock(
                        message,
                        "let the ArtifactGenerator copy one whole folder, as in `dir/**`",
                    )
                    .into());
                }
                None => {}
            }
        }
        let mut files = Changes::new();
        while !pending.is_empty() {
            let waits = |folder: &str, own: &[usize]| {
                own.iter()
                    .flat_map(|build| &builds[*build].footprint.folders)
                    .any(|base| base != folder && pending.contains_key(base.as_str()))
            };
            let mut level = pending
                .iter()
                .filter(|(folder, own)| !waits(folder, own))
                .map(|(folder, _)| *folder)
                .collect_vec();
            level.extend(pending.keys().next().filter(|_| level.is_empty()));
            let level =
                level.into_iter().filter_map(|folder| pending.remove_entry(folder)).collect();
            files.extend(self.lock_level(level, &files)?);
        }
        Ok(files)
    }

    /// Locks folders of which none is the base of another.
    fn lock_level(
        &self,
        mut level: Vec<(&'a str, Vec<usize>)>,
        so_far: &Changes,
    ) -> Result<Changes> {
        let locked: HashSet<_> = so_far.keys().map(|file| path::parent(file)).collect();
        let inherits = |build: &usize| {
            self.repository.builds[*build]
                .footprint
                .folders
                .iter()
                .any(|base| locked.contains(base.as_str()))
        };
        level.retain(|(_, builds)| {
            builds.iter().any(|build| inherits(build) || self.needs_lock(*build))
        });
        let tree = Arc::new(self.repository.tree.with(so_far));
        let heirs =
            level.iter().flat_map(|(_, builds)| builds).copied().filter(inherits).collect_vec();
        let inherited = heirs.iter().copied().zip(self.rebuild(&heirs, &tree)?).collect();
        let folders = collect_all(
            level.into_iter().map(|(path, builds)| Folder::new(self, path, builds, &inherited)),
        )?;

        let (mut files, wrong) = self.attempt(folders, &tree)?;
        if !wrong.is_empty() {
            // Only kustomize knows each object's earlier names, so we ask it what each target hits.
            let mut folders = wrong.into_iter().map(|(folder, _)| folder).collect_vec();
            let probes = collect_all(
                folders.iter().map(|folder| folder.files(self, &tree, &folder.probes())),
            )?;
            let probed = Arc::new(tree.with(&probes.into_iter().flatten().collect()));
            for folder in &mut folders {
                folder.learn_hits(&self.rebuild(&folder.builds, &probed)?);
            }
            let (more, wrong) = self.attempt(folders, &tree)?;
            if !wrong.is_empty() {
                return Err(Error::Findings(
                    wrong.into_iter().map(|(_, finding)| finding).collect(),
                ));
            }
            files.extend(more);
        }
        Ok(files)
    }

    /// The files of the folders that prove right, and the folders whose lists came out wrong.
    fn attempt(
        &self,
        folders: Vec<Folder<'a>>,
        tree: &Tree,
    ) -> Result<(Changes, Vec<(Folder<'a>, Finding)>)> {
        let files =
            collect_all(folders.iter().map(|folder| folder.files(self, tree, &folder.solve()?)))?;
        let builds = folders.iter().flat_map(|folder| folder.builds.iter().copied()).collect_vec();
        let locked = Arc::new(tree.with(
            &files.iter().flatten().map(|(path, text)| (path.clone(), text.clone())).collect(),
        ));
        let outputs: HashMap<_, _> =
            builds.iter().copied().zip(self.rebuild(&builds, &locked)?).collect();

        let (mut proven, mut wrong, mut refusals) = (Changes::new(), Vec::new(), Vec::new());
        for (folder, files) in folders.into_iter().zip(files) {
            match folder.prove(self, &outputs).map_err(|disproof| *disproof) {
                Ok(()) => proven.extend(files),
                Err(Disproof::WrongList(finding)) => wrong.push((folder, finding)),
                Err(Disproof::Other(finding)) => refusals.push(finding),
            }
        }
        if refusals.is_empty() { Ok((proven, wrong)) } else { Err(Error::Findings(refusals)) }
    }

    fn rebuild(&self, builds: &[usize], tree: &Arc<Tree>) -> Result<Vec<Output>> {
        let outcomes = self.repository.rebuild(builds, tree)?.into_iter().zip(builds);
        collect_all(outcomes.map(|(outcome, build)| {
            outcome.map_err(|failure| {
                let folder = path::show(self.repository.builds[*build].output.folder.as_deref().unwrap_or_default());
                let help = "look for a patch that edits `spec.dependsOn` by position, or an artifact that leaves the lock out";
                cannot_lock(format!("{folder} would not build with the locks\n{}", failure.cause), help).into()
            })
        }))
    }

    /// The folders that need a lock of their own.
    fn locked_folders(&self) -> BTreeSet<&'a str> {
        let builds =
            self.repository.builds.iter().enumerate().filter(|(index, _)| self.needs_lock(*index));
        builds.filter_map(|(_, build)| build.output.folder.as_deref()).collect()
    }
}

/// All the values, or all the refusals, so that one run shows everything that needs mending.
fn collect_all<T>(outcomes: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut refusals) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(value) => values.push(value),
            Err(Error::Findings(findings)) => refusals.extend(findings),
            Err(other) => return Err(other),
        }
    }
    if refusals.is_empty() { Ok(values) } else { Err(Error::Findings(refusals)) }
}
