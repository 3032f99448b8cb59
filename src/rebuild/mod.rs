//! "Could we rebuild this cluster today?": what to supply, how it comes up, and where it stops.

mod reasons;

use std::collections::HashSet;

use itertools::Itertools;

use crate::finding::{Code, Finding, Hold};
use crate::model::{Id, Kind, Requirement, UnreadPart};
use crate::needs::{Consequence, Inventory, Need, NewCluster, Supply, Verdict};
use crate::order::graph::startup::Point;
use crate::order::{Event, NodeId, Order};
use crate::plan::Plan;
use crate::view::rebuild::{ClusterRebuild, Retried, Stop, SupplyView, Unconfirmed};
use crate::words::count;

/// `findings` are those on what Flux gets, and `after_fix` is the plan that `fix` would write.
pub(crate) fn report<'a>(
    plan: &Plan<'a>,
    inventory: &Inventory<'a>,
    findings: &[&Finding],
    after_fix: Option<&Plan<'_>>,
) -> ClusterRebuild {
    let order = &plan.order;
    let mut new = NewCluster::of(inventory, order);
    let stops = stops(&mut new, order, findings);
    new.startup.run();
    let comes_up = |node: &NodeId| new.startup.has_happened(Event::Ready(*node).into());
    let (up, down): (Vec<_>, Vec<_>) = order.objects().map(|(node, _)| node).partition(comes_up);
    let stopped: HashSet<_> = stops.iter().flat_map(|stop| &stop.behind).collect();
    let supply = |supply: &Supply<'_>| SupplyView {
        need: supply.requirement.clone(),
        why: reasons::to_supply(supply, order),
        supplied_by: supply.file.map(Into::into),
        waiting: ids(order, supply.waiting.iter().copied()),
    };
    let unconfirmed = new.unconfirmed.iter().unique_by(|need| need.requirement.whole());
    let unconfirmed = unconfirmed.map(|need| Unconfirmed {
        need: need.requirement.whole(),
        why: reasons::to_doubt(need, order),
    });
    let chain = new.startup.longest_chain().into_iter();
    let is_its_release = |parent: &NodeId, child: &NodeId| {
        order.id(*child).kind == Kind::HelmRelease && order.nodes[*child].parent == Some(*parent)
    };
    ClusterRebuild {
        name: order.cluster.name().map(ToString::to_string).unwrap_or_default(),
        guessed: order.cluster.is_a_guess(),
        supply: new.supplies.iter().map(supply).collect(),
        unconfirmed: unconfirmed.sorted_by(|one, other| one.need.cmp(&other.need)).collect(),
        objects: up.len(),
        steps: ids(order, chain.dedup_by(is_its_release)),
        retried: retried(&new, plan, after_fix),
        idle: ids(order, down.into_iter().filter(|node| !stopped.contains(order.id(*node)))),
        unread: unread(order, findings),
        stops,
    }
}

fn ids(order: &Order<'_>, nodes: impl Iterator<Item = NodeId>) -> Vec<Id> {
    nodes.filter_map(|node| Some(order.object(node)?.id.clone())).collect()
}

/// It keeps from happening what they hold up.
fn stops(new: &mut NewCluster<'_>, order: &Order<'_>, findings: &[&Finding]) -> Vec<Stop> {
    let bootstrap = new.bootstrap;
    let point = |hold: &Hold| match hold {
        Hold::Start(id) => order.nodes.find(id).map(|node| Event::Start(node).into()),
        Hold::Ready(id) => order.nodes.find(id).map(|node| Event::Ready(node).into()),
        Hold::Everything => Some(bootstrap),
    };
    let points = |finding: &Finding| finding.holds.iter().filter_map(point).collect::<Vec<Point>>();
    let causes = findings.iter().filter(|finding| finding.stops_a_cluster());
    for point in causes.clone().flat_map(|cause| points(cause)) {
        new.startup.withhold(point);
    }
    let stop = |cause: &&Finding| {
        let behind = new.startup.objects_among(&new.startup.behind(&points(cause), false));
        Stop {
            code: cause.code,
            message: cause.whole_message(),
            help: cause.help.clone(),
            place: cause.site.describe(),
            behind: ids(order, behind.into_iter().sorted()),
        }
    };
    causes.map(stop).sorted_by_key(|stop| usize::MAX - stop.behind.len()).collect()
}

fn retried(new: &NewCluster<'_>, plan: &Plan<'_>, after_fix: Option<&Plan<'_>>) -> Retried {
    let supplied: HashSet<_> = new.supplies.iter().map(|own| &own.requirement).collect();
    let can_fail = |need: &&Need<'_>| {
        let is_late = match need.verdict {
            Verdict::Unordered | Verdict::Unmet(_) => need.consequence != Consequence::Delay,
            _ => false,
        };
        let mut links = need.through.iter().chain([&need.requirement]).map(Requirement::whole);
        is_late && !links.any(|link| supplied.contains(&link))
    };
    let order = &plan.order;
    let late = plan.needs.iter().filter(can_fail).filter_map(|need| Some((need.blocked?, need)));
    let late = late.filter(|(event, _)| new.startup.has_happened((*event).into())).collect_vec();
    // A source that arrives wakes its Kustomizations.
    let pauses =
        late.iter().filter(|(_, need)| !need.requirement.is_a_source()).filter_map(|(event, _)| {
            let spec = order.object(event.node())?.kustomization.as_ref()?;
            spec.retry_interval.seconds().or(spec.interval)
        });
    let objects = ids(order, late.iter().map(|(event, _)| event.node()).sorted().dedup());
    let fixable = after_fix.map_or(0, |Plan { order, needs, .. }| {
        let left = needs.iter().filter(can_fail).filter_map(|need| need.blocked);
        let left: HashSet<_> = left.map(|event| order.id(event.node())).collect();
        objects.iter().filter(|id| !left.contains(id)).count()
    });
    Retried { slowest_seconds: pauses.max(), objects, fixable }
}

fn unread(order: &Order<'_>, findings: &[&Finding]) -> Vec<String> {
    let parts = findings.iter().filter(|finding| finding.code == Code::NotRead);
    let parts = parts.map(|finding| finding.message.replacen('\n', ": ", 1).replace('\n', "; "));
    let charts =
        order.cluster.unread_parts().iter().filter(|own| UnreadPart::is_a_chart(own)).count();
    let charts = (charts > 0).then(|| {
        format!("what is inside {}; --charts downloads those that it can", count(charts, "chart"))
    });
    parts.chain(charts).collect()
}
