//! Why one object waits for another.

use std::sync::Arc;

use flux_render::manifest::Id;
use serde::{Deserialize, Serialize};

use super::requirement::Requirement;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "reason", content = "for", rename_all = "camelCase")]
pub(crate) enum Reason {
    HandWritten,
    /// `wait: true`, which checks all that a Kustomization applies.
    Wait,
    Root,
    /// The target is in the wave before, or in the last wave of a group that comes before.
    Wave,
    MaxParallel,
    /// It makes the first of these follow the second, which is of the other kind.
    Bridge(Arc<[Id; 2]>),
    /// It puts a provider of this first.
    Need(Arc<Requirement>),
    /// It orders the upgrades of the releases that the two apply.
    Upgrade,
    /// The Kustomization would otherwise hold a worker until the target has had one.
    Workers,
    /// The next wave would otherwise start before the release that it checks is ready.
    NextWave,
}

impl Reason {
    /// Whether syncwaves writes such a wait, as opposed to a person.
    pub(crate) fn is_ours(&self) -> bool {
        !matches!(self, Self::HandWritten | Self::Wait)
    }

    /// Whether it comes from what the objects are, and not from a wave.
    pub(crate) fn is_inferred(&self) -> bool {
        matches!(self, Self::Need(_) | Self::Workers | Self::NextWave)
    }

    /// Whether the places of the two objects in the waves are all that it rests on.
    pub(crate) fn is_of_the_waves_alone(&self) -> bool {
        matches!(self, Self::Wave | Self::Root)
    }

    /// In words, where a reader could not tell from the waves.
    pub(crate) fn purpose(&self) -> Option<String> {
        match self {
            Self::Need(requirement) => Some(format!("for {}", requirement.describe())),
            Self::Upgrade => Some("to order upgrades".to_owned()),
            Self::Workers => Some("to keep a worker free".to_owned()),
            Self::NextWave => Some("to hold up the next wave".to_owned()),
            _ => None,
        }
    }
}
