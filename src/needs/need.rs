//! One thing that a build, a HelmRelease or a Kustomization waits for, and the verdict on it.

use serde::Serialize;

use crate::model::{Gap, Requirement, Resource};
use crate::order::Event;

#[derive(Debug, Clone)]
pub(crate) struct Need<'a> {
    pub(crate) requirement: Requirement,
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

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Provider<'a> {
    /// When it has provided. None is the bootstrap, which comes before every event.
    pub(crate) event: Option<Event>,
    pub(crate) file: Option<&'a str>,
    /// Whether it is in time for what is needed at that very event.
    pub(super) serves_at_once: bool,
}

/// All that may bear on a need, whatever the order.
#[derive(Debug, Clone, Default)]
pub(super) struct Candidates<'a> {
    pub(super) is_preinstalled: bool,
    /// Whether it is needed as a build is applied, and not before a Flux object starts.
    pub(super) is_of_a_build: bool,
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
    Gap(&'a Gap),
}

impl Need<'_> {
    /// The events of its providers, and of the guess at one.
    pub(crate) fn possible_events(&self) -> impl Iterator<Item = Event> {
        self.providers.iter().filter_map(|provider| provider.event).chain(self.guess())
    }

    pub(crate) fn guess(&self) -> Option<Event> {
        match self.doubt? {
            Doubt::Guess { event, .. } => Some(event),
            Doubt::Gap(_) => None,
        }
    }
}
