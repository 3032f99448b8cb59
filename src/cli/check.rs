//! `syncwaves check`.

use std::io::Write;

use clap::{Args, ValueEnum};

use super::Verdict;
use super::input::Input;
use crate::check::Scope;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::repo::{path, work_tree_around};
use crate::report::{github, human, json, markdown, note, sarif};
use crate::survey::{Baseline, Survey};

#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    input: Input,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Report only what is new since the merge base with this Git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Also report what only slows a new cluster down: needs that nothing orders, and guesses
    #[arg(long)]
    needs: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Human,
    Json,
    Github,
    Sarif,
    Markdown,
}

impl Check {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Verdict> {
        let (findings, root) = match self.input.survey_since(self.since.as_deref()) {
            Ok((survey, baseline)) => {
                (self.findings(&survey, baseline.as_ref())?, root_in_work_tree(&survey))
            }
            // What stops other commands is this one's answer.
            Err(Error::Findings(findings)) => (findings, None),
            Err(other) => return Err(other),
        };
        let root = root.unwrap_or_default();
        match self.format {
            Format::Human => human::print(&findings)?,
            Format::Json => json::write(out, &findings)?,
            Format::Github => github::write(out, &findings, &root)?,
            Format::Sarif => sarif::write(out, &findings, &root)?,
            Format::Markdown => write!(out, "{}", markdown::findings(&findings, &root))?,
        }
        Ok(Verdict::on(&findings))
    }

    fn findings(&self, survey: &Survey, baseline: Option<&Baseline>) -> Result<Vec<Finding>> {
        if self.needs && survey.checkout.is_none() {
            return Err(Error::new(
                "--needs takes a repository: a stream does not show who applies what",
                "run it in the checkout, without a file",
            ));
        }
        let scope = if self.needs { Scope::AllNeeds } else { Scope::Faults };
        let Some(baseline) = baseline else { return Ok(survey.judge(survey.check(scope)?)) };
        let comparison = baseline.compare(survey, scope)?;
        comparison.caveat.iter().for_each(note);
        Ok(survey.judge(comparison.new))
    }
}

/// The path of the root from the top of the Git work tree.
fn root_in_work_tree(survey: &Survey) -> Option<String> {
    let root = &survey.checkout.as_ref()?.work_tree.root;
    path::from_system(work_tree_around(root)?, root)
}
