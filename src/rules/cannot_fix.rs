//! What `fix` leaves unwritten. It is an error for the waves, and a warning for a need.

use std::mem::discriminant;

use indexmap::IndexMap;

use super::need_groups::free_an_operator;
use super::obstacles::explain;
use super::prelude::*;
use super::unwritable::{self, Cause, Unwritten, listed};
use crate::needs::Verdict;
use crate::order::{Obstacle, Refusal};

/// `plans` are those of the clusters after `fix`. A cluster that `fix` refused has None.
pub(crate) fn check(plans: &[Option<&Plan<'_>>], unwritten: &[Unwritten]) -> Vec<Finding> {
    let missed =
        unwritten.iter().filter(|own| plans[own.cluster].is_some_and(|plan| own.is_missed(plan)));
    let finding = |waits: Vec<&Unwritten>| {
        let mut finding = unwritable::finding(Code::CannotFix, &waits);
        if matches!(
            waits[0].cause,
            Cause::Unfit(_) | Cause::NoHome | Cause::OtherCopy { .. } | Cause::DropsForSome
        ) {
            finding.help +=
                "; or `syncwaves lock` can order these without touching their manifests";
        }
        finding.severity(if waits[0].wait.reason.is_inferred() {
            Severity::Warning
        } else {
            Severity::Error
        })
    };
    unwritable::by_cause(missed).map(finding).collect()
}

/// The needs for which no wait is safe: one finding for each sort of obstacle, by provider.
pub(crate) fn unsafe_needs(plans: &[Option<&Plan<'_>>]) -> Vec<Finding> {
    let mut groups = IndexMap::<_, IndexMap<_, Vec<_>>>::new();
    for plan in plans.iter().flatten() {
        let order = &plan.order;
        let is_left = |refusal: &&Refusal| {
            matches!(refusal.reason, Reason::Need(_))
                && refusal.obstacle.0 != Obstacle::Forbidden
                && plan.needs.iter().any(|need| {
                    need.verdict == Verdict::Unordered
                        && refusal.is_for(need.blocked, &need.requirement)
                })
        };
        for refusal in order.refusals.iter().filter(is_left) {
            let by_provider = groups.entry(discriminant(&refusal.obstacle.0)).or_default();
            by_provider.entry(order.id(refusal.earlier)).or_default().push((*plan, refusal));
        }
    }
    groups.values().map(unsafe_finding).collect()
}

fn unsafe_finding(by_provider: &IndexMap<&Id, Vec<(&Plan<'_>, &Refusal)>>) -> Finding {
    let waiting = |refusals: &[(&Plan<'_>, &Refusal)]| {
        refusals
            .iter()
            .map(|(plan, refusal)| plan.order.id(refusal.later).path())
            .unique()
            .collect_vec()
    };
    let lines = by_provider
        .iter()
        .map(|(provider, refusals)| format!("after {provider}: {}", some_of(waiting(refusals))));
    let all = by_provider.values().flat_map(|refusals| waiting(refusals)).unique().count();
    let (Plan { order, .. }, first) = by_provider[0][0];
    let (cause, help) = explain(order, first.obstacle);
    let moves = by_provider.values().flatten().find_map(|(plan, refusal)| {
        let mut needs = plan.needs.iter();
        free_an_operator(plan, needs.find(|need| refusal.is_for(need.blocked, &need.requirement))?)
    });
    let help = format!("{help}{}", moves.unwrap_or_default());
    let message = format!(
        "cannot order the needs of {} safely{}\nfor example, {cause}",
        count(all, "object"),
        listed(lines)
    );
    let objects = by_provider.values().flatten().map(|(plan, own)| plan.order.id(own.later));
    let finding = Finding::new(Code::CannotFix, message, help)
        .on_any(order.object(first.later))
        .involving(objects);
    finding.severity(Severity::Warning)
}
