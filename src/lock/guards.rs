//! What `lock` must not touch: other clusters, hand edits, and files that Flux would never get.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::files::excluded;
use super::format::LOCK_NAME;
use super::format::lock::{Fault, clusters_of, fault_of, kustomizations_of};
use super::present::{Kept, merged_versions};
use super::{Locker, cannot_lock, refuse};
use crate::error::Result;
use crate::finding::{Code, Finding, Site};
use crate::repo::{Entry, File, FileChange, path};
use crate::words::{count, some_of};

const LIST_EVERY_CLUSTER: &str = "list every cluster under `spec.clusters` in syncwaves.yaml";

impl<'a> Locker<'a> {
    /// The folders that our builds use, and those whose lock served our clusters and now serves none.
    pub(super) fn folders_in_our_care(&self) -> Result<BTreeSet<&'a str>> {
        let read: HashSet<_> = self.repository.builds.iter().map(|build| &*build.entry).collect();
        let mut ours: BTreeSet<_> = self.users.keys().copied().collect();
        let mut refusals = Vec::new();
        for (folder, lock) in &self.present.locks {
            let text = lock.text().map(|source| source.text().to_owned());
            let is_used = ours.contains(&**folder);
            if is_used || text.as_ref().is_ok_and(|text| self.was_ours(lock, text, &read)) {
                ours.insert(folder);
                let fault = self.fault_of_lock(&text?, &read);
                let refusal = |(fault, help)| cannot_lock(format!("{} {fault}", lock.path), help);
                refusals.extend(fault.map(|it| refusal(it).at(&Site::in_file(&lock.path))));
            }
        }
        for (file, reason) in
            self.present.kept.iter().filter(|(it, _)| ours.contains(path::parent(it)))
        {
            let (fault, help) = match reason {
                Kept::Edited => (
                    "was edited by hand".to_owned(),
                    "delete its opening comment to keep it by hand, or delete the file and run `syncwaves lock --create`",
                ),
                Kept::BaseOf(user) => (
                    format!("{user} uses its folder as a base"),
                    "delete its opening comment, and keep it by hand",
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
            path::ancestors(&lock.path).filter(|it| !it.is_empty()).any(|root| {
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
            || self.repository.unread().folders.contains_key(path::parent(&lock.path));
        tree.is_own(&lock.path)
            && !is_of_an_inner_root
            && !serves_only_others
            && (self.fault_of_lock(text, read).is_some() || !is_built_elsewhere())
    }

    /// Why a lock must stay as it is, and the way out.
    fn fault_of_lock(&self, text: &str, read: &HashSet<&str>) -> Option<(String, &'static str)> {
        match merged_versions(text).iter().find_map(|version| fault_of(version)) {
            Some(Fault::UnknownFormat) => {
                return Some((
                    "is in a format that this release does not know".into(),
                    "upgrade syncwaves",
                ));
            }
            Some(Fault::Edited) => {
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
            return Some((
                format!("also serves {clusters}, which this run does not read"),
                LIST_EVERY_CLUSTER,
            ));
        }
        let served = kustomizations_of(text);
        let unfollowed =
            self.repository.unfollowed.iter().find(|id| served.contains(&id.path()))?;
        let help = "pass the --source and --var that it was written with, or keep them under `spec.clusters`";
        Some((format!("serves {unfollowed}, which this run does not follow"), help))
    }

    pub(super) fn refuse_unsafe_files(&self, changes: &[FileChange]) -> Result<()> {
        let mut new_files = changes.iter().filter(|change| change.before.is_none());
        if let Some(git) = &self.work_tree.git
            && let Some(ignored) = new_files.find(|change| git.ignores(&change.path))
        {
            return Err(excluded(&ignored.path, ".gitignore"));
        }
        let linking = changes
            .iter()
            .filter(|it| it.after.as_ref().is_some_and(|text| text.contains(LOCK_NAME)));
        let linking: HashSet<_> = linking.map(|change| &change.path).collect();
        let mut refusals = Vec::new();
        for (link, entry) in self.work_tree.tree().entries_in("") {
            if let Entry::Symlink(Some(target)) = entry
                && linking.contains(target)
            {
                let message = format!(
                    "the symlink {link} leads to {target}, so the lock would be listed there too"
                );
                refusals.push(
                    cannot_lock(message, "replace the symlink with a file")
                        .at(&Site::in_file(link)),
                );
            }
        }
        refuse(refusals)
    }

    /// `unread-cluster`, for folders that need a lock and that a cluster outside this run builds, or may.
    pub(super) fn unread_clusters(&self) -> Vec<Finding> {
        let builds = self.repository.builds.iter().filter(|build| self.needs_lock(build));
        let folders: BTreeSet<_> =
            builds.filter_map(|build| build.output.folder.as_deref()).collect();
        if folders.is_empty() {
            return Vec::new();
        }
        let unread = self.repository.unread();
        let mut findings = Vec::new();
        let shared =
            folders.into_iter().filter_map(|it| unread.folders.get_key_value(it)).collect_vec();
        if let Some((_, site)) = shared.first() {
            let message = format!(
                "a Kustomization that was not read also builds {} that a lock would change\n{}",
                count(shared.len(), "folder"),
                some_of(shared.iter().map(|(folder, _)| path::show(folder))),
            );
            let help =
                format!("{LIST_EVERY_CLUSTER}; if this one is unused, ignore `unread-cluster`");
            findings.push(Finding::new(Code::UnreadCluster, message, help).at(site));
        }
        if let Some((path, cause)) = unread.unreadable.first() {
            let message = format!(
                "{} may hold a cluster that a lock would reach\n{cause}",
                some_of(unread.unreadable.iter().map(|(path, _)| path)),
            );
            let help = "make it readable; if it holds no cluster, ignore `unread-cluster`";
            findings
                .push(Finding::new(Code::UnreadCluster, message, help).at(&Site::in_file(path)));
        }
        findings
    }
}

/// The refusal to give folders their first kustomization file without being asked to.
pub(crate) fn needs_create(changes: &[FileChange]) -> Option<Finding> {
    let created =
        changes.iter().filter(|it| it.before.is_none() && path::name(&it.path) != LOCK_NAME);
    let folders =
        created.map(|change| path::show(path::parent(&change.path))).sorted().collect_vec();
    let message = format!(
        "a lock needs a kustomization file in {} without one\n{}\nwith one, Flux no longer finds new files there by itself: `syncwaves lock` lists them",
        count(folders.len(), "folder"),
        some_of(&folders),
    );
    let help = "pass --create to have them generated, or write them yourself";
    (!folders.is_empty()).then(|| cannot_lock(message, help))
}
