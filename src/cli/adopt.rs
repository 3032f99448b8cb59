//! `syncwaves adopt`.

use std::io::Write;

use clap::Args;

use super::input::{Input, plans_of};
use super::{Verdict, write_or_show};
use crate::adopt::{Adoption, adopt};
use crate::config::Config;
use crate::edit::annotate;
use crate::error::{Error, Result};
use crate::plan::plan;
use crate::repo::{FileChange, path};
use crate::report::{adoption, note};
use crate::survey::Survey;
use crate::words::count;

#[derive(Args)]
pub(super) struct Adopt {
    #[command(flatten)]
    input: Input,
    /// Write the waves into the source files, and print a config with the rest
    #[arg(long)]
    annotate: bool,
    /// With --annotate: write nothing, and print the diff
    #[arg(long, requires = "annotate")]
    dry_run: bool,
}

impl Adopt {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Verdict> {
        let survey = self.input.survey()?;
        let before = plans_of(&survey)?;
        let adoption = adopt(&survey.config, &survey.clusters, &before);
        let (mut config, mut changes) = (adoption.config(|_| true), Vec::new());
        let after = plan(&config, &survey.clusters, &mut Vec::new());
        note(adoption::describe(&adoption, &before, &after));
        if self.annotate {
            (config, changes) = annotate_and_report(&survey, &adoption)?;
        }
        // The edits need the config, so no file changes unless it is safely out.
        if !self.dry_run {
            for cluster in &mut config.spec.clusters {
                cluster.path = path::show(&cluster.path).to_owned();
            }
            out.write_all(config.to_yaml().as_bytes())?;
            out.flush()?;
        }
        if let Some(checkout) = &survey.checkout {
            write_or_show(out, &checkout.work_tree, &changes, self.dry_run)?;
        }
        Ok(Verdict::Fine)
    }
}

/// The config with what could not be annotated, and the edited files.
fn annotate_and_report(survey: &Survey, adoption: &Adoption) -> Result<(Config, Vec<FileChange>)> {
    let checkout = survey.checkout.as_ref().ok_or_else(|| {
        Error::new(
            "--annotate takes a repository, and was given a file",
            "pass the folder that the cluster is bootstrapped from",
        )
    })?;
    let wave_keys = survey.config.wave_keys();
    let wave_key = wave_keys.first().ok_or_else(|| {
        Error::new("`spec.annotations` is empty", "name the annotation that holds a wave")
    })?;
    let annotated = annotate(&checkout.repository, &adoption.places, wave_key)?;
    let in_config = adoption.places.keys().filter(|id| annotated.rest.contains(*id)).count();
    note(format!(
        "\n{} annotated in {}, and {in_config} in the config.",
        count(adoption.places.len() - in_config, "object"),
        count(annotated.changes.len(), "file")
    ));
    Ok((adoption.config(|id| annotated.rest.contains(id)), annotated.changes))
}
