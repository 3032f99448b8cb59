//! Objects that wait for each other through a Kustomization that applies or checks one of them.

use super::loops::{self, generated_targets, is_through_parent};
use super::prelude::*;
use crate::order::Scenario;
use crate::order::graph::Link;
use crate::order::graph::loops::LoopStep;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |steps: &Vec<LoopStep>| {
        let help = match generated_targets(steps)[..] {
            [] if steps.iter().any(|step| step.link == Link::Awaits) => {
                "remove one of these dependencies, or narrow the parent's `wait` to `healthChecks`"
            }
            [] => "remove one of these dependencies",
            _ => "take the parent out of the waves, or give it a group of its own",
        };
        loops::finding(order, steps, Code::Deadlock, help)
    };
    let loops = order.loops(Scenario::Certain);
    loops.iter().filter(|steps| is_through_parent(steps)).map(finding).collect()
}
