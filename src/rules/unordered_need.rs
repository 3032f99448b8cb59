//! A need whose provider could come first, and that nothing orders. A retry mends most of these, so
//! only `check --needs` shows them all.

use std::sync::Arc;

use super::need_groups::{NeedGroup, groups};
use super::obstacles::explain;
use super::prelude::*;
use crate::config::Needs;
use crate::needs::{Doubt, Need, Verdict, open_waits};
use crate::order::agreement::Agreement;
use crate::order::maker::WaitMaker;
use crate::order::{Field, Obstacle};

pub(super) fn check(plan: &Plan<'_>, scope: Scope) -> Vec<Finding> {
    let order = &plan.order;
    if order.config.spec.needs == Needs::Order && order.cluster.is_stream() {
        let message = "`needs: order` takes a repository, so here it adds no entry";
        let help =
            "use `syncwaves lock`, which sees what each Kustomization applies, or remove the field";
        return vec![Finding::new(Code::UnorderedNeed, message, help)];
    }
    let groups = groups(plan, |need| match (&need.verdict, need.doubt) {
        (Verdict::Unordered, _) => need.stalls || scope == Scope::Needs,
        (Verdict::Unknown, Some(Doubt::Guess { comes_first: false, .. })) => scope == Scope::Needs,
        _ => false,
    });
    if groups.is_empty() {
        return Vec::new();
    }
    let no_agreement = Agreement::default();
    let mut maker = WaitMaker::new(order, &no_agreement, open_waits(&plan.needs, order));
    let finding = |group: &NeedGroup<'_, '_>| {
        let fault = format!("nothing puts {} first", group.provider());
        if let Some(guess) = group.first.guess() {
            let help = format!("if that is right, {}", group.confirm(guess));
            return group.finding(
                Code::UnorderedNeed,
                &(fault + ", which is a guess at its provider"),
                "",
                help,
            );
        }
        let mut detail = String::new();
        if group.first.stalls {
            detail += "\nif it comes late, the install fails and is never tried again";
        }
        let help = advice(group.first, &mut maker).unwrap_or_else(|obstacle| {
            let (_, cause, help) = explain(order, obstacle);
            detail += &format!("\nno entry is safe: {cause}");
            help.to_owned()
        });
        group.finding(Code::UnorderedNeed, &fault, &detail, help)
    };
    groups.iter().map(finding).collect()
}

/// The waits that would order a need, in words.
fn advice(need: &Need<'_>, maker: &mut WaitMaker<'_, '_>) -> Result<String, Obstacle> {
    let order = maker.order;
    let later =
        need.blocked.expect("the bootstrap cannot wait, so its needs are never unordered").node();
    let reason = Reason::Need(Arc::new(need.requirement.whole()));
    if let Some(refusal) =
        order.refusals.iter().find(|refusal| refusal.later == later && refusal.reason == reason)
    {
        return Err(refusal.obstacle);
    }
    let tries = need.possible_events().map(|provider| maker.waits_for(provider, later, &reason));
    let waits = tries.reduce(|first, next| first.or_else(|obstacle| next.or(Err(obstacle))));
    let mut advice = match &waits.expect("an unordered need has a provider")?[..] {
        [(_, _), (from, entry)] => {
            format!(
                "let {} depend on {} with a health check on the release",
                order.id(*from),
                order.id(entry.to).path()
            )
        }
        [(from, entry)] if entry.field == Field::DependsOn => {
            format!("let {} depend on {}", order.id(*from), order.id(entry.to).path())
        }
        [(from, check)] => {
            format!("give {} a health check on {}", order.id(*from), order.id(check.to))
        }
        _ => "put the provider in an earlier wave".to_owned(),
    };
    if order.config.spec.needs != Needs::Order {
        advice += ", or set `needs: order` and lock";
    }
    Ok(advice)
}
