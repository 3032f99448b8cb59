//! Which resources can meet a webhook that is registered, and does not serve yet.

use std::collections::HashMap;

use itertools::Itertools;

use super::built_in;
use super::inference::Applied;
use super::inventory::{Basis, Demand, Inventory, RunningWebhook};
use super::need::Consequence;
use crate::model::Requirement;

pub(super) fn add_races<'a>(inventory: &mut Inventory<'a>, all: &[Applied<'a>]) {
    let mut webhooks = std::mem::take(&mut inventory.webhooks);
    let servers =
        inventory.provisions.iter().map(|own| ((&own.cluster, &own.requirement), own.moment));
    let servers: HashMap<_, _> =
        if webhooks.is_empty() { HashMap::new() } else { servers.collect() };
    // It is run by what applies its Service, which need not be what registers it.
    for RunningWebhook { webhook, provision } in &mut webhooks {
        let server =
            webhook.service.as_ref().and_then(|own| servers.get(&(&provision.cluster, own)));
        if let Some((moment, runner)) = server.and_then(|moment| Some((*moment, moment.object()?)))
        {
            (provision.moment, provision.requirement) =
                (moment, Requirement::Webhook(runner.path()));
        }
    }
    let by_group = webhooks
        .iter()
        .flat_map(|own| own.webhook.groups().unique().map(move |group| (group, own)));
    let by_group = by_group.into_group_map();

    for Applied { demand, is_retried, .. } in all {
        let header = demand.resource.header();
        // A webhook on what every release has would put all of them after it, so a retry has to do.
        // One on pods would put the whole cluster in a loop.
        let counts = |group: &&str| {
            header.kind != "Pod" && (!is_retried || *group != "*" && !built_in::has_group(group))
        };
        for group in [header.group, "*"].into_iter().filter(counts) {
            for RunningWebhook { webhook, provision } in by_group.get(group).into_iter().flatten() {
                if provision.cluster == demand.cluster && webhook.admits(group, header) {
                    inventory.demands.push(Demand {
                        consequence: Consequence::Race,
                        stalls: !is_retried,
                        is_a_guess: demand.is_a_guess || provision.basis == Basis::Guessed,
                        ..demand.of(provision.requirement.clone())
                    });
                }
            }
        }
    }
    // Who would run it is known, even where it is a guess that there is one.
    for RunningWebhook { mut provision, .. } in webhooks {
        provision.basis = Basis::Known;
        inventory.provisions.push(provision);
    }
}
