//! How the plan differs from the order that the repository gives today, with its old locks.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use similar::{ChangeTag, TextDiff};

use super::Locker;
use crate::config::Config;
use crate::error::Result;
use crate::finding::{Code, Finding, Site};
use crate::flux::ManifestId;
use crate::flux::{Cluster, Id, Marks};
use crate::plan::plan;
use crate::repo::{FileChange, path};
use crate::words::some_of;

const REASONS_SHOWN: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Drift {
    /// By build folder: how each object's list changes.
    pub(crate) lists: HashMap<String, Vec<String>>,
    /// Objects whose failure would block more, with how many it blocks before and after. The worst is first.
    pub(crate) blocking: Vec<(Id, usize, usize)>,
}

impl Locker<'_> {
    pub(crate) fn drift(&self) -> Result<Drift> {
        let today = self.clusters_today()?;
        let mut drift = Drift::default();
        for build in &self.repository.builds {
            let plan = &self.plans[build.cluster];
            for copy in build.copies.clone().map(ManifestId) {
                let object = &today[build.cluster][copy];
                let old = object.depends_on.iter().map(|entry| entry.target.path()).collect_vec();
                let new = plan
                    .list(copy)
                    .iter()
                    .map(|edge| plan.target(&object.id, *edge).path())
                    .collect_vec();
                let only_in = |verb, list: &[String], other: &[String]| {
                    let other: HashSet<_> = other.iter().collect();
                    let names = some_of(list.iter().filter(|name| !other.contains(name)));
                    (!names.is_empty()).then(|| format!("{verb} {names}"))
                };
                let parts = [
                    only_in("now waits for", &new, &old),
                    only_in("no longer waits for", &old, &new),
                ]
                .into_iter()
                .flatten()
                .join(", and ");
                let lines =
                    drift.lists.entry(build.output.folder.clone().unwrap_or_default()).or_default();
                lines.extend((!parts.is_empty()).then(|| format!("{} {parts}", object.id)));
            }
        }
        for (before, after) in
            plan(&Config::default(), &today, &mut Vec::new()).iter().zip(self.plans)
        {
            let counts = after.objects().map(|(node, object)| {
                (object.id.clone(), before.model.blocks(node), after.model.blocks(node))
            });
            drift.blocking.extend(counts.filter(|(_, before, after)| after > before));
        }
        drift.lists.values_mut().for_each(|lines| *lines = lines.drain(..).unique().collect());
        drift.blocking = drift
            .blocking
            .into_iter()
            .sorted_by_key(|(_, before, after)| std::cmp::Reverse(after - before))
            .unique_by(|(id, ..)| id.clone())
            .collect();
        Ok(drift)
    }

    /// The clusters with no waves, and the lists that the locks on disk give them.
    fn clusters_today(&self) -> Result<Vec<Cluster>> {
        let mut clusters = self.plans.iter().map(|plan| plan.cluster.clone()).collect_vec();
        clusters
            .iter_mut()
            .flat_map(|cluster| &mut cluster.objects)
            .for_each(|object| object.marks = Marks::default());
        let locked = self
            .traces
            .locks
            .keys()
            .filter_map(|folder| self.users.get(folder.as_str()))
            .flatten()
            .copied()
            .unique()
            .collect_vec();
        // A stale generated file can fail to build; its objects then count as they are written.
        for (index, output) in locked.iter().zip(self.repository.rebuild(&locked, self.on_disk)?) {
            let build = &self.repository.builds[*index];
            let manifests = output.into_iter().flat_map(|output| output.manifests);
            let mut lists: HashMap<_, _> = manifests
                .map(|manifest| (manifest.object.id, manifest.object.depends_on))
                .collect();
            for object in &mut clusters[build.cluster].objects[build.copies.clone()] {
                if let Some(list) = lists.remove(&object.id) {
                    object.depends_on = list;
                }
            }
        }
        Ok(clusters)
    }
}

impl Drift {
    /// `stale-lock`, once for each folder.
    pub(crate) fn stale(&self, changes: &[FileChange]) -> Vec<Finding> {
        let by_folder = changes.iter().into_group_map_by(|change| path::parent(&change.path));
        let finding = |(folder, changes): (&str, Vec<&FileChange>)| {
            let state = match (&changes[0].before, &changes[0].after) {
                (None, _) => "is missing",
                (_, None) => "is no longer needed",
                _ => "is out of date",
            };
            let mut reasons = self.lists.get(folder).cloned().unwrap_or_default();
            let has_reasons = !reasons.is_empty();
            let edited = changes.iter().filter(|change| {
                !has_reasons || path::name(&change.path) != super::file::LOCK_NAME
            });
            reasons.extend(edited.flat_map(|change| changed_lines(change)));
            let more = if reasons.len() > REASONS_SHOWN { "\n..." } else { "" };
            let message = format!(
                "{} {state}{}{more}",
                changes[0].path,
                reasons.iter().take(REASONS_SHOWN).map(|reason| format!("\n{reason}")).join("")
            );
            Finding::new(Code::StaleLock, message, "run `syncwaves lock` and commit the result")
                .at(&Site::in_file(&changes[0].path))
        };
        by_folder.into_iter().sorted_by_key(|(folder, _)| *folder).map(finding).collect()
    }
}

fn changed_lines(change: &FileChange) -> Vec<String> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else { return Vec::new() };
    let [before, after] = [before, after].map(|text| text.lines().map(str::trim).collect_vec());
    let diff = TextDiff::from_slices(&before, &after);
    let lines = diff
        .iter_all_changes()
        .filter(|line| line.tag() != ChangeTag::Equal && !line.value().starts_with("# checksum"));
    let verb = |tag| if tag == ChangeTag::Insert { "lacks" } else { "should lose" };
    lines
        .map(|line| format!("{} {} `{}`", path::name(&change.path), verb(line.tag()), line.value()))
        .collect()
}
