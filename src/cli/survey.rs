//! Reading what a command works on: a repository, or a rendered stream.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use itertools::Itertools;

use super::options::{ConfigOptions, RootOption, inside, read_file};
use crate::check;
use crate::config::{ClusterSpec, Config};
use crate::error::{Error, Result, parse_yaml};
use crate::finding::{Code, Finding};
use crate::flux::{self, Cluster};
use crate::lock::{Locker, Traces};
use crate::plan::{Plan, plan};
use crate::repo::{Excluded, Kustomize, Repository, Tree, path};
use crate::report::{human, note};

#[derive(Args)]
pub(super) struct Input {
    /// The folder that a cluster is bootstrapped from; but for `lock`, also a rendered file or `-` [default: spec.clusters]
    #[arg(value_name = "DIR")]
    pub(super) path: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    root: RootOption,
    /// A source that is this repository, or a folder of it; NAME may be a glob (repeatable)
    #[arg(long, value_name = "NAME[=DIR]")]
    source: Vec<String>,
    /// A value that stands in for substituteFrom (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    var: Vec<(String, String)>,
    /// Let kustomize download remote references
    #[arg(long)]
    remote: bool,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("write KEY=VALUE")
}

pub(super) struct Survey {
    pub(super) config: Config,
    pub(super) clusters: Vec<Cluster>,
    pub(super) checkout: Option<Checkout>,
    /// What reading found.
    findings: Vec<Finding>,
    /// The bootstrap folder that the user asked about, among all that are planned.
    focus: Option<String>,
}

pub(super) struct Checkout {
    pub(super) repository: Repository,
    pub(super) on_disk: Arc<Tree>,
    pub(super) traces: Traces,
    excluded: Excluded,
}

impl Input {
    pub(super) fn is_stream(&self) -> bool {
        self.path
            .as_ref()
            .is_some_and(|path| path == Path::new("-") || path.exists() && !path.is_dir())
    }

    pub(super) fn survey(&self) -> Result<Survey> {
        let root = self.root.find(self.path.as_deref().filter(|_| !self.is_stream()))?;
        let (mut config, mut findings) = (self.config.load_for(&root)?, Vec::new());
        if let Some(file) = self.path.as_ref().filter(|_| self.is_stream()) {
            let stream = parse_yaml(read_file(file, Some(&root))?, &flux::fields())?;
            if stream.documents().next().is_none() {
                return Err(Error::new(
                    format!("{} holds no manifests", stream.source().name()),
                    "check the command that rendered it",
                ));
            }
            config.add_config_map(stream.items())?;
            let (cluster, _) = flux::read_stream(&stream, &config.wave_keys(), &mut findings)?;
            return Ok(Survey {
                config,
                clusters: vec![cluster],
                checkout: None,
                findings,
                focus: None,
            });
        }

        let focus = self.path.as_ref().map(|folder| inside(&root, folder)).transpose()?;
        if focus.is_none() && config.spec.clusters.is_empty() {
            let help = "pass the folder that one is bootstrapped from, or list them under `spec.clusters` in syncwaves.yaml";
            return Err(Error::new("no cluster was named", help));
        }
        let (on_disk, excluded) = Tree::read(&root)?;
        config.spec.clusters = self.clusters(&config, focus.as_deref(), &on_disk)?;
        let traces = Traces::find(&on_disk)?;
        let (tree, kustomize) = (on_disk.with(&traces.removal), Kustomize::find(self.remote)?);
        let (repository, clusters) = Repository::read(
            tree,
            kustomize,
            &config.spec.clusters,
            config.wave_keys(),
            &mut findings,
        )?;
        if clusters.iter().all(|cluster| cluster.objects.is_empty())
            && !traces.has_locks()
            && !findings.iter().any(Finding::is_error)
        {
            let folders =
                config.spec.clusters.iter().map(|cluster| path::show(&cluster.path)).join(", ");
            let help = "pass the folder that `flux bootstrap --path` names, such as clusters/main";
            return Err(Error::new(
                format!("{folders} builds no HelmRelease and no Flux Kustomization"),
                help,
            ));
        }
        config.add_config_map(
            repository.builds.iter().flat_map(|build| build.output.stream.items()),
        )?;
        let checkout = Checkout { repository, on_disk: Arc::new(on_disk), traces, excluded };
        Ok(Survey { config, clusters, checkout: Some(checkout), findings, focus })
    }

    /// Those of the config, and DIR. The flags add to DIR's, or to all of them.
    fn clusters(
        &self,
        config: &Config,
        focus: Option<&str>,
        tree: &Tree,
    ) -> Result<Vec<ClusterSpec>> {
        let mut specs: Vec<ClusterSpec> = Vec::new();
        for spec in &config.spec.clusters {
            let folder = path::join("", &spec.path).and_then(|folder| tree.folder(&folder));
            let fault = match folder {
                Some(path) if specs.iter().all(|other| other.path != path) => {
                    specs.push(ClusterSpec { path, ..spec.clone() });
                    continue;
                }
                Some(_) => "is listed twice",
                None => "is not a folder of the repository",
            };
            let finding = Finding::new(
                Code::InvalidConfig,
                format!("the cluster `{}` {fault}", spec.path),
                "list each bootstrap folder once, relative to the root",
            );
            return Err(finding.at(&config.site(&spec.path)).into());
        }
        if let Some(folder) = focus.filter(|folder| specs.iter().all(|spec| spec.path != *folder)) {
            let ignored = || {
                Error::new(
                    format!("Git ignores {folder}, so Flux would not get it"),
                    "commit it, or pass --root with the top of its repository",
                )
            };
            specs.push(ClusterSpec {
                path: tree.folder(folder).ok_or_else(ignored)?,
                ..ClusterSpec::default()
            });
        }
        for spec in specs.iter_mut().filter(|spec| focus.is_none_or(|folder| spec.path == folder)) {
            let sources =
                self.source.iter().map(|source| source.split_once('=').unwrap_or((source, ".")));
            spec.sources.extend(sources.map(|(name, folder)| (name.to_owned(), folder.to_owned())));
            spec.vars.extend(self.var.iter().cloned());
        }
        Ok(specs)
    }
}

impl Survey {
    /// The plan of every cluster, and all that is found in them, not yet judged.
    pub(super) fn plan(&self) -> (Vec<Plan<'_>>, Vec<Finding>) {
        let mut findings = self.findings.clone();
        let plans = plan(&self.config, &self.clusters, &mut findings);
        findings.extend(plans.iter().flat_map(|plan| check::cluster(&self.config, plan)));
        (plans, findings)
    }

    /// For commands that answer whatever is found, as long as there is an answer.
    pub(super) fn plan_and_count(&self) -> Result<Vec<Plan<'_>>> {
        let (plans, findings) = self.plan();
        let mut findings = self.judge(findings);
        let is_empty = self.clusters.iter().all(|cluster| cluster.objects.is_empty());
        let is_fatal = |finding: &Finding| match finding.code {
            Code::BuildFailed => is_empty,
            code => {
                code == Code::InvalidConfig
                    || code == Code::WideWave && finding.is_error() && !self.config.spec.strict
            }
        };
        if findings.iter().any(is_fatal) {
            findings.retain(is_fatal);
            return Err(Error::Findings(findings));
        }
        if !findings.is_empty() {
            note(format!("{}; `syncwaves check` shows them", human::tally(&findings)));
        }
        Ok(plans)
    }

    pub(super) fn judge(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| self.is_shown(finding.cluster.as_deref()));
        self.config.judge(findings)
    }

    /// Whether a cluster is the one asked about, or one that it reaches through `kubeConfig`.
    pub(super) fn is_shown(&self, cluster: Option<&str>) -> bool {
        let (Some(focus), Some(cluster)) = (&self.focus, cluster) else { return true };
        cluster
            .strip_prefix(path::show(focus))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    }
}

impl Checkout {
    pub(super) fn locker<'a>(&'a self, plans: &'a [Plan<'a>]) -> Locker<'a> {
        Locker::new(&self.repository, plans, &self.on_disk, &self.traces, &self.excluded)
    }
}
