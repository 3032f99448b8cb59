//! A wave that makes long lists, or longer ones than the API server takes.

use super::prelude::*;
use crate::order::{OverLimit, Place};

const WIDE: usize = 100;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let length = |node: NodeId| order.list(order.nodes[node].manifests[0]).len();
    let wide = order.objects().filter(|(node, _)| length(*node) > WIDE);
    let placed =
        wide.filter_map(|(node, object)| Some((node, object, order.nodes[node].place.as_ref()?)));
    let finding = |(node, object, place): (NodeId, _, &Place)| {
        let message = format!(
            "each member of wave {} in group `{}` gets {} entries",
            place.wave,
            place.group,
            length(node)
        );
        let help = "each entry is one request on every reconcile: split the wave before into groups, or make members non-blocking";
        Finding::new(Code::WideWave, message, help)
            .on(object)
            .made_of([format!("{} {}", place.wave, place.group)])
    };
    placed
        .unique_by(|(_, object, place)| (object.id.kind, &place.group, place.wave))
        .map(finding)
        .chain(over_limit(order))
        .collect()
}

fn over_limit(order: &Order<'_>) -> Option<Finding> {
    let (node, over_limit) = order.over_limit?;
    let id = order.id(node);
    let message = match over_limit {
        OverLimit::OneList { length, limit } => {
            format!("{id} would depend on {length} objects, over the limit of {limit}")
        }
        OverLimit::OneGatedList { length, limit } => {
            format!(
                "{id} would depend on {length} objects, over the limit of {limit} under `gate: install`"
            )
        }
        OverLimit::AllLists { limit } => {
            format!("the waves would write over the limit of {limit} entries")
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
