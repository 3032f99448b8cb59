//! `syncwaves adopt`.

use std::io::Write;

use clap::Args;
use flux_render::path;
use itertools::Itertools;

use super::ending::{Exit, write_or_show};
use super::input::{InputOptions, plans_of};
use crate::adopt::{Adoption, adopt, annotate};
use crate::config::Config;
use crate::edit::FileChange;
use crate::error::{Error, Result};
use crate::output::{adoption, note};
use crate::plan::plan;
use crate::words::count;
use crate::workspace::Workspace;

#[derive(Args)]
pub(super) struct AdoptCommand {
    #[command(flatten)]
    input: InputOptions,
    /// Write the waves into the source files, and print a config with the rest
    #[arg(long)]
    annotate: bool,
    /// With --annotate: write nothing, and print the diff
    #[arg(long, requires = "annotate")]
    dry_run: bool,
}

impl AdoptCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let workspace = self.input.workspace()?;
        let before = plans_of(&workspace)?;
        let adoption = adopt(&workspace.config, &workspace.clusters, &before);
        let (mut config, mut changes) = (adoption.config(|_| true), Vec::new());
        let after = plan(&config, &workspace.clusters);
        let [old, new] =
            [&before, &after].map(|plans| plans.iter().map(|plan| &plan.order).collect_vec());
        note(adoption::describe(&adoption, &old, &new));
        if self.annotate {
            (config, changes) = annotate_and_report(&workspace, &adoption)?;
        }
        // The edits need the config, so no file changes unless it is safely out.
        if !self.dry_run {
            for cluster in &mut config.spec.clusters {
                cluster.path = path::show(&cluster.path).to_owned();
            }
            out.write_all(config.to_yaml().as_bytes())?;
            out.flush()?;
        }
        if let Some(repository) = &workspace.repository {
            write_or_show(out, &repository.work_tree, &changes, self.dry_run)?;
        }
        Ok(Exit::Fine)
    }
}

/// The config with what could not be annotated, and the edited files.
fn annotate_and_report(
    workspace: &Workspace,
    adoption: &Adoption,
) -> Result<(Config, Vec<FileChange>)> {
    let repository = workspace.repository.as_ref().ok_or_else(|| {
        Error::new(
            "--annotate takes a repository, and was given a file",
            "pass the folder that the cluster is bootstrapped from",
        )
    })?;
    let wave_keys = workspace.config.wave_keys();
    let wave_key = wave_keys.first().ok_or_else(|| {
        Error::new("`spec.annotations` is empty", "name the annotation that holds a wave")
    })?;
    let annotated = annotate(&repository.rendering, &adoption.places, wave_key)?;
    let in_config = adoption.places.keys().filter(|id| annotated.rest.contains(*id)).count();
    note(format!(
        "\n{} annotated in {}, and {in_config} in the config.",
        count(adoption.places.len() - in_config, "object"),
        count(annotated.changes.len(), "file")
    ));
    Ok((adoption.config(|id| annotated.rest.contains(id)), annotated.changes))
}
