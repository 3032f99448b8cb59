//! The emergency exit: it does all that it safely can, builds nothing, and names the rest.

use std::collections::BTreeMap;

use flux_render::{Entry, WorkTree, path};
use itertools::Itertools;

use super::files::in_safe_order;
use super::format::LOCK_NAME;
use super::format::lock::count_dependencies;
use super::on_disk::{KeptBecause, LockFiles};
use crate::edit::{FileChange, can_write_in};
use crate::finding::{Finding, Severity};
use crate::model::Site;
use crate::rules::cannot_lock::cannot_lock;

pub(crate) struct Unlocking {
    pub(crate) changes: Vec<FileChange>,
    /// An error where a lock may still be in force, and a warning where only a file stays.
    pub(crate) left: Vec<Finding>,
}

impl Unlocking {
    /// A dry run may not even try whether a folder can be written.
    pub(crate) fn of(work_tree: &WorkTree, is_dry_run: bool) -> Self {
        let tree = work_tree.tree();
        let mut frozen = BTreeMap::new();
        for change in in_safe_order(tree, LockFiles::find(tree, |_| false).removal) {
            let folder = path::parent(&change.path).to_owned();
            let elsewhere = tree.nested_around(&change.path).next();
            let (cause, help) = if let Some((other, _)) = elsewhere {
                ("it belongs to another checkout", format!("run `syncwaves unlock` in {other}"))
            } else if work_tree.is_left_out(&change.path) {
                ("it is not checked out", "add it with `git sparse-checkout add`".into())
            } else if !is_dry_run && !can_write_in(work_tree, &folder) {
                ("it cannot be written", "make it writable".into())
            } else {
                continue;
            };
            let severity = if elsewhere.is_some() { Severity::Warning } else { Severity::Error };
            let message = format!("{} stays locked: {cause}", path::show(&folder));
            frozen.insert(folder.clone(), left(&folder, message, help).severity(severity));
        }

        let files = LockFiles::find(tree, |folder| frozen.contains_key(folder));
        let mut findings = frozen.into_values().collect_vec();
        for (lock, cause) in &files.emptied {
            let message = format!("{lock} is only emptied, as it may still be listed\n{cause}");
            let help = "it orders nothing now; delete it once no file lists it";
            findings.push(left(lock, message, help));
        }
        for (file, reason) in &files.kept {
            let reason = match reason {
                KeptBecause::Edited => "it was edited by hand".to_owned(),
                KeptBecause::BaseOf(user) => format!("{user} uses its folder as a base"),
            };
            let help = "add each new manifest to it yourself: Flux applies only what it lists";
            findings.push(left(file, format!("{file} stays: {reason}"), help));
        }
        for (folder, entry) in tree.entries_in("") {
            if let Entry::Unseen(reason) = entry
                && tree.is_own(folder)
            {
                let help = "it may hold locks: make it readable, and run the command again";
                findings.push(
                    left(folder, format!("{folder} {reason}"), help).severity(Severity::Error),
                );
            }
        }
        Self { changes: in_safe_order(tree, files.removal), left: findings }
    }

    /// How many dependencies go with the locks.
    pub(crate) fn dependencies(&self) -> usize {
        let locks = self.changes.iter().filter(|change| path::name(&change.path) == LOCK_NAME);
        locks.filter_map(|lock| lock.before.as_deref()).map(count_dependencies).sum()
    }
}

fn left(path: &str, message: String, help: impl Into<String>) -> Finding {
    cannot_lock(message, help).severity(Severity::Warning).at(&Site::in_file(path))
}
