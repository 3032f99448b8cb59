//! `syncwaves status`.

mod input;
mod wait;

use std::cell::LazyCell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clap::{Args, ValueEnum};
use flux_render::WorkTree;

use self::input::Input;
use super::ending::Exit;
use super::options::{ConfigOptions, RootOption};
use crate::config::Config;
use crate::error::Result;
use crate::live::{Kubectl, Reading, Repository};
use crate::output::status::Report;
use crate::output::{human, note};
use crate::workspace::tools::Tools;
use crate::workspace::{Selection, Workspace};

const POLL_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Args)]
pub(super) struct StatusCommand {
    /// The output of `kubectl get -o yaml`, or `-` [default: stdin if it is a pipe or a file, or else the cluster]
    #[arg(conflicts_with_all = ["watch", "wait", "context", "kubeconfig"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    root: RootOption,
    /// Print again on every change, until interrupted
    #[arg(long)]
    watch: bool,
    /// Wait up to this long, such as `20m`, for all to be ready; exit 1 if it is not, or never will be
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration, conflicts_with = "watch")]
    wait: Option<Duration>,
    /// How to print it
    #[arg(long, value_enum, default_value = "human")]
    format: StatusFormat,
    /// The kubectl context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig file
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum StatusFormat {
    Human,
    Json,
}

impl StatusCommand {
    pub(super) fn only_reports(&self) -> bool {
        self.wait.is_none()
    }

    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let root = self.root.find(None)?;
        let mut config = self.config.load(&root, None)?;
        let first = self.wait.is_none().then(|| self.read()).transpose()?;
        if let Err(error) = config.add_config_map(first.iter().flat_map(|own| own.stream.items())) {
            note(format!("the waves of `spec.configMap` are not shown: {error}"));
            note("pass its env file with --config, or add the ConfigMap to the input");
        }
        let repository = LazyCell::new(|| repository_at(&root, &config).unwrap_or_default());
        let judge = |Input { stream, unread }| {
            let reading = Reading::of(&stream, &config, || &repository)?;
            Ok(Report { reading, unread, chain: None })
        };

        let Some(first) = first else {
            let report = wait::up_to(self.wait.unwrap_or_default(), &self.kubectl()?, judge)?;
            out.write_all(&self.print(&report)?)?;
            return Ok(if report.reading.is_done { Exit::Fine } else { Exit::Faulty });
        };
        let mut shown = self.print(&judge(first)?)?;
        out.write_all(&shown)?;
        if !self.watch {
            return Ok(Exit::Fine);
        }
        loop {
            out.flush()?;
            std::thread::sleep(POLL_INTERVAL);
            match self.read().and_then(judge).and_then(|report| self.print(&report)) {
                Ok(current) if current == shown => {}
                Ok(current) => {
                    if let StatusFormat::Human = self.format {
                        let now = humantime::format_rfc3339_seconds(SystemTime::now());
                        writeln!(out, "\n--- {now}")?;
                    }
                    out.write_all(&current)?;
                    shown = current;
                }
                // A rollout can restart the API server itself.
                Err(error) => human::note_failure(&error),
            }
        }
    }

    fn read(&self) -> Result<Input> {
        let names_a_cluster = self.watch || self.context.is_some() || self.kubeconfig.is_some();
        match &self.file {
            Some(file) => Input::of_file(file),
            None if !names_a_cluster && input::is_piped() => Input::of_pipe(),
            None => Input::of_cluster(&self.kubectl()?),
        }
    }

    fn kubectl(&self) -> Result<Kubectl> {
        let options = [("context", &self.context), ("kubeconfig", &self.kubeconfig)];
        let flag =
            |(name, value): (_, &Option<String>)| Some(format!("--{name}={}", value.as_ref()?));
        Kubectl::find(options.into_iter().filter_map(flag).collect())
    }

    fn print(&self, report: &Report) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        match self.format {
            StatusFormat::Human => report.write(&mut text)?,
            StatusFormat::Json => report.write_json(&mut text)?,
        }
        Ok(text)
    }
}

/// `status` does without one that cannot be built.
fn repository_at(root: &Path, config: &Config) -> Option<Repository> {
    if config.spec.clusters.is_empty() && !root.join(".git").exists() {
        return None;
    }
    let (tools, work_tree) = (Tools::find(false, true).ok()?, Arc::new(WorkTree::read(root).ok()?));
    let workspace =
        Workspace::of_repository(work_tree, config.clone(), &Selection::default(), &tools);
    Some(Repository::of(&workspace.ok()?.clusters))
}
