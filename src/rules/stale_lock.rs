//! A lock or a generated file that `lock` would change.

use flux_render::{may_hold_secret, path};
use similar::{ChangeTag, TextDiff};

use super::prelude::*;
use crate::edit::FileChange;

const REASONS_SHOWN: usize = 8;

/// Once for each folder. `reasons` gives the lines that say how a change alters the order.
pub(crate) fn check(
    changes: &[FileChange],
    reasons: impl Fn(&FileChange) -> Vec<String>,
) -> Vec<Finding> {
    let by_folder = changes.iter().into_group_map_by(|change| path::parent(&change.path));
    let folders = by_folder.into_iter().sorted_by_key(|(folder, _)| *folder);
    folders.map(|(_, changes)| finding(&changes, &reasons)).collect()
}

fn finding(changes: &[&FileChange], reasons: impl Fn(&FileChange) -> Vec<String>) -> Finding {
    let first = changes[0];
    let state = match (&first.before, &first.after) {
        (None, _) => "is missing",
        (_, None) => "is no longer needed",
        _ => "is out of date",
    };
    let (mut lines, mut unexplained) = (Vec::new(), Vec::new());
    for change in changes {
        match reasons(change) {
            none if none.is_empty() => unexplained.extend(changed_lines(change)),
            some => lines.extend(some),
        }
    }
    lines.extend(unexplained);
    let shown = lines.iter().take(REASONS_SHOWN).map(|line| format!("\n{line}")).join("");
    let more = if lines.len() > REASONS_SHOWN { "\n..." } else { "" };
    let title = format!("{} {state}", first.path);
    let help = "run `syncwaves lock` and commit the result";
    let finding = Finding::new(Code::StaleLock, format!("{title}{shown}{more}"), help);
    finding.at(&Site::in_file(&first.path)).made_of(lines.into_iter().chain([title]))
}

fn changed_lines(change: &FileChange) -> Vec<String> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else { return Vec::new() };
    if may_hold_secret(before) {
        return Vec::new();
    }
    let [before, after] = [before, after].map(|text| {
        let is_checksum =
            |line: &&str| line.starts_with("# checksum") || line.starts_with("patch: |");
        text.lines().map(str::trim).filter(|line| !is_checksum(line)).collect_vec()
    });
    let mut lines = Vec::new();
    for line in TextDiff::from_slices(&before, &after).iter_all_changes() {
        let verb = match line.tag() {
            ChangeTag::Insert => "lacks",
            ChangeTag::Delete => "should lose",
            ChangeTag::Equal => continue,
        };
        lines.push(format!("{} {verb} `{}`", path::name(&change.path), line.value()));
    }
    lines
}
