//! Why a new cluster needs something from outside, in a few words.

use flux_render::manifest::{KustomizationSpec, spec_of};
use itertools::Itertools;

use crate::model::{Requirement, Resource};
use crate::needs::{Doubt, Need, Supply, UnmetBecause, Verdict};
use crate::order::{Event, Order};
use crate::words::count;

pub(super) fn to_supply(supply: &Supply<'_>, order: &Order<'_>) -> String {
    let Some(need) = supply.needs.first() else {
        return "the login of the cluster's source".into();
    };
    let users = supply.needs.iter().flat_map(|need| need.resources.iter().copied());
    let decrypting = users.filter(|user| decrypts_with(user, &supply.requirement));
    let (user, provider) = (user_of(need), need.possible_events().next());
    let name = |event: Option<Event>| {
        event.map_or("the bootstrap folder".into(), |event| order.id(event.node()).to_string())
    };
    let why = match (&need.verdict, decrypting.unique_by(|own| &own.id).count(), need.login_of()) {
        (_, keys @ 1.., _) => format!("the key of {}", count(keys, "Kustomization")),
        (_, _, Some(guarded)) => format!("the login of {}", guarded.describe()),
        (Verdict::Unordered, ..) => format!("if {} is late, {user} fails for good", name(provider)),
        (Verdict::Unmet(UnmetBecause::Suspended), ..) => {
            format!("{user} needs it, and {} is suspended", name(provider))
        }
        (Verdict::Unmet(_), ..) if is_beside(need, provider, order) => {
            format!("{user} lies beside its operator")
        }
        (Verdict::Unmet(_), ..) => {
            format!("{user} comes before its provider")
        }
        _ => format!("{user} needs it"),
    };
    match need.doubt {
        Some(Doubt::Guess { event, .. }) => {
            format!("{why}, unless {} provides it", name(Some(event)))
        }
        Some(Doubt::Unread(_) | Doubt::Values | Doubt::UnreadChart) => {
            format!("{why}, unless an unread part provides it")
        }
        None => why,
    }
}

pub(super) fn to_doubt(need: &Need<'_>, order: &Order<'_>) -> String {
    let guess =
        need.guess().map(|event| format!("; {} probably provides it", order.id(event.node())));
    let behind =
        (!need.cluster.is_home()).then(|| format!(" in the cluster behind {}", need.cluster));
    format!("{} needs it{}{}", user_of(need), behind.unwrap_or_default(), guess.unwrap_or_default())
}

fn user_of(need: &Need<'_>) -> String {
    let resource = need.resources[0];
    resource.site.describe().unwrap_or_else(|| resource.to_string())
}

fn decrypts_with(user: &Resource, secret: &Requirement) -> bool {
    let key = spec_of::<KustomizationSpec>(user.item()).decryption.secret_ref.name;
    *secret == Requirement::object("Secret", user.header().namespace, &key)
}

/// Whether the build that needs an API also holds the release which provides it.
fn is_beside(need: &Need<'_>, provider: Option<Event>, order: &Order<'_>) -> bool {
    matches!((&need.requirement, provider), (Requirement::Api { .. }, Some(Event::Ready(release)))
        if order.nodes[release].parent == need.blocked.map(Event::node))
}
