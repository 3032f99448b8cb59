//! Folders that need a lock, and that a cluster outside this run builds, or may.

use std::collections::BTreeSet;

use flux_render::path;

use super::prelude::*;

pub(crate) const LIST_EVERY_CLUSTER: &str =
    "list every cluster under `spec.clusters` in syncwaves.yaml";

pub(crate) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let Some(rendering) = evidence.rendering else { return Vec::new() };
    let builds = rendering
        .builds
        .iter()
        .filter(|build| evidence.plans[build.cluster.0].order.rewrites_any_of(build.id));
    let folders: BTreeSet<_> = builds.filter_map(|build| build.folder.as_deref()).collect();
    if folders.is_empty() {
        return Vec::new();
    }
    let outside = rendering.outside();
    let mut findings = Vec::new();
    let shared = folders
        .into_iter()
        .filter_map(|folder| outside.folders.get_key_value(folder))
        .collect_vec();
    if let Some((_, site)) = shared.first() {
        let message = format!(
            "a Kustomization that was not read also builds {} that a lock would change\n{}",
            count(shared.len(), "folder"),
            some_of(shared.iter().map(|(folder, _)| path::show(folder))),
        );
        let help = format!("{LIST_EVERY_CLUSTER}; if this one is unused, ignore `unread-cluster`");
        findings.push(
            Finding::new(Code::UnreadCluster, message, help)
                .at(site)
                .made_of(shared.iter().map(|(folder, _)| folder.to_string())),
        );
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
