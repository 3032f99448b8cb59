//! `syncwaves lock`.

use std::io::Write;

use clap::Args;

use super::ending::{Exit, write_or_show};
use super::input::InputOptions;
use crate::error::{Error, Result};
use crate::lock::needs_create;
use crate::output::{human, locking, note};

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
        let workspace =
            self.input.open("`lock` writes into a repository")?.for_writing(self.staged)?;
        let locks = workspace.lock()?;
        workspace.require_tools()?;
        let (refusals, others) = locks.proposal.to_report();
        if !self.check || !refusals.is_empty() {
            locking::note_findings(&others);
        }
        if !refusals.is_empty() {
            human::note_findings(&refusals);
            note("no file was changed");
            return Ok(Exit::Faulty);
        }
        if locks.changes.is_empty() {
            note(locking::up_to_date(if self.check { &others } else { &[] }));
            return Ok(Exit::Fine);
        }
        if self.check {
            let mut stale = workspace.stale_locks(&locks);
            for finding in stale.iter_mut().filter(|_| self.staged) {
                finding.help = "run `syncwaves lock`, and `git add` all that it writes".into();
            }
            return Err(Error::Findings(stale));
        }
        let help = "use `syncwaves fix`, which needs none; or pass --create to have them generated, or write them yourself";
        if let Some(refusal) = needs_create(&locks.changes, help).filter(|_| !self.create) {
            return Err(refusal.into());
        }
        write_or_show(out, &workspace.repository().work_tree, &locks.changes, self.dry_run)?;
        note(locking::summary(&workspace.drift(&locks.proposal.wanted)));
        Ok(Exit::Fine)
    }
}
