//! `syncwaves check`.

use std::io::Write;

use clap::{Args, ValueEnum};

use super::Verdict;
use super::lock::stops_a_lock;
use super::survey::Input;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::report::{github, human, json, sarif};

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
}

impl Check {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Verdict> {
        let findings = as_findings(self.findings())?;
        match self.format {
            Format::Human => {
                let text = format!("{}{}\n", human::findings(&findings), human::tally(&findings));
                let mut styled = anstream::AutoStream::new(
                    Vec::new(),
                    anstream::AutoStream::choice(&std::io::stdout()),
                );
                styled.write_all(text.as_bytes())?;
                out.write_all(&styled.into_inner())?;
            }
            Format::Json => json::write(out, &findings)?,
            Format::Github => github::write(out, &findings)?,
            Format::Sarif => sarif::write(out, &findings)?,
        }
        Ok(Verdict::on(&findings))
    }

    fn findings(&self) -> Result<Vec<Finding>> {
        let survey = self.input.survey()?;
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

/// What stops other commands is this one's answer.
fn as_findings(outcome: Result<Vec<Finding>>) -> Result<Vec<Finding>> {
    match outcome {
        Err(Error::Findings(findings)) => Ok(findings),
        other => other,
    }
}
