//! A need whose provider could come first, and that nothing orders. A retry mends most of these, so
//! only `check --needs` shows them all.

use std::cell::LazyCell;
use std::sync::Arc;

use super::need_groups::{NeedGroup, free_an_operator, groups};
use super::obstacles::explain;
use super::prelude::*;
use crate::config::Needs;
use crate::model::{Field, Requirement};
use crate::needs::{Doubt, Need, Verdict};
use crate::order::agreement::Agreement;
use crate::order::maker::{WaitMaker, Waits};
use crate::order::{Blamed, Refusal, WantedWait};

pub(super) fn check(evidence: &Evidence<'_>, plan: &Plan<'_>, scope: Scope) -> Vec<Finding> {
    let order = &plan.order;
    if order.config.needs() == Needs::Order && order.cluster.is_stream() {
        let message = "`needs: order` needs the whole repository, so here it adds no dependency";
        let help =
            "use `syncwaves fix`, which sees what each Kustomization applies, or remove the field";
        return vec![Finding::new(Code::UnorderedNeed, message, help)];
    }
    // What the waves will order once they are written is left to `unwritten-wave`.
    let is_reported = !order.config.spec.ignore.contains(&Code::UnwrittenWave);
    let of_waves = evidence.wanted_in(order).filter(|own| is_reported && !own.reason.is_inferred());
    let with_waves = LazyCell::new(|| order.graph_with(of_waves));
    let waves_order = |need: &Need<'_>| {
        let mut pairs =
            need.blocked.into_iter().cartesian_product(need.possible_events().collect_vec());
        pairs.any(|(blocked, provider)| with_waves.waits(blocked, provider))
    };
    let counts = |need: &Need<'_>| match (&need.verdict, need.doubt) {
        (Verdict::Unordered, doubt) => need.stalls && doubt.is_none() || scope == Scope::Needs,
        (Verdict::Unknown, Some(Doubt::Guess { comes_first: false, .. })) => scope == Scope::Needs,
        _ => false,
    };
    let groups = groups(plan, |need| counts(need) && !waves_order(need));
    if groups.is_empty() {
        return Vec::new();
    }
    let no_agreement = Agreement::default();
    let mut maker = plan.maker(&no_agreement);
    let finding = |group: &NeedGroup<'_, '_>| {
        let fault = format!("nothing puts {} first", group.provider());
        if let Some(guess) = group.first.guess() {
            let help = format!("if that is right, {}", group.confirm(guess));
            let fault = fault + ", which is a guess at its provider";
            return group.finding(Code::UnorderedNeed, &fault, "", help);
        }
        let mut detail = String::new();
        if group.first.stalls {
            detail += match group.first.requirement {
                Requirement::Api { .. } => {
                    "\nif it comes late, the release does without them or fails, and is not tried again"
                }
                _ => "\nif it comes late, the install fails and is never tried again",
            };
        }
        if let Some(Doubt::Values) = group.first.doubt {
            detail += "\nthat is a guess: a value of the chart is not known here";
            let help = "give the value with --var, or add the dependency by hand".to_owned();
            return group.finding(Code::UnorderedNeed, &fault, &detail, help);
        }
        let cures = group.all.iter().map(|need| cure(need, &mut maker)).collect_vec();
        let mut help = match &cures[0] {
            Ok(waits) => advice(order, waits),
            Err(obstacle) => {
                let (cause, help) = explain(order, *obstacle);
                detail += &format!("\nno dependency is safe: {cause}");
                help.to_owned()
            }
        };
        help.extend(group.all.iter().find_map(|need| free_an_operator(plan, need)));
        let waits =
            cures.iter().flatten().flatten().unique_by(|(from, own)| (*from, own.field, own.to));
        let missing = waits.map(|(from, wait)| WantedWait::of(order, *from, wait).as_missing());
        group.finding(Code::UnorderedNeed, &fault, &detail, help).for_want_of(missing.collect())
    };
    groups.iter().map(finding).collect()
}

/// The waits that would order a need.
fn cure(need: &Need<'_>, maker: &mut WaitMaker<'_, '_>) -> Result<Waits, Blamed> {
    let order = maker.order;
    let later = need.blocked.expect("the bootstrap's needs are never unordered").node();
    let reason = Reason::Need(Arc::new(need.requirement.whole()));
    let is_this = |refusal: &&Refusal| refusal.is_for(need.blocked, &need.requirement);
    order.refusals.iter().find(is_this).map_or(Ok(()), |refusal| Err(refusal.obstacle))?;
    let tries = need.possible_events().map(|provider| maker.waits_for(provider, later, &reason));
    tries.find_or_first(Result::is_ok).expect("an unordered need has a provider")
}

fn advice(order: &Order<'_>, waits: &Waits) -> String {
    let mut advice = "put the provider in an earlier wave".to_owned();
    if let Some((from, last)) = waits.last() {
        let (from, to) = (order.id(*from), order.id(last.to));
        advice = match (last.field, waits.len()) {
            (Field::HealthChecks, _) => format!("give {from} a health check on {to}"),
            (_, 1) => format!("let {from} depend on {}", to.path()),
            _ => format!("let {from} depend on {} with a health check on the release", to.path()),
        };
    }
    if order.config.spec.needs == Some(Needs::Report) {
        advice += ", or set `needs: order` and run `syncwaves fix`";
    }
    advice
}
