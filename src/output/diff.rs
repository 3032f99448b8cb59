//! What differs between two plans, as lines of text.

use itertools::Itertools;

use super::terminal::printable;
use crate::model::Condition;
use crate::view::Handover;
use crate::view::diff::{Blocker, Change, InCluster, WaitKey};
use crate::words::{count, some_of};

pub(super) const BLOCKERS_SHOWN: usize = 10;
const RESOURCES_SHOWN: usize = 20;

/// For `--diff`: one line for each change.
pub(crate) fn lines(changes: &[Change]) -> Vec<String> {
    let mut lines = Vec::new();
    for change in changes {
        lines.extend(place(change));
        if change.was.is_some() && change.is.is_some() {
            let name = name(&change.subject);
            for (verb, waits) in waits(change) {
                lines.extend(waits.iter().map(|wait| format!("~ {name} {verb} {}", target(wait))));
            }
        }
    }
    lines.iter().map(|line| printable(line)).collect()
}

/// For a reviewer: a few lines for each object, new ones too, and then whose failure blocks more.
pub(crate) fn review(changes: &[Change], blockers: &[Blocker]) -> Vec<String> {
    let mut lines = Vec::new();
    for change in changes {
        lines.push(place(change).unwrap_or_else(|| format!("~ {}", name(&change.subject))));
        lines.extend(changed_waits(change).map(|line| format!("    {line}")));
    }
    lines.extend(blocking_more(blockers, name));
    lines.iter().map(|line| printable(line)).collect()
}

pub(super) fn changed_waits(change: &Change) -> impl Iterator<Item = String> {
    let lists =
        waits(change).into_iter().filter(|(_, waits)| change.is.is_some() && !waits.is_empty());
    lists.map(|(verb, waits)| format!("{verb} {}", some_of(waits.iter().map(target))))
}

/// One line for each Kustomization that loses resources.
pub(crate) fn handovers(handovers: &[Handover]) -> Vec<String> {
    handovers
        .iter()
        .map(|own| printable(&format!("! {}", handover(own, &name(&own.from)))))
        .collect()
}

pub(super) fn handover(Handover { to, resources, .. }: &Handover, owner: &str) -> String {
    let verb = to.as_ref().map_or("prunes".into(), |new| format!("hands over to {}", new.path()));
    format!("{owner} {verb}: {}", listed(resources.iter().cloned()))
}

/// More than a message would name, since these are what a review is for.
pub(super) fn listed(mut resources: impl Iterator<Item = String>) -> String {
    let shown = resources.by_ref().take(RESOURCES_SHOWN).join(", ");
    match resources.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A paragraph, unless there are no blockers.
pub(super) fn blocking_more(blockers: &[Blocker], name: fn(&InCluster) -> String) -> Vec<String> {
    let mut lines = Vec::new();
    if !blockers.is_empty() {
        lines.extend([String::new(), "A failure now blocks more than before:".to_owned()]);
    }
    for blocker in blockers.iter().take(BLOCKERS_SHOWN) {
        lines.push(format!("  {} {}", name(&blocker.subject), rise(blocker)));
    }
    if blockers.len() > BLOCKERS_SHOWN {
        lines.push(format!("  and {} more: see `syncwaves plan`", blockers.len() - BLOCKERS_SHOWN));
    }
    lines
}

pub(super) fn rise(Blocker { before, after, .. }: &Blocker) -> String {
    format!("blocks {}, up from {before}", count(*after, "object"))
}

/// The line for an object that came, went or moved.
fn place(change: &Change) -> Option<String> {
    let name = name(&change.subject);
    match (&change.was, &change.is) {
        (_, None) => Some(format!("- {name}")),
        (None, Some(is)) => Some(format!("+ {name}: {is}")),
        (Some(was), Some(is)) => (was != is).then(|| format!("~ {name}: was {was}, is {is}")),
    }
}

fn waits(change: &Change) -> [(&'static str, &[WaitKey]); 2] {
    [("no longer waits for", &change.no_longer_waits_for), ("now waits for", &change.now_waits_for)]
}

fn name(InCluster { cluster, id }: &InCluster) -> String {
    match cluster {
        Some(cluster) => format!("{id} ({cluster})"),
        None => id.to_string(),
    }
}

fn target(wait: &WaitKey) -> String {
    target_with(wait, str::to_owned, |expression| format!("`{expression}`"))
}

/// `name` and `code` set users' text as the format needs it.
pub(super) fn target_with(
    wait: &WaitKey,
    name: fn(&str) -> String,
    code: fn(&str) -> String,
) -> String {
    let target = name(&wait.target.path());
    match wait.condition() {
        _ if wait.is_health_check => format!("{} {target} by a health check", wait.target.kind),
        Condition::Ready => target,
        Condition::Install => format!("{target} at install only"),
        Condition::FirstAttempt => format!("{target} at its first attempt only"),
        Condition::Custom => {
            format!("{target} until {}", code(wait.ready_expr.as_deref().unwrap_or_default()))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::output::markdown;
    use crate::view::{PlanView, diff};

    /// Each object is its name, its wave, how many it blocks, and what it waits for.
    fn plan(objects: &[(&str, i64, usize, &[&str])]) -> PlanView {
        let objects = objects.iter().map(|(name, wave, blocks, targets)| {
            let targets = Vec::from_iter(targets.iter().map(|name| json!({"name": name})));
            json!({"kind": "HelmRelease", "name": name, "group": "default", "wave": wave,
                   "root": false, "blocking": true, "blocks": blocks, "dependsOn": targets})
        });
        let plan = json!({"apiVersion": "", "kind": "Plan", "objects": Vec::from_iter(objects)});
        serde_json::from_value(plan).unwrap()
    }

    #[test]
    fn a_review_shows_new_waits_and_whose_failure_blocks_more() {
        let old = plan(&[("db", 1, 1, &[]), ("web", 3, 0, &["db"]), ("old", 3, 0, &["db"])]);
        let new = plan(&[("db", 1, 3, &[]), ("api", 2, 1, &["db"]), ("web", 3, 0, &["api"])]);
        let (changes, blockers) = (diff::between(&old, &new), diff::blockers(&old, &new));
        insta::assert_snapshot!(super::review(&changes, &blockers).join("\n"), @"
        + HelmRelease api: in wave 2 of default
            now waits for db
        - HelmRelease old
        ~ HelmRelease web
            no longer waits for db
            now waits for api

        A failure now blocks more than before:
          HelmRelease db blocks 3 objects, up from 1
          HelmRelease api blocks 1 object, up from 0
        ");
        let comment = markdown::changes(&changes, &blockers, &[]);
        assert!(comment.contains("| HelmRelease `db` | 3 | 1 |\n"), "{comment}");
    }
}
