//! What a run of `lock` tells the user.

use flux_render::path;
use itertools::Itertools;

use super::diff::blocking_more;
use super::human;
use super::terminal::note;
use crate::finding::{Code, Finding};
use crate::lock::Drift;
use crate::words::count;

const OLD_ERRORS_SHOWN: usize = 3;

/// Old faults are mostly only counted, or they would bury the result of every run.
pub(crate) fn note_findings(findings: &[Finding]) {
    let mut old_errors = 0;
    let (shown, counted): (Vec<_>, Vec<_>) = findings.iter().cloned().partition(|finding| {
        let bears_on_the_lock = !finding.preexisting || finding.code == Code::NotRead;
        old_errors += usize::from(!bears_on_the_lock && finding.is_error());
        bears_on_the_lock || finding.is_error() && old_errors <= OLD_ERRORS_SHOWN
    });
    human::note_findings(&shown);
    if !counted.is_empty() {
        let noun = if counted.iter().any(Finding::is_error) { "more finding" } else { "warning" };
        let counted = count(counted.len(), noun);
        note(format!("{counted} that the waves do not cause; `syncwaves check` shows them"));
    }
}

/// `unshown` are the findings that only this line mentions.
pub(crate) fn up_to_date(unshown: &[Finding]) -> String {
    match unshown {
        [] => "the locks are up to date".to_owned(),
        _ => format!("the locks are up to date; `syncwaves check` shows {}", human::tally(unshown)),
    }
}

pub(crate) fn summary(drift: &Drift) -> String {
    // Each cluster can have an object of the same name in a folder of its own.
    let all =
        drift.by_folder.iter().flat_map(|(folder, all)| all.iter().map(move |one| (one, folder)));
    let all = all.sorted().collect_vec();
    let copies = all.iter().counts_by(|((id, _), _)| id);
    let lists = all.iter().map(|((id, change), folder)| match copies[id] {
        1 => format!("{id} {change}"),
        _ => format!("{id} {change} (in {})", path::show(folder)),
    });
    let lists = lists.collect_vec();
    let ending = if lists.is_empty() { "." } else { ":" };
    let mut lines =
        vec![format!("\nThe order changes for {}{ending}", count(lists.len(), "object"))];
    lines.extend(lists.iter().map(|line| format!("  {line}")));
    lines.extend(blocking_more(&drift.blockers, |subject| subject.id.to_string()));
    lines.join("\n")
}
