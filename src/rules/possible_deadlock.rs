//! Loops that someone else's `readyExpr` may break, and that no error covers.

use std::collections::HashSet;

use super::cycle;
use super::loops::{self, is_through_parent};
use super::prelude::*;
use crate::order::Scenario;
use crate::order::graph::loops::LoopStep;

pub(super) fn check(order: &Order<'_>, scope: Scope) -> Vec<Finding> {
    let mut findings = beyond(order, &order.cycles(|_| true), &cycle::certain(order));
    if scope > Scope::Function {
        let mut possible = order.loops(Scenario::Possible);
        possible.retain(|steps| is_through_parent(steps));
        findings.extend(beyond(order, &possible, &order.loops(Scenario::Certain)));
    }
    findings
}

fn beyond(
    order: &Order<'_>,
    possible: &[Vec<LoopStep>],
    certain: &[Vec<LoopStep>],
) -> Vec<Finding> {
    let reported: HashSet<_> = certain.iter().flatten().map(|step| step.from).collect();
    let has_expression = |step: &LoopStep| {
        let mut waits = order.dependencies(step.from).map(|(_, wait)| wait);
        waits.any(|wait| wait.to == step.to && wait.condition == Condition::Custom)
    };
    let open = possible.iter().filter(|steps| {
        steps.iter().any(has_expression) && !steps.iter().any(|step| reported.contains(&step.from))
    });
    let help = "remove one of these dependencies, or ignore `possible-deadlock` if the expression holds before its target is ready";
    open.map(|steps| loops::finding(order, steps, Code::PossibleDeadlock, help)).collect()
}
