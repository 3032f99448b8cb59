//! A hand-written dependency with a name that only the other kind has.

use super::absence::{Absence, dead_ends};
use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let help = "Flux lets an object depend only on its own kind: name an object of that kind, or use waves with `crossKind: bridge`";
    dead_ends(order, Code::WrongKind, |absence| {
        matches!(absence, Absence::OtherKind).then(|| help.into())
    })
}
