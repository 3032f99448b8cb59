//! `syncwaves status`.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use clap::Args;
use flux_render::{WorkTree, parse_yaml};
use krm_fn::{Source, Stream};

use super::ending::Exit;
use super::options::{ConfigOptions, RootOption, read_file};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::live::{self, State};
use crate::model::{self, Id};
use crate::order::Order;
use crate::output::{human, note, status};
use crate::workspace::tools::Tools;
use crate::workspace::{Selection, Workspace};

const WATCH_INTERVAL: Duration = Duration::from_secs(2);
/// After this long we say that we are waiting: under ssh, stdin is a pipe that nobody writes to.
const IDLE_PIPE_DELAY: Duration = Duration::from_secs(3);
const ASK_KUBECTL: &str =
    "to read the cluster with kubectl, pass --context NAME or add `< /dev/null`";

#[derive(Args)]
pub(super) struct StatusCommand {
    /// The output of `kubectl get -o yaml`, or `-` [default: stdin if it is a pipe or a file, or else the cluster]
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

impl StatusCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let root = self.root.find(None)?;
        let mut config = self.config.load(&root, None)?;
        let stream = self.read()?;
        if let Err(error) = config.add_config_map(stream.items()) {
            note(format!("the waves of `spec.configMap` are not shown: {error}"));
            note("pass its env file with --config, or add the ConfigMap to the input");
        }
        let parents = LazyCell::new(|| self.parents_in_repository(&root, &config));
        let describe = |stream: Stream| describe(&config, &stream, |id| parents.get(id).cloned());

        let mut shown = describe(stream)?;
        out.write_all(&shown)?;
        if !self.watch {
            return Ok(Exit::Fine);
        }
        loop {
            out.flush()?;
            std::thread::sleep(WATCH_INTERVAL);
            match self.read().and_then(describe) {
                Ok(current) if current == shown => {}
                Ok(current) => {
                    let now = humantime::format_rfc3339_seconds(SystemTime::now());
                    writeln!(out, "\n--- {now}")?;
                    out.write_all(&current)?;
                    shown = current;
                }
                // A rollout can restart the API server itself.
                Err(error) => human::note_failure(&error),
            }
        }
    }

    fn read(&self) -> Result<Stream> {
        let options = [("context", &self.context), ("kubeconfig", &self.kubeconfig)];
        let options: Vec<_> = options
            .iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)))
            .collect();
        let source = match &self.file {
            Some(file) => read_file(file, None)?,
            None if !self.watch && options.is_empty() && is_piped() => read_pipe()?,
            None => Source::new("the output of kubectl", live::get(&options)?),
        };
        let stream = parse_yaml(source, &live::fields())?;
        // Falling back on kubectl here could show a different cluster from the one that was meant.
        if stream.documents().next().is_none() {
            return Err(Error::new(
                format!("{} holds no objects", stream.source().name()),
                format!("check the command that should have printed them; {ASK_KUBECTL}"),
            ));
        }
        Ok(stream)
    }

    /// The Kustomization that applies each object, if `status` runs in a repository. An object
    /// with different parents in different clusters is left out.
    fn parents_in_repository(&self, root: &Path, config: &Config) -> HashMap<Id, Id> {
        if config.spec.clusters.is_empty() && !root.join(".git").exists() {
            return HashMap::new();
        }
        let workspace = Tools::find(false, true).and_then(|tools| {
            let work_tree = Arc::new(WorkTree::read(root)?);
            Workspace::of_repository(work_tree, config.clone(), &Selection::default(), &tools)
        });
        let Ok(workspace) = workspace else { return HashMap::new() };
        let mut parents = HashMap::new();
        for object in workspace.clusters.iter().flat_map(|cluster| &cluster.objects) {
            let parent = parents.entry(object.id.clone()).or_insert(object.parent.clone());
            parent.take_if(|parent| Some(&*parent) != object.parent.as_ref());
        }
        parents.into_iter().filter_map(|(id, parent)| Some((id, parent?))).collect()
    }
}

/// Whether stdin is neither a terminal nor `/dev/null`.
fn is_piped() -> bool {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        use std::os::unix::fs::FileTypeExt;

        let stdin = io::stdin().as_fd().try_clone_to_owned().map(std::fs::File::from);
        let metadata = stdin.and_then(|stdin| stdin.metadata());
        if metadata.is_ok_and(|metadata| metadata.file_type().is_char_device()) {
            return false;
        }
    }
    !io::stdin().is_terminal()
}

fn read_pipe() -> Result<Source> {
    let (reading, ended) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if ended.recv_timeout(IDLE_PIPE_DELAY) == Err(RecvTimeoutError::Timeout) {
            note(format!("waiting for objects on stdin; {ASK_KUBECTL}"));
        }
    });
    let source = read_file(Path::new("-"), None);
    drop(reading);
    source
}

fn describe(
    config: &Config,
    stream: &Stream,
    parent_of: impl Fn(&Id) -> Option<Id>,
) -> Result<Vec<u8>> {
    let (cluster, items) = model::read_stream(stream, &config.wave_keys())?;
    let states: Vec<_> = items.into_iter().map(State::of).collect();
    let (order, mut text) = (Order::new(config, &cluster), Vec::new());
    status::write(&mut text, &order, &states, &live::causes(&order, &states, &parent_of))?;
    Ok(text)
}
