//! Dependencies that go in a loop. They are searched for by themselves, since a deadlock can hide one.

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

/// The loops that no hand-written `readyExpr` can break.
pub(super) fn certain(order: &Order<'_>) -> Vec<Vec<LoopStep>> {
    order.cycles(|wait| order.condition(wait) != Condition::Custom)
}
