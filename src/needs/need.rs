//! One thing that a build, a HelmRelease or a Kustomization waits for, and the verdict on it.

use flux_render::Destination;
use serde::Serialize;

use crate::model::{Requirement, Resource, UnreadPart};
use crate::order::Event;

#[derive(Debug, Clone)]
pub(crate) struct Need<'a> {
    pub(crate) requirement: Requirement,
    /// Where it is needed: here, or behind a `kubeConfig`.
    pub(crate) cluster: Destination,
    /// What leads to it, from what a resource names itself: for a driver, the claim and its class.
    pub(crate) through: Vec<Requirement>,
    pub(crate) consequence: Consequence,
    /// What cannot happen without it. None is the bootstrap.
    pub(crate) blocked: Option<Event>,
    pub(crate) resources: Vec<&'a Resource>,
    /// If it comes late, Flux never tries again.
    pub(crate) stalls: bool,
    pub(crate) verdict: Verdict,
    /// The known providers that the verdict speaks of. Any one of them will do.
    pub(crate) providers: Vec<Provider<'a>>,
    /// Why things may be better than the verdict says. It never changes the verdict.
    pub(crate) doubt: Option<Doubt<'a>>,
    pub(super) candidates: Candidates<'a>,
}

/// What comes of it if a provider is late. The gravest is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Consequence {
    /// An attempt fails.
    Failure,
    /// One fails only while the provider is on its way: a webhook that is not there refuses nothing.
    Race,
    /// A pod or an object does not turn ready meanwhile.
    Delay,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Provider<'a> {
    /// When it has provided. None is the bootstrap, which comes before every event.
    pub(crate) event: Option<Event>,
    /// What provides it. A release stands for its known chart.
    pub(crate) resource: Option<&'a Resource>,
    /// Whether it is in time for what is needed at that very event.
    pub(super) serves_at_once: bool,
}

/// All that may bear on a need, whatever the order.
#[derive(Debug, Clone, Default)]
pub(super) struct Candidates<'a> {
    pub(super) is_preinstalled: bool,
    /// Whether it is needed as a build is applied, and not before a Flux object starts.
    pub(super) is_of_a_build: bool,
    /// Whether it is needed only by a guess at a chart's values.
    pub(super) is_a_guess: bool,
    pub(super) known: Vec<Provider<'a>>,
    /// Known providers that a new cluster never runs.
    pub(super) suspended: Vec<Provider<'a>>,
    /// Kustomizations that are ready only once it is there.
    pub(super) checking: Vec<Provider<'a>>,
    /// The likeliest is first.
    pub(super) guessed: Vec<Provider<'a>>,
    /// An object of its kind and name in another namespace.
    pub(super) namesake: Option<Requirement>,
}

/// It goes by known providers alone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "verdict", content = "because", rename_all = "camelCase")]
pub(crate) enum Verdict {
    Preinstalled,
    /// A provider comes first.
    Ordered,
    /// Its webhook comes only afterwards, or never.
    Moot,
    /// A provider could come first, and nothing makes it.
    Unordered,
    /// No provider can come first.
    Unmet(Hindrance),
    /// Nothing provides it, but this has the same name in another namespace.
    Misplaced(Requirement),
    /// Nothing is known to provide it.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Hindrance {
    /// Each provider comes with or after what needs it.
    ComesAfter,
    /// It has needs of its own, which only come after.
    NeedsWhatComesAfter,
    /// One of those two, and only through generated waits.
    Waves,
    Suspended,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Doubt<'a> {
    /// This may provide it, and either comes first or could.
    Guess { event: Event, comes_first: bool },
    /// This could come first, and may hold anything.
    Unread(&'a UnreadPart),
    /// With the values that a chart really gets, there may be no such need.
    Values,
}

impl Verdict {
    pub(crate) fn is_met(&self) -> bool {
        matches!(self, Self::Preinstalled | Self::Ordered | Self::Moot)
    }
}

impl<'a> Need<'a> {
    /// All that is known to provide it, whatever the order.
    pub(crate) fn known_providers(&self) -> impl Iterator<Item = &'a Resource> {
        self.candidates.known.iter().filter_map(|provider| provider.resource)
    }

    /// Whether it calls for a wait. A guess never does.
    pub(crate) fn is_to_be_ordered(&self) -> bool {
        self.verdict == Verdict::Unordered && self.doubt.is_none()
    }

    /// In a sentence.
    pub(crate) fn describe(&self) -> String {
        match self.cluster.is_home() {
            true => self.requirement.describe(),
            false => {
                format!("{} in the cluster behind {}", self.requirement.describe(), self.cluster)
            }
        }
    }

    /// The events of its providers, and of the guess at one.
    pub(crate) fn possible_events(&self) -> impl Iterator<Item = Event> {
        self.providers.iter().filter_map(|provider| provider.event).chain(self.guess())
    }

    pub(crate) fn guess(&self) -> Option<Event> {
        match self.doubt? {
            Doubt::Guess { event, .. } => Some(event),
            Doubt::Unread(_) | Doubt::Values => None,
        }
    }
}
