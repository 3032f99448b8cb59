//! DependencyLists that go in a circle. One can hide in the tangle of a deadlock, so it has a search of its own.

use super::loops::{self, generated_targets};
use super::prelude::*;
use crate::order::graph::loops::LoopStep;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |steps: &Vec<LoopStep>| {
        let help = match generated_targets(steps)[..] {
            [] => "remove one of these dependencies",
            _ => {
                "remove a hand-written dependency, or move an object to a wave that agrees with it"
            }
        };
        loops::finding(order, steps, Code::Cycle, help)
    };
    certain(order).iter().map(finding).collect()
}

/// Those that nobody's `readyExpr` can break.
pub(super) fn certain(order: &Order<'_>) -> Vec<Vec<LoopStep>> {
    order.cycles(|wait| order.condition(wait) != Condition::Custom)
}
