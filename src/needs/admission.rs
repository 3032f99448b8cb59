//! Which resources can be refused by a webhook that is registered but not running yet.

use std::collections::HashMap;

use itertools::Itertools;

use super::built_in;
use super::inference::Applied;
use super::inventory::{Basis, Demand, Inventory, RunningWebhook};
use super::need::Consequence;
use crate::model::Requirement;

/// Makes each resource need the webhooks that cover it.
pub(super) fn add_webhook_needs<'a>(inventory: &mut Inventory<'a>, all: &[Applied<'a>]) {
    let mut webhooks = std::mem::take(&mut inventory.webhooks);
    let servers =
        inventory.provisions.iter().map(|made| ((&made.cluster, &made.requirement), made.moment));
    let servers: HashMap<_, _> =
        if webhooks.is_empty() { HashMap::new() } else { servers.collect() };
    // The object that applies a webhook's Service runs it. Another object may register it.
    for RunningWebhook { webhook, provision } in &mut webhooks {
        let server = webhook
            .service
            .as_ref()
            .and_then(|service| servers.get(&(&provision.cluster, service)));
        if let Some((moment, runner)) = server.and_then(|moment| Some((*moment, moment.object()?)))
        {
            (provision.moment, provision.requirement) =
                (moment, Requirement::Webhook(runner.path()));
        }
    }
    let by_group = webhooks
        .iter()
        .flat_map(|running| running.webhook.groups().unique().map(move |group| (group, running)));
    let by_group = by_group.into_group_map();

    for Applied { demand, is_retried, .. } in all {
        let header = demand.resource.header();
        // Every release would depend on a webhook for built-in kinds, so that counts only where
        // Flux does not retry. A webhook for pods would put the whole cluster in a loop.
        let counts = |group: &&str| {
            header.kind != "Pod" && (!is_retried || *group != "*" && !built_in::has_group(group))
        };
        for group in [header.group, "*"].into_iter().filter(counts) {
            for RunningWebhook { webhook, provision } in by_group.get(group).into_iter().flatten() {
                if provision.cluster == demand.cluster && webhook.covers(group, header) {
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
    // The webhook itself may be a guess, but it is certain which object would run it.
    for RunningWebhook { mut provision, .. } in webhooks {
        provision.basis = Basis::Known;
        inventory.provisions.push(provision);
    }
}
