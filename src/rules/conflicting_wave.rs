//! An object that annotations and the config give two waves or two groups.

use super::prelude::*;
use crate::order::Conflict;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |Conflict { node, what, values }: &Conflict| {
        let (id, [(first, first_site), (other, site)]) = (order.id(*node), values);
        let place =
            first_site.describe().map(|place| format!("\n{what} {first} is set at {place}"));
        let message = format!("{id} is given both {what} {first} and {what} {other}");
        let help = "keep one of the two, or make them agree";
        let finding =
            Finding::new(Code::ConflictingWave, message + &place.unwrap_or_default(), help);
        finding.on_any(order.object(*node)).at(site)
    };
    order.conflicts.iter().map(finding).collect()
}
