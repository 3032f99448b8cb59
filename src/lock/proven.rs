//! Working out every lock, bases before overlays, and proving each by building again.

use std::collections::{BTreeMap, HashSet};

use flux_render::{Build, Changes, Snapshot, path};
use itertools::Itertools;

use super::files;
use super::folder::{Folder, Outputs};
use super::locker::{Locker, collect_all, refuse};
use super::proof::Mismatch;
use crate::edit::{FileChange, TEMPORARY_PREFIX};
use crate::error::Result;
use crate::finding::Finding;
use crate::rules::cannot_lock::cannot_lock;

/// What came of one try at the locks of some folders.
#[derive(Default)]
struct Trial<'a> {
    proven: Changes,
    with_wrong_lists: Vec<(Folder<'a>, Finding)>,
}

impl<'a> Locker<'a> {
    /// What has to change on disk, in order. Refusals come as [`Error::Findings`].
    pub(crate) fn changes(&self) -> Result<Vec<FileChange>> {
        let ours = self.folders_in_our_care()?;
        let mut changes = self.on_disk.removal.clone();
        changes.retain(|file, _| {
            ours.contains(path::parent(file)) || path::name(file).starts_with(TEMPORARY_PREFIX)
        });
        changes.extend(self.proven_files()?);
        let changes = files::in_safe_order(self.work_tree.tree(), changes);
        self.refuse_unsafe_files(&changes)?;
        Ok(changes)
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
            let level =
                level.into_iter().filter_map(|folder| pending.remove_entry(folder)).collect();
            files.extend(self.lock_level(level, &files)?);
        }
        Ok(files)
    }

    fn builds_by_folder(&self) -> Result<BTreeMap<&'a str, Vec<&'a Build>>> {
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for build in &self.rendering.builds {
            if let Some(folder) = &build.folder {
                by_folder.entry(folder.as_str()).or_default().push(build);
            } else if self.needs_lock(build) {
                let owner = build.owner().iter().join("");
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
            |build: &&Build| build.footprint.folders.iter().any(|used| locked.contains(&**used));
        level.retain(|(_, builds)| {
            builds.iter().any(|build| inherits(build) || self.needs_lock(build))
        });
        if level.is_empty() {
            return Ok(Changes::new());
        }
        let base = Snapshot::new(self.rendering.snapshot.tree.with(so_far));
        let overlays = level.iter().flat_map(|(_, builds)| builds).copied().filter(inherits);
        let inherited = self.rebuild(overlays.collect(), &base)?;
        let folders =
            level.into_iter().map(|(path, builds)| Folder::new(self, path, builds, &inherited));

        let Trial { mut proven, with_wrong_lists } = self.attempt(collect_all(folders)?, &base)?;
        if with_wrong_lists.is_empty() {
            return Ok(proven);
        }
        // Only kustomize knows each object's earlier names, so we ask it what each target hits.
        let mut folders = with_wrong_lists.into_iter().map(|(folder, _)| folder).collect_vec();
        let probes =
            collect_all(folders.iter().map(|folder| self.files(folder, &base, &folder.probes())))?;
        let probed = self.rebuild_with(&folders, &base, &probes)?;
        folders.iter_mut().for_each(|folder| folder.learn_hits(&probed));

        let second = self.attempt(folders, &base)?;
        refuse(second.with_wrong_lists.into_iter().map(|(_, finding)| finding).collect())?;
        proven.extend(second.proven);
        Ok(proven)
    }

    fn attempt(&self, folders: Vec<Folder<'a>>, base: &Snapshot) -> Result<Trial<'a>> {
        let files =
            collect_all(folders.iter().map(|folder| self.files(folder, base, &folder.patches()?)))?;
        let outputs = self.rebuild_with(&folders, base, &files)?;
        let (mut attempt, mut refusals) = (Trial::default(), Vec::new());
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
        for (build, outcome) in builds.iter().zip(self.rendering.rebuild(&builds, snapshot)?) {
            match outcome {
                Ok(output) => drop(outputs.insert(build.id, output)),
                Err(failure) => {
                    let folder = path::show(build.folder.as_deref().unwrap_or_default());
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
