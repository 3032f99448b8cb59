//! Running builds, many at a time.

use std::sync::Arc;

use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::artifact::Snapshot;
use crate::build::{
    Builder, Built, Failure, Fault, Footprint, Input, Recipe, Stage, build_with_stand_ins,
    with_loose_patches,
};
use crate::error::Result;
use crate::interrupt::{self, Deferral};
use crate::manifest::Document;
use crate::path;
use crate::site::Site;
use crate::tree::Tree;

/// How builds are run.
pub struct Renderer {
    builder: Arc<dyn Builder>,
    /// Whether kustomize may download what a kustomization file names. By default that is an unread part.
    pub allow_remote: bool,
    /// It counts the builds. By default it is hidden.
    pub progress: ProgressBar,
    /// The repository without some files that only patch objects. kustomize takes the square of the
    /// number of patches to tell where objects come from, so it is asked that without those files.
    pub without_patch_files: Option<Snapshot>,
}

/// The result of building a [`Recipe`].
#[derive(Debug)]
pub(super) struct Attempt {
    /// The objects, with the artifact that they came from.
    pub(super) result: Result<(Vec<Built>, Arc<Tree>), Failure>,
    pub(super) footprint: Arc<Footprint>,
}

impl Renderer {
    /// A renderer that stays off the network and prints nothing.
    pub fn new(builder: Arc<dyn Builder>) -> Self {
        Self {
            builder,
            allow_remote: false,
            progress: ProgressBar::hidden(),
            without_patch_files: None,
        }
    }

    /// Runs `work` on each job in parallel, until one gives an error.
    pub(crate) fn each<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (done, known) = (self.progress.position(), self.progress.length().unwrap_or(0));
        self.progress.reset();
        self.progress.update(|state| {
            state.set_pos(done);
            state.set_len(known + jobs.len() as u64);
        });
        let scratch_files = Deferral::begin();
        let run =
            |job| interrupt::check().and_then(|()| work(job)).inspect(|_| self.progress.inc(1));
        let results = jobs.par_iter().with_max_len(1).map(run).collect();
        self.progress.finish_and_clear();
        drop(scratch_files);
        interrupt::check().and(results)
    }

    /// A fault of the repository is in the attempt. A tool that has died is an error.
    pub(super) fn build(
        &self,
        recipe: &Recipe,
        snapshot: &Snapshot,
        origins: bool,
    ) -> Result<Attempt> {
        let tree = match open(recipe, snapshot) {
            Ok(tree) => tree,
            Err(failure) => return Ok(Attempt { result: Err(failure), footprint: Arc::default() }),
        };
        let stage = Stage::new(&tree, Some(&*self.builder), self.allow_remote);
        let (input, footprint) = stage.input(&recipe.folder, &recipe.additions, origins);
        if origins && let Some(attempt) = self.build_patched(recipe, snapshot, &footprint)? {
            return Ok(attempt);
        }
        let run = |input: &Input| build_with_stand_ins(&*self.builder, input, &recipe.secrets);
        let objects = input.and_then(|input| match run(&input) {
            Err(failure) if failure.fault != Fault::Tool && !footprint.unread.is_empty() => {
                run(&with_loose_patches(&input)).map_err(|_| failure)
            }
            outcome => outcome,
        });
        if let Err(failure) = &objects {
            failure.require_tool_worked(format_args!("build {}", path::show(&recipe.folder)))?;
        }
        let objects = objects
            .map_err(|failure| merge_conflict(&footprint, &snapshot.tree).unwrap_or(failure));
        let result = objects.map(|objects| (objects, tree));
        Ok(Attempt { result, footprint: Arc::new(footprint) })
    }

    /// The build, with the origins that it has [without its patch files](Self::without_patch_files).
    /// There is none if it uses no such file, or if those change which objects it has.
    fn build_patched(
        &self,
        recipe: &Recipe,
        snapshot: &Snapshot,
        footprint: &Footprint,
    ) -> Result<Option<Attempt>> {
        let lacks_a_file = |other: &&Snapshot| {
            !std::ptr::eq(*other, snapshot)
                && footprint.files.iter().any(|file| other.tree.file(file).is_none())
        };
        let Some(unpatched) = self.without_patch_files.as_ref().filter(lacks_a_file) else {
            return Ok(None);
        };
        let Ok((located, _)) = self.build(recipe, unpatched, true)?.result else { return Ok(None) };
        let mut attempt = self.build(recipe, snapshot, false)?;
        let Ok((objects, _)) = &mut attempt.result else { return Ok(Some(attempt)) };
        if objects.len() != located.len() || !objects.iter().zip(&located).all(is_one_object) {
            return Ok(None);
        }
        for (object, located) in objects.iter_mut().zip(located) {
            (object.origin, object.position) = (located.origin, located.position);
        }
        Ok(Some(attempt))
    }
}

fn is_one_object((patched, unpatched): (&Built, &Built)) -> bool {
    let parse = |built: &Built| Document::parse(&built.text).ok().flatten();
    patched.text == unpatched.text
        || parse(patched).zip(parse(unpatched)).is_some_and(|(a, b)| a.header() == b.header())
}

/// kustomize takes the markers of a conflict for bad YAML, and does not always name the file.
fn merge_conflict(footprint: &Footprint, tree: &Tree) -> Option<Failure> {
    footprint.files.iter().find_map(|file| {
        let source = Arc::new(tree.file(file)?.text().ok()?);
        let mut markers = source.text().match_indices("<<<<<<< ");
        let (at, marker) = markers.find(|(at, _)| source.line_at(*at).1.start == *at)?;
        let failure = Failure::new(format!("{file} has a merge conflict; resolve it"));
        Some(failure.at(Site::new(&source, at..at + marker.len() - 1)))
    })
}

/// The artifact of a recipe, if it has the folder.
fn open(
    Recipe { artifact, folder, .. }: &Recipe,
    snapshot: &Snapshot,
) -> Result<Arc<Tree>, Failure> {
    let tree = snapshot.open(artifact).map_err(Failure::new)?;
    if tree.is_folder(folder) {
        return Ok(tree);
    }
    let setting = snapshot.what_excludes(artifact, &path::child(folder, "*"));
    let setting = setting.filter(|_| snapshot.tree.is_folder(folder));
    let cause = format!("its path `{}` is not a folder of the repository", path::show(folder));
    Err(
        match tree
            .why_unreachable(folder)
            .or(setting.map(|setting| format!("{setting} excludes it")))
        {
            Some(obstacle) => Failure::new(format!("{cause}; {obstacle}")),
            None => Failure { fault: Fault::NoSuchFolder, ..Failure::new(cause) },
        },
    )
}
