//! The options that several commands share.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use flux_render::{STDIN, WorkTree, path, read_text, work_tree_around};
use krm_fn::Source;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::finding::Code;

pub(super) const CONFIG_NAME: &str = "syncwaves.yaml";

#[derive(Args)]
pub(super) struct ConfigOptions {
    /// A SyncWaves document, or an env file of sync-waveN=name lines
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    /// A warning not to raise (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = |text: &str| text.parse::<Code>())]
    ignore: Vec<Code>,
}

impl ConfigOptions {
    /// The config in `--config`, or else the one that `fallback` finds.
    pub(super) fn load(
        &self,
        root: Option<&Path>,
        fallback: impl FnOnce() -> Result<Config>,
    ) -> Result<Config> {
        let mut config = match &self.config {
            Some(file) => Config::from_file(read_file(file, root)?)?,
            None => fallback()?,
        };
        config.spec.ignore.extend(&self.ignore);
        Ok(config)
    }

    /// The config in `--config`, or else in `syncwaves.yaml` at the root.
    pub(super) fn load_for(&self, root: &Path) -> Result<Config> {
        self.load(Some(root), || match root.join(CONFIG_NAME).canonicalize() {
            Ok(file) if file.starts_with(root) => Config::from_file(read_file(&file, Some(root))?),
            Ok(_) => Err(Error::new(
                format!("{CONFIG_NAME} is a symlink that leads out of the repository"),
                "name the file with --config",
            )),
            Err(_) => Ok(Config::default()),
        })
    }

    /// The same file as Git has it in a state of the repository, where the disk may lack it or have
    /// another version. One outside the repository is taken as it is.
    pub(super) fn load_in(&self, state: &WorkTree) -> Result<Config> {
        let file = self.config.clone().unwrap_or_else(|| state.root.join(CONFIG_NAME));
        let file = file.canonicalize().unwrap_or(file);
        let Some(inside) = path::from_system(&state.root, &file) else {
            return self.load_for(&state.root);
        };
        let mut config = match state.tree().file(&inside) {
            Some(file) => Config::from_file(file.text()?)?,
            None => Config::default(),
        };
        config.spec.ignore.extend(&self.ignore);
        Ok(config)
    }
}

#[derive(Args)]
pub(super) struct RootOption {
    /// The top of the repository [default: the Git work tree, or else the current folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl RootOption {
    pub(super) fn find(&self, folder: Option<&Path>) -> Result<PathBuf> {
        if let Some(root) = &self.root {
            let absent = || {
                Error::new(
                    format!("the root {} is not a folder", root.display()),
                    "pass the top folder of the repository to --root",
                )
            };
            return root.canonicalize().ok().filter(|root| root.is_dir()).ok_or_else(absent);
        }
        let current = fs_err::canonicalize(".")?;
        // A symlink in the repository must not move the root to wherever it leads.
        let is_below_here = |folder: &Path| {
            folder.components().all(|part| {
                matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir)
            })
        };
        let start = match folder {
            Some(folder) if is_below_here(folder) => folder
                .ancestors()
                .map(|part| current.join(part))
                .find(|part| part.canonicalize().is_ok_and(|real| real.starts_with(&current))),
            _ => folder.map(Path::to_owned),
        };
        let start =
            start.and_then(|start| start.canonicalize().ok()).unwrap_or_else(|| current.clone());
        Ok(work_tree_around(&start).map_or(current, Path::to_owned))
    }
}

/// Reads a file, or stdin for `-`. A file under `root` is named from there.
pub(super) fn read_file(file: &Path, root: Option<&Path>) -> Result<Source> {
    if file == Path::new("-") {
        return Ok(read_text(STDIN, io::stdin().lock())?);
    }
    let inside = root.and_then(|root| path::from_system(root, &file.canonicalize().ok()?));
    let name = inside.unwrap_or_else(|| file.display().to_string());
    Ok(read_text(&name, fs_err::File::open(file)?)?)
}

/// `folder` is taken from the current folder, or else from the root.
pub(super) fn inside(root: &Path, folder: &Path) -> Result<String> {
    let existing = [folder.to_owned(), root.join(folder)]
        .into_iter()
        .filter_map(|folder| folder.canonicalize().ok())
        .filter(|folder| folder.is_dir())
        .collect::<Vec<_>>();
    existing.iter().find_map(|folder| path::from_system(root, folder)).ok_or_else(|| match existing
        [..]
    {
        [] => Error::new(
            format!("{} does not exist", folder.display()),
            "pass the folder that the cluster is bootstrapped from, such as clusters/main",
        ),
        _ => Error::new(
            format!("{} is outside the repository at {}", folder.display(), root.display()),
            "pass the top of its repository to --root",
        ),
    })
}
