//! What differs between two plans.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{EitherOrBoth, Itertools};

use super::printable;
use super::saved::{Entry, SavedPlan};

/// One line for each change. Files, depths and the order of entries are no change of plan.
pub(crate) fn changes(saved: &SavedPlan, current: &SavedPlan) -> Vec<String> {
    let [old, new] = [saved, current].map(|plan| {
        plan.objects
            .iter()
            .map(|entry| ((entry.cluster.clone(), entry.id()), entry))
            .collect::<BTreeMap<_, _>>()
    });
    let mut lines = Vec::new();
    for pair in old.iter().merge_join_by(&new, |a, b| a.0.cmp(b.0)) {
        let ((cluster, id), _) = pair.clone().into_left();
        let name =
            cluster.as_ref().map_or_else(|| id.to_string(), |cluster| format!("{id} ({cluster})"));
        match pair.map_any(|(_, entry)| *entry, |(_, entry)| *entry) {
            EitherOrBoth::Left(_) => lines.push(format!("- {name}")),
            EitherOrBoth::Right(entry) => lines.push(format!("+ {name}: {}", place(entry))),
            EitherOrBoth::Both(old, new) => {
                lines.extend(
                    (place(old) != place(new))
                        .then(|| format!("~ {name}: was {}, is {}", place(old), place(new))),
                );
                let (old, new) = (targets(old), targets(new));
                lines.extend(
                    old.difference(&new)
                        .map(|target| format!("~ {name} no longer waits for {target}")),
                );
                lines.extend(
                    new.difference(&old).map(|target| format!("~ {name} now waits for {target}")),
                );
            }
        }
    }
    lines.iter().map(|line| printable(line)).collect()
}

fn place(entry: &Entry) -> String {
    match (&entry.group, entry.wave) {
        _ if entry.root => "a root".into(),
        (Some(group), Some(wave)) => format!(
            "{}in wave {wave} of {group}",
            if entry.blocking { "" } else { "non-blocking " }
        ),
        _ => "in no wave".into(),
    }
}

fn targets(entry: &Entry) -> BTreeSet<String> {
    let condition = |expression: &Option<String>| {
        expression
            .as_ref()
            .map(|expression| format!(" until `{}`", expression.trim()))
            .unwrap_or_default()
    };
    entry.targets().map(|(id, target)| id.path() + &condition(&target.ready_expr)).collect()
}
