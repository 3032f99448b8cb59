//! A Kustomization applies no commit while its health check runs, by default for nearly its whole
//! interval. So a check that we add comes with a `timeout`.

use super::Order;
use super::graph::{Event, NodeId};
use crate::model::{Kind, Readiness, Release, Setting};

/// For the chart to be fetched, and for the check to notice the end.
const MARGIN: u64 = 60;
/// For a hand-written check on a workload: what Kubernetes gives a rollout.
const ROLLOUT: u64 = 10 * 60;
/// The longest pause after a failed health check that a new cluster can bear.
pub(crate) const MAX_RETRY: u64 = 15 * 60;

/// The seconds that `node` has to be given, unless it gains no check or has enough of its own.
pub(crate) fn needed(order: &Order<'_>, node: NodeId) -> Option<u64> {
    let mut added = order.added_health_checks(node).peekable();
    let object = added.peek().and(order.object(node))?;
    let spec = object.kustomization.as_ref()?;
    if spec.written_timeout != Setting::Unset
        && !added.any(|check| is_too_short(order, node, check.to))
    {
        return None;
    }
    // A release may first have to wait for others, which is no fault.
    let cost = |event| match event {
        Event::Start(other) if other != node && order.dependencies(other).next().is_some() => {
            order.cluster.controllers.poll_seconds(order.id(other).kind)
        }
        Event::Start(_) => 0,
        Event::Ready(other) => of_release(order, node, other),
    };
    let releases = order.graph.longest_between(Event::Start(node), Event::Ready(node), cost);
    let checks_workloads = object.readiness == Readiness::Children
        || spec.health_checks.iter().any(|own| own.check.target().is_none());
    Some(releases.max(if checks_workloads { ROLLOUT } else { 0 }) + MARGIN)
}

/// Whether the written `timeout` of `node` could end a check on `release` before the install does.
pub(super) fn is_too_short(order: &Order<'_>, node: NodeId, release: NodeId) -> bool {
    let written = order.object(node).and_then(|object| object.kustomization.as_ref());
    written.is_some_and(|spec| {
        matches!(spec.written_timeout, Setting::Seconds(own) if own < of_release(order, node, release))
    })
}

/// Whether `release` can outlast any check by `node`, which would then not look again for long.
pub(super) fn outlasts_any_check(order: &Order<'_>, node: NodeId, release: NodeId) -> bool {
    let by_default = order.cluster.controllers.of(Kind::HelmRelease).retries_on_failure;
    retries_slowly(order, node)
        && spec_of(order, release).is_some_and(|own| own.retries_without_end.unwrap_or(by_default))
}

/// One attempt is enough where a failed check is soon repeated.
fn of_release(order: &Order<'_>, checker: NodeId, release: NodeId) -> u64 {
    spec_of(order, release).map_or(0, |release| match retries_slowly(order, checker) {
        true => release.timeout_with_retries,
        false => release.timeout,
    })
}

/// A Kustomization with no `retryInterval` gets a short one together with its check.
fn retries_slowly(order: &Order<'_>, node: NodeId) -> bool {
    let spec = order.object(node).and_then(|object| object.kustomization.as_ref());
    spec.and_then(|spec| spec.retry_interval.seconds()).is_some_and(|pause| pause > MAX_RETRY)
}

fn spec_of<'o>(order: &'o Order<'_>, release: NodeId) -> Option<&'o Release> {
    order.object(release)?.release.as_deref()
}
