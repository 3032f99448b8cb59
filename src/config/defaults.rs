//! What the fields of the config mean where they are not set. Each command picks its defaults as it
//! loads the config, and the planner sees only the values.

use super::spec::{Existing, Gate, Needs};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Defaults {
    pub(super) existing: Existing,
    pub(super) needs: Needs,
    /// For the dependencies that no wave calls for.
    pub(super) gate_for_needs: Gate,
    pub(super) keeps_written_in_place: bool,
}

impl Defaults {
    /// The function and `lock` set whole lists.
    pub(crate) const WHOLE_LISTS: Self = Self {
        existing: Existing::Replace,
        needs: Needs::Report,
        gate_for_needs: Gate::Ready,
        keeps_written_in_place: false,
    };

    /// In a repository with marks, a lock only adds what `fix` could not write.
    pub(crate) const LOCK_BESIDE_MARKS: Self =
        Self { existing: Existing::Keep, keeps_written_in_place: true, ..Self::WHOLE_LISTS };

    /// For `check`, `plan` and `why`: what the config asks for, and nothing more.
    pub(crate) const WAVES_ALONE: Self = Self { needs: Needs::Report, ..Self::FIX };

    /// `fix` orders needs without being asked, so a running cluster must pay nothing for those.
    pub(crate) const FIX: Self =
        Self { needs: Needs::Order, gate_for_needs: Gate::Install, ..Self::LOCK_BESIDE_MARKS };
}

impl Default for Defaults {
    fn default() -> Self {
        Self::WHOLE_LISTS
    }
}
