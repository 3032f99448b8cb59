//! `syncwaves fix`.

use std::io::Write;

use clap::{Args, ValueEnum};

use super::ending::Exit;
use super::input::InputOptions;
use crate::edit::write_all;
use crate::error::Result;
use crate::output::{files, fixing, markdown, note};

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
    /// Read what is staged for the next commit, not the files on disk
    #[arg(long)]
    staged: bool,
    /// Write nothing, and print the diff
    #[arg(long)]
    dry_run: bool,
    /// With `markdown`, also print the report on stdout, for a pull request
    #[arg(long, value_enum, default_value = "human", conflicts_with = "dry_run")]
    format: ReportFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReportFormat {
    Human,
    Markdown,
}

impl FixCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let opened = self.input.open("`fix` writes into a repository")?;
        let (workspace, work_tree) = (opened.for_writing(self.staged)?, &opened.work_tree);
        let mut fixed = workspace.fix()?;
        workspace.require_tools()?;
        fixing::note_findings(&fixed.findings);
        if self.dry_run {
            files::write_diff(out, &fixed.changes)?;
        } else if !self.check {
            if self.staged {
                fixed
                    .changes
                    .iter_mut()
                    .try_for_each(|change| change.move_to_disk(&work_tree.root))?;
            }
            write_all(work_tree, &fixed.changes)?;
        }
        note(fixing::summary(&fixed, !self.check && !self.dry_run));
        if let ReportFormat::Markdown = self.format {
            write!(out, "{}", markdown::fixed(&fixed))?;
        }
        Ok(if self.check && !fixed.changes.is_empty() {
            Exit::Faulty
        } else {
            Exit::on(&fixed.findings)
        })
    }
}
