//! `syncwaves adopt`.

use std::io::Write;

use clap::Args;
use flux_render::WorkTree;
use itertools::Itertools;

use super::ending::{Exit, write_or_show};
use super::input::{InputOptions, plans_of};
use super::options::{CONFIG_NAME, is_empty};
use crate::adopt::{Adoption, adopt, annotate};
use crate::config::{ClusterSpec, Spec};
use crate::edit::FileChange;
use crate::error::{Error, Result};
use crate::model::Id;
use crate::output::{adoption, note};
use crate::words::count;
use crate::workspace::{Repository, Workspace};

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
    pub(super) fn run(mut self, out: &mut dyn Write) -> Result<Exit> {
        self.input.config.may_be_the_output = true;
        let workspace = self.input.workspace()?;
        workspace.repository.iter().try_for_each(refuse_an_emptied_config)?;
        plans_of(&workspace)?;
        let (config, want) = (workspace.config_for_locks(), |own: &_| workspace.want_as_lists(own));
        let before = want(&config);
        let adoption = adopt(&config, &want, before.plans.all());
        let (mut additions, mut changes) = (adoption.additions(|_| true), Vec::new());
        let after = want(&adoption.config());
        let [old, new] = [&before, &after]
            .map(|wanted| wanted.plans.all().iter().map(|plan| &plan.order).collect_vec());
        note(adoption::describe(&adoption, &old, &new));
        if self.annotate {
            (additions, changes) = annotate_and_report(&workspace, &adoption)?;
        }
        // The annotations rely on the config, so it is printed before any file changes.
        if !self.dry_run {
            additions.clusters = self.clusters_to_store(&workspace);
            out.write_all(workspace.config.extended(&additions)?.as_bytes())?;
            out.flush()?;
        }
        if let Some(repository) = &workspace.repository {
            write_or_show(out, &repository.work_tree, &changes, self.dry_run)?;
        }
        Ok(Exit::Fine)
    }

    /// A `--var` may be secret, so it is stored only if a name or a path shows its value anyway.
    fn clusters_to_store(&self, workspace: &Workspace) -> Vec<ClusterSpec> {
        let objects = workspace.clusters.iter().flat_map(|cluster| &cluster.objects);
        let targets = objects
            .clone()
            .flat_map(|object| &object.depends_on)
            .map(|dependency| &dependency.target);
        let builds =
            workspace.repository.iter().flat_map(|repository| &repository.rendering.builds);
        let folders = builds.flat_map(|build| build.footprint.folders.iter().cloned());
        let ids = objects.map(|object| &object.id).chain(targets);
        let shown = ids.map(Id::path).chain(folders).join("\n");

        let mut clusters = workspace.config.spec.clusters.clone();
        for (name, _) in self.input.var.iter().filter(|(_, value)| !shown.contains(value.as_str()))
        {
            note(format!(
                "--var {name} is left out of the config: its value is in no name or path, and may be secret"
            ));
            clusters.iter_mut().for_each(|cluster| drop(cluster.vars.shift_remove(name)));
        }
        clusters
    }
}

/// With `adopt > syncwaves.yaml`, the shell has erased the config before we can read its waves.
fn refuse_an_emptied_config(repository: &Repository) -> Result<()> {
    let WorkTree { root, git, .. } = &*repository.work_tree;
    let in_git = || git.as_ref()?.file_at("HEAD", CONFIG_NAME).filter(|text| !text.is_empty());
    if is_empty(&root.join(CONFIG_NAME)) && (repository.has_locks() || in_git().is_some()) {
        return Err(Error::new(
            format!("{CONFIG_NAME} is empty, and the waves that it held would be lost"),
            "restore it with Git, and send the output to another file first",
        ));
    }
    Ok(())
}

/// The additions for what could not be annotated, and the edited files.
fn annotate_and_report(
    workspace: &Workspace,
    adoption: &Adoption,
) -> Result<(Spec, Vec<FileChange>)> {
    let repository = workspace.repository.as_ref().ok_or_else(|| {
        Error::new(
            "--annotate needs a repository, and was given a file",
            "pass the folder that the cluster is bootstrapped from",
        )
    })?;
    let wave_keys = workspace.config.wave_keys();
    let wave_key = wave_keys.first().ok_or_else(|| {
        Error::new(
            "`spec.annotations` is empty, so --annotate has no annotation to write",
            "list one there, such as `sync-wave`",
        )
    })?;
    let annotated = annotate(&repository.rendering, &adoption.places, wave_key)?;
    let in_config = adoption.places.keys().filter(|id| annotated.rest.contains(*id)).count();
    note(format!(
        "\n{} annotated in {}, and {in_config} in the config.",
        count(adoption.places.len() - in_config, "object"),
        count(annotated.changes.len(), "file")
    ));
    Ok((adoption.additions(|id| annotated.rest.contains(id)), annotated.changes))
}
