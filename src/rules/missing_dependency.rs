//! A hand-written entry that names nothing.

use super::absence::{Absence, DeadEnd, dead_ends};
use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |dead_end: DeadEnd<'_>| {
        let help = match dead_end.absence {
            Absence::OtherKind => return None,
            Absence::Variable => "give its value with --var KEY=VALUE".into(),
            Absence::Misspelt(meant) => {
                format!("did you mean {}? If not, list the target under `external`", meant.path())
            }
            Absence::Elsewhere(meant) => {
                format!("did you mean {}? An entry for another namespace needs `namespace`", meant.path())
            }
            Absence::Unknown => {
                "correct or remove the entry, or list the target under `external`: Flux waits for it for ever".into()
            }
        };
        Some(dead_end.finding(Code::MissingDependency, help))
    };
    dead_ends(order).into_iter().filter_map(finding).collect()
}
