//! Which hand-written entries can go, because a config would generate their order.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::check::{self, Scope};
use crate::config::Config;
use crate::flux::{Cluster, Condition, Dependency, Id, ManifestId};
use crate::plan::{Plan, Reason, plan};

/// A hand-written entry, in one cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Written {
    pub(crate) cluster: usize,
    pub(crate) manifest: ManifestId,
    pub(crate) position: usize,
}

/// Why an entry is not deleted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stay {
    OwnExpression,
    NoTarget,
    NotGenerated,
    /// It causes an error, and `lock` refuses to generate one.
    Faulty,
    NeededByAnother,
    FeedsAnUnreadCluster,
    Patched,
    NotEditable,
}

#[derive(Debug)]
pub(crate) struct Pruning {
    pub(crate) gone: BTreeSet<Written>,
    pub(crate) staying: BTreeMap<Written, Stay>,
}

impl Written {
    pub(crate) fn dependent(self, clusters: &[Cluster]) -> &Id {
        &clusters[self.cluster][self.manifest].id
    }

    pub(crate) fn entry(self, clusters: &[Cluster]) -> &Dependency {
        &clusters[self.cluster][self.manifest].depends_on[self.position]
    }
}

impl Pruning {
    /// Every entry goes, but for those that no config can generate.
    pub(crate) fn of_all_entries(clusters: &[Cluster]) -> Self {
        let mut pruning = Self { gone: BTreeSet::new(), staying: BTreeMap::new() };
        for (cluster, each) in clusters.iter().enumerate() {
            let present: BTreeSet<_> = each.objects.iter().map(|object| &object.id).collect();
            for (manifest, object) in each.manifests() {
                for (position, entry) in object.depends_on.iter().enumerate() {
                    let written = Written { cluster, manifest, position };
                    pruning.gone.insert(written);
                    if entry.condition() == Condition::Custom {
                        pruning.keep([written], Stay::OwnExpression);
                    } else if !present.contains(&entry.target) {
                        pruning.keep([written], Stay::NoTarget);
                    }
                }
            }
        }
        pruning
    }

    /// An entry that stays already keeps its first reason.
    pub(crate) fn keep(&mut self, entries: impl IntoIterator<Item = Written>, reason: Stay) {
        for entry in entries {
            if self.gone.remove(&entry) {
                self.staying.insert(entry, reason);
            }
        }
    }

    /// The clusters without the entries that go.
    pub(crate) fn apply_to(&self, clusters: &[Cluster]) -> Vec<Cluster> {
        let mut pruned = clusters.to_vec();
        // From the back, so that the positions hold.
        for entry in self.gone.iter().rev() {
            pruned[entry.cluster].objects[entry.manifest.0].depends_on.remove(entry.position);
        }
        pruned
    }

    pub(crate) fn keep_what_is_not_generated(&mut self, config: &Config, clusters: &[Cluster]) {
        loop {
            let pruned = self.apply_to(clusters);
            let missed = self.missed(config, clusters, &plan(config, &pruned, &mut Vec::new()));
            if missed.is_empty() {
                return;
            }
            for (entry, reason) in missed {
                self.keep([entry], reason);
            }
        }
    }

    /// The entries that cannot go after all, given the `plans` of the clusters without them.
    pub(super) fn missed(
        &self,
        config: &Config,
        clusters: &[Cluster],
        plans: &[Plan<'_>],
    ) -> Vec<(Written, Stay)> {
        let mut missed = Vec::new();
        for (cluster, entries) in &self.gone.iter().copied().chunk_by(|entry| entry.cluster) {
            let plan = &plans[cluster];
            let generated = plan.dependency_model(|edge| {
                edge.reason != Reason::HandWritten && edge.condition != Condition::Custom
            });
            // A fault does not stop a lock as long as hand-written entries cause it.
            let faults = check::cluster(config, plan, Scope::Faults).into_iter();
            let faults = faults.filter(|finding| finding.is_error() && !finding.preexisting);
            let blamed = faults.flat_map(|finding| finding.awaited);
            let blamed = blamed.filter_map(|id| plan.nodes.find(&id)).unique().collect_vec();
            for written in entries {
                let dependent = plan.node_of(written.manifest);
                let Some(target) = plan.nodes.find(&written.entry(clusters).target) else {
                    continue;
                };
                if !generated.orders(dependent, target) {
                    missed.push((written, Stay::NotGenerated));
                } else if blamed.iter().any(|it| *it == target || generated.orders(target, *it)) {
                    missed.push((written, Stay::Faulty));
                }
            }
        }
        missed
    }
}
