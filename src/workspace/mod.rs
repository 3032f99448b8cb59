//! All that a command works on, read and ready to plan: a repository's clusters, or one stream.

pub(crate) mod fixing;
mod found;
mod selection;
pub(crate) mod since;
pub(crate) mod tools;

use std::sync::Arc;

use flux_render::{
    Bootstrap, ClusterName, Renderer, Rendering, Snapshot, WorkTree, parse_yaml, path,
};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use krm_fn::Source;
use selection::Chosen;
pub(crate) use selection::Selection;
use tools::Tools;

use crate::config::{ClusterSpec, Config, Route};
use crate::error::{Error, Result};
use crate::finding::{Finding, Scope};
use crate::lock::{LackingCharts, LockFiles, Locker};
use crate::model::{self, Cluster, Object};
use crate::plan::{Plan, plan, plan_unwritten, without_needs};
use crate::rules::{self, Evidence, build_failed, misplaced_wave};

pub(crate) struct Workspace {
    pub(crate) config: Config,
    pub(crate) clusters: Vec<Cluster>,
    /// A stream has none.
    pub(crate) repository: Option<Repository>,
    /// What the repository told that the user had not, in one line.
    pub(crate) found: Option<String>,
    /// The bootstrap folder that the user asked about, among all that are planned.
    focus: Option<String>,
}

pub(crate) struct Repository {
    pub(crate) work_tree: Arc<WorkTree>,
    /// Of the same files without their locks.
    pub(crate) rendering: Rendering,
    lock_files: LockFiles,
    /// What it takes to read another state of it.
    reading: (Config, Selection, Arc<Tools>),
}

impl Repository {
    pub(crate) fn has_locks(&self) -> bool {
        self.lock_files.has_locks()
    }
}

impl Workspace {
    pub(crate) fn of_stream(source: Source, mut config: Config) -> Result<Self> {
        let stream = parse_yaml(source, &model::fields())?;
        if stream.documents().next().is_none() {
            let message = format!("{} holds no manifests", stream.source().name());
            return Err(Error::new(message, "check the command that rendered it"));
        }
        config.add_config_map(stream.items())?;
        let (cluster, _) = model::read_stream(&stream, &config.wave_keys())?;
        Ok(Self { config, clusters: vec![cluster], repository: None, found: None, focus: None })
    }

    pub(crate) fn of_repository(
        work_tree: Arc<WorkTree>,
        mut config: Config,
        selection: &Selection,
        tools: &Arc<Tools>,
    ) -> Result<Self> {
        let reading = (config.clone(), selection.clone(), Arc::clone(tools));
        let lock_files = LockFiles::find(work_tree.tree(), |_| false);
        let unlocked = Snapshot::new(work_tree.tree().with(&lock_files.removal));
        let Chosen { mut specs, focus, discovered } = selection.choose(&config, &unlocked)?;
        let mut renderer = Renderer::new(Arc::clone(&tools.builder));
        (renderer.allow_remote, renderer.progress) = (selection.allow_remote, progress_bar());
        let bootstraps =
            specs.iter().cloned().map(|ClusterSpec { path, sources, vars, .. }| {
                let sign = discovered.get(&path).copied().unwrap_or_default();
                Bootstrap { path, sources, vars, sign }
            });
        let mut rendering =
            Rendering::of(unlocked, work_tree.git.as_deref(), &bootstraps.collect_vec(), renderer)?;
        if rendering.builds.is_empty() && !rendering.failed_guesses.is_empty() {
            return Err(selection::none_builds(&rendering.failed_guesses));
        }
        specs.retain(|spec| rendering.clusters.iter().any(|own| own.name.bootstrap == spec.path));
        tools.render_charts(&mut rendering, &config)?;
        let clusters = model::clusters_of(&rendering, &config.wave_keys());

        let is_empty = clusters.iter().all(|cluster| cluster.objects.is_empty());
        let has_sets = rendering.builds.iter().any(|build| !build.sets.is_empty());
        if is_empty && !has_sets && !lock_files.has_locks() && rendering.builds.len() == specs.len()
        {
            let folders = specs.iter().map(|cluster| path::show(&cluster.path)).join(", ");
            return Err(Error::new(
                format!("{folders} builds no HelmRelease and no Flux Kustomization"),
                "pass the folder that `flux bootstrap --path` names, such as clusters/main",
            ));
        }
        let folders =
            specs.iter().map(|spec| &spec.path).filter(|path| discovered.contains_key(*path));
        let found = found::describe(&folders.collect_vec(), &rendering);
        (config.spec.clusters, config.has_focus) = (specs, focus.is_some());
        if clusters.iter().flat_map(|cluster| &cluster.objects).any(Object::has_marks) {
            config.route = Route::AfterFix;
        }
        config.add_config_map(rendering.resources().map(|resource| resource.item()))?;
        let repository = Some(Repository { work_tree, rendering, lock_files, reading });
        Ok(Self { config, clusters, repository, found, focus })
    }

    pub(crate) fn plans(&self) -> Vec<Plan<'_>> {
        plan(&self.config, &self.clusters)
    }

    fn evidence<'a>(&'a self, plans: &'a [Plan<'a>]) -> Evidence<'a> {
        let rendering = self.repository.as_ref().map(|repository| &repository.rendering);
        Evidence { config: &self.config, plans, rendering }
    }

    /// Before `ignore` and `strict`.
    pub(crate) fn findings(&self, plans: &[Plan<'_>], scope: Scope) -> Vec<Finding> {
        rules::check(&self.evidence(plans), scope)
    }

    fn failed_builds(&self) -> Vec<Finding> {
        build_failed::check(&self.evidence(&without_needs(&self.config, &self.clusters)))
    }

    pub(crate) fn locker<'a>(&'a self, plans: &'a [Plan<'a>]) -> Option<Locker<'a>> {
        let Repository { work_tree, rendering, lock_files, .. } = self.repository.as_ref()?;
        Some(Locker::new(self.evidence(plans), rendering, work_tree, lock_files))
    }

    pub(crate) fn lacking_charts(&self) -> Option<LackingCharts> {
        let Repository { rendering, lock_files, .. } = self.repository.as_ref()?;
        lock_files.lacking_charts(rendering, &self.config)
    }

    /// All that `check` has to say, before `ignore` and `strict`.
    pub(crate) fn check(&self, scope: Scope) -> Result<Vec<Finding>> {
        self.check_plans(&self.plans_in_force(), scope)
    }

    /// What Flux gets.
    fn plans_in_force(&self) -> Vec<Plan<'_>> {
        let is_locked = self.repository.as_ref().is_some_and(Repository::has_locks);
        if is_locked { self.plans() } else { plan_unwritten(&self.config, &self.clusters) }
    }

    fn check_plans(&self, plans: &[Plan<'_>], scope: Scope) -> Result<Vec<Finding>> {
        let mut findings = self.findings(plans, scope);
        findings.extend(misplaced_wave::on_other_kinds(&self.evidence(plans)));
        if let Some(locker) = self.locker(plans) {
            findings.extend(locker.check(&findings)?);
        }
        Ok(findings)
    }

    /// For commands that answer whatever is found: the plans and the findings to report, unless one
    /// of those leaves no answer.
    pub(crate) fn answer(&self) -> Result<(Vec<Plan<'_>>, Vec<Finding>)> {
        let plans = self.plans();
        let findings = self.findings(&plans, Scope::Cluster);
        let is_empty = self.repository.is_some()
            && self.clusters.iter().all(|cluster| cluster.objects.is_empty());
        let is_fatal =
            |finding: &&Finding| finding.leaves_no_plan() || is_empty && finding.is_error();
        let fatal = self.to_report(findings.iter().filter(is_fatal).cloned().collect());
        if !fatal.is_empty() {
            return Err(Error::Findings(fatal));
        }
        Ok((plans, self.to_report(findings)))
    }

    pub(crate) fn to_report(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| self.is_shown(finding.cluster.as_ref()));
        self.config.to_report(findings)
    }

    /// Whether a cluster is the one asked about, or one that it reaches through `kubeConfig`.
    fn is_shown(&self, cluster: Option<&ClusterName>) -> bool {
        self.focus.as_ref().zip(cluster).is_none_or(|(focus, cluster)| cluster.bootstrap == *focus)
    }

    pub(crate) fn shown<'p, 'a>(&self, plans: &'p [Plan<'a>]) -> Vec<&'p Plan<'a>> {
        plans.iter().filter(|plan| self.is_shown(plan.order.cluster.name())).collect()
    }
}

/// It shows on a terminal only.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("rendering {bar:30} {pos}/{len}")
        .expect("the template is valid");
    ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear)
}
