//! `syncwaves check`.

use std::io::Write;

use clap::{Args, ValueEnum};

use super::Verdict;
use super::lock::stops_a_lock;
use super::survey::{Input, Survey};
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::repo::{path, work_tree_around};
use crate::report::{github, human, json, markdown, sarif};

#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    input: Input,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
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
        let survey = self.input.survey();
        let root = survey.as_ref().ok().and_then(root_in_work_tree).unwrap_or_default();
        let findings = as_findings(survey.and_then(|survey| Self::findings(&survey)))?;
        match self.format {
            Format::Human => human::print(&findings)?,
            Format::Json => json::write(out, &findings)?,
            Format::Github => github::write(out, &findings, &root)?,
            Format::Sarif => sarif::write(out, &findings, &root)?,
            Format::Markdown => write!(out, "{}", markdown::findings(&findings, &root))?,
        }
        Ok(Verdict::on(&findings))
    }

    fn findings(survey: &Survey) -> Result<Vec<Finding>> {
        let (plans, mut findings) = survey.plan();
        if let Some(checkout) = &survey.checkout {
            let locker = checkout.locker(&plans);
            findings.extend(locker.unread_clusters());
            // Without any lock, the waves may be meant for the function.
            if checkout.traces.has_locks()
                && !survey
                    .config
                    .judge(findings.clone())
                    .iter()
                    .any(|finding| finding.is_error() && stops_a_lock(finding))
            {
                let stale = |changes: Vec<_>| {
                    if changes.is_empty() {
                        Ok(Vec::new())
                    } else {
                        Ok(locker.drift()?.stale(&changes))
                    }
                };
                findings.extend(as_findings(locker.changes().and_then(stale))?);
            }
        }
        Ok(survey.judge(findings))
    }
}

/// The path of the root from the top of the Git work tree.
fn root_in_work_tree(survey: &Survey) -> Option<String> {
    let root = survey.checkout.as_ref()?.on_disk.root();
    path::from_system(work_tree_around(root)?, root)
}

/// What stops other commands is this one's answer.
fn as_findings(outcome: Result<Vec<Finding>>) -> Result<Vec<Finding>> {
    match outcome {
        Err(Error::Findings(findings)) => Ok(findings),
        other => other,
    }
}
