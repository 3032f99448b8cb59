//! Releases whose upgrades `gate: commit` cannot order: one finding for each cause.

use std::collections::{HashMap, HashSet};

use flux_render::manifest::{Header, SourceRef};

use super::obstacles::explain;
use super::prelude::*;
use crate::config::Gate;
use crate::model::{ChartSource, Readiness, WrittenCheck};
use crate::order::Refusal;

/// Causes, each with its way out.
const IN_GIT: (&str, &str) = (
    "a release upgrades as soon as its chart in Git or in a bucket changes, and no Kustomization can hold that back",
    "publish the chart, and name its version in the release; or commit changes to charts one wave at a time",
);
const APPLIED_APART: (&str, &str) = (
    "the source that names a chart's version and its release are applied by different Kustomizations",
    "apply each OCIRepository or HelmChart with its release, from a Kustomization with `wait: true`",
);
const NOT_AWAITED: (&str, &str) = (
    "a release stays Ready until its new tag is pulled, and nothing waits for that",
    "set `wait: true` on its Kustomization, or list its OCIRepository or HelmChart in `healthChecks`",
);

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    if order.config.spec.gate != Some(Gate::Commit) {
        return Vec::new();
    }
    if order.cluster.is_stream() {
        let message =
            "`gate: commit` needs the whole repository, so here it works like `gate: ready`";
        let help = "use `syncwaves fix`, which sees the Kustomizations that apply the releases, or set `gate: ready`";
        return vec![Finding::new(Code::UnorderedUpgrade, message, help)];
    }
    refused(order).into_iter().chain(past_their_kustomizations(order)).collect()
}

fn refused(order: &Order<'_>) -> Vec<Finding> {
    let refusals = order.refusals.iter().filter(|refusal| refusal.reason == Reason::Upgrade);
    let by_obstacle = refusals.into_group_map_by(|refusal| refusal.obstacle);
    let finding = |(obstacle @ (_, blamed), pairs): (_, Vec<&Refusal>)| {
        let (cause, help) = explain(order, obstacle);
        let later = || pairs.iter().map(|pair| pair.later);
        let [all_later, earlier] =
            [order.names(later()), order.names(pairs.iter().map(|pair| pair.earlier))];
        let message = format!(
            "upgrades cannot be ordered, because {cause}\n{all_later} may upgrade before {earlier}"
        );
        let parts = later().unique().map(|later| format!("{} {cause}", order.id(later)));
        Finding::new(Code::UnorderedUpgrade, message, help)
            .on_any(order.object(blamed))
            .made_of(parts)
            .involving(
                pairs.iter().flat_map(|pair| [pair.later, pair.earlier]).map(|node| order.id(node)),
            )
    };
    by_obstacle.into_iter().sorted_by_key(|(obstacle, _)| *obstacle).map(finding).collect()
}

/// Releases that upgrade when their chart changes, while no Kustomization holds them back or waits for them.
fn past_their_kustomizations(order: &Order<'_>) -> Vec<Finding> {
    let by_name = order.cluster.resources.iter().map(|resource| {
        let Header { kind, namespace, name, .. } = resource.header();
        (SourceRef::new(kind, namespace, name), resource.applier.as_ref())
    });
    let appliers: HashMap<_, _> = by_name.collect();
    let in_waves =
        order.all_dependencies().filter(|(_, _, wait)| wait.reason != Reason::HandWritten);
    let pairs = in_waves.map(|(node, _, wait)| (node, wait.to)).collect_vec();
    let awaited: HashSet<_> = pairs.iter().map(|(_, earlier)| *earlier).collect();

    let fault_of = |node: NodeId| {
        let object = order.object(node)?;
        let source = match object.release.as_ref()?.chart_source.as_ref()? {
            ChartSource::Template(source) if source.kind == "HelmRepository" => return None,
            ChartSource::Template(_) => return Some(IN_GIT),
            ChartSource::Reference(source) => source,
        };
        if *appliers.get(source)? != object.parent.as_ref() {
            return Some(APPLIED_APART);
        }
        let parent = order.object(*order.nodes.appliers(node).first()?)?;
        let is_checked =
            parent.local_health_checks().iter().any(|WrittenCheck { check, .. }| {
                SourceRef::new(&check.kind, &check.namespace, &check.name.value) == *source
            });
        (awaited.contains(&node) && parent.readiness != Readiness::Children && !is_checked)
            .then_some(NOT_AWAITED)
    };
    let releases = pairs.iter().flat_map(|(later, earlier)| [*later, *earlier]).sorted().dedup();
    let by_fault = releases.filter_map(|node| Some((fault_of(node)?, node))).into_group_map();
    let finding = |((cause, help), releases): ((&str, &str), Vec<NodeId>)| {
        let names = order.names(releases.iter().copied());
        let message = format!("upgrades cannot be ordered, because {cause}\n{names}");
        let parts = releases.iter().map(|release| format!("{} {cause}", order.id(*release)));
        let finding = Finding::new(Code::UnorderedUpgrade, message, help);
        let ids = releases.iter().map(|release| order.id(*release));
        finding.on_any(order.object(releases[0])).made_of(parts).involving(ids)
    };
    by_fault.into_iter().sorted().map(finding).collect()
}
