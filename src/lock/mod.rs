//! The lock: a plan as built-in kustomize patches, which stock Flux applies.
//!
//! Nothing here writes. It works out the files, and proves them by building again.

mod drift;
mod files;
mod folder;
mod format;
mod guards;
mod link;
mod lists;
mod patches;
mod present;
mod proof;
mod stop;
mod unlock;

use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) use drift::Drift;
use folder::{Folder, Outputs};
pub(crate) use guards::needs_create;
use itertools::Itertools;
pub(crate) use present::LockFiles;
use proof::Mismatch;
pub(crate) use stop::Judged;
pub(crate) use unlock::Unlocking;

use crate::error::{Error, Result};
use crate::finding::{Code, Finding};
use crate::flux::Id;
use crate::plan::Plan;
use crate::repo::{
    Build, Changes, FileChange, Manifest, Repository, Snapshot, TEMPORARY_PREFIX, WorkTree, path,
};

pub(crate) struct Locker<'a> {
    /// Read without its locks, so that old edges never feed new ones.
    repository: &'a Repository,
    plans: &'a [Plan<'a>],
    work_tree: &'a WorkTree,
    present: &'a LockFiles,
    /// For each folder, the builds that use it, as their own or as a base.
    users: HashMap<&'a str, Vec<&'a Build>>,
    /// For each cluster, the objects whose names rest on the default of a variable.
    guessed: Vec<HashMap<&'a Id, &'a Manifest>>,
}

/// What came of one try at the locks of some folders.
#[derive(Default)]
struct Attempt<'a> {
    proven: Changes,
    with_wrong_lists: Vec<(Folder<'a>, Finding)>,
}

fn cannot_lock(message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Code::CannotLock, message, help)
}

impl<'a> Locker<'a> {
    pub(crate) fn new(
        repository: &'a Repository,
        plans: &'a [Plan<'a>],
        work_tree: &'a WorkTree,
        present: &'a LockFiles,
    ) -> Self {
        let mut users = HashMap::<_, Vec<_>>::new();
        let mut guessed = vec![HashMap::new(); plans.len()];
        for build in &repository.builds {
            for folder in &build.footprint.folders {
                users.entry(folder.as_str()).or_default().push(build);
            }
            for (_, manifest) in build.manifests().filter(|(_, it)| !it.guesses.in_id.is_empty()) {
                build.cluster.of_mut(&mut guessed).insert(&manifest.object.id, manifest);
            }
        }
        Self { repository, plans, work_tree, present, users, guessed }
    }

    /// What has to change on disk, in order. Refusals come as [`Error::Findings`].
    pub(crate) fn changes(&self) -> Result<Vec<FileChange>> {
        let ours = self.folders_in_our_care()?;
        let mut changes = self.present.removal.clone();
        changes.retain(|file, _| {
            ours.contains(path::parent(file)) || path::name(file).starts_with(TEMPORARY_PREFIX)
        });
        changes.extend(self.proven_files()?);
        let changes = files::in_safe_order(self.work_tree.tree(), changes);
        self.refuse_unsafe_files(&changes)?;
        Ok(changes)
    }

    /// The builds that a lock in `folder` reaches.
    fn builds_served(&self, folder: &str) -> &[&'a Build] {
        self.users.get(folder).map_or(&[], Vec::as_slice)
    }

    fn needs_lock(&self, build: &Build) -> bool {
        let plan = build.cluster.of(self.plans);
        build.manifests().any(|(it, _)| plan.changes(it) || plan.gains_health_checks(it))
    }

    /// An overlay inherits the lock of its base, and may have to undo it, so bases go first.
    fn proven_files(&self) -> Result<Changes> {
        let mut pending = self.builds_by_folder()?;
        let mut files = Changes::new();
        while let Some(first) = pending.keys().next().copied() {
            let has_pending_base = |folder: &str, builds: &[&Build]| {
                let mut used = builds.iter().flat_map(|build| &build.footprint.folders);
                used.any(|base| base != folder && pending.contains_key(base.as_str()))
            };
            let free = pending.iter().filter(|(folder, builds)| !has_pending_base(folder, builds));
            let mut level = free.map(|(folder, _)| *folder).collect_vec();
            if level.is_empty() {
                level.push(first);
            }
            let level = level.into_iter().filter_map(|it| pending.remove_entry(it)).collect();
            files.extend(self.lock_level(level, &files)?);
        }
        Ok(files)
    }

    fn builds_by_folder(&self) -> Result<BTreeMap<&'a str, Vec<&'a Build>>> {
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for build in &self.repository.builds {
            if let Some(folder) = &build.output.folder {
                by_folder.entry(folder.as_str()).or_default().push(build);
            } else if self.needs_lock(build) {
                let owner = build.job.owner.iter().join("");
                let message = format!("{owner} builds a folder that an artifact pieces together");
                let help = "let the ArtifactGenerator copy one whole folder, as in `dir/**`";
                return Err(cannot_lock(message, help).into());
            }
        }
        Ok(by_folder)
    }

    /// Locks folders of which none is the base of another.
    fn lock_level(
        &self,
        mut level: Vec<(&'a str, Vec<&'a Build>)>,
        so_far: &Changes,
    ) -> Result<Changes> {
        let locked: HashSet<_> = so_far.keys().map(|file| path::parent(file)).collect();
        let inherits =
            |build: &&Build| build.footprint.folders.iter().any(|it| locked.contains(&**it));
        level.retain(|(_, builds)| builds.iter().any(|it| inherits(it) || self.needs_lock(it)));
        if level.is_empty() {
            return Ok(Changes::new());
        }
        let base = Snapshot::new(self.repository.snapshot.tree.with(so_far));
        let overlays = level.iter().flat_map(|(_, builds)| builds).copied().filter(inherits);
        let inherited = self.rebuild(overlays.collect(), &base)?;
        let folders = level.into_iter().map(|(path, it)| Folder::new(self, path, it, &inherited));

        let Attempt { mut proven, with_wrong_lists } =
            self.attempt(collect_all(folders)?, &base)?;
        if with_wrong_lists.is_empty() {
            return Ok(proven);
        }
        // Only kustomize knows each object's earlier names, so we ask it what each target hits.
        let mut folders = with_wrong_lists.into_iter().map(|(folder, _)| folder).collect_vec();
        let probes = collect_all(folders.iter().map(|it| self.files(it, &base, &it.probes())))?;
        let probed = self.rebuild_with(&folders, &base, &probes)?;
        folders.iter_mut().for_each(|folder| folder.learn_hits(&probed));

        let second = self.attempt(folders, &base)?;
        refuse(second.with_wrong_lists.into_iter().map(|(_, finding)| finding).collect())?;
        proven.extend(second.proven);
        Ok(proven)
    }

    fn attempt(&self, folders: Vec<Folder<'a>>, base: &Snapshot) -> Result<Attempt<'a>> {
        let files = collect_all(folders.iter().map(|it| self.files(it, base, &it.patches()?)))?;
        let outputs = self.rebuild_with(&folders, base, &files)?;
        let (mut attempt, mut refusals) = (Attempt::default(), Vec::new());
        for (folder, files) in folders.into_iter().zip(files) {
            match folder.prove(&outputs).map_err(|mismatch| *mismatch) {
                Ok(()) => attempt.proven.extend(files),
                Err(Mismatch::WrongList(finding)) => {
                    attempt.with_wrong_lists.push((folder, finding))
                }
                Err(Mismatch::SideEffect(finding)) => refusals.push(finding),
            }
        }
        refuse(refusals).map(|()| attempt)
    }

    fn rebuild_with(
        &self,
        folders: &[Folder<'a>],
        base: &Snapshot,
        files: &[Changes],
    ) -> Result<Outputs> {
        let files = files.iter().flat_map(Changes::clone).collect();
        let builds = folders.iter().flat_map(|folder| folder.builds.iter().copied());
        self.rebuild(builds.collect(), &Snapshot::new(base.tree.with(&files)))
    }

    fn rebuild(&self, builds: Vec<&Build>, snapshot: &Snapshot) -> Result<Outputs> {
        let (mut outputs, mut refusals) = (Outputs::new(), Vec::new());
        for (build, outcome) in builds.iter().zip(self.repository.rebuild(&builds, snapshot)?) {
            match outcome {
                Ok(output) => drop(outputs.insert(build.id, output)),
                Err(failure) => {
                    let folder = path::show(build.output.folder.as_deref().unwrap_or_default());
                    let message =
                        format!("{folder} would not build with the locks\n{}", failure.cause);
                    let help = "look for a patch that edits `spec.dependsOn` by position, or an artifact that leaves the lock out";
                    refusals.push(cannot_lock(message, help));
                }
            }
        }
        refuse(refusals).map(|()| outputs)
    }
}

fn refuse(refusals: Vec<Finding>) -> Result<()> {
    if refusals.is_empty() { Ok(()) } else { Err(Error::Findings(refusals)) }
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
    refuse(refusals).map(|()| values)
}
