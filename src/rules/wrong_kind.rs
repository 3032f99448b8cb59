//! A hand-written entry with a name that only the other kind has.

use super::absence::{Absence, dead_ends};
use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let help = "Flux depends only on its own kind: name one of those, or use waves with `crossKind: bridge`";
    let dead_ends = dead_ends(order).into_iter();
    let of_other_kind = dead_ends.filter(|dead_end| matches!(dead_end.absence, Absence::OtherKind));
    of_other_kind.map(|dead_end| dead_end.finding(Code::WrongKind, help)).collect()
}
