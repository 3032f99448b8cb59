//! The options that several commands share.

use std::io;
use std::path::{Component, Path, PathBuf};

use clap::Args;
use flux_render::{File, STDIN, Tree, path, read_text, work_tree_around};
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
    /// For `adopt > syncwaves.yaml`, where the shell makes an empty file first.
    #[arg(skip)]
    pub(super) may_be_the_output: bool,
}

impl ConfigOptions {
    /// The config in `--config`, or else in `syncwaves.yaml` at the root. With a `state` of the
    /// repository, a file in it is read from there.
    pub(super) fn load(&self, root: &Path, state: Option<&Tree>) -> Result<Config> {
        let file = self.config.clone().unwrap_or_else(|| root.join(CONFIG_NAME));
        let inside = path::from_system(root, &file.canonicalize().unwrap_or(file.clone()));
        let source = match (inside, state) {
            (Some(inside), Some(tree)) => tree.file(&inside).map(File::text).transpose()?,
            (None, _) if self.config.is_none() => {
                let message =
                    format!("{CONFIG_NAME} is a symlink that leads out of the repository");
                return Err(Error::new(message, "name the file with --config"));
            }
            _ if self.config.is_none() && !file.exists() && !file.is_symlink() => None,
            _ if self.may_be_the_output && is_empty(&file) && self.config.is_none() => None,
            _ => Some(read_file(&file, Some(root))?),
        };
        Ok(self.with_flags(source.map(Config::from_file).transpose()?))
    }

    pub(super) fn with_flags(&self, config: Option<Config>) -> Config {
        let mut config = config.unwrap_or_default();
        config.spec.ignore.extend(&self.ignore);
        config
    }
}

pub(super) fn is_empty(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.len() == 0)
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
            let message = format!("the root {} is not a folder", root.display());
            let absent = Error::new(message, "pass the top folder of the repository to --root");
            return root.canonicalize().ok().filter(|root| root.is_dir()).ok_or(absent);
        }
        let current = fs_err::canonicalize(".")?;
        // A symlink in the repository must not move the root to wherever it leads.
        let is_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let start = match folder {
            Some(folder) if folder.components().all(is_down) => folder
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
    let real = [folder, &root.join(folder)].map(|folder| folder.canonicalize().ok());
    let existing = real.into_iter().flatten().filter(|folder| folder.is_dir()).collect::<Vec<_>>();
    let (fault, help) = match existing[..] {
        [] => (
            "does not exist".to_owned(),
            "pass the folder that the cluster is bootstrapped from, such as clusters/main",
        ),
        _ => (
            format!("is outside the repository at {}", root.display()),
            "pass the top of its repository to --root",
        ),
    };
    let found = existing.iter().find_map(|folder| path::from_system(root, folder));
    found.ok_or_else(|| Error::new(format!("{} {fault}", folder.display()), help))
}
