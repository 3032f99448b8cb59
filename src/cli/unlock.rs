//! `syncwaves unlock`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::options::{RootOption, inside};
use super::{Verdict, write_or_show};
use crate::error::Result;
use crate::lock::{Traces, in_safe_order};
use crate::repo::Tree;
use crate::report::note;

#[derive(Args)]
pub(super) struct Unlock {
    /// Any folder of the repository; the locks of all its clusters go
    #[arg(value_name = "DIR")]
    path: Option<PathBuf>,
    #[command(flatten)]
    root: RootOption,
    /// Write nothing, and print the diff
    #[arg(long)]
    dry_run: bool,
}

impl Unlock {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Verdict> {
        let root = self.root.find(self.path.as_deref())?;
        if let Some(folder) = &self.path {
            inside(&root, folder)?;
        }
        let (tree, _) = Tree::read(&root)?;
        let changes = in_safe_order(&tree, Traces::find(&tree)?.removal);
        if changes.is_empty() {
            note(format!("there is no lock in {}", root.display()));
        }
        write_or_show(out, &root, &changes, self.dry_run)?;
        Ok(Verdict::Fine)
    }
}
