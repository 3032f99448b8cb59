//! `syncwaves check`.

use std::io::Write;

use clap::{Args, ValueEnum};
use flux_render::{path, work_tree_around};

use super::ending::Exit;
use super::input::InputOptions;
use crate::error::{Error, Result};
use crate::finding::{Finding, Scope};
use crate::output::{github, human, json, markdown, note, sarif};
use crate::workspace::Workspace;
use crate::workspace::since::Baseline;

#[derive(Args)]
pub(super) struct CheckCommand {
    #[command(flatten)]
    input: InputOptions,
    #[arg(long, value_enum, default_value = "human")]
    format: FindingsFormat,
    /// Report only what is new since the merge base with this Git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Also report what only slows a new cluster down: needs that nothing orders, and guesses
    #[arg(long)]
    needs: bool,
    /// Print every finding and every object, and not only what fits a screen
    #[arg(long, short)]
    verbose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FindingsFormat {
    Human,
    Json,
    Github,
    Sarif,
    Markdown,
}

impl CheckCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let (findings, workspace) = match self.input.workspace_since(self.since.as_deref()) {
            Ok((workspace, baseline)) => {
                (self.findings(&workspace, baseline.as_ref())?, Some(workspace))
            }
            // What stops other commands is this one's answer.
            Err(Error::Findings(findings)) => (findings, None),
            Err(other) => return Err(other),
        };
        let root = workspace.as_ref().and_then(root_in_work_tree).unwrap_or_default();
        match self.format {
            FindingsFormat::Human => {
                let verbose = workspace.as_ref().filter(|_| self.verbose);
                if let Some(config) = verbose.and_then(Workspace::config_for_guesses) {
                    note("to settle the guesses, correct this and put it in syncwaves.yaml:");
                    note(config);
                }
                human::print(&findings, self.verbose)?
            }
            FindingsFormat::Json => json::write(out, &findings)?,
            FindingsFormat::Github => github::write(out, &findings, &root)?,
            FindingsFormat::Sarif => sarif::write(out, &findings, &root)?,
            FindingsFormat::Markdown => write!(out, "{}", markdown::findings(&findings, &root))?,
        }
        Ok(Exit::on(&findings))
    }

    fn findings(&self, workspace: &Workspace, baseline: Option<&Baseline>) -> Result<Vec<Finding>> {
        if self.needs && workspace.repository.is_none() {
            return Err(Error::new(
                "--needs needs the whole repository: rendered manifests do not show which Kustomization applies them",
                "run it in the checkout, without a file",
            ));
        }
        let scope = if self.needs { Scope::Needs } else { Scope::Cluster };
        workspace.require_tools()?;
        let Some(baseline) = baseline else {
            return Ok(workspace.to_report(workspace.check(scope)?));
        };
        let comparison = baseline.compare(workspace, scope)?;
        comparison.caveat.iter().for_each(note);
        Ok(workspace.to_report(comparison.new))
    }
}

/// The path of the root from the top of the Git work tree.
fn root_in_work_tree(workspace: &Workspace) -> Option<String> {
    let root = &workspace.repository.as_ref()?.work_tree.root;
    path::from_system(work_tree_around(root)?, root)
}
