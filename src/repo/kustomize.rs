//! Running the real kustomize on a scratch copy.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use krm_fn::Value;
use rayon::prelude::*;
use tempfile::TempDir;

use super::additions::Additions;
use super::stage::{Failure, Footprint, Stage};
use super::{Tree, path};
use crate::error::{Error, Result};
use crate::interrupt;

const MAX_PLUGIN_NESTING: usize = 8;

pub(crate) struct Kustomize {
    program: PathBuf,
    subcommand: &'static str,
    allow_remote: bool,
    progress: ProgressBar,
}

impl Kustomize {
    pub(crate) fn find(allow_remote: bool) -> Result<Self> {
        let on_path = |(name, subcommand)| Some((which::which_global(name).ok()?, subcommand));
        let (program, subcommand) = [("kustomize", "build"), ("kubectl", "kustomize")]
            .into_iter()
            .find_map(on_path)
            .ok_or_else(|| {
                Error::new(
                    "neither kustomize nor kubectl is on PATH",
                    "install one of them: syncwaves reads a repository by building it",
                )
            })?;
        let style = ProgressStyle::with_template("building {bar:30} {pos}/{len}")
            .expect("the template is valid");
        let progress = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        interrupt::defer();
        Ok(Self { program, subcommand, allow_remote, progress })
    }

    /// Runs `build` for each job in parallel, and shows progress on a terminal.
    pub(super) fn each<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        build: impl Fn(&J) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (done, known) = (self.progress.position(), self.progress.length().unwrap_or(0));
        self.progress.reset();
        self.progress.update(|state| {
            state.set_pos(done);
            state.set_len(known + jobs.len() as u64);
        });
        let run = |job| interrupt::check().map(|()| build(job)).inspect(|_| self.progress.inc(1));
        let results = jobs.par_iter().with_max_len(1).map(run).collect();
        self.progress.finish_and_clear();
        interrupt::check()?;
        results
    }

    /// The output of the build of `folder`, with the origin of each object.
    pub(super) fn build(
        &self,
        tree: &Tree,
        folder: &str,
        additions: &Additions,
    ) -> (Result<String, Failure>, Footprint) {
        self.build_at_depth(tree, folder, additions, 0)
    }

    fn build_at_depth(
        &self,
        tree: &Tree,
        folder: &str,
        additions: &Additions,
        depth: usize,
    ) -> (Result<String, Failure>, Footprint) {
        let build_plugins = |inner: &str| {
            if inner == folder || depth == MAX_PLUGIN_NESTING {
                return Err(Failure::new("folders of plugin configs list each other"));
            }
            let (output, footprint) =
                self.build_at_depth(tree, inner, &Additions::keeping_local_config(), depth + 1);
            Ok((output?, footprint))
        };
        let mut stage = Stage::new(tree, self.allow_remote, &build_plugins);
        let output =
            stage.add(folder, additions).and_then(|()| self.run_staged(tree, folder, &mut stage));
        (output, stage.footprint)
    }

    fn run_staged(&self, tree: &Tree, top: &str, stage: &mut Stage<'_>) -> Result<String, Failure> {
        let scratch = TempDir::with_prefix("syncwaves-").map_err(Failure::new)?;
        let place = |path: &str| {
            let file = scratch.path().join("source").join(path);
            fs_err::create_dir_all(file.parent().unwrap_or(&file)).map(|()| file)
        };
        let write = |folder: &str, kustomization: &Value| {
            place(&path::child(folder, "kustomization.yaml"))
                .and_then(|file| fs_err::write(file, kustomization.to_string()))
                .map_err(Failure::new)
        };
        for (path, file) in &stage.copies {
            place(path).and_then(|to| tree.copy(file, &to)).map_err(Failure::new)?;
        }
        for (path, text) in &stage.texts {
            place(path).and_then(|to| fs_err::write(to, text)).map_err(Failure::new)?;
        }
        let has_schema = stage
            .kustomizations
            .values()
            .any(|kustomization| kustomization.get("openapi").is_some());
        let mut own = stage.kustomizations.remove(top).unwrap_or(Value::Map(Vec::new()));
        for (folder, base) in &mut stage.kustomizations {
            // A base whose every resource was remote would otherwise count as empty, which is an error.
            if base.get("resources").is_some_and(|resources| resources.items().is_empty()) {
                base.insert("buildMetadata", Value::List(vec!["originAnnotations".into()]));
            }
            write(folder, base)?;
        }
        own.insert("buildMetadata", Value::List(vec!["originAnnotations".into()]));
        let folder = scratch.path().join("source").join(top);

        // Loading kustomize's own schema is most of a build's time, and Flux's kinds are not in it.
        if !has_schema {
            let stub = scratch.path().join("schema.json");
            fs_err::write(&stub, r#"{"definitions":{}}"#).map_err(Failure::new)?;
            let mut quick = own.clone();
            quick.insert(
                "openapi",
                Value::map([("path", stub.to_string_lossy().into_owned().into())]),
            );
            write(top, &quick)?;
            if let Ok(output) = self.run(&folder, scratch.path()) {
                return Ok(output);
            }
        }
        write(top, &own)?;
        self.run(&folder, scratch.path())
    }

    fn run(&self, folder: &Path, scratch: &Path) -> Result<String, Failure> {
        let command = duct::cmd!(
            &self.program,
            self.subcommand,
            "--load-restrictor=LoadRestrictionsNone",
            folder
        );
        // A build is over before collecting garbage pays, and we run one for each core.
        let command = command.env("GOGC", "off").env("GOMEMLIMIT", "512MiB").env("GOMAXPROCS", "1");
        let output = interrupt::run(&command).map_err(|error| {
            Failure::new(format!("cannot run {}: {error}", self.program.display()))
        })?;
        if output.status.success() {
            return String::from_utf8(output.stdout).map_err(Failure::new);
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let cause = stderr.lines().filter(|line| !line.starts_with("# Warning")).take(12).join(" ");
        let cause = cause.replace(&format!("{}/", scratch.join("source").display()), "");
        Err(Failure::new(if cause.is_empty() {
            format!("kustomize ended with {}", output.status)
        } else {
            cause.trim_start_matches("Error: ").to_owned()
        }))
    }
}
