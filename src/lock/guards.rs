//! What `lock` must not touch: other clusters, hand edits, and files that Flux would never get.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::file::{self, LOCK_NAME};
use super::{Locker, cannot_lock, collect_all};
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Site};
use crate::repo::{FileChange, path};
use crate::words::{count, some_of};

impl<'a> Locker<'a> {
    /// The folders that our builds use, and those whose lock serves our clusters.
    pub(super) fn folders_in_our_care(&self) -> Result<BTreeSet<&'a str>> {
        let read: HashSet<_> = self.repository.builds.iter().map(|build| &build.entry).collect();
        let mut ours: BTreeSet<_> = self.users.keys().copied().collect();
        let mut refusals = Vec::new();
        for (folder, text) in &self.traces.locks {
            let (lock, clusters) = (path::child(folder, LOCK_NAME), file::clusters_of(text));
            // A cluster whose folder is gone can come to no harm.
            let unread = clusters
                .iter()
                .filter(|cluster| !read.contains(cluster) && self.on_disk.folder(cluster).is_some())
                .collect_vec();
            if !ours.contains(folder.as_str())
                && !unread.is_empty()
                && !clusters.iter().any(|cluster| read.contains(cluster))
            {
                continue;
            }
            ours.insert(folder);
            let (fault, help) = if file::format_of(text)
                .is_some_and(|format| format != file::FORMAT)
            {
                ("is in a format that this release does not know".to_owned(), "upgrade syncwaves")
            } else if !file::is_unedited(text) {
                (
                    "was edited by hand, or by a merge".to_owned(),
                    "put the change into the waves, then delete the file and run `syncwaves lock` again",
                )
            } else if !unread.is_empty() {
                let clusters = some_of(unread.iter().map(|cluster| path::show(cluster)));
                (
                    format!("also serves {clusters}, which this run does not read"),
                    "list every cluster under `spec.clusters` in syncwaves.yaml",
                )
            } else if let Some(id) =
                self.repository.unfollowed.iter().find(|id| file::came_via(text, id))
            {
                (
                    format!("serves {id}, which this run does not follow"),
                    "pass the --source and --var that it was written with, or keep them under `spec.clusters`",
                )
            } else {
                continue;
            };
            refusals.push(cannot_lock(format!("{lock} {fault}"), help).at(&Site::in_file(&lock)));
        }
        for (folder, _) in self
            .traces
            .generated
            .iter()
            .filter(|(folder, text)| ours.contains(folder.as_str()) && !file::is_unedited(text))
        {
            let file = path::child(folder, "kustomization.yaml");
            let help = "delete its opening comment to keep it by hand, or delete the file and run `syncwaves lock --create`";
            refusals.push(
                cannot_lock(format!("{file} is generated, and was edited by hand"), help)
                    .at(&Site::in_file(&file)),
            );
        }
        if refusals.is_empty() { Ok(ours) } else { Err(Error::Findings(refusals)) }
    }

    pub(super) fn refuse_excluded_files(&self, changes: &[FileChange]) -> Result<()> {
        let refuse = |change: &FileChange| match self.excluded.would_exclude(&change.path)? {
            None => Ok(()),
            Some(rules) => {
                let name = path::name(&change.path);
                let message = format!(
                    "{rules} excludes {}, so Flux would not get it and the build would fail",
                    change.path
                );
                Err(cannot_lock(message, format!("add the line `!{name}` to {rules}")).into())
            }
        };
        collect_all(changes.iter().filter(|change| change.before.is_none()).map(refuse)).map(drop)
    }

    /// `unread-cluster`, for folders that need a lock and that a cluster outside this run also builds.
    pub(crate) fn unread_clusters(&self) -> Option<Finding> {
        let shared = self
            .locked_folders()
            .into_iter()
            .filter_map(|folder| self.repository.unread().folders.get_key_value(folder))
            .collect_vec();
        let (_, site) = shared.first()?;
        let message = format!(
            "a Kustomization that was not read also builds {} that a lock would change\n{}",
            count(shared.len(), "folder"),
            some_of(shared.iter().map(|(folder, _)| path::show(folder))),
        );
        let help = "list every cluster under `spec.clusters` in syncwaves.yaml; if this one is unused, ignore `unread-cluster`";
        Some(Finding::new(Code::UnreadCluster, message, help).at(site))
    }

    /// The refusal to give folders their first kustomization file without being asked to.
    pub(crate) fn needs_create(changes: &[FileChange]) -> Option<Finding> {
        let created = changes
            .iter()
            .filter(|change| change.before.is_none() && path::name(&change.path) != LOCK_NAME);
        let folders =
            created.map(|change| path::show(path::parent(&change.path))).sorted().collect_vec();
        let message = format!(
            "a lock needs a kustomization file in {} without one\n{}\nwith one, Flux no longer finds new files there by itself: `syncwaves lock` lists them",
            count(folders.len(), "folder"),
            some_of(&folders),
        );
        (!folders.is_empty()).then(|| {
            cannot_lock(message, "pass --create to have them generated, or write them yourself")
        })
    }
}
