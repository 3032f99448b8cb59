//! What `adopt --minimal` and `--prune` change, in a few lines.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::printable;
use crate::adopt::{Adoption, Pruning, Stay, Written};
use crate::config::Gate;
use crate::flux::Cluster;
use crate::plan::{Plan, Reason};
use crate::words::{count, some_of};

/// `is_done` says whether the entries are deleted, or only could be.
pub(crate) fn entries(pruning: &Pruning, clusters: &[Cluster], is_done: bool) -> String {
    // One line of a file can feed several clusters.
    let place = |written: &Written| {
        let entry = written.entry(clusters);
        (entry.site.describe(), &entry.target)
    };
    let gone = pruning.gone.iter().unique_by(|it| place(it)).count();
    let staying = pruning.staying.iter().unique_by(|(it, _)| place(it)).collect_vec();
    let all = count(gone + staying.len(), "hand-written entry");
    let mut out = vec![match is_done {
        true => format!("Went: {gone} of {all}. The config generates their order."),
        false => {
            format!("With --prune, up to {gone} of {all} go. The config generates their order.")
        }
    }];
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for (written, reason) in staying {
        let target = written.entry(clusters).target.path();
        let pair = format!("{} -> {target}", written.dependent(clusters).path());
        by_reason.entry(*reason).or_default().push(pair);
    }
    for (reason, pairs) in by_reason {
        let (number, names) = (pairs.len(), printable(&some_of(pairs.iter().unique())));
        out.push(format!("  {number} left, {}: {names}", why(reason)));
    }
    out.join("\n")
}

fn why(reason: Stay) -> &'static str {
    match reason {
        Stay::OwnExpression => "with a `readyExpr` of their own",
        Stay::NoTarget => "whose target was not found",
        Stay::NotGenerated => "which no need calls for and no wave says exactly",
        Stay::Faulty => "which are part of a fault that `check` shows",
        Stay::NeededByAnother => "whose file feeds an object that would lose them",
        Stay::FeedsAnUnreadCluster => "whose file feeds a cluster that was not read",
        Stay::Patched => "which a patch or a component adds",
        Stay::NotEditable => "whose file is signed, or whose removal changes more than the list",
    }
}

/// What the config of `--minimal` adds to the order of `before`.
pub(crate) fn additions(adoption: &Adoption, before: &[Plan<'_>], after: &[Plan<'_>]) -> String {
    let (mut new_waits, mut checks) = (Vec::new(), Vec::new());
    for (before, after) in before.iter().zip(after) {
        for (node, object, edge) in after.all_edges() {
            if edge.reason == Reason::Need && !before.model.orders(node, edge.to) {
                new_waits.push((&object.id, after.id(edge.to)));
            }
        }
        for (node, object) in after.objects() {
            checks
                .extend(after.additions.health_checks(node).map(|it| (&object.id, after.id(it.0))));
        }
    }
    let groups = adoption.places.values().map(|place| &place.group).unique().count();
    let mut out = format!(
        "Came: {} and {} for needs that nothing ordered, and {} of waves that add no wait.",
        count(new_waits.into_iter().unique().count(), "entry"),
        count(checks.into_iter().unique().count(), "health check"),
        count(groups, "group"),
    );
    if !adoption.guesses.is_empty() {
        let things = printable(&some_of(adoption.guesses.keys()));
        out += &format!(
            "\nTo review: the lines of the config that are marked as guesses, for {things}."
        );
    }
    out
}

pub(crate) fn gate(gate: Gate) -> &'static str {
    match gate {
        Gate::Install => {
            "Generated entries hold for the install only: a failure blocks nothing that runs, and later commits are not ordered. Entries that stay hold as before."
        }
        Gate::Ready | Gate::Commit => {
            "Generated entries hold at every reconciliation, as hand-written ones do. `gate: install` needs Flux 2.7."
        }
    }
}
