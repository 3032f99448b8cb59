//! What a run of `fix` tells the user: a few lines, by provider.

use std::cmp::Reverse;

use flux_render::path;
use itertools::Itertools;

use super::human;
use super::terminal::{note, printable};
use crate::finding::{Code, Finding};
use crate::model::{Field, Id};
use crate::words::{count, some_of};
use crate::workspace::writing::Fixed;
use crate::write::Line;

const PROVIDERS_SHOWN: usize = 8;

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

pub(crate) fn summary(fix @ Fixed { changes, .. }: &Fixed, is_written: bool) -> String {
    let stopped = fix.refused.iter().map(|folder| path::show(folder));
    let mut lines =
        stopped.map(|folder| format!("the files of {folder} are left as they are")).collect_vec();
    if changes.is_empty() {
        lines.push("no file has to change".into());
        return lines.iter().map(|line| printable(line)).join("\n");
    }
    let (verb, files) = (if is_written { "changed" } else { "would change" }, changes.iter());
    lines.push(format!(
        "{verb} {}: {}",
        count(changes.len(), "file"),
        some_of(files.map(|change| &change.path))
    ));
    let (dependencies, checks): (Vec<_>, Vec<_>) =
        fix.added.iter().partition(|line| line.field == Field::DependsOn);
    let (for_needs, for_waves): (Vec<_>, Vec<_>) =
        dependencies.into_iter().partition(|line| line.mark.reason.is_inferred());
    let gone_locks = changes.iter().filter(|change| change.after.is_none());
    let tallies = [
        ('+', for_waves.len(), "dependency", " for the waves"),
        ('+', checks.len(), "health check", ""),
        ('-', fix.removed, "marked item", ", no longer called for"),
        ('-', gone_locks.count(), "file", ", no longer needed"),
    ];
    lines.extend(by_provider(&for_needs));
    for (sign, number, noun, rest) in tallies.into_iter().filter(|(_, number, ..)| *number > 0) {
        lines.push(format!("  {sign} {}{rest}", count(number, noun)));
    }
    if !is_written {
        lines.push("run `syncwaves fix`, and commit the result".into());
    }
    lines.iter().map(|line| printable(line)).join("\n")
}

fn by_provider(dependencies: &[&Line]) -> Vec<String> {
    let groups = dependencies.iter().into_group_map_by(|line| &line.target).into_iter();
    let mut groups = groups.sorted_by_key(|(target, lines)| (Reverse(lines.len()), *target));
    let describe = |(target, lines): (&Id, Vec<&&Line>)| {
        let purposes =
            some_of(lines.iter().filter_map(|line| line.mark.reason.purpose()).sorted().dedup());
        format!("  + {} on {}, {purposes}", count(lines.len(), "dependency"), target.path())
    };
    let mut shown = groups.by_ref().take(PROVIDERS_SHOWN).map(describe).collect_vec();
    let rest = groups.map(|(_, lines)| lines.len()).collect_vec();
    if !rest.is_empty() {
        let (dependencies, providers) = (rest.iter().sum(), count(rest.len(), "more provider"));
        shown.push(format!("  + {} on {providers}", count(dependencies, "dependency")));
    }
    shown
}
