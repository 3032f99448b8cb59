//! A need that no order can meet. It is an error where the waves cause it, unless an unread part or a guess
//! may meet it after all.

use super::need_groups::{NeedGroup, groups};
use super::prelude::*;
use crate::needs::{Doubt, Need, UnmetBecause, Verdict};

pub(super) fn check(plan: &Plan<'_>) -> Vec<Finding> {
    let is_unmet =
        |need: &Need<'_>| matches!(need.verdict, Verdict::Unmet(_) | Verdict::Misplaced(_));
    groups(plan, is_unmet).iter().map(|group| finding(&plan.order, group)).collect()
}

fn finding(order: &Order<'_>, group: &NeedGroup<'_, '_>) -> Finding {
    let (need, provider, blocked) = (group.first, group.provider(), group.blocked());
    let gets = if need.doubt.is_some() { "may never get" } else { "never gets" };
    let never = |cause: String| format!("a new cluster {gets} it: {provider} {cause}");
    let (fault, remedy) = match &need.verdict {
        Verdict::Misplaced(namesake) => (
            format!("only {} exists", namesake.describe()),
            "name or make it in the right namespace".into(),
        ),
        Verdict::Unmet(UnmetBecause::Waves) => (
            format!("the waves put {provider} after {blocked}"),
            "move the provider to an earlier wave, or what needs it to a later one".into(),
        ),
        Verdict::Unmet(UnmetBecause::Suspended) => {
            (never("is suspended, or lies under what is".into()), "resume it".into())
        }
        Verdict::Unmet(UnmetBecause::NeedsWhatComesAfter) => {
            (never(format!("in turn needs what comes after {blocked}")), move_it(order, need))
        }
        _ => (never(format!("comes with or after {blocked}")), move_it(order, need)),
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
        None if is_new => Default::default(),
        None if need.providers.is_empty() => {
            (String::new(), format!("; if something else creates it, {preinstalled}"))
        }
        None => (String::new(), format!("; if it is installed before Flux, {preinstalled}")),
    };
    let severity = if is_new && need.doubt.is_none() { Severity::Error } else { Severity::Warning };
    let finding = group.finding(Code::UnmetNeed, &fault, &detail, remedy + &otherwise);
    finding.severity(severity).preexisting(!is_new)
}

fn move_it(order: &Order<'_>, need: &Need<'_>) -> String {
    let (resource, provider) = (need.resources[0], need.providers[0]);
    let is_a_manifest = |event: Event| matches!(event, Event::Start(node) if order.id(node).kind == Kind::Kustomization);
    let file = provider.resource.and_then(|own| own.site.file());
    match (need.blocked, file.filter(|_| provider.event.is_some_and(is_a_manifest))) {
        (_, Some(file)) => format!("move {file} to a Kustomization that comes earlier"),
        (Some(Event::Ready(_)), None) => "break the chain that puts the provider later".into(),
        _ => {
            let own = resource.site.file().unwrap_or("it");
            format!("move {own} to a Kustomization that comes after the provider")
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
