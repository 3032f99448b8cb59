//! The needs that stay without an order after `fix`, and the one step that would cure most of them.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::obstacles::explain;
use super::prelude::*;
use crate::config::Selector;
use crate::model::Requirement;
use crate::needs::{Doubt, Need, Verdict};
use crate::order::Obstacle;

pub(crate) struct Left {
    /// How many objects have such a need.
    pub(crate) objects: usize,
    pub(crate) step: String,
    /// For how many of them it cures one.
    pub(crate) cured: usize,
}

pub(crate) fn after(plans: &[&Plan<'_>]) -> Option<Left> {
    let mut by_step = IndexMap::<_, HashSet<_>>::new();
    for (cluster, Plan { order, needs, .. }) in plans.iter().enumerate() {
        for (need, step) in needs.iter().filter_map(|need| Some((need, step_for(need, order)?))) {
            by_step.entry(step).or_default().insert((cluster, need.blocked.map(Event::node)));
        }
    }
    let objects = by_step.values().flatten().unique().count();
    let (step, cured) = by_step.into_iter().rev().max_by_key(|(_, all)| all.len())?;
    Some(Left { objects, step, cured: cured.len() })
}

fn step_for(need: &Need<'_>, order: &Order<'_>) -> Option<String> {
    let thing = need.requirement.whole();
    Some(match (&need.verdict, need.doubt) {
        (verdict, _) if verdict.is_met() => return None,
        (_, Some(Doubt::Guess { comes_first: true, .. })) => return None,
        (_, Some(Doubt::Guess { event, .. })) => {
            format!(
                "if it is right, add `{}: [{thing}]` under `provides`",
                Selector::from(order.id(event.node())).text
            )
        }
        (Verdict::Unmet(_), Some(Doubt::UnreadChart)) => "pass --charts".into(),
        (Verdict::Unmet(_), _) if matches!(thing, Requirement::Api { .. }) => {
            format!("install the CRDs of {thing} before Flux, and list it under `preinstalled`")
        }
        (Verdict::Unmet(_), _) => "follow the `unmet-need` findings of `syncwaves check`".into(),
        (Verdict::Unordered, Some(Doubt::Values)) => {
            "give the values of variables with --var".into()
        }
        (Verdict::Unordered, _) => {
            match order.refusals.iter().find(|own| own.is_for(need.blocked, &need.requirement)) {
                Some(refusal) if matches!(refusal.obstacle.0, Obstacle::UnreadChart(_)) => {
                    "pass --charts".into()
                }
                Some(refusal) => explain(order, refusal.obstacle).1.into(),
                None => "follow the `unordered-need` findings of `syncwaves check --needs`".into(),
            }
        }
        _ => return None,
    })
}
