//! API groups that nothing is known to provide.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::model::Requirement;
use crate::needs::{Doubt, Verdict};

pub(super) fn check(plan: &Plan<'_>) -> Option<Finding> {
    // A guess that nothing puts first is an `unordered-need`.
    let unknown = plan.needs.iter().filter(|need| {
        need.verdict == Verdict::Unknown
            && matches!(need.requirement, Requirement::Api { .. })
            && !matches!(need.doubt, Some(Doubt::Guess { comes_first: false, .. }))
    });
    let site = &unknown.clone().next()?.resources[0].site;
    let guesses: BTreeMap<_, _> =
        unknown.map(|need| (need.requirement.whole().to_string(), need.guess())).collect();
    let mut message = format!("nothing is known to provide {}", count(guesses.len(), "API group"));
    for (group, guess) in &guesses {
        message += &format!("\n{group}");
        message.extend(guess.map(|guess| format!(", though {} may", plan.order.id(guess.node()))));
    }
    let help =
        "list each under `provides` with the release that installs it, or under `preinstalled`";
    Some(Finding::new(Code::UnknownProvider, message, help).at(site).made_of(guesses.into_keys()))
}
