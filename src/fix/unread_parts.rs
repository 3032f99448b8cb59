//! Marked lines whose reason this run could not see. They stay while their target exists, so that a
//! run which reads less does not undo one that read more.

use std::collections::HashSet;
use std::sync::Arc;

use super::document::{Access, BuiltCopy, Document};
use super::manifest_edit::{WITH_CHARTS, reason_for};
use crate::model::{Field, Id, Unread, UnreadPart};
use crate::needs::Need;
use crate::order::{Event, Order, Reason};
use crate::plan::Plan;

/// How the mark of a need begins.
const OF_A_NEED: &str = "for ";

/// A marked item that the plan does not have.
struct Unplanned<'a> {
    position: usize,
    target: Id,
    reason: &'a str,
}

/// Says whether any document now keeps more.
pub(super) fn keep_what_rests_on_gaps(documents: &mut [Document<'_>], plans: &[Plan<'_>]) -> bool {
    let count =
        |documents: &[Document<'_>]| documents.iter().map(|own| own.kept.len()).sum::<usize>();
    let (before, mut awaited) = (count(documents), HashSet::new());
    for document in documents.iter_mut().filter(|document| document.access == Access::Open) {
        let living = document.living_marks(plans);
        for copy in &document.copies {
            let plan = &plans[copy.cluster];
            for field in Field::ALL {
                for line in unplanned(copy, field, plans) {
                    let is_unseen = may_rest_on_a_chart(copy, &line, &plan.order)
                        || field == Field::DependsOn && may_rest_on_a_build(copy, &line, plan);
                    if is_unseen
                        && line.reason.starts_with(OF_A_NEED)
                        && living.contains(&(field, line.position))
                    {
                        document.kept.insert((field, line.position));
                        awaited.insert((copy.cluster, line.target));
                    }
                }
            }
        }
    }
    // Such an entry may mean nothing without the health checks of its target.
    for document in documents.iter_mut().filter(|document| document.access == Access::Open) {
        for copy in &document.copies {
            let (order, id) = (&plans[copy.cluster].order, &copy.as_written.id);
            if awaited.contains(&(copy.cluster, id.clone())) {
                let checks = unplanned(copy, Field::HealthChecks, plans).filter(|check| {
                    order.nodes.find_present(&check.target).is_some()
                        || has_an_unread_part(id, order)
                });
                document.kept.extend(checks.map(|check| (Field::HealthChecks, check.position)));
            }
        }
    }
    count(documents) > before
}

fn unplanned<'a>(
    copy: &BuiltCopy<'a>,
    field: Field,
    plans: &[Plan<'_>],
) -> impl Iterator<Item = Unplanned<'a>> + use<'a> {
    let (order, node, _) = copy.planned(plans);
    let waits = order.list(copy.manifest).iter().chain(order.health_checks(node));
    let planned: HashSet<_> =
        waits.filter(|wait| wait.field == field).map(|wait| order.id(wait.to).clone()).collect();
    copy.as_written.waits_in_file().filter_map(move |(own_field, item, target)| {
        let target = target.filter(|target| own_field == field && !planned.contains(target))?;
        Some(Unplanned { position: item.position, target, reason: item.mark.as_deref()? })
    })
}

/// Either what has the need was not read, or it still has the need and the provider was not read.
fn may_rest_on_a_build(copy: &BuiltCopy<'_>, entry: &Unplanned<'_>, plan: &Plan<'_>) -> bool {
    let order = &plan.order;
    let is_still_open = |need: &Need<'_>| {
        need.blocked.map(Event::node) == Some(order.node_of(copy.manifest))
            && !need.verdict.is_met()
            && reason_for(&Reason::Need(Arc::new(need.requirement.whole())))
                == entry.reason.trim_end_matches(WITH_CHARTS)
    };
    has_an_unread_part(&copy.as_written.id, order)
        || has_an_unread_part(&entry.target, order) && plan.needs.iter().any(is_still_open)
}

/// Most runs download no chart, so for those it takes a mark that says that its own run did.
fn may_rest_on_a_chart(copy: &BuiltCopy<'_>, line: &Unplanned<'_>, order: &Order<'_>) -> bool {
    let is_at_an_end = |release: &Id| {
        let parents = order.nodes.find(release).map(|node| order.nodes.appliers(node));
        let mut around = parents.into_iter().flatten().map(|node| order.id(node)).chain([release]);
        around.any(|id| *id == copy.as_written.id || *id == line.target)
    };
    let may_hide_it = |part: &UnreadPart| match part.unread {
        Unread::RemoteChart { is_located } => is_located && line.reason.ends_with(WITH_CHARTS),
        Unread::Chart(_) => part.applier.as_ref().is_some_and(is_at_an_end),
        _ => false,
    };
    order.cluster.unread_parts().iter().any(may_hide_it)
}

/// In its build. No run reads a template, so no line can have come from one.
fn has_an_unread_part(id: &Id, order: &Order<'_>) -> bool {
    let mut unread_parts =
        order.cluster.unread_parts().iter().filter(|part| part.applier.as_ref() == Some(id));
    unread_parts.any(|part| !part.is_a_chart() && !matches!(part.unread, Unread::Template { .. }))
}
