//! What `lock` must not touch: other clusters, hand edits, and files that Flux would never get.

use std::collections::{BTreeSet, HashSet};

use flux_render::{Entry, File, path};
use itertools::Itertools;

use super::files::excluded;
use super::format::LOCK_NAME;
use super::format::lock::{Unwritable, clusters_of, fault_of, kustomizations_of};
use super::locker::{Locker, refuse};
use super::merges::merged_versions;
use super::on_disk::KeptBecause;
use crate::edit::FileChange;
use crate::error::Result;
use crate::finding::Finding;
use crate::model::{Site, Unread};
use crate::rules::cannot_lock::cannot_lock;
use crate::rules::unwritable::LIST_EVERY_CLUSTER;
use crate::words::{count, some_of};

impl<'a> Locker<'a> {
    /// The folders that our builds use, and those whose lock served our clusters and now serves none.
    pub(super) fn folders_to_update(&self) -> Result<BTreeSet<&'a str>> {
        let read: HashSet<_> =
            self.rendering.builds.iter().map(|build| &*build.bootstrap).collect();
        let mut ours: BTreeSet<_> = self.users.keys().copied().collect();
        let mut refusals = Vec::new();
        for (folder, lock) in &self.on_disk.locks {
            let text = lock.text().map(|source| source.text().to_owned());
            let is_used = ours.contains(&**folder);
            if is_used || text.as_ref().is_ok_and(|text| self.was_ours(lock, text, &read)) {
                ours.insert(folder);
                let fault = self.fault_of_lock(lock, &text?, &read);
                let refusal = |(fault, help)| cannot_lock(format!("{} {fault}", lock.path), help);
                refusals.extend(fault.map(|fault| refusal(fault).at(&Site::in_file(&lock.path))));
            }
        }
        for (file, reason) in
            self.on_disk.kept.iter().filter(|(file, _)| ours.contains(path::parent(file)))
        {
            let (fault, help) = match reason {
                KeptBecause::Edited => (
                    "was edited by hand".to_owned(),
                    "delete its opening comment to maintain it yourself, or delete the file and run `syncwaves lock --create`",
                ),
                KeptBecause::BaseOf(user) => (
                    format!("{user} uses its folder as a base"),
                    "delete its opening comment, and maintain it yourself",
                ),
            };
            let message = format!("{file} is generated, and {fault}");
            refusals.push(cannot_lock(message, help).at(&Site::in_file(file)));
        }
        refuse(refusals).map(|()| ours)
    }

    /// For a lock that none of our builds uses: whether it is a leftover of theirs.
    fn was_ours(&self, lock: &File, text: &str, read: &HashSet<&str>) -> bool {
        let (tree, clusters) = (self.work_tree.tree(), clusters_of(text));
        // Its header names folders from its own root, which may lie below ours.
        let is_of_an_inner_root =
            path::ancestors(&lock.path).filter(|root| !root.is_empty()).any(|root| {
                let is_below = |cluster: &String| {
                    !cluster.is_empty() && tree.is_folder(&path::child(root, cluster))
                };
                clusters.iter().any(is_below)
                    || tree.file(&path::child(root, "syncwaves.yaml")).is_some()
            });
        // A cluster whose folder is gone can come to no harm.
        let serves_only_others = clusters.iter().any(|cluster| tree.is_folder(cluster))
            && !clusters.iter().any(|cluster| read.contains(&**cluster));
        // A copy of a folder has the header of the original.
        let is_built_elsewhere =
            || self.rendering.all_unread().folders.contains_key(path::parent(&lock.path));
        tree.is_own(&lock.path)
            && !is_of_an_inner_root
            && !serves_only_others
            && (self.fault_of_lock(lock, text, read).is_some() || !is_built_elsewhere())
    }

    /// Why a lock must stay as it is, and the way out.
    fn fault_of_lock(
        &self,
        lock: &File,
        text: &str,
        read: &HashSet<&str>,
    ) -> Option<(String, &'static str)> {
        let versions = merged_versions(self.work_tree.git.as_deref(), &lock.path, text);
        match versions.iter().find_map(|version| fault_of(version)) {
            Some(Unwritable::UnknownFormat) => {
                let fault = "is in a format that this release does not know";
                return Some((fault.into(), "upgrade syncwaves"));
            }
            Some(Unwritable::Edited) => {
                let help = "put the change into the waves, then delete the file and run `syncwaves lock` again";
                return Some(("was edited by hand".into(), help));
            }
            None => {}
        }
        let is_unread = |cluster: &String| {
            !read.contains(&**cluster) && self.work_tree.tree().is_folder(cluster)
        };
        let unread = clusters_of(text).into_iter().filter(is_unread).collect_vec();
        if !unread.is_empty() {
            let clusters = some_of(unread.iter().map(|cluster| path::show(cluster)));
            let fault = format!("also serves {clusters}, which this run does not read");
            return Some((fault, LIST_EVERY_CLUSTER));
        }
        let served = kustomizations_of(text);
        let unread_parts = self.rendering.clusters.iter().flat_map(|cluster| &cluster.unread_parts);
        let unread_parts = unread_parts
            .filter(|part| matches!(part.unread, Unread::Source(_) | Unread::Variables(_)));
        let unfollowed =
            unread_parts.flat_map(|part| &part.applier).find(|id| served.contains(&id.path()))?;
        let help = "pass the --source and --var that it was written with, or keep them under `spec.clusters`";
        Some((format!("serves {unfollowed}, which this run does not follow"), help))
    }

    pub(super) fn refuse_unsafe_files(&self, changes: &[FileChange]) -> Result<()> {
        for FileChange { path, .. } in changes {
            if let Some((other, _)) = self.work_tree.tree().nested_around(path).next() {
                let message = format!(
                    "{path} would be written into {other}, which is another Git repository"
                );
                let help = "let the Kustomization build an overlay of it in this repository";
                return Err(cannot_lock(message, help).at(&Site::in_file(other)).into());
            }
        }
        let mut new_files = changes.iter().filter(|change| change.before.is_none());
        if let Some(git) = &self.work_tree.git
            && let Some(ignored) = new_files.find(|change| git.ignores(&change.path))
        {
            return Err(excluded(&ignored.path, ".gitignore"));
        }
        let linking = changes
            .iter()
            .filter(|change| change.after.as_ref().is_some_and(|text| text.contains(LOCK_NAME)));
        let linking: HashSet<_> = linking.map(|change| &change.path).collect();
        let mut refusals = Vec::new();
        for (link, entry) in self.work_tree.tree().entries_in("") {
            if let Entry::Symlink(Some(target)) = entry
                && linking.contains(target)
            {
                let fault = format!("the symlink {link} leads to {target}");
                let message = fault + ", so the lock would be listed there too";
                let refusal = cannot_lock(message, "replace the symlink with a file");
                refusals.push(refusal.at(&Site::in_file(link)));
            }
        }
        refuse(refusals)
    }
}

/// The refusal to give folders their first kustomization file without being asked to.
pub(crate) fn needs_create(changes: &[FileChange], help: &str) -> Option<Finding> {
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
    (!folders.is_empty()).then(|| cannot_lock(message, help))
}
