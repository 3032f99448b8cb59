//! `syncwaves plan`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use globset::Glob;
use itertools::Itertools;

use super::Verdict;
use super::input::{Input, plans_of};
use super::options::read_file;
use crate::error::{Error, Result};
use crate::report::saved::{API_VERSION, SavedPlan};
use crate::report::{changes, diff, dot, markdown, mermaid, note, table};
use crate::survey::{Baseline, Survey};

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
    /// Show what has changed since the merge base with this Git revision, and exit 1 if anything has
    #[arg(long, value_name = "REV", conflicts_with_all = ["reverse", "diff"])]
    since: Option<String>,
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
        if self.since.is_some() && !matches!(self.format, Format::Table | Format::Markdown) {
            let help = "use `table` or `markdown`, or save both plans as JSON";
            return Err(Error::new("--since has no such format", help));
        }
        let saved = self.diff.as_deref().map(read_saved).transpose()?;
        let (survey, baseline) = self.input.survey_since(self.since.as_deref())?;
        let mut plan = SavedPlan::new(&survey.shown(&plans_of(&survey)?));
        self.narrow(&mut plan);
        if let Some(baseline) = baseline {
            return self.compare(out, plan_before(&baseline, &survey), &plan);
        }
        if let Some(saved) = saved {
            return self.compare(out, saved, &plan);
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

    fn compare(&self, out: &mut dyn Write, mut old: SavedPlan, new: &SavedPlan) -> Result<Verdict> {
        self.narrow(&mut old);
        let changes = changes::between(&old, new);
        let is_review = self.since.is_some();
        let blockers = if is_review { changes::blockers(&old, new) } else { Vec::new() };
        let is_unchanged = changes.is_empty() && blockers.is_empty();
        match self.format {
            Format::Markdown => write!(out, "{}", markdown::changes(&changes, &blockers))?,
            _ if is_unchanged => note("the plan is unchanged"),
            _ if is_review => writeln!(out, "{}", diff::review(&changes, &blockers).join("\n"))?,
            _ => writeln!(out, "{}", diff::lines(&changes).join("\n"))?,
        }
        Ok(if is_unchanged { Verdict::Fine } else { Verdict::Faulty })
    }

    /// Whether the output is only to be read, and no verdict rests on it.
    pub(super) fn only_reports(&self) -> bool {
        self.diff.is_none() && self.since.is_none()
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

fn plan_before(baseline: &Baseline, now: &Survey) -> SavedPlan {
    let (gaps, caveat) = baseline.gaps(now);
    caveat.iter().for_each(note);
    let Some(old) = baseline.survey() else { return SavedPlan::new(&[]) };
    let (plans, _) = old.plan();
    let mut comparable = old.shown(&plans);
    comparable.retain(|plan| !gaps.contains(&plan.cluster.name));
    SavedPlan::new(&comparable)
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
