//! `syncwaves unlock`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use flux_render::WorkTree;

use super::ending::{Exit, write_or_show};
use super::options::{RootOption, inside};
use crate::error::Result;
use crate::lock::Unlocking;
use crate::output::{human, note};
use crate::words::count;

#[derive(Args)]
pub(super) struct UnlockCommand {
    /// Any folder of the repository; the locks of all its clusters go
    #[arg(value_name = "DIR")]
    path: Option<PathBuf>,
    #[command(flatten)]
    root: RootOption,
    /// Write nothing, and print the diff
    #[arg(long)]
    dry_run: bool,
}

impl UnlockCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let root = self.root.find(self.path.as_deref())?;
        if let Some(folder) = &self.path {
            inside(&root, folder)?;
        }
        let work_tree = WorkTree::read(&root)?;
        let unlocking = Unlocking::of(&work_tree, self.dry_run);
        let (lost, Unlocking { changes, left }) = (unlocking.dependencies(), unlocking);
        if changes.is_empty() && left.is_empty() {
            note(format!("there is no lock in {}", root.display()));
        }
        write_or_show(out, &work_tree, &changes, self.dry_run)?;
        if lost > 0 {
            note(format!(
                "Flux loses {} with the locks; `syncwaves fix` keeps the order, in the manifests",
                count(lost, "dependency")
            ));
        }
        human::note_findings(&left);
        Ok(Exit::on(&left))
    }
}
