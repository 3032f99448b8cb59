//! An object that annotations and the config give two waves or two groups.

use super::prelude::*;
use crate::order::Conflict;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding =
        |Conflict { node, what, values: [(first, first_site), (other, site)] }: &Conflict| {
            let mut message =
                format!("{} is given both {what} {first} and {what} {other}", order.id(*node));
            message.extend(
                first_site.describe().map(|place| format!("\n{what} {first} is set at {place}")),
            );
            let help = "keep one of the two, or make them agree";
            let finding = Finding::new(Code::ConflictingWave, message, help);
            order.object(*node).into_iter().fold(finding, Finding::on).at(site)
        };
    order.conflicts.iter().map(finding).collect()
}
