//! A Kustomization that times out stays failed until its next try, and so do its dependents.

use std::collections::HashSet;

use super::prelude::*;
use crate::model::Readiness;
use crate::order::timeouts::MAX_RETRY;

pub(super) fn check(order: &Order<'_>) -> Option<Finding> {
    let depended_on: HashSet<_> = order.all_dependencies().map(|(_, _, wait)| wait.to).collect();
    let slow = order.objects().filter_map(|(node, object)| {
        let spec = object.kustomization.as_ref()?;
        let pause =
            spec.retry_interval.seconds().or(spec.interval).filter(|pause| *pause > MAX_RETRY)?;
        let can_time_out = object.readiness != Readiness::Applied
            || order.added_health_checks(node).next().is_some();
        (can_time_out && depended_on.contains(&node)).then_some((object, pause))
    });
    let slow = slow.collect_vec();
    let message = format!(
        "{} that others wait for would retry a failed health check only after up to {}\n{}",
        count(slow.len(), "Kustomization"),
        duration(slow.iter().map(|(_, pause)| *pause).max()?),
        some_of(slow.iter().map(|(object, _)| object.id.path())),
    );
    let finding = Finding::new(Code::SlowRetry, message, "set `retryInterval` to a minute or two");
    let parts = slow.iter().map(|(object, _)| object.id.to_string());
    Some(finding.on(slow[0].0).made_of(parts).involving(slow.iter().map(|(object, _)| &object.id)))
}
