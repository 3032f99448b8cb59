//! A wave that makes long lists, or longer ones than the API server takes.

use super::prelude::*;
use crate::order::{OverLimit, Place};

const WIDE: usize = 100;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let length = |node: NodeId| order.list(order.nodes[node].manifests[0]).len();
    let wide = order.objects().filter(|(node, _)| length(*node) > WIDE);
    let placed =
        wide.filter_map(|(node, object)| Some((node, object, order.nodes[node].place.as_ref()?)));
    let finding = |(node, object, Place { wave, group, .. }): (NodeId, _, &Place)| {
        let members = format!("each member of wave {wave} in group `{group}`");
        let message = format!("{members} gets {} dependencies", length(node));
        let help = "each dependency is one request on every reconcile: split the wave before into groups, or make members non-blocking";
        Finding::new(Code::WideWave, message, help).on(object).made_of([members])
    };
    let waves = placed.unique_by(|(_, object, place)| (object.id.kind, &place.group, place.wave));
    waves.map(finding).chain(over_limit(order)).collect()
}

fn over_limit(order: &Order<'_>) -> Option<Finding> {
    let (node, length, limit) = order.over_limit?;
    let one = format!("{} would depend on {length} objects, over the limit of", order.id(node));
    let message = match limit {
        OverLimit::OneList(limit) => format!("{one} {limit}"),
        OverLimit::OneGatedList(limit) => format!("{one} {limit} under `gate: install`"),
        OverLimit::AllLists(limit) => {
            format!("the waves would write over the limit of {limit} dependencies")
        }
    };
    let help =
        "split the widest waves into groups, or make members that nothing needs non-blocking";
    Some(
        Finding::new(Code::WideWave, message, help)
            .severity(Severity::Error)
            .on(order.object(node)?),
    )
}
