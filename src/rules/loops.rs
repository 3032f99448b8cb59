//! What the rules on objects that wait for each other share.

use super::prelude::*;
use crate::order::graph::Link;
use crate::order::graph::loops::LoopStep;

/// A longer loop is cut short in the message.
pub(super) const MAX_STEPS_SHOWN: usize = 30;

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
    let shown = &steps[..steps.len().min(MAX_STEPS_SHOWN)];
    let cut = if shown.len() < steps.len() { " -> ..." } else { "" };
    let path = shown.iter().map(|step| order.id(step.from).path()).join(" -> ");
    let first = order.id(steps[0].from).path();
    let lines = shown.iter().map(|step| describe(order, step)).join("\n");
    let title = match code {
        Code::Cycle => "dependencies go in a loop",
        Code::Deadlock => {
            "objects wait for each other, through a Kustomization that applies one of them"
        }
        _ => "objects wait for each other, unless a `readyExpr` lets one go ahead",
    };
    let objects = steps.iter().map(|step| order.id(step.from));
    let holds = objects.clone().cloned().map(Hold::Ready);
    let finding = Finding::new(code, format!("{title}: {path}{cut} -> {first}\n{lines}"), help);
    let finding = if code == Code::PossibleDeadlock {
        finding.holding_up(holds)
    } else {
        finding.stopping(holds)
    };
    let finding = finding
        .with_rest(steps[shown.len()..].iter().map(|step| describe(order, step)))
        .preexisting(generated_targets(steps).is_empty())
        .made_of([objects.clone().sorted().dedup().join(" ")])
        .involving(objects);
    let dependencies = steps.iter().filter_map(|step| dependency_at(order, step));
    match dependencies.min_by_key(|(_, wait)| wait.written.is_none()) {
        Some((object, wait)) => {
            let site = wait.written_dependency(object).map_or(&object.site, |own| &own.site);
            finding.on(object).at(site)
        }
        None => finding.on_any(order.object(steps[0].from)),
    }
}

/// One step as a line, with the file and the line that cause it.
pub(super) fn describe(order: &Order<'_>, step: &LoopStep) -> String {
    let (from, to) = (order.id(step.from), order.id(step.to));
    let (mut site, mut author) = (order.object(step.from).map(|object| &object.site), None);
    let sentence = match (step.link, dependency_at(order, step)) {
        (_, Some((object, wait))) => {
            let written = wait.written_dependency(object);
            site = written.map(|own| &own.site).or(site);
            author = Some(match written {
                None => "to be generated",
                Some(own) if own.mark.is_some() => "written by syncwaves",
                Some(_) => "hand-written",
            });
            let is_custom = wait.condition == Condition::Custom;
            format!(
                "{from} depends on {to}{}",
                if is_custom { " through a `readyExpr`" } else { "" }
            )
        }
        (Link::AppliedBy, _) => format!("{from} is applied by {to}"),
        (Link::MadeAfter, _) => format!("{from} is made by a ResourceSet that depends on {to}"),
        (Link::AwaitsThroughSet, _) => {
            format!("{from} waits for a ResourceSet that depends on {to}")
        }
        (Link::AwaitsExistence, _) => format!("{from} waits until {to} exists"),
        _ => format!("{from} waits until {to} is ready"),
    };
    match author.map(str::to_owned).into_iter().chain(site.and_then(Site::describe)).join(", ") {
        origin if origin.is_empty() => sentence,
        origin => format!("{sentence} ({origin})"),
    }
}

fn dependency_at<'o, 'a>(order: &'o Order<'a>, step: &LoopStep) -> Option<(&'a Object, &'o Wait)> {
    let is_a_dependency = matches!(step.link, Link::DependsOn { .. } | Link::DependsOnExistence);
    order.dependencies(step.from).find(|(_, wait)| is_a_dependency && wait.to == step.to)
}
