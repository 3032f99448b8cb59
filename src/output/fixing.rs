//! What a run of `fix` tells the user: a few lines, by provider.

use std::cmp::Reverse;

use flux_render::path;
use itertools::Itertools;

use super::human;
use super::terminal::{note, printable};
use crate::finding::{Code, Finding};
use crate::model::{Field, Id};
use crate::rules::what_is_left::Left;
use crate::words::{count, some_of};
use crate::workspace::writing::Fixed;

/// Warnings that `fix` has no part in are only counted, or they would bury the result of every run.
pub(crate) fn note_findings(findings: &[Finding]) {
    let is_shown = |finding: &Finding| {
        finding.is_error() || matches!(finding.code, Code::CannotFix | Code::UnreadCluster)
    };
    let (shown, counted): (Vec<_>, Vec<_>) = findings.iter().cloned().partition(is_shown);
    human::note_findings(&shown);
    if !counted.is_empty() {
        note(format!("`syncwaves check` shows {}", count(counted.len(), "more warning")));
    }
}

/// An object that others now wait for, because they need something of it.
pub(super) struct Provider<'a> {
    pub(super) id: &'a Id,
    pub(super) dependents: usize,
    pub(super) purposes: Vec<String>,
    /// What its failure would block in a new cluster, and in a running one.
    pub(super) blocks: (usize, usize),
}

pub(crate) fn summary(fix @ Fixed { changes, .. }: &Fixed, is_written: bool) -> String {
    let mut lines = untouched(fix).collect_vec();
    if changes.is_empty() {
        lines.push("no file has to change".into());
        return lines.iter().map(|line| printable(line)).join("\n");
    }
    let (verb, files) = (if is_written { "changed" } else { "would change" }, changes.iter());
    let files = some_of(files.map(|change| &change.path));
    lines.push(format!("{verb} {}: {files}", count(changes.len(), "file")));
    for Provider { id, dependents, purposes, blocks: (new, running) } in providers(fix) {
        lines.push(format!(
            "  + {} on {}, {}",
            count(dependents, "dependency"),
            id.path(),
            some_of(purposes)
        ));
        lines.push(format!(
            "    its failure now blocks {} in a new cluster, and {running} in a running one",
            count(new, "object")
        ));
    }
    lines.extend(tallies(fix).map(|line| format!("  {line}")));
    lines.extend((!is_written).then(|| "run `syncwaves fix`, and commit the result".into()));
    lines.extend(what_is_left(fix));
    lines.iter().map(|line| printable(line)).join("\n")
}

pub(super) fn untouched(fix: &Fixed) -> impl Iterator<Item = String> {
    fix.refused
        .iter()
        .map(|folder| format!("the files of {} are left as they are", path::show(folder)))
}

/// The one with most new dependents is first.
pub(super) fn providers(fix: &Fixed) -> Vec<Provider<'_>> {
    let for_needs = fix
        .added
        .iter()
        .filter(|line| line.field == Field::DependsOn && line.mark.reason.is_inferred());
    let providers =
        for_needs.into_group_map_by(|line| &line.target).into_iter().map(|(id, lines)| Provider {
            id,
            dependents: lines.len(),
            purposes: lines
                .iter()
                .filter_map(|line| line.mark.reason.purpose())
                .sorted()
                .dedup()
                .collect(),
            blocks: fix.blocks.get(id).copied().unwrap_or_default(),
        });
    providers.sorted_by_key(|own| (Reverse(own.dependents), own.id)).collect()
}

/// All else that comes and goes.
pub(super) fn tallies(fix: &Fixed) -> impl Iterator<Item = String> {
    let (dependencies, checks): (Vec<_>, Vec<_>) =
        fix.added.iter().partition(|line| line.field == Field::DependsOn);
    let for_waves = dependencies.iter().filter(|line| !line.mark.reason.is_inferred());
    let gone_locks = fix.changes.iter().filter(|change| change.after.is_none());
    let tallies = [
        ('+', for_waves.count(), "dependency", " for the waves"),
        ('+', checks.len(), "health check", ""),
        ('-', fix.removed, "marked item", ", no longer called for"),
        ('-', gone_locks.count(), "file", ", no longer needed"),
    ];
    let tallies = tallies.into_iter().filter(|(_, number, ..)| *number > 0);
    tallies.map(|(sign, number, noun, rest)| format!("{sign} {}{rest}", count(number, noun)))
}

pub(super) fn what_is_left(fix: &Fixed) -> Option<String> {
    let Left { objects, step, cured } = fix.left.as_ref()?;
    Some(format!(
        "left: {} with a need that has no order; for {cured} of them, {step}",
        count(*objects, "object")
    ))
}
