//! `syncwaves status`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::Args;
use krm_fn::Source;

use super::Verdict;
use super::options::{ConfigOptions, RootOption, read_file};
use crate::cluster::{self, State};
use crate::config::Config;
use crate::error::{Result, parse_yaml};
use crate::flux;
use crate::plan::plan;
use crate::report::{human, status};

const WATCH_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Args)]
pub(super) struct Status {
    /// The output of `kubectl get -o yaml`, or `-` [default: stdin if it holds any, or else kubectl is asked]
    #[arg(conflicts_with_all = ["watch", "context", "kubeconfig"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    root: RootOption,
    /// Print again on every change, until interrupted
    #[arg(long)]
    watch: bool,
    /// The kubectl context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig file
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<String>,
}

impl Status {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Verdict> {
        let config = self.config.load_for(&self.root.find(None)?)?;
        let options = [("context", &self.context), ("kubeconfig", &self.kubeconfig)];
        let options: Vec<_> = options
            .iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)))
            .collect();
        let ask =
            || describe(&config, Source::new("the output of kubectl", cluster::get(&options)?));

        let is_piped = !self.watch && options.is_empty() && !io::stdin().is_terminal();
        let given = self
            .file
            .as_deref()
            .or(is_piped.then_some(Path::new("-")))
            .map(|file| read_file(file, None))
            .transpose()?;
        let mut shown =
            match given.filter(|source| self.file.is_some() || !source.text().is_empty()) {
                Some(source) => describe(&config, source)?,
                None => ask()?,
            };
        out.write_all(&shown)?;
        if !self.watch {
            return Ok(Verdict::Fine);
        }
        loop {
            out.flush()?;
            std::thread::sleep(WATCH_INTERVAL);
            match ask() {
                Ok(current) if current == shown => {}
                Ok(current) => {
                    writeln!(
                        out,
                        "\n--- {}",
                        humantime::format_rfc3339_seconds(SystemTime::now())
                    )?;
                    out.write_all(&current)?;
                    shown = current;
                }
                // A rollout can restart the API server itself.
                Err(error) => human::note_failure(&error),
            }
        }
    }
}

fn describe(config: &Config, source: Source) -> Result<Vec<u8>> {
    let stream = parse_yaml(source, &flux::fields())?;
    let (cluster, items) = flux::read_stream(&stream, &config.wave_keys(), &mut Vec::new())?;
    let states: Vec<_> = items.into_iter().map(State::of).collect();
    let mut text = Vec::new();
    for plan in plan(config, &[cluster], &mut Vec::new()) {
        status::write(&mut text, &plan, &states, &cluster::causes(&plan, &states))?;
    }
    Ok(text)
}
