//! `syncwaves plan`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use globset::Glob;
use itertools::Itertools;

use super::ending::Exit;
use super::input::{InputOptions, plans_of};
use super::options::read_file;
use crate::error::{Error, Result};
use crate::finding::{Finding, Scope};
use crate::output::html::{self, Contents};
use crate::output::{self, dot, json, markdown, mermaid, note, table, yaml};
use crate::view::diff::Comparison;
use crate::view::rebuild::RebuildView;
use crate::view::{API_VERSION, Handover, PlanView, diff};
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
    /// Report what a new cluster has to be given and how it comes up, and exit 1 where it would stop
    #[arg(long, conflicts_with_all = ["reverse", "only", "diff", "since"])]
    rebuild: bool,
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
    Html,
}

impl PlanCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        if self.rebuild {
            return self.report_on_rebuilding(out);
        }
        let can_compare =
            matches!(self.format, PlanFormat::Table | PlanFormat::Markdown | PlanFormat::Html);
        if self.since.is_some() && !can_compare {
            let help = "use `table`, `markdown` or `html`, or save both plans as JSON";
            return Err(Error::new("--since has no such format", help));
        }
        if self.reverse && matches!(self.format, PlanFormat::Html) {
            let help = "the page shows the order of an install; for the teardown use `table` or `markdown`";
            return Err(Error::new("--reverse has no such format", help));
        }
        let saved = self.diff.as_deref().map(read_saved).transpose()?;
        let (workspace, baseline) = self.input.workspace_since(self.since.as_deref())?;
        let removals = baseline.as_ref().map(|own| own.removals(&workspace)).transpose()?;
        let mut plan = PlanView::of(workspace.shown(&plans_of(&workspace)?));
        if self.reverse {
            plan.reverse();
        }
        self.narrow(&mut plan);
        let old = baseline.map(|baseline| plan_before(&baseline, &workspace));
        if let Some((old, caveat)) = old.or(saved.map(|saved| (saved, None))) {
            let comparison = self.compare(old, &plan, caveat, removals.unwrap_or_default());
            return self.report_on_changes(out, &workspace, &plan, &comparison);
        }
        match self.format {
            PlanFormat::Table => table::write(out, &plan)?,
            PlanFormat::Json => json::write_value(out, &plan)?,
            PlanFormat::Yaml => yaml::write(out, &plan)?,
            PlanFormat::Mermaid => mermaid::write(out, &plan, self.reverse)?,
            PlanFormat::Dot => dot::write(out, &plan, self.reverse)?,
            PlanFormat::Markdown => write!(out, "{}", markdown::plan(&plan))?,
            PlanFormat::Html => self.write_page(out, &workspace, &plan, None)?,
        }
        Ok(Exit::Fine)
    }

    fn write_page(
        &self,
        out: &mut dyn Write,
        workspace: &Workspace,
        plan: &PlanView,
        comparison: Option<&Comparison>,
    ) -> Result<()> {
        let findings = &workspace.config.to_report_by_cluster(workspace.check(Scope::Cluster)?);
        let rebuilds = &match self.input.stream() {
            Some(_) => Vec::new(),
            None if workspace.require_tools().is_err() => {
                note("the page has no rebuild report; `syncwaves plan --rebuild` says why");
                Vec::new()
            }
            None => workspace.rebuild_report()?.clusters,
        };
        Ok(html::write(out, &Contents { plan, findings, rebuilds, comparison })?)
    }

    fn report_on_rebuilding(&self, out: &mut dyn Write) -> Result<Exit> {
        let write: fn(&mut dyn Write, &RebuildView) -> io::Result<()> = match self.format {
            PlanFormat::Table => output::rebuild::write,
            PlanFormat::Json => json::write_value,
            PlanFormat::Yaml => yaml::write_value,
            PlanFormat::Markdown => |out, report| write!(out, "{}", markdown::runbook(report)),
            _ => {
                return Err(Error::new(
                    "--rebuild has no such format",
                    "use `table`, `markdown`, `json` or `yaml`",
                ));
            }
        };
        let report =
            self.input.open("--rebuild reads a repository")?.workspace()?.rebuild_report()?;
        write(out, &report)?;
        Ok(if report.clusters.iter().all(|own| own.stops.is_empty()) {
            Exit::Fine
        } else {
            Exit::Faulty
        })
    }

    fn compare(
        &self,
        mut old: PlanView,
        new: &PlanView,
        caveat: Option<String>,
        (mut handovers, findings): (Vec<Handover>, Vec<Finding>),
    ) -> Comparison {
        self.narrow(&mut old);
        handovers.retain(|own| {
            self.only.is_empty() || old.objects.iter().any(|object| object.id == own.from.id)
        });
        let revision = self.since.iter().map(|revision| format!("the merge base with {revision}"));
        let file = self.diff.iter().map(|file| format!("the plan saved in {}", file.display()));
        Comparison {
            with: revision.chain(file).collect(),
            caveat,
            changes: diff::between(&old, new),
            blockers: if self.since.is_some() { diff::blockers(&old, new) } else { Vec::new() },
            handovers,
            findings,
        }
    }

    fn report_on_changes(
        &self,
        out: &mut dyn Write,
        workspace: &Workspace,
        plan: &PlanView,
        comparison: &Comparison,
    ) -> Result<Exit> {
        let Comparison { changes, blockers, handovers, .. } = comparison;
        let is_unchanged = changes.is_empty() && blockers.is_empty() && handovers.is_empty();
        match self.format {
            PlanFormat::Markdown => {
                write!(out, "{}", markdown::changes(changes, blockers, handovers))?
            }
            PlanFormat::Html => self.write_page(out, workspace, plan, Some(comparison))?,
            _ if is_unchanged => note("the plan is unchanged"),
            _ if self.since.is_some() => {
                let lines =
                    [output::diff::handovers(handovers), output::diff::review(changes, blockers)];
                writeln!(out, "{}", lines.concat().join("\n"))?
            }
            _ => writeln!(out, "{}", output::diff::lines(changes).join("\n"))?,
        }
        Ok(if is_unchanged { Exit::Fine } else { Exit::Faulty })
    }

    /// Whether the output is only to be read, and no exit status rests on it.
    pub(super) fn only_reports(&self) -> bool {
        self.diff.is_none() && self.since.is_none() && !self.rebuild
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

/// With a line on the clusters that it cannot give.
fn plan_before(baseline: &Baseline, now: &Workspace) -> (PlanView, Option<String>) {
    let (left_out, caveat) = baseline.incomparable(now);
    caveat.iter().for_each(note);
    let Some(old) = baseline.workspace() else { return (PlanView::of([]), caveat) };
    let plans = old.shown_plans();
    let mut comparable = old.shown(&plans);
    comparable.retain(|plan| !left_out.contains(&plan.order.cluster.name().cloned()));
    (PlanView::of(comparable), caveat)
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
