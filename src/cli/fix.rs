//! `syncwaves fix`.

use std::io::Write;

use clap::Args;

use super::ending::Exit;
use super::input::InputOptions;
use crate::edit::write_all;
use crate::error::Result;
use crate::output::{files, fixing, note};
use crate::workspace::fixing::Fixed;

#[derive(Args)]
#[command(mut_arg("path", |path| path.help(
    "The folder that a cluster is bootstrapped from [default: spec.clusters, or else the clusters that are found]"
)))]
pub(super) struct FixCommand {
    #[command(flatten)]
    input: InputOptions,
    /// Write nothing, and exit 1 if a file would change
    #[arg(long)]
    check: bool,
    /// Write nothing, and print the diff
    #[arg(long)]
    dry_run: bool,
}

impl FixCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let workspace = self.input.open("`fix` writes into a repository")?.workspace()?;
        let Fixed { fix, changes, findings } = workspace.fix()?;
        fixing::note_findings(&findings);
        if self.dry_run {
            files::write_diff(out, &changes)?;
        } else if let Some(repository) = workspace.repository.as_ref().filter(|_| !self.check) {
            write_all(&repository.work_tree, &changes)?;
        }
        note(fixing::summary(&fix, &changes, !self.check && !self.dry_run));
        Ok(if self.check && !changes.is_empty() { Exit::Faulty } else { Exit::on(&findings) })
    }
}
