//! Folders that need a lock, and that a cluster outside this run builds, or may.

use std::collections::BTreeSet;

use flux_render::{Build, path};

use super::prelude::*;

pub(crate) const LIST_EVERY_CLUSTER: &str =
    "list every cluster under `spec.clusters` in syncwaves.yaml";

pub(crate) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let Some(rendering) = evidence.rendering else { return Vec::new() };
    let order_of = |build: &Build| &evidence.plans[build.cluster.0].order;
    let builds = rendering.builds.iter().filter(|build| order_of(build).rewrites_any_of(build.id));
    let folders: BTreeSet<_> = builds.filter_map(|build| build.folder.as_deref()).collect();
    if folders.is_empty() {
        return Vec::new();
    }
    let outside = rendering.outside();
    let mut findings = Vec::new();
    let shared = folders.into_iter().filter(|folder| outside.folders.contains_key(*folder));
    if let shared @ [first, ..] = &shared.collect_vec()[..] {
        let message = format!(
            "a Kustomization that was not read also builds {} that a lock would change\n{}",
            count(shared.len(), "folder"),
            some_of(shared.iter().map(|folder| path::show(folder))),
        );
        let help = format!("{LIST_EVERY_CLUSTER}; if this one is unused, ignore `unread-cluster`");
        let site = &outside.folders[*first];
        findings.push(Finding::new(Code::UnreadCluster, message, help).at(site).made_of(shared));
    }
    if let Some((path, cause)) = outside.unreadable.first() {
        let message = format!(
            "{} may hold a cluster that a lock would reach\n{cause}",
            some_of(outside.unreadable.iter().map(|(path, _)| path)),
        );
        let help = "make it readable; if it holds no cluster, ignore `unread-cluster`";
        findings.push(Finding::new(Code::UnreadCluster, message, help).at(&Site::in_file(path)));
    }
    findings
}
