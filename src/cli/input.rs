//! The arguments that say what a command reads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use flux_render::WorkTree;

use super::options::{CONFIG_NAME, ConfigOptions, RootOption, inside, read_file};
use crate::error::{Error, Result};
use crate::output::{human, note};
use crate::plan::Plan;
use crate::workspace::since::Baseline;
use crate::workspace::tools::Tools;
use crate::workspace::{Selection, Workspace};

#[derive(Args)]
pub(super) struct InputOptions {
    /// The folder that a cluster is bootstrapped from, or rendered manifests: a file or `-` [default: spec.clusters, or else the clusters that are found]
    #[arg(value_name = "DIR")]
    path: Option<PathBuf>,
    #[command(flatten)]
    pub(super) config: ConfigOptions,
    #[command(flatten)]
    root: RootOption,
    /// A source that is this repository, or a folder of it; NAME may be a glob (repeatable)
    #[arg(long, value_name = "NAME[=DIR]", value_parser = name_and_folder)]
    source: Vec<(String, String)>,
    /// A value that stands in for substituteFrom (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub(super) var: Vec<(String, String)>,
    /// Let kustomize download remote references
    #[arg(long)]
    remote: bool,
    /// Download the charts of releases, and render them to see what they need
    #[arg(long)]
    charts: bool,
    /// Build everything anew, and keep no result
    #[arg(long)]
    no_cache: bool,
}

/// A repository, and what it takes to read it in any of its states.
pub(super) struct Opened<'a> {
    input: &'a InputOptions,
    /// As it is on disk.
    pub(super) work_tree: Arc<WorkTree>,
    selection: Selection,
    tools: Arc<Tools>,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn name_and_folder(text: &str) -> Result<(String, String), &'static str> {
    key_and_value(text).or_else(|_| Ok((text.to_owned(), ".".to_owned())))
}

impl InputOptions {
    pub(super) fn stream(&self) -> Option<&Path> {
        let is_stream = |path: &&Path| *path == Path::new("-") || path.exists() && !path.is_dir();
        self.path.as_deref().filter(is_stream)
    }

    pub(super) fn workspace(&self) -> Result<Workspace> {
        let Some(file) = self.stream() else { return self.open("")?.workspace() };
        let root = self.root.find(None)?;
        let config = self.config.load(&root, None)?;
        Workspace::of_stream(read_file(file, Some(&root))?, config)
    }

    /// The workspace, and with a revision also the one at the merge base with that.
    pub(super) fn workspace_since(
        &self,
        revision: Option<&str>,
    ) -> Result<(Workspace, Option<Baseline>)> {
        let Some(revision) = revision else { return Ok((self.workspace()?, None)) };
        let opened = self.open("--since compares a repository")?;
        let (now, before) = rayon::join(|| opened.workspace(), || opened.baseline(revision));
        let before = before?;
        Ok((now?, Some(before)))
    }

    /// `purpose` says why a stream will not do.
    pub(super) fn open(&self, purpose: &str) -> Result<Opened<'_>> {
        if self.stream().is_some() {
            return Err(Error::new(
                format!("{purpose}, and was given a file"),
                "pass the folder that the cluster is bootstrapped from",
            ));
        }
        let root = self.root.find(self.path.as_deref())?;
        let selection = Selection {
            folder: self.path.as_ref().map(|folder| inside(&root, folder)).transpose()?,
            sources: self.source.clone(),
            vars: self.var.clone(),
            allow_remote: self.remote,
        };
        let tools = Tools::find(self.charts, !self.no_cache)?;
        Ok(Opened { input: self, work_tree: Arc::new(WorkTree::read(&root)?), selection, tools })
    }
}

impl Opened<'_> {
    pub(super) fn workspace(&self) -> Result<Workspace> {
        let is_in_git =
            self.input.config.config.is_none() && self.work_tree.is_left_out(CONFIG_NAME);
        self.read(Arc::clone(&self.work_tree), is_in_git).inspect(say_what_was_found)
    }

    /// If it `is_staged`, that is what the next commit would hold, its config too.
    pub(super) fn for_writing(&self, is_staged: bool) -> Result<Workspace> {
        if !is_staged {
            return self.workspace();
        }
        self.read(self.with_git("--staged")?.staged()?.into(), true).inspect(say_what_was_found)
    }

    fn baseline(&self, revision: &str) -> Result<Baseline> {
        let old = Arc::new(self.with_git("--since")?.at_merge_base(revision)?);
        // The folder that was asked about may have had another name.
        let with_any_folder = |error| match &self.selection.folder {
            Some(folder) if !old.tree().is_folder(folder) => {
                let config = self.input.config.load(&old.root, Some(old.tree()))?;
                let selection = Selection { folder: None, ..self.selection.clone() };
                Workspace::of_repository(Arc::clone(&old), config, &selection, &self.tools)
            }
            _ => Err(error),
        };
        // The change may be the repair of the config.
        let with_the_new_config = |error| {
            let config = self.input.config.load(&self.work_tree.root, None);
            let read = |config| {
                Workspace::of_repository(Arc::clone(&old), config, &self.selection, &self.tools)
            };
            config.and_then(read).map_err(|_| error)
        };
        let workspace = self.read(Arc::clone(&old), true).or_else(with_any_folder);
        let workspace = workspace.or_else(with_the_new_config);
        Baseline::new(revision, old.tree().clone(), workspace)
    }

    fn read(&self, state: Arc<WorkTree>, has_config: bool) -> Result<Workspace> {
        let config = self.input.config.load(&state.root, has_config.then(|| state.tree()))?;
        let workspace = Workspace::of_repository(state, config, &self.selection, &self.tools)?;
        // The process ends with its command, and freeing each object first would only delay that.
        std::mem::forget(Arc::clone(&workspace.clusters));
        Ok(workspace)
    }

    fn with_git(&self, flag: &str) -> Result<&WorkTree> {
        let root = self.work_tree.root.display();
        let message = format!("{flag} needs Git, and {root} is in no Git work tree");
        let absent = || Error::new(message, format!("run it in a clone, or leave {flag} out"));
        self.work_tree.git.as_ref().map(|_| &*self.work_tree).ok_or_else(absent)
    }
}

fn say_what_was_found(workspace: &Workspace) {
    workspace.found.iter().for_each(note);
}

/// The plans, for a command that only counts the findings.
pub(super) fn plans_of(workspace: &Workspace) -> Result<Vec<Plan<'_>>> {
    let (plans, findings) = workspace.answer()?;
    if !findings.is_empty() {
        note(format!("{}; `syncwaves check` shows them", human::tally(&findings)));
    }
    Ok(plans)
}
