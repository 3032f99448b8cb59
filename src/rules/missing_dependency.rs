//! A hand-written dependency that names nothing.

use super::absence::{Absence, dead_ends};
use super::prelude::*;

const CORRECT_IT: &str = "correct or remove the dependency, or list the target under `external`; as it is, Flux waits for ever";

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    dead_ends(order, Code::MissingDependency, help)
}

fn help(absence: Absence<'_>) -> Option<String> {
    let (meant, otherwise) = match absence {
        Absence::OtherKind => return None,
        Absence::Variable => return Some("give its value with --var KEY=VALUE".into()),
        Absence::Unknown => return Some(CORRECT_IT.into()),
        Absence::Misspelt(meant) => (meant, "If not, list the target under `external`"),
        Absence::Elsewhere(meant) => {
            (meant, "A dependency for another namespace needs `namespace`")
        }
    };
    Some(format!("did you mean {}? {otherwise}", meant.path()))
}
