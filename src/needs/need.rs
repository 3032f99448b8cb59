//! One thing that a build, a HelmRelease or a Kustomization needs, and whether it comes in time.

use flux_render::Destination;
use flux_render::manifest::Header;
use serde::Serialize;

use super::stage::Stage;
use crate::model::{Requirement, Resource, UnreadPart};
use crate::order::Event;

#[derive(Debug, Clone)]
pub(crate) struct Need<'a> {
    pub(crate) requirement: Requirement,
    /// Where it is needed: in this cluster, or in one that a `kubeConfig` names.
    pub(crate) cluster: Destination,
    /// For an indirect need, the steps that lead to it. For a driver, the claim and its class.
    pub(crate) through: Vec<Requirement>,
    pub(crate) consequence: Consequence,
    /// The event that cannot happen without it. `None` is the bootstrap.
    pub(crate) blocked: Option<Event>,
    pub(crate) resources: Vec<&'a Resource>,
    /// If the provider is late, Flux never tries again.
    pub(crate) stalls: bool,
    pub(crate) verdict: Verdict,
    /// The known providers that the verdict is about. Any one of them is enough.
    pub(crate) providers: Vec<Provider<'a>>,
    /// Why things may be better than the verdict says. It never changes the verdict.
    pub(crate) doubt: Option<Doubt<'a>>,
    pub(super) candidates: Candidates<'a>,
}

/// What happens if a provider is late. The worst is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Consequence {
    /// An attempt fails.
    Failure,
    /// An attempt fails only while a webhook is registered but not running yet.
    Race,
    /// A pod or an object does not turn ready meanwhile.
    Delay,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Provider<'a> {
    /// When the need is met. `None` is the bootstrap, which comes before every event.
    pub(crate) event: Option<Event>,
    /// The manifest that provides it. For a known chart, that is the release.
    pub(crate) resource: Option<&'a Resource>,
    /// Whether it is in time for a need at the same event, as a CRD is for the rest of its build.
    pub(super) serves_at_once: bool,
    pub(super) stage: Stage,
}

/// The possible providers of a need, and all else about it that does not depend on the order.
#[derive(Debug, Clone, Default)]
pub(super) struct Candidates<'a> {
    pub(super) is_preinstalled: bool,
    /// The known providers of what is preinstalled. Nobody waits for them, but it goes when they do.
    pub(super) taking_over: Vec<Provider<'a>>,
    /// Whether it is needed while a build is applied, rather than before a Flux object starts.
    pub(super) is_of_a_build: bool,
    /// The first stage of a build that it holds back.
    pub(super) stage: Stage,
    /// Whether only charts that were rendered with unknown values need it.
    pub(super) is_a_guess: bool,
    /// Whether only charts that were not rendered need it.
    pub(super) is_of_an_unread_chart: bool,
    pub(super) known: Vec<Provider<'a>>,
    /// Known providers that are suspended, so a new cluster never runs them.
    pub(super) suspended: Vec<Provider<'a>>,
    /// Kustomizations with a health check on it.
    pub(super) checking: Vec<Provider<'a>>,
    /// The likeliest is first.
    pub(super) guessed: Vec<Provider<'a>>,
    /// An object of the same kind and name in another namespace, with when that is made.
    pub(super) namesake: Option<(Requirement, Option<Event>)>,
}

/// Whether a need is met in time. Guessed providers do not count.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "verdict", content = "because", rename_all = "camelCase")]
pub(crate) enum Verdict {
    Preinstalled,
    /// A provider comes first.
    Ordered,
    /// No order is called for: a webhook is registered only afterwards, or never, or a claim and
    /// its pod come up side by side.
    Moot,
    /// A provider could come first, but no dependency ensures that.
    Unordered,
    /// No provider can come first.
    Unmet(UnmetBecause),
    /// Nothing provides it, but this object has the same name in another namespace.
    Misplaced(Requirement),
    /// Nothing is known to provide it.
    Unknown,
}

/// Why no provider can come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum UnmetBecause {
    /// Each provider is applied together with the object that needs it, or waits for that object.
    ComesAfter,
    /// Each provider needs something that waits for the object.
    NeedsWhatComesAfter,
    /// One of the two above, caused only by generated dependencies.
    Waves,
    Suspended,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Doubt<'a> {
    /// A guessed provider comes first, or could.
    Guess { event: Event, comes_first: bool },
    /// An unread part could come first, and may contain a provider.
    Unread(&'a UnreadPart),
    /// With the values that a chart really gets, there may be no such need.
    Values,
    /// It is unmet only by what the values or the name of an unread chart say.
    UnreadChart,
}

impl Verdict {
    pub(crate) fn is_met(&self) -> bool {
        matches!(self, Self::Preinstalled | Self::Ordered | Self::Moot)
    }
}

impl<'a> Need<'a> {
    /// All known providers, whether or not they come in time.
    pub(crate) fn known_providers(&self) -> impl Iterator<Item = &'a Resource> {
        let Candidates { known, taking_over, .. } = &self.candidates;
        known.iter().chain(taking_over).filter_map(|provider| provider.resource)
    }

    /// Whether a dependency should be added for it. None is added for a guess.
    pub(crate) fn calls_for_a_wait(&self) -> bool {
        self.verdict == Verdict::Unordered && self.doubt.is_none()
    }

    /// The source or the secret store that logs in with it.
    pub(crate) fn login_of(&self) -> Option<Requirement> {
        let Header { kind, namespace, name, .. } = self.resources[0].header();
        let user =
            self.through.last().cloned().unwrap_or(Requirement::object(kind, namespace, name));
        let logs_in =
            user.is_a_source() || user.is_a("SecretStore") || user.is_a("ClusterSecretStore");
        (logs_in && self.requirement.is_a("Secret")).then_some(user)
    }

    /// What is needed, as words for a message.
    pub(crate) fn describe(&self) -> String {
        match self.cluster.is_home() {
            true => self.requirement.describe(),
            false => {
                format!("{} in the cluster behind {}", self.requirement.describe(), self.cluster)
            }
        }
    }

    /// The events of all that may provide it, whether or not they come in time.
    pub(super) fn all_events(&self) -> impl Iterator<Item = Event> {
        let Candidates { known, checking, guessed, .. } = &self.candidates;
        known.iter().chain(checking).chain(guessed).filter_map(|provider| provider.event)
    }

    /// The events of its known providers and of the guessed one.
    pub(crate) fn possible_events(&self) -> impl Iterator<Item = Event> {
        self.providers.iter().filter_map(|provider| provider.event).chain(self.guess())
    }

    pub(crate) fn guess(&self) -> Option<Event> {
        match self.doubt? {
            Doubt::Guess { event, .. } => Some(event),
            Doubt::Unread(_) | Doubt::Values | Doubt::UnreadChart => None,
        }
    }
}
