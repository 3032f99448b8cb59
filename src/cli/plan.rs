//! `syncwaves plan`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use globset::Glob;
use itertools::Itertools;

use super::Verdict;
use super::options::read_file;
use super::survey::Input;
use crate::error::{Error, Result};
use crate::report::saved::{API_VERSION, SavedPlan};
use crate::report::{changes, diff, dot, markdown, mermaid, note, table};

#[derive(Args)]
pub(super) struct Plan {
    #[command(flatten)]
    input: Input,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// Show the teardown order, which Flux does not follow by itself
    #[arg(long)]
    reverse: bool,
    /// Show only objects whose name, namespace/name, Kind/namespace/name or group matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    only: Vec<Glob>,
    /// Compare with a plan saved as JSON or YAML, and exit 1 on a change
    #[arg(long, value_name = "SAVED", conflicts_with = "reverse")]
    diff: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Yaml,
    Mermaid,
    Dot,
    Markdown,
}

impl Plan {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Verdict> {
        let saved = self.diff.as_deref().map(read_saved).transpose()?;
        let survey = self.input.survey()?;
        let plans = survey.plan_and_count()?;
        let mut plan = SavedPlan::new(
            &plans
                .iter()
                .filter(|plan| survey.is_shown(plan.cluster.name.as_deref()))
                .collect_vec(),
        );
        self.narrow(&mut plan);
        if let Some(mut saved) = saved {
            self.narrow(&mut saved);
            let changes = changes::between(&saved, &plan);
            match self.format {
                Format::Markdown => write!(out, "{}", markdown::changes(&changes, &[]))?,
                _ if changes.is_empty() => note("the plan is unchanged"),
                _ => writeln!(out, "{}", diff::lines(&changes).join("\n"))?,
            }
            return Ok(if changes.is_empty() { Verdict::Fine } else { Verdict::Faulty });
        }
        if self.reverse {
            plan.objects.reverse();
        }
        match self.format {
            Format::Table => table::write(out, &plan)?,
            Format::Json => plan.write_json(out)?,
            Format::Yaml => plan.write_yaml(out)?,
            Format::Mermaid => mermaid::write(out, &plan, self.reverse)?,
            Format::Dot => dot::write(out, &plan, self.reverse)?,
            Format::Markdown => write!(out, "{}", markdown::plan(&plan))?,
        }
        Ok(Verdict::Fine)
    }

    /// Whether the output is only to be read, and no verdict rests on it.
    pub(super) fn only_reports(&self) -> bool {
        self.diff.is_none()
    }

    fn narrow(&self, plan: &mut SavedPlan) {
        let globs = self.only.iter().map(Glob::compile_matcher).collect_vec();
        if !globs.is_empty() {
            plan.objects.retain(|entry| {
                let path = entry.id().path();
                let names = [&*entry.name, &path, &format!("{}/{path}", entry.kind)];
                names
                    .into_iter()
                    .chain(entry.group.as_deref())
                    .any(|name| globs.iter().any(|glob| glob.is_match(name)))
            });
        }
    }
}

fn read_saved(file: &Path) -> Result<SavedPlan> {
    let source = read_file(file, None)?;
    let invalid = |cause: String| {
        Error::new(
            format!("{} is not a saved plan: {cause}", source.name()),
            "save one with `syncwaves plan --format json`",
        )
    };
    let saved: SavedPlan = serde_yaml::from_str(source.text().trim_start_matches('\u{feff}'))
        .map_err(|error| invalid(error.to_string()))?;
    if saved.api_version != API_VERSION || saved.kind != "Plan" {
        return Err(invalid(format!("it is a {} of {}", saved.kind, saved.api_version)));
    }
    Ok(saved)
}
