//! What the rules on objects that wait for each other share.

use super::prelude::*;
use crate::order::graph::Link;
use crate::order::graph::loops::LoopStep;

/// A longer loop is cut short in the message.
const MAX_STEPS_SHOWN: usize = 30;

pub(super) fn is_through_parent(steps: &[LoopStep]) -> bool {
    steps.iter().any(|step| !matches!(step.link, Link::DependsOn { .. }))
}

/// The objects of a loop that a generated dependency waits for.
pub(crate) fn generated_targets(steps: &[LoopStep]) -> Vec<NodeId> {
    let generated =
        steps.iter().filter(|step| step.link == Link::DependsOn { hand_written: false });
    generated.map(|step| step.to).collect()
}

pub(super) fn finding(order: &Order<'_>, steps: &[LoopStep], code: Code, help: &str) -> Finding {
    let dependency =
        |step: &LoopStep| order.dependencies(step.from).find(|(_, wait)| wait.to == step.to);
    let describe = |step: &LoopStep| {
        let (from, to) = (order.id(step.from), order.id(step.to));
        match (step.link, dependency(step)) {
            (Link::AppliedBy, _) => format!("{from} is applied by {to}"),
            (Link::MadeAfter, _) => format!("{from} is made by a ResourceSet that depends on {to}"),
            (Link::AwaitsThroughSet, _) => {
                format!("{from} waits for a ResourceSet that depends on {to}")
            }
            (Link::AwaitsExistence, _) => format!("{from} waits until {to} exists"),
            (Link::DependsOn { .. } | Link::DependsOnExistence, Some((object, wait))) => {
                let written = wait.written_dependency(object);
                let author = match written {
                    None => "generated",
                    Some(own) if own.mark.is_some() => "written by syncwaves",
                    Some(_) => "hand-written",
                };
                let origin = [author.to_owned()]
                    .into_iter()
                    .chain(written.and_then(|own| own.site.describe()))
                    .join(", ");
                let is_custom = wait.condition == Condition::Custom;
                let expression = if is_custom { " through a `readyExpr`" } else { "" };
                format!("{from} depends on {to}{expression} ({origin})")
            }
            _ => format!("{from} waits until {to} is ready"),
        }
    };
    let shown = &steps[..steps.len().min(MAX_STEPS_SHOWN)];
    let gap = if shown.len() < steps.len() { " -> ..." } else { "" };
    let path = shown.iter().map(|step| order.id(step.from).path()).join(" -> ");
    let (first, lines) = (order.id(steps[0].from).path(), shown.iter().map(describe).join("\n"));
    let title = match code {
        Code::Cycle => "dependencies go in a circle",
        Code::Deadlock => "objects wait for each other through a parent",
        _ => "objects wait for each other, unless a `readyExpr` lets one go ahead",
    };
    let finding = Finding::new(code, format!("{title}: {path}{gap} -> {first}\n{lines}"), help);
    let objects = steps.iter().map(|step| order.id(step.from));
    let finding = finding.preexisting(generated_targets(steps).is_empty());
    let finding = finding.made_of([objects.clone().sorted().dedup().join(" ")]).involving(objects);
    let is_a_dependency =
        |step: &&LoopStep| matches!(step.link, Link::DependsOn { .. } | Link::DependsOnExistence);
    let dependencies = steps.iter().filter(is_a_dependency).filter_map(dependency);
    match dependencies.min_by_key(|(_, wait)| wait.written.is_none()) {
        Some((object, Wait { written: Some(dependency), .. })) => {
            finding.on(object).at(&object[*dependency].site)
        }
        Some((object, _)) => finding.on(object),
        None => finding.on_any(order.object(steps[0].from)),
    }
}
