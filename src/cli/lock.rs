//! `syncwaves lock`.

use std::io::Write;

use clap::Args;

use super::ending::{Exit, write_or_show};
use super::input::InputOptions;
use crate::error::{Error, Result};
use crate::finding::Scope;
use crate::lock::needs_create;
use crate::output::{locking, note};

#[derive(Args)]
#[command(mut_arg("path", |path| path.help(
    "The folder that a cluster is bootstrapped from [default: spec.clusters, or else the clusters that are found]"
)))]
pub(super) struct LockCommand {
    #[command(flatten)]
    input: InputOptions,
    /// Generate a kustomization file where a folder has none
    #[arg(long)]
    create: bool,
    /// Write nothing, and exit 1 if a lock is stale
    #[arg(long, conflicts_with = "dry_run")]
    check: bool,
    /// With --check: judge what is staged for the next commit, not the files on disk
    #[arg(long, requires = "check")]
    staged: bool,
    /// Write nothing, and print the diff
    #[arg(long)]
    dry_run: bool,
}

impl LockCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let opened = self.input.open("`lock` writes into a repository")?;
        let workspace = if self.staged { opened.staged_workspace() } else { opened.workspace() }?;
        if let Some(lack) = workspace.lacking_charts() {
            note(format!("the locks are left as they are: {}; {}", lack.cause, lack.help));
            return Ok(Exit::Fine);
        }
        let plans = workspace.plans();
        let (locker, repository) = workspace
            .locker(&plans)
            .zip(workspace.repository.as_ref())
            .expect("a repository was opened");
        let judged = locker.sort_out(workspace.findings(&plans, Scope::Cluster));
        if !judged.stopping.is_empty() {
            locking::note_refusal(judged);
            return Ok(Exit::Faulty);
        }
        if !self.check {
            locking::note_findings(&judged.others);
        }

        let changes = locker.changes()?;
        if changes.is_empty() {
            note(locking::up_to_date(if self.check { &judged.others } else { &[] }));
            return Ok(Exit::Fine);
        }
        if self.check {
            let mut stale = locker.drift()?.stale(&changes);
            for finding in stale.iter_mut().filter(|_| self.staged) {
                finding.help = "run `syncwaves lock`, and `git add` all that it writes".into();
            }
            return Err(Error::Findings(stale));
        }
        let help = "use `syncwaves fix`, which needs none; or pass --create to have them generated, or write them yourself";
        if let Some(refusal) = needs_create(&changes, help).filter(|_| !self.create) {
            return Err(refusal.into());
        }
        let drift = locker.drift()?;
        write_or_show(out, &repository.work_tree, &changes, self.dry_run)?;
        note(locking::summary(&drift));
        Ok(Exit::Fine)
    }
}
