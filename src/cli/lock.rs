//! `syncwaves lock`.

use std::io::Write;

use clap::Args;
use itertools::Itertools;

use super::survey::Input;
use super::{Verdict, write_or_show};
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Severity};
use crate::lock::{Drift, Locker};
use crate::report::{human, note};
use crate::words::count;

const BLOCKERS_SHOWN: usize = 10;

#[derive(Args)]
pub(super) struct Lock {
    #[command(flatten)]
    input: Input,
    /// Generate a kustomization file where a folder has none
    #[arg(long)]
    create: bool,
    /// Write nothing, and exit 1 if a lock is stale
    #[arg(long, conflicts_with = "dry_run")]
    check: bool,
    /// Write nothing, and print the diff
    #[arg(long)]
    dry_run: bool,
}

/// A fault that was there before the waves is reported, and does not stop a lock.
pub(super) fn stops_a_lock(finding: &Finding) -> bool {
    matches!(finding.code, Code::DroppedDependency | Code::UnreadCluster | Code::SharedFolder)
        || finding.is_error() && !finding.preexisting
}

impl Lock {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Verdict> {
        let needs_a_folder = || {
            Error::new(
                "`lock` writes into a repository, and was given a file",
                "pass the folder that the cluster is bootstrapped from",
            )
        };
        let survey =
            if self.input.is_stream() { Err(needs_a_folder()) } else { self.input.survey() }?;
        let checkout = survey.checkout.as_ref().ok_or_else(needs_a_folder)?;
        let (plans, mut findings) = survey.plan();
        let locker = checkout.locker(&plans);
        findings.extend(locker.unread_clusters());
        let (stoppers, others): (Vec<_>, Vec<_>) =
            survey.config.judge(findings).into_iter().partition(stops_a_lock);
        report(others);
        if !stoppers.is_empty() {
            let ignorable = stoppers
                .iter()
                .filter(|finding| !finding.is_error())
                .map(|finding| finding.code)
                .unique()
                .join(",");
            let way_on = if ignorable.is_empty() {
                String::new()
            } else {
                format!("; to accept what it found, pass --ignore {ignorable}")
            };
            let stoppers =
                stoppers.into_iter().map(|finding| finding.severity(Severity::Error)).collect_vec();
            note(format!("{}no file was changed{way_on}", human::findings(&stoppers)));
            return Ok(Verdict::Faulty);
        }

        let changes = locker.changes()?;
        if changes.is_empty() {
            note("the locks are up to date");
            return Ok(Verdict::Fine);
        }
        if self.check {
            return Err(Error::Findings(locker.drift()?.stale(&changes)));
        }
        if let Some(refusal) = Locker::needs_create(&changes).filter(|_| !self.create) {
            return Err(refusal.into());
        }
        let drift = locker.drift()?;
        write_or_show(out, checkout.on_disk.root(), &changes, self.dry_run)?;
        note(summary(&drift));
        Ok(Verdict::Fine)
    }
}

/// Old warnings are only counted, or they would bury the result of every run.
fn report(findings: Vec<Finding>) {
    let bears_on_the_lock = |finding: &Finding| {
        finding.is_error() || !finding.preexisting || finding.code == Code::NotRead
    };
    let (shown, counted): (Vec<_>, Vec<_>) = findings.into_iter().partition(bears_on_the_lock);
    if !shown.is_empty() {
        note(format!("{}\n", human::findings(&shown).trim_end()));
    }
    if !counted.is_empty() {
        note(format!(
            "{} that the waves do not cause; `syncwaves check` shows them",
            count(counted.len(), "warning")
        ));
    }
}

fn summary(drift: &Drift) -> String {
    let lists = drift.lists.values().flatten().sorted().collect_vec();
    let mut lines = vec![format!(
        "\nThe order changes for {}{}",
        count(lists.len(), "object"),
        if lists.is_empty() { "." } else { ":" }
    )];
    lines.extend(lists.iter().map(|line| format!("  {line}")));
    if !drift.blocking.is_empty() {
        lines.push("\nA failure now blocks more than before:".to_owned());
    }
    let shown = drift.blocking.iter().take(BLOCKERS_SHOWN);
    lines.extend(shown.map(|(id, before, after)| {
        format!("  {id} blocks {}, up from {before}", count(*after, "object"))
    }));
    lines.extend((drift.blocking.len() > BLOCKERS_SHOWN).then(|| {
        format!("  and {} more: see `syncwaves plan`", drift.blocking.len() - BLOCKERS_SHOWN)
    }));
    lines.join("\n")
}
