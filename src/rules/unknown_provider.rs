//! What nothing is known to provide, where that is rarely made by hand or at run time.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::model::Requirement;
use crate::needs::{Doubt, Need, Verdict};

pub(super) fn check(plan: &Plan<'_>) -> Vec<Finding> {
    api_groups(plan).into_iter().chain(plan.needs.iter().filter_map(storage_namespace)).collect()
}

/// Behind a `kubeConfig`, Helm keeps its records in a namespace that is named as the release's own.
fn storage_namespace(need: &Need<'_>) -> Option<Finding> {
    let Requirement::Namespace(name) = &need.requirement else { return None };
    let is_unknown = need.verdict == Verdict::Unknown && !need.cluster.is_home();
    let release = need.resources.iter().find(|resource| {
        let is_own = |id: &Id| id.kind == Kind::HelmRelease && *id.namespace == **name;
        is_unknown && resource.destination.is_home() && resource.id.as_ref().is_some_and(is_own)
    })?;
    let message = format!(
        "nothing is known to provide {}, where {release} keeps its records",
        need.describe()
    );
    let help = "set `storageNamespace` to one that exists there, or list it under `preinstalled`";
    Some(Finding::new(Code::UnknownProvider, message, help).at(&release.site))
}

fn api_groups(plan: &Plan<'_>) -> Option<Finding> {
    // If a guessed provider does not come first, `unordered-need` reports it.
    let unknown = plan.needs.iter().filter(|need| {
        need.verdict == Verdict::Unknown
            && matches!(need.requirement, Requirement::Api { .. })
            && need.cluster.is_home()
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
