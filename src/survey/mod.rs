//! All that a command works on, read and ready to plan: a repository's clusters, or one stream.

mod clusters;
mod since;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use clusters::Chosen;
pub(crate) use clusters::Selection;
use itertools::Itertools;
use krm_fn::Source;
pub(crate) use since::Baseline;

use crate::check::{self, Scope};
use crate::config::Config;
use crate::error::{Error, Result, parse_yaml};
use crate::finding::{Code, Finding};
use crate::flux::{self, Cluster};
use crate::lock::{LockFiles, Locker};
use crate::plan::{Plan, plan};
use crate::repo::{Builder, Repository, Resource, Runner, Snapshot, WorkTree, path};
use crate::words::{count, some_of};

pub(crate) struct Survey {
    pub(crate) config: Config,
    pub(crate) clusters: Vec<Cluster>,
    /// A stream has none.
    pub(crate) checkout: Option<Checkout>,
    /// What the repository told that the user had not, in one line.
    pub(crate) found: Option<String>,
    /// What reading found wrong.
    findings: Vec<Finding>,
    /// The bootstrap folder that the user asked about, among all that are planned.
    focus: Option<String>,
}

pub(crate) struct Checkout {
    pub(crate) work_tree: Arc<WorkTree>,
    /// The same without its locks.
    pub(crate) repository: Repository,
    lock_files: LockFiles,
}

impl Survey {
    pub(crate) fn of_stream(source: Source, mut config: Config) -> Result<Self> {
        let stream = parse_yaml(source, &flux::fields())?;
        if stream.documents().next().is_none() {
            let message = format!("{} holds no manifests", stream.source().name());
            return Err(Error::new(message, "check the command that rendered it"));
        }
        config.add_config_map(stream.items())?;
        let mut findings = Vec::new();
        let (cluster, _) = flux::read_stream(&stream, &config.wave_keys(), &mut findings)?;
        Ok(Self {
            config,
            clusters: vec![cluster],
            checkout: None,
            found: None,
            findings,
            focus: None,
        })
    }

    pub(crate) fn of_repository(
        work_tree: Arc<WorkTree>,
        mut config: Config,
        selection: &Selection,
        builder: &Arc<dyn Builder>,
    ) -> Result<Self> {
        let lock_files = LockFiles::find(work_tree.tree(), |_| false);
        let read = |selection: &Selection| {
            let unlocked = Snapshot::new(work_tree.tree().with(&lock_files.removal));
            let chosen = selection.choose(&config, &unlocked)?;
            let runner =
                Runner::new(Arc::clone(builder), selection.allow_remote, config.wave_keys());
            let (git, mut findings) = (work_tree.git.as_deref(), Vec::new());
            let read = Repository::read(unlocked, runner, git, &chosen.specs, &mut findings)?;
            Ok::<_, Error>((chosen, read, findings))
        };
        let mut outcome = read(selection)?;
        // The top of a repository seldom builds, and then the user means its clusters.
        if outcome.0.focus.as_deref() == Some("") && !outcome.1.0.has_built("") {
            outcome = read(&Selection { folder: None, ..selection.clone() }).unwrap_or(outcome);
        }
        let (Chosen { specs, focus, discovered }, (repository, clusters), findings) = outcome;

        let is_empty = clusters.iter().all(|cluster| cluster.objects.is_empty());
        if is_empty && !lock_files.has_locks() && !findings.iter().any(Finding::is_error) {
            let folders = specs.iter().map(|cluster| path::show(&cluster.path)).join(", ");
            return Err(Error::new(
                format!("{folders} builds no HelmRelease and no Flux Kustomization"),
                "pass the folder that `flux bootstrap --path` names, such as clusters/main",
            ));
        }
        config.spec.clusters = specs;
        config.add_config_map(repository.resources().map(Resource::item))?;
        let found = describe_found(&discovered, &repository);
        let checkout = Some(Checkout { work_tree, repository, lock_files });
        Ok(Self { config, clusters, checkout, found, findings, focus })
    }

    /// The plan of every cluster, and all that is found in them, not yet judged.
    pub(crate) fn plan(&self) -> (Vec<Plan<'_>>, Vec<Finding>) {
        self.plan_and_check(&self.config, &self.clusters, Scope::Faults)
    }

    fn plan_and_check<'a>(
        &self,
        config: &Config,
        clusters: &'a [Cluster],
        scope: Scope,
    ) -> (Vec<Plan<'a>>, Vec<Finding>) {
        let mut findings = self.findings.clone();
        let plans = plan(config, clusters, &mut findings);
        findings.extend(plans.iter().flat_map(|plan| check::cluster(config, plan, scope)));
        findings.extend(check::unmatched(config, clusters));
        (plans, findings)
    }

    /// All that `check` has to say, not yet judged.
    pub(crate) fn check(&self, scope: Scope) -> Result<Vec<Finding>> {
        let (plans, mut findings) = self.plan_and_check(&self.config, &self.clusters, scope);
        if let Some(checkout) = &self.checkout {
            findings.extend(checkout.locker(&plans).check(&self.config, &findings)?);
        }
        Ok(findings)
    }

    /// For commands that answer whatever is found: the plans and the judged findings, unless one
    /// of those leaves no answer.
    pub(crate) fn answer(&self) -> Result<(Vec<Plan<'_>>, Vec<Finding>)> {
        let (plans, findings) = self.plan();
        let is_empty = self.clusters.iter().all(|cluster| cluster.objects.is_empty());
        // Before `strict`, a wide wave is an error only past the limit.
        let is_fatal = |finding: &&Finding| match finding.code {
            Code::BuildFailed => is_empty,
            Code::InvalidConfig | Code::WideWave => finding.is_error(),
            _ => false,
        };
        let fatal = self.judge(findings.iter().filter(is_fatal).cloned().collect());
        if !fatal.is_empty() {
            return Err(Error::Findings(fatal));
        }
        Ok((plans, self.judge(findings)))
    }

    pub(crate) fn judge(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| self.is_shown(finding.cluster.as_deref()));
        self.config.judge(findings)
    }

    /// Whether a cluster is the one asked about, or one that it reaches through `kubeConfig`.
    pub(crate) fn is_shown(&self, cluster: Option<&str>) -> bool {
        let (Some(focus), Some(cluster)) = (&self.focus, cluster) else { return true };
        let rest = cluster.strip_prefix(path::show(focus));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    }

    pub(crate) fn shown<'p, 'a>(&self, plans: &'p [Plan<'a>]) -> Vec<&'p Plan<'a>> {
        plans.iter().filter(|plan| self.is_shown(plan.cluster.name.as_deref())).collect()
    }
}

impl Checkout {
    pub(crate) fn locker<'a>(&'a self, plans: &'a [Plan<'a>]) -> Locker<'a> {
        Locker::new(&self.repository, plans, &self.work_tree, &self.lock_files)
    }
}

fn describe_found(clusters: &[String], repository: &Repository) -> Option<String> {
    let (sources, settings) = (&repository.found.sources, &repository.found.settings);
    let mut parts = Vec::new();
    if !clusters.is_empty() {
        let folders = clusters.iter().map(|folder| path::show(folder)).join(", ");
        parts.push(format!("{}: {folders}", count(clusters.len(), "cluster")));
    }
    if !sources.is_empty() {
        parts.push(format!("this repository under the name {}", some_of(sources)));
    }
    if !settings.is_empty() {
        parts.push(format!("variables in {}", some_of(settings)));
    }
    (!parts.is_empty()).then(|| format!("found {}", parts.join("; ")))
}
