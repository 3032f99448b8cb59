//! `syncwaves adopt`.

use std::io::{IsTerminal, Write};

use clap::Args;

use super::input::{Input, plans_of};
use super::{Verdict, write_or_show};
use crate::adopt::{Adoption, adopt, minimal};
use crate::config::Config;
use crate::edit::{annotate, prunable, prune};
use crate::error::{Error, Result};
use crate::finding::Severity;
use crate::flux::Cluster;
use crate::plan::{Plan, plan};
use crate::repo::{FileChange, path};
use crate::report::{adoption, minimal_config, note, pruning};
use crate::survey::{Checkout, Survey};
use crate::words::count;

#[derive(Args)]
pub(super) struct Adopt {
    #[command(flatten)]
    input: Input,
    /// Add only the waits that needs call for, and let generated entries hold for the install only
    #[arg(long)]
    minimal: bool,
    /// Delete the hand-written entries that the config generates from the source files
    #[arg(long, group = "edit")]
    prune: bool,
    /// Write the waves into the source files, and print a config with the rest
    #[arg(long, group = "edit")]
    annotate: bool,
    /// With --prune or --annotate: write nothing, and print the diff
    #[arg(long, requires = "edit")]
    dry_run: bool,
}

impl Adopt {
    pub(super) fn run(mut self, out: &mut dyn Write) -> Result<Verdict> {
        if self.prune && !self.dry_run && std::io::stdout().is_terminal() {
            return Err(Error::new(
                "--prune deletes entries that only the printed config brings back",
                "save it: add `> syncwaves.yaml`, or another name if that file exists",
            ));
        }
        self.input.with_sibling_clusters = self.minimal;
        let survey = self.input.survey()?;
        let before = plans_of(&survey)?;
        let adoption = if self.minimal {
            let entries =
                prunable(&checkout_for("--minimal", &survey)?.repository, &survey.clusters);
            minimal(&survey.config, &survey.clusters, &before, entries)
        } else {
            adopt(&survey.config, &survey.clusters, &before)
        };

        let mut config = adoption.config(|_| true);
        let mut changes = self.prune_and_report(&survey, &adoption, &before)?;
        if self.annotate {
            (config, changes) = annotate_and_report(&survey, &adoption)?;
        }
        // The edits need the config, so no file changes unless it is safely out.
        if !self.dry_run {
            self.print(out, config, &adoption)?;
        }
        if let Some(checkout) = &survey.checkout {
            write_or_show(out, &checkout.work_tree, &changes, self.dry_run)?;
        }
        if self.prune && !self.dry_run {
            note(
                "Next: with the config in syncwaves.yaml, run `syncwaves lock --create`, and commit all of it together.",
            );
        }
        Ok(Verdict::Fine)
    }

    fn print(&self, out: &mut dyn Write, mut config: Config, adoption: &Adoption) -> Result<()> {
        for cluster in &mut config.spec.clusters {
            cluster.path = path::show(&cluster.path).to_owned();
        }
        let yaml = if self.minimal {
            minimal_config::to_yaml(&config, &adoption.guesses)
        } else {
            config.to_yaml()
        };
        out.write_all(yaml.as_bytes())?;
        Ok(out.flush()?)
    }

    fn prune_and_report(
        &self,
        survey: &Survey,
        adoption: &Adoption,
        before: &[Plan<'_>],
    ) -> Result<Vec<FileChange>> {
        let (config, clusters) = (adoption.config(|_| true), &survey.clusters);
        if !self.minimal {
            note(adoption::describe(adoption, before, &plan(&config, clusters, &mut Vec::new())));
        }
        let (pruned, changes) = if self.prune {
            prune(&checkout_for("--prune", survey)?.repository, &config, clusters)?
        } else if self.minimal {
            let mut possible = prunable(&checkout_for("--minimal", survey)?.repository, clusters);
            possible.keep_what_is_not_generated(&config, clusters);
            (possible, Vec::new())
        } else {
            return Ok(Vec::new());
        };
        let after = pruned.apply_to(clusters);
        if self.prune {
            require_a_possible_lock(survey, &config, &after)?;
        }
        note(pruning::entries(&pruned, clusters, self.prune));
        if self.minimal {
            note(pruning::additions(adoption, before, &plan(&config, &after, &mut Vec::new())));
        }
        note(pruning::gate(config.spec.gate));
        Ok(changes)
    }
}

fn require_a_possible_lock(survey: &Survey, config: &Config, pruned: &[Cluster]) -> Result<()> {
    let obstacles = survey.obstacles_to_a_lock(config, pruned);
    if obstacles.is_empty() {
        return Ok(());
    }
    note("no file was changed, since `lock` could not bring the entries back:");
    let errors = obstacles.into_iter().map(|finding| finding.severity(Severity::Error));
    Err(Error::Findings(errors.collect()))
}

/// The config with what could not be annotated, and the edited files.
fn annotate_and_report(survey: &Survey, adoption: &Adoption) -> Result<(Config, Vec<FileChange>)> {
    let repository = &checkout_for("--annotate", survey)?.repository;
    let wave_keys = survey.config.wave_keys();
    let wave_key = wave_keys.first().ok_or_else(|| {
        Error::new("`spec.annotations` is empty", "name the annotation that holds a wave")
    })?;
    let annotated = annotate(repository, &adoption.places, wave_key)?;
    let in_config = adoption.places.keys().filter(|id| annotated.rest.contains(*id)).count();
    note(format!(
        "\n{} annotated in {}, and {in_config} in the config.",
        count(adoption.places.len() - in_config, "object"),
        count(annotated.changes.len(), "file")
    ));
    Ok((adoption.config(|id| annotated.rest.contains(id)), annotated.changes))
}

fn checkout_for<'a>(flag: &str, survey: &'a Survey) -> Result<&'a Checkout> {
    survey.checkout.as_ref().ok_or_else(|| {
        Error::new(
            format!("{flag} takes a repository, and was given a file"),
            "pass the folder that the cluster is bootstrapped from",
        )
    })
}
