//! What a Flux Kustomization asks to have built, and running many of those.

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use super::artifact::{Artifact, Snapshot};
use super::build::{Additions, Builder, Built, Failure, Footprint, Input, Stage};
use super::substitute::{Names, Substitution, hide};
use super::{Output, Tree, path};
use crate::error::Result;
use crate::flux::Id;
use crate::interrupt;

/// All that decides what a Kustomization applies, but for the files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Job {
    /// The Kustomization that asks for it. The bootstrap folder may have none.
    pub(crate) owner: Option<Id>,
    pub(crate) target: Target,
    pub(super) substitution: Substitution,
    /// The variables whose defaults decide the names of all that it builds.
    pub(super) guessed: Names,
}

/// The part of a job that comes before substitution.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub(crate) artifact: Artifact,
    /// In the artifact.
    pub(crate) folder: String,
    pub(super) additions: Additions,
    /// The values of Secrets that a parent has substituted into the additions.
    pub(super) secrets: Vec<String>,
}

/// What came of a [`Target`].
#[derive(Debug)]
pub(super) struct Attempt {
    /// The objects, with the artifact that they came from.
    pub(super) result: Result<(Vec<Built>, Arc<Tree>), Failure>,
    pub(super) footprint: Arc<Footprint>,
}

pub(crate) struct Runner {
    builder: Arc<dyn Builder>,
    allow_remote: bool,
    pub(super) wave_keys: Vec<String>,
    progress: ProgressBar,
}

impl Runner {
    pub(crate) fn new(
        builder: Arc<dyn Builder>,
        allow_remote: bool,
        wave_keys: Vec<String>,
    ) -> Self {
        let style = ProgressStyle::with_template("building {bar:30} {pos}/{len}")
            .expect("the template is valid");
        let progress = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { builder, allow_remote, wave_keys, progress }
    }

    /// Runs `work` on each job in parallel, and shows progress on a terminal.
    pub(super) fn each<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&J) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (done, known) = (self.progress.position(), self.progress.length().unwrap_or(0));
        self.progress.reset();
        self.progress.update(|state| {
            state.set_pos(done);
            state.set_len(known + jobs.len() as u64);
        });
        let run = |job| interrupt::check().map(|()| work(job)).inspect(|_| self.progress.inc(1));
        let results = jobs.par_iter().with_max_len(1).map(run).collect();
        self.progress.finish_and_clear();
        interrupt::check()?;
        results
    }

    pub(super) fn build(
        &self,
        target: &Target,
        snapshot: &Snapshot,
        with_origins: bool,
    ) -> Attempt {
        let tree = match open(target, snapshot) {
            Ok(tree) => tree,
            Err(cause) => {
                return Attempt { result: Err(Failure::new(cause)), footprint: Arc::default() };
            }
        };
        let stage = Stage::new(&tree, Some(&*self.builder), self.allow_remote);
        let (input, footprint) = stage.input(&target.folder, &target.additions, with_origins);
        let is_confidential = !target.secrets.is_empty();
        let objects = input
            .and_then(|input| self.builder.build(&Input { is_confidential, ..input }))
            .map_err(|failure| Failure { cause: hide(&failure.cause, &target.secrets), ..failure });
        Attempt { result: objects.map(|objects| (objects, tree)), footprint: Arc::new(footprint) }
    }

    pub(super) fn read(&self, job: &Job, attempt: &Attempt) -> Result<Output, Failure> {
        let (objects, tree) = attempt.result.as_ref().map_err(Failure::clone)?;
        Output::read(objects, job, tree, &self.wave_keys)
    }
}

/// The artifact of a target, if it has the folder.
fn open(target: &Target, snapshot: &Snapshot) -> Result<Arc<Tree>, String> {
    let tree = snapshot.open(&target.artifact)?;
    if tree.is_folder(&target.folder) {
        return Ok(tree);
    }
    let advice = tree.obstacle_to(&target.folder).unwrap_or_else(|| {
        match snapshot.what_excludes(&target.artifact, &path::child(&target.folder, "*")) {
            Some(setting) if snapshot.tree.is_folder(&target.folder) => {
                format!("{setting} excludes it")
            }
            _ => "if its source holds a subfolder, say so with --source NAME=DIR".to_owned(),
        }
    });
    let folder = path::show(&target.folder);
    Err(format!("its path `{folder}` is not a folder of the repository; {advice}"))
}
