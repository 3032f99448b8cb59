//! All that a command works on, read and ready to plan: a repository's clusters, or one stream.

mod checking;
mod found;
mod function_in_use;
mod orders;
mod rebuilding;
mod selection;
pub(crate) mod since;
pub(crate) mod tools;
pub(crate) mod writing;

use std::sync::Arc;

use flux_render::{ClusterName, Renderer, Rendering, Snapshot, WorkTree, parse_yaml, path};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use krm_fn::Source;
use selection::Chosen;
pub(crate) use selection::Selection;
use tools::Tools;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Scope};
use crate::lock::{LockFiles, note_what_locks_give};
use crate::model::{self, Cluster, Flag};
use crate::plan::{Clusters, Plan, plan};
use crate::rules::{self, Evidence};

pub(crate) struct Workspace {
    pub(crate) config: Config,
    /// Without the locks, if there are any.
    pub(crate) clusters: Arc<Clusters>,
    /// A stream has none.
    pub(crate) repository: Option<Repository>,
    /// One line on what was found in the repository without the user naming it.
    pub(crate) found: Option<String>,
    /// The bootstrap folder that the user asked about, among all that are planned.
    focus: Option<String>,
}

pub(crate) struct Repository {
    pub(crate) work_tree: Arc<WorkTree>,
    /// Of the same files without their locks.
    pub(crate) rendering: Rendering,
    lock_files: LockFiles,
    /// What Flux gets with the locks, if there are any.
    with_locks: Option<(Arc<Clusters>, Rendering)>,
    /// For each cluster, the flags that have made this run read more of it.
    flags: Vec<Vec<Flag>>,
    runs_the_function: bool,
    /// What is needed to read the repository again after an edit.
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
        Ok(Self {
            config,
            clusters: Clusters::of(vec![cluster]),
            repository: None,
            found: None,
            focus: None,
        })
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
        let Chosen { mut specs, bootstraps, focus, are_discovered } =
            selection.choose(&config, &unlocked)?;
        let render = |snapshot, without_locks| -> Result<Rendering> {
            let mut renderer = Renderer::new(Arc::clone(&tools.builder));
            (renderer.allow_remote, renderer.progress) = (selection.allow_remote, progress_bar());
            renderer.without_patch_files = without_locks;
            let charts = |rendering: &mut _| tools.render_charts(rendering, &config);
            Ok(Rendering::with_charts(
                snapshot,
                work_tree.git.as_deref(),
                &bootstraps,
                renderer,
                charts,
            )?)
        };
        let rendering = render(unlocked, None)?;
        if rendering.builds.is_empty() && !rendering.failed_guesses.is_empty() {
            return Err(selection::none_builds(&rendering.failed_guesses));
        }
        specs.retain(|spec| rendering.clusters.iter().any(|own| own.name.bootstrap == spec.path));
        let mut clusters = model::clusters_of(&rendering, &config.wave_keys());
        let mut with_locks = None;
        if lock_files.has_locks() {
            let without_locks = Snapshot::new(rendering.snapshot.tree.clone());
            let as_it_stands =
                render(Snapshot::new(work_tree.tree().clone()), Some(without_locks))?;
            let mut applied = model::clusters_of(&as_it_stands, &config.wave_keys());
            note_what_locks_give(&lock_files, &rendering, &mut clusters, &mut applied);
            with_locks = Some((Clusters::of(applied), as_it_stands));
        }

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
        let found = bootstraps
            .iter()
            .filter(|own| are_discovered && specs.iter().any(|spec| spec.path == own.path));
        let found = found::describe(&found.collect_vec(), &rendering);
        (config.spec.clusters, config.has_focus) = (specs, focus.is_some());
        config.add_config_map(rendering.resources().map(|resource| resource.item()))?;
        let flags =
            clusters.iter().map(|cluster| selection.flags(cluster, focus.as_deref())).collect();
        let runs_the_function = function_in_use::is_in_use(&config, work_tree.tree());
        let repository = Repository {
            work_tree,
            rendering,
            lock_files,
            with_locks,
            flags,
            runs_the_function,
            reading,
        };
        Ok(Self {
            config,
            clusters: Clusters::of(clusters),
            repository: Some(repository),
            found,
            focus,
        })
    }

    /// The `spec.clusters` that would name the clusters, if those are guesses.
    pub(crate) fn config_for_guesses(&self) -> Option<String> {
        let spec = serde_json::json!({"spec": {"clusters": self.config.spec.clusters}});
        self.clusters.iter().any(Cluster::is_a_guess).then(|| krm_fn::Value::from(spec).to_string())
    }

    /// Only for a command that takes no stream.
    pub(crate) fn repository(&self) -> &Repository {
        self.repository.as_ref().expect("a repository was opened")
    }

    /// What Flux gets: hand-written lines, marked lines and the patches of locks alike.
    pub(crate) fn applied(&self) -> (&Clusters, Option<&Rendering>) {
        match &self.repository {
            Some(Repository { with_locks: Some((clusters, rendering)), .. }) => {
                (clusters, Some(rendering))
            }
            other => (&self.clusters, other.as_ref().map(|repository| &repository.rendering)),
        }
    }

    /// For commands that answer whatever is found: the plans to show and the findings to count,
    /// unless one of those leaves no answer. A stream is shown as the function would leave it.
    pub(crate) fn answer(&self) -> Result<(Vec<Plan<'_>>, Vec<Finding>)> {
        let (plans, findings) = if self.repository.is_some() {
            let orders = self.orders();
            let applied = orders.findings_on_applied(Scope::Cluster);
            let wanted = orders.findings_on_wanted(&applied, Scope::Cluster);
            (orders.into_shown(), [applied, wanted].concat())
        } else {
            let plans = plan(&self.config, &self.clusters);
            let findings = rules::check(&Evidence::new(&self.config, &plans, None), Scope::Cluster);
            (plans, findings)
        };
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

    /// The plans of [`Self::answer`], for a repository.
    pub(crate) fn shown_plans(&self) -> Vec<Plan<'_>> {
        self.orders().into_shown()
    }

    /// Fails if a tool was missing or died, since a verdict would then pass what was never read.
    /// Planning can run builds too, so call it after that.
    pub(crate) fn require_tools(&self) -> Result<()> {
        if self.config.spec.ignore.contains(&Code::NotRead) {
            return Ok(());
        }
        let without_locks = self.repository.iter().map(|own| &own.rendering);
        Ok(without_locks.chain(self.applied().1).try_for_each(Rendering::require_tools)?)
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
