//! How the plan differs from the order that the repository gives today, with its old locks.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use similar::{ChangeTag, TextDiff};

use super::Locker;
use super::format::LOCK_NAME;
use crate::config::Config;
use crate::error::Result;
use crate::finding::{Code, Finding, Site};
use crate::flux::{Cluster, HealthCheck, Id, ManifestId, Marks, Object};
use crate::plan::{Plan, plan};
use crate::repo::{FileChange, path};
use crate::words::some_of;

const REASONS_SHOWN: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Drift {
    /// By build folder: how each object's order changes.
    pub(crate) lists: HashMap<String, Vec<String>>,
    /// The worst is first.
    pub(crate) blockers: Vec<Blocker>,
}

/// An object whose failure would block more than it does today.
#[derive(Debug)]
pub(crate) struct Blocker {
    pub(crate) id: Id,
    pub(crate) before: usize,
    pub(crate) after: usize,
}

impl Locker<'_> {
    pub(crate) fn drift(&self) -> Result<Drift> {
        let today = self.clusters_today()?;
        let mut drift = Drift::default();
        for build in &self.repository.builds {
            let (plan, today) = (build.cluster.of(self.plans), build.cluster.of(&today));
            let lines =
                drift.lists.entry(build.output.folder.clone().unwrap_or_default()).or_default();
            lines.extend(build.manifests().filter_map(|(id, _)| change_of(&today[id], plan, id)));
        }
        for lines in drift.lists.values_mut() {
            *lines = lines.drain(..).unique().collect();
        }
        let mut blockers = Vec::new();
        for (old, new) in plan(&Config::default(), &today, &mut Vec::new()).iter().zip(self.plans) {
            for (node, object) in new.objects() {
                let (before, after) = (old.blocks(node), new.blocks(node));
                blockers.extend((after > before).then(|| Blocker {
                    id: object.id.clone(),
                    before,
                    after,
                }));
            }
        }
        blockers.sort_by_key(|it| Reverse(it.after - it.before));
        drift.blockers = blockers.into_iter().unique_by(|it| it.id.clone()).collect();
        Ok(drift)
    }

    /// The clusters with no waves, and what the locks on disk give them.
    fn clusters_today(&self) -> Result<Vec<Cluster>> {
        let mut clusters = self.plans.iter().map(|plan| plan.cluster.clone()).collect_vec();
        for object in clusters.iter_mut().flat_map(|cluster| &mut cluster.objects) {
            object.marks = Marks::default();
        }
        let locked = self.present.locks.keys().flat_map(|folder| self.builds_served(folder));
        let locked = locked.copied().unique_by(|build| build.id).collect_vec();
        for (build, output) in
            locked.iter().zip(self.repository.rebuild(&locked, &self.work_tree.snapshot)?)
        {
            // A stale generated file can fail to build; its objects then count as they are written.
            let Ok(output) = output else { continue };
            let by_id: HashMap<_, _> =
                output.manifests.iter().map(|it| (&it.object.id, &it.object)).collect();
            for (id, manifest) in build.manifests() {
                if let Some(locked) = by_id.get(&manifest.object.id) {
                    let object = &mut build.cluster.of_mut(&mut clusters).objects[id.0];
                    object.depends_on = locked.depends_on.clone();
                    object.readiness = locked.readiness;
                    object.kustomization = locked.kustomization.clone();
                }
            }
        }
        Ok(clusters)
    }
}

fn change_of(today: &Object, plan: &Plan<'_>, manifest: ManifestId) -> Option<String> {
    let old = today.depends_on.iter().map(|it| (it.target.path(), it.condition())).collect_vec();
    let new = plan.list(manifest).iter();
    let new = new.map(|edge| (plan.target(&today.id, *edge).path(), edge.condition)).collect_vec();
    let [old_by_name, new_by_name] =
        [&old, &new].map(|list| list.iter().cloned().collect::<HashMap<_, _>>());
    let regated: HashSet<_> = new
        .iter()
        .filter(|(name, it)| old_by_name.get(name).is_some_and(|old| old != it))
        .collect();
    let checked: HashSet<_> =
        today.local_health_checks().iter().filter_map(HealthCheck::target).collect();
    let added_checks =
        plan.additions.health_checks(plan.node_of(manifest)).map(|(it, _)| plan.id(it));
    let own_checks =
        plan.cluster[manifest].local_health_checks().iter().filter_map(HealthCheck::target);
    let planned_checks: HashSet<_> = own_checks.chain(added_checks.cloned()).collect();
    let parts = [
        (
            "now waits for",
            some_of(new.iter().map(|(it, _)| it).filter(|it| !old_by_name.contains_key(*it))),
        ),
        (
            "no longer waits for",
            some_of(old.iter().map(|(it, _)| it).filter(|it| !new_by_name.contains_key(*it))),
        ),
        (
            "changes its gate on",
            some_of(new.iter().filter(|it| regated.contains(it)).map(|(it, _)| it)),
        ),
        ("gains in its `healthChecks`", planned_checks.difference(&checked).sorted().join(", ")),
        ("loses from its `healthChecks`", checked.difference(&planned_checks).sorted().join(", ")),
    ];
    let parts = parts.iter().filter(|(_, names)| !names.is_empty());
    let text = parts.map(|(verb, names)| format!("{verb} {names}")).join(", and ");
    (!text.is_empty()).then(|| format!("{} {text}", today.id))
}

impl Drift {
    /// `stale-lock`, once for each folder.
    pub(crate) fn stale(&self, changes: &[FileChange]) -> Vec<Finding> {
        let by_folder = changes.iter().into_group_map_by(|change| path::parent(&change.path));
        let folders = by_folder.into_iter().sorted_by_key(|(folder, _)| *folder);
        folders.map(|(folder, changes)| self.stale_folder(folder, &changes)).collect()
    }

    fn stale_folder(&self, folder: &str, changes: &[&FileChange]) -> Finding {
        let first = changes[0];
        let state = match (&first.before, &first.after) {
            (None, _) => "is missing",
            (_, None) => "is no longer needed",
            _ => "is out of date",
        };
        let mut reasons = self.lists.get(folder).cloned().unwrap_or_default();
        let is_explained =
            |change: &FileChange| !reasons.is_empty() && path::name(&change.path) == LOCK_NAME;
        let unexplained = changes.iter().filter(|change| !is_explained(change));
        reasons.extend(unexplained.flat_map(|change| changed_lines(change)).collect_vec());
        let shown = reasons.iter().take(REASONS_SHOWN).map(|reason| format!("\n{reason}")).join("");
        let more = if reasons.len() > REASONS_SHOWN { "\n..." } else { "" };
        let message = format!("{} {state}{shown}{more}", first.path);
        Finding::new(Code::StaleLock, message, "run `syncwaves lock` and commit the result")
            .at(&Site::in_file(&first.path))
    }
}

fn changed_lines(change: &FileChange) -> Vec<String> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else { return Vec::new() };
    let [before, after] = [before, after].map(|text| {
        let is_checksum =
            |line: &&str| line.starts_with("# checksum") || line.starts_with("patch: |");
        text.lines().map(str::trim).filter(|line| !is_checksum(line)).collect_vec()
    });
    let mut lines = Vec::new();
    for line in TextDiff::from_slices(&before, &after).iter_all_changes() {
        let verb = match line.tag() {
            ChangeTag::Insert => "lacks",
            ChangeTag::Delete => "should lose",
            ChangeTag::Equal => continue,
        };
        lines.push(format!("{} {verb} `{}`", path::name(&change.path), line.value()));
    }
    lines
}
