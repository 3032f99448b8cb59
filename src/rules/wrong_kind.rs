//! A hand-written dependency with a name that only the other kind has.

use super::absence::{Absence, dead_ends};
use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let help = "Flux depends only on its own kind: name one of those, or use waves with `crossKind: bridge`";
    dead_ends(order, Code::WrongKind, |absence| {
        matches!(absence, Absence::OtherKind).then(|| help.into())
    })
}
