//! How the plan differs from the order that the repository gives today, with its old locks.

use std::collections::{BTreeSet, HashMap};

use flux_render::path;
use itertools::Itertools;

use super::format::LOCK_NAME;
use super::locker::Locker;
use crate::config::Config;
use crate::edit::FileChange;
use crate::error::Result;
use crate::finding::Finding;
use crate::model::{Annotations, Cluster, Id, Object, Timeout, flux_duration, objects_among};
use crate::plan::plan;
use crate::rules::stale_lock;
use crate::view::PlanView;
use crate::view::diff::{self, Blocker, Change, WaitKey};
use crate::words::some_of;

#[derive(Debug, Default)]
pub(crate) struct Drift {
    /// By build folder: each object whose waits change, with the words that follow its name.
    pub(crate) by_folder: HashMap<String, BTreeSet<(Id, String)>>,
    /// The worst is first.
    pub(crate) blockers: Vec<Blocker>,
}

impl Locker<'_> {
    pub(crate) fn drift(&self) -> Result<Drift> {
        let clusters_today = self.clusters_today()?;
        let today = PlanView::of(&plan(&Config::default(), &clusters_today));
        let planned = PlanView::of(self.evidence.plans);
        let changes = diff::between(&today, &planned);
        let changes: HashMap<_, _> = changes
            .iter()
            .filter_map(|change| {
                Some(((change.subject.cluster.as_deref()?, &change.subject.id), describe(change)?))
            })
            .collect();
        let mut drift = Drift::default();
        for build in &self.rendering.builds {
            let cluster = self.rendering.clusters[build.cluster.0].name.to_string();
            let order = self.order_of(build);
            let own = drift.by_folder.entry(build.folder.clone().unwrap_or_default()).or_default();
            for (manifest, object) in order.cluster.manifests_of(build.id) {
                let today = clusters_today[build.cluster.0][manifest].kustomization.as_ref();
                let timeout = order.timeouts.get(&order.node_of(manifest)).copied();
                let is_new = |seconds: &u64| {
                    today.is_some_and(|spec| spec.written_timeout != Timeout::Seconds(*seconds))
                };
                let timeout = timeout.filter(is_new).map(flux_duration);
                let timeout = timeout.map(|timeout| format!("gets a `timeout` of {timeout}"));
                let words = changes
                    .get(&(&*cluster, &object.id))
                    .into_iter()
                    .chain(&timeout)
                    .join(", and ");
                own.extend((!words.is_empty()).then(|| (object.id.clone(), words)));
            }
        }
        let blockers = diff::blockers(&today, &planned).into_iter();
        drift.blockers = blockers.unique_by(|blocker| blocker.subject.id.clone()).collect();
        Ok(drift)
    }

    /// The clusters with no waves, and what the locks on disk give them.
    fn clusters_today(&self) -> Result<Vec<Cluster>> {
        let mut clusters =
            self.evidence.plans.iter().map(|plan| plan.order.cluster.clone()).collect_vec();
        for object in clusters.iter_mut().flat_map(|cluster| &mut cluster.objects) {
            object.annotations = Annotations::default();
        }
        let locked = self.on_disk.locks.keys().flat_map(|folder| self.builds_served(folder));
        let locked = locked.copied().unique_by(|build| build.id).collect_vec();
        for (build, rebuilt) in
            locked.iter().zip(self.rendering.rebuild(&locked, &self.work_tree.snapshot)?)
        {
            // A stale generated file can fail to build; its objects then count as they are written.
            let locked = objects_among(&rebuilt.unwrap_or_default(), &[]).into_iter();
            let mut locked: HashMap<_, _> =
                locked.map(|object| (object.id.clone(), object)).collect();
            for (manifest, object) in self.order_of(build).cluster.manifests_of(build.id) {
                if let Some(Object { depends_on, readiness, kustomization, .. }) =
                    locked.remove(&object.id)
                {
                    let today = &mut clusters[build.cluster.0].objects[manifest.0];
                    (today.depends_on, today.readiness) = (depends_on, readiness);
                    today.kustomization = kustomization;
                }
            }
        }
        Ok(clusters)
    }
}

/// The waves of today are not known, so only waits count.
fn describe(change: &Change) -> Option<String> {
    let targets = |waits: &[WaitKey], is_health_check| -> BTreeSet<Id> {
        let waits = waits.iter().filter(|wait| wait.is_health_check == is_health_check);
        waits.map(|wait| wait.target.clone()).collect()
    };
    let (gained, lost) = (&change.now_waits_for, &change.no_longer_waits_for);
    let (new, old) = (targets(gained, false), targets(lost, false));
    let parts = [
        ("now waits for", some_of(new.difference(&old).map(Id::path))),
        ("no longer waits for", some_of(old.difference(&new).map(Id::path))),
        ("changes its gate on", some_of(new.intersection(&old).map(Id::path))),
        ("gains in its `healthChecks`", targets(gained, true).iter().join(", ")),
        ("loses from its `healthChecks`", targets(lost, true).iter().join(", ")),
    ];
    let parts = parts.iter().filter(|(_, names)| !names.is_empty());
    Some(parts.map(|(verb, names)| format!("{verb} {names}")).join(", and "))
        .filter(|text| !text.is_empty())
}

impl Drift {
    pub(crate) fn stale(&self, changes: &[FileChange]) -> Vec<Finding> {
        stale_lock::check(changes, |FileChange { path, .. }| {
            let own =
                self.by_folder.get(path::parent(path)).filter(|_| path::name(path) == LOCK_NAME);
            own.into_iter().flatten().map(|(id, change)| format!("{id} {change}")).collect()
        })
    }
}
