//! How the wanted order differs from the one that Flux gets today.

use std::collections::{BTreeSet, HashMap};

use flux_render::{Rendering, path};
use itertools::Itertools;

use super::format::LOCK_NAME;
use crate::edit::FileChange;
use crate::finding::Finding;
use crate::model::{Id, Object, flux_duration};
use crate::plan::Plan;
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

impl Drift {
    /// `wanted` are the plans of the clusters of `rendering`.
    pub(crate) fn between(today: &[Plan<'_>], wanted: &[Plan<'_>], rendering: &Rendering) -> Self {
        let [old, new] = [PlanView::of(today), PlanView::of(wanted)];
        let changes = diff::between(&old, &new);
        let changes = changes.iter().filter_map(|change| {
            Some(((change.subject.cluster.as_deref()?, &change.subject.id), describe(change)?))
        });
        let (changes, mut drift): (HashMap<_, _>, _) = (changes.collect(), Self::default());
        for build in &rendering.builds {
            let order = &wanted[build.cluster.0].order;
            let today = today
                .iter()
                .map(|own| &own.order)
                .find(|own| own.cluster.name() == order.cluster.name());
            let cluster = rendering.clusters[build.cluster.0].name.to_string();
            let own = drift.by_folder.entry(build.folder.clone().unwrap_or_default()).or_default();
            for (manifest, Object { id, .. }) in order.cluster.manifests_of(build.id) {
                let before =
                    today.and_then(|own| own.object(own.nodes.find(id)?)?.kustomization.as_ref());
                let before = before.and_then(|spec| spec.written_timeout.seconds());
                let timeout = order
                    .timeouts
                    .get(&order.node_of(manifest))
                    .filter(|own| Some(**own) != before);
                let timeout =
                    timeout.map(|own| format!("gets a `timeout` of {}", flux_duration(*own)));
                let words =
                    changes.get(&(&*cluster, id)).into_iter().chain(&timeout).join(", and ");
                own.extend((!words.is_empty()).then(|| (id.clone(), words)));
            }
        }
        let blockers = diff::blockers(&old, &new).into_iter();
        drift.blockers = blockers.unique_by(|blocker| blocker.subject.id.clone()).collect();
        drift
    }

    pub(crate) fn stale(&self, changes: &[FileChange]) -> Vec<Finding> {
        stale_lock::check(changes, |FileChange { path, .. }| {
            let own =
                self.by_folder.get(path::parent(path)).filter(|_| path::name(path) == LOCK_NAME);
            own.into_iter().flatten().map(|(id, change)| format!("{id} {change}")).collect()
        })
    }
}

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
