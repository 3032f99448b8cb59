//! `syncwaves plan`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use globset::Glob;
use itertools::Itertools;

use super::ending::Exit;
use super::input::{InputOptions, plans_of};
use super::options::read_file;
use crate::error::{Error, Result};
use crate::output::{self, dot, json, markdown, mermaid, note, table, yaml};
use crate::view::{API_VERSION, PlanView, diff};
use crate::workspace::Workspace;
use crate::workspace::since::Baseline;

#[derive(Args)]
pub(super) struct PlanCommand {
    #[command(flatten)]
    input: InputOptions,
    #[arg(long, value_enum, default_value = "table")]
    format: PlanFormat,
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
enum PlanFormat {
    Table,
    Json,
    Yaml,
    Mermaid,
    Dot,
    Markdown,
}

impl PlanCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        if self.since.is_some() && !matches!(self.format, PlanFormat::Table | PlanFormat::Markdown)
        {
            let help = "use `table` or `markdown`, or save both plans as JSON";
            return Err(Error::new("--since has no such format", help));
        }
        let saved = self.diff.as_deref().map(read_saved).transpose()?;
        let (workspace, baseline) = self.input.workspace_since(self.since.as_deref())?;
        let (workspace, baseline) =
            (workspace.into_intended()?, baseline.map(Baseline::into_intended));
        let mut plan = PlanView::of(workspace.shown(&plans_of(&workspace)?));
        self.narrow(&mut plan);
        if let Some(baseline) = baseline {
            return self.compare(out, plan_before(&baseline?, &workspace), &plan);
        }
        if let Some(saved) = saved {
            return self.compare(out, saved, &plan);
        }
        if self.reverse {
            plan.objects.reverse();
        }
        match self.format {
            PlanFormat::Table => table::write(out, &plan)?,
            PlanFormat::Json => json::write_value(out, &plan)?,
            PlanFormat::Yaml => yaml::write(out, &plan)?,
            PlanFormat::Mermaid => mermaid::write(out, &plan, self.reverse)?,
            PlanFormat::Dot => dot::write(out, &plan, self.reverse)?,
            PlanFormat::Markdown => write!(out, "{}", markdown::plan(&plan))?,
        }
        Ok(Exit::Fine)
    }

    fn compare(&self, out: &mut dyn Write, mut old: PlanView, new: &PlanView) -> Result<Exit> {
        self.narrow(&mut old);
        let changes = diff::between(&old, new);
        let is_review = self.since.is_some();
        let blockers = if is_review { diff::blockers(&old, new) } else { Vec::new() };
        let is_unchanged = changes.is_empty() && blockers.is_empty();
        match self.format {
            PlanFormat::Markdown => write!(out, "{}", markdown::changes(&changes, &blockers))?,
            _ if is_unchanged => note("the plan is unchanged"),
            _ if is_review => {
                writeln!(out, "{}", output::diff::review(&changes, &blockers).join("\n"))?
            }
            _ => writeln!(out, "{}", output::diff::lines(&changes).join("\n"))?,
        }
        Ok(if is_unchanged { Exit::Fine } else { Exit::Faulty })
    }

    /// Whether the output is only to be read, and no exit status rests on it.
    pub(super) fn only_reports(&self) -> bool {
        self.diff.is_none() && self.since.is_none()
    }

    fn narrow(&self, plan: &mut PlanView) {
        let globs = self.only.iter().map(Glob::compile_matcher).collect_vec();
        if !globs.is_empty() {
            plan.objects.retain(|object| {
                let path = object.id.path();
                let names = [&*object.id.name, &path, &format!("{}/{path}", object.id.kind)];
                names
                    .into_iter()
                    .chain(object.group.as_deref())
                    .any(|name| globs.iter().any(|glob| glob.is_match(name)))
            });
        }
    }
}

fn plan_before(baseline: &Baseline, now: &Workspace) -> PlanView {
    let (left_out, caveat) = baseline.incomparable(now);
    caveat.iter().for_each(note);
    let Some(old) = baseline.workspace() else { return PlanView::of([]) };
    let plans = old.plans();
    let mut comparable = old.shown(&plans);
    comparable.retain(|plan| !left_out.contains(&plan.order.cluster.name().cloned()));
    PlanView::of(comparable)
}

fn read_saved(file: &Path) -> Result<PlanView> {
    let source = read_file(file, None)?;
    let invalid = |cause: String| {
        Error::new(
            format!("{} is not a saved plan: {cause}", source.name()),
            "save one with `syncwaves plan --format json`",
        )
    };
    let saved: PlanView = serde_yaml::from_str(source.text().trim_start_matches('\u{feff}'))
        .map_err(|error| invalid(error.to_string()))?;
    if saved.api_version != API_VERSION || saved.kind != "Plan" {
        return Err(invalid(format!("it is a {} of {}", saved.kind, saved.api_version)));
    }
    Ok(saved)
}
