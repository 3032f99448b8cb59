//! A need that no order can meet. It is an error where the waves cause it, unless an unread part or a guess
//! may meet it after all.

use std::cell::LazyCell;

use super::loops;
use super::need_groups::{BEFORE_A_MOVE, NeedGroup, groups};
use super::prelude::*;
use crate::model::Requirement;
use crate::needs::{Doubt, Need, UnmetBecause, Verdict};
use crate::order::Scenario;
use crate::order::graph::Graph;
use crate::order::graph::loops::WayStep;

pub(super) fn check(evidence: &Evidence<'_>, plan: &Plan<'_>, scope: Scope) -> Vec<Finding> {
    let is_unmet = |need: &Need<'_>| {
        // A folder that is guessed to be a cluster may be one part of it, and another makes the rest.
        let rests_on_the_guess = plan.order.cluster.is_a_guess()
            && matches!(
                need.doubt,
                Some(Doubt::Unread(UnreadPart { unread: Unread::RestOfCluster, .. }))
            )
            && !matches!(need.requirement, Requirement::Api { .. });
        let is_likely_met = match need.doubt {
            Some(Doubt::Guess { comes_first, .. }) => {
                comes_first && need.verdict != Verdict::Unmet(UnmetBecause::Waves)
            }
            other => matches!(other, Some(Doubt::UnreadChart)),
        };
        matches!(need.verdict, Verdict::Unmet(_) | Verdict::Misplaced(_))
            && !rests_on_the_guess
            && (scope == Scope::Needs || !is_likely_met)
    };
    let graph = LazyCell::new(|| plan.order.graph_with_every_step(Scenario::Intended));
    let helmfile =
        evidence.rendering.and_then(|own| own.unread_helmfiles.first()).map(|own| &*own.0);
    let finding = |group: &NeedGroup<'_, '_>| {
        finding(&plan.order, group, loop_through(plan, group.first, &graph), helmfile)
    };
    groups(plan, is_unmet).iter().map(finding).collect()
}

/// `steps` are the lines that show why the provider cannot come first. `helmfile` is one that was not read.
fn finding(
    order: &Order<'_>,
    group: &NeedGroup<'_, '_>,
    steps: String,
    helmfile: Option<&str>,
) -> Finding {
    let (need, provider, blocked) = (group.first, group.provider(), group.blocked());
    let gets =
        if need.doubt.is_some() || helmfile.is_some() { "may never get" } else { "never gets" };
    let never = |cause: String| format!("a new cluster {gets} it, since {cause}");
    let (fault, remedy) = match &need.verdict {
        Verdict::Misplaced(namesake) => (
            format!("only {} exists", namesake.describe()),
            "create it in that namespace, or correct the namespace in the reference".into(),
        ),
        Verdict::Unmet(UnmetBecause::Waves) => (
            format!("the waves put {provider} after {blocked}"),
            "move the provider to an earlier wave, or what needs it to a later one".into(),
        ),
        Verdict::Unmet(UnmetBecause::Suspended) => (
            never(format!("{provider} is suspended, or the Kustomization that applies it is")),
            "resume it".into(),
        ),
        _ if need.requirement.consumed_claim().is_some() => (
            never(format!("{provider} applies that pod and waits for {blocked}")),
            "its StorageClass binds a claim only once a pod uses it, so apply the claim together with the pod".into(),
        ),
        _ if provider == blocked => (
            never(format!("{provider} would provide it only once that has succeeded")),
            move_it(order, need),
        ),
        _ => {
            (never(format!("{provider} provides it and waits for {blocked}")), move_it(order, need))
        }
    };
    let is_new = need.verdict == Verdict::Unmet(UnmetBecause::Waves);
    let preinstalled = format!("list {} under `preinstalled`", group.requirements());
    let (detail, otherwise) = match need.doubt {
        Some(Doubt::Guess { event, .. }) => (
            format!("\nunless {} provides it, which is a guess", order.id(event.node())),
            format!("; if the guess is right, {}", group.confirm(event)),
        ),
        Some(Doubt::Unread(part)) => (
            format!("\nunless it comes from {}, which was not read", describe(part)),
            format!(
                "; if that provides it, say so under `provides`; if it is there before Flux, {preinstalled}"
            ),
        ),
        Some(Doubt::Values) => (
            "\nunless a value of its chart that is not known here changes that".into(),
            String::new(),
        ),
        Some(Doubt::UnreadChart) => (
            "\nthat rests on the values of a chart that was not read".into(),
            "; or pass --charts to be sure".into(),
        ),
        None if is_new => Default::default(),
        None if need.providers.is_empty() => {
            (String::new(), format!("; if something else creates it, {preinstalled}"))
        }
        None => (
            helmfile
                .map(|file| format!("\nunless {file} installs it, which was not read"))
                .unwrap_or_default(),
            format!("; if it is installed before Flux, {preinstalled}"),
        ),
    };
    let severity = if is_new && need.doubt.is_none() { Severity::Error } else { Severity::Warning };
    let finding = group.finding(Code::UnmetNeed, &fault, &(steps + &detail), remedy + &otherwise);
    let finding = match need.requirement.consumed_claim().is_some() && need.doubt.is_none() {
        true => finding.stopping(group.holds()),
        false => finding.holding_up(group.holds()),
    };
    finding.severity(severity).preexisting(!is_new)
}

/// The loop from a need through its provider and back, a line for each step.
fn loop_through(plan: &Plan<'_>, need: &Need<'_>, graph: &Graph) -> String {
    let is_in_a_loop = |own: &&Need<'_>| matches!(own.verdict, Verdict::Unmet(because) if because != UnmetBecause::Suspended);
    let (mut needs, mut further) = (Vec::new(), Vec::new());
    for other in plan.needs.iter().filter(is_in_a_loop).filter(|own| !std::ptr::eq(*own, need)) {
        for provider in other.providers.iter().filter_map(|own| own.event) {
            further.extend(other.blocked.map(|blocked| (blocked, provider)));
            needs.extend(other.blocked.map(|_| (other, provider)));
        }
    }
    let describe_need = |need: &Need<'_>, provider: Event| {
        let (resource, provider) = (need.resources[0], plan.order.id(provider.node()));
        let place = resource.site.describe().map(|place| format!(" ({place})")).unwrap_or_default();
        format!("\n{resource} needs {} from {provider}{place}", need.describe())
    };
    let provider = need.providers.iter().find_map(|own| own.event).filter(|_| is_in_a_loop(&need));
    let Some((provider, blocked)) = provider.zip(need.blocked) else { return String::new() };
    let way = graph.way(provider, blocked, &[]).or_else(|| graph.way(provider, blocked, &further));
    let Some(steps) = way.filter(|steps| !steps.is_empty()) else { return String::new() };
    let lines = steps.iter().take(loops::MAX_STEPS_SHOWN).map(|step| match step {
        WayStep::Link(step) => format!("\n{}", loops::describe(&plan.order, step)),
        WayStep::Further(number) => describe_need(needs[*number].0, needs[*number].1),
    });
    format!("\nthe loop, step by step:{}{}", describe_need(need, provider), lines.format(""))
}

fn move_it(order: &Order<'_>, need: &Need<'_>) -> String {
    let (resource, provider) = (need.resources[0], need.providers[0]);
    let is_a_manifest = |event: Event| matches!(event, Event::Start(node) if order.id(node).kind == Kind::Kustomization);
    let file = provider.resource.and_then(|own| own.site.file());
    match (need.blocked, file.filter(|_| provider.event.is_some_and(is_a_manifest))) {
        (_, Some(file)) => {
            format!("move {file} to a Kustomization that comes earlier{BEFORE_A_MOVE}")
        }
        (Some(Event::Ready(_)), None) => "remove one step of this loop".into(),
        _ => {
            let own = resource.site.file().unwrap_or("it");
            format!("move {own} to a Kustomization that comes after the provider{BEFORE_A_MOVE}")
        }
    }
}

fn describe(part: &UnreadPart) -> String {
    match (&part.unread, &part.applier) {
        (Unread::RemoteFile { url: place, .. } | Unread::Folder { folder: place, .. }, _) => {
            place.clone()
        }
        (Unread::Template { resource_set, .. }, _) => format!("ResourceSet {resource_set}"),
        (Unread::RestOfCluster, _) => "another folder".into(),
        (_, Some(applier)) => format!("the build of {applier}"),
        (_, None) => "the bootstrap folder".into(),
    }
}
