//! Small repositories in memory, whose folders hold nothing but plain manifests.

use std::collections::BTreeMap;
use std::sync::Arc;

use flux_render::{Snapshot, Tree, WorkTree};
use itertools::Itertools;
use krm_fn::Source;

use super::recorded::tools;
use crate::config::Config;
use crate::error::Error;
use crate::finding::{Finding, Scope};
use crate::needs::{Doubt, Need, Verdict};
use crate::order::Reason;
use crate::plan::Plan;
use crate::rules::{self, Evidence};
use crate::verbatim::Verbatim;
use crate::workspace::since::Baseline;
use crate::workspace::{Selection, Workspace};
use crate::write::Wanted;

pub(super) const GROUP: &str = "widgets.example";

/// `id` is `namespace/name`, and `rest` is more fields, in flow style.
pub(super) fn manifest(api_version: &str, kind: &str, id: &str, rest: &str) -> String {
    let (namespace, name) = id.split_once('/').unwrap_or(("", id));
    let metadata = format!("metadata: {{namespace: '{namespace}', name: '{name}'}}");
    format!("--- {{apiVersion: {api_version}, kind: {kind}, {metadata}, {rest}}}\n")
}

pub(super) fn core(kind: &str, id: &str) -> String {
    manifest("v1", kind, id, "")
}

pub(super) fn release(name: &str, spec: &str) -> String {
    let (id, spec) = (format!("default/{name}"), format!("spec: {{{spec}}}"));
    manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", &id, &spec)
}

pub(super) fn kustomization(name: &str, spec: &str) -> String {
    let (id, spec) = (format!("flux-system/{name}"), format!("spec: {{{spec}}}"));
    manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", &id, &spec)
}

pub(super) fn release_of(chart: &str, spec: &str) -> String {
    release(chart, &format!("chart: {{spec: {{chart: {chart}}}}}, {spec}"))
}

pub(super) fn crd(group: &str) -> String {
    let spec = format!("spec: {{group: {group}, scope: Namespaced, names: {{kind: Widget}}}}");
    manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", group, &spec)
}

pub(super) fn widget(group: &str) -> String {
    manifest(&format!("{group}/v1"), "Widget", "default/one", "")
}

/// A known chart, and an object that needs it.
pub(super) fn keda() -> String {
    release_of("keda", "")
}

pub(super) fn scaler() -> String {
    widget("keda.sh")
}

#[derive(Default, Clone)]
pub(super) struct Fixture {
    /// Each text is added to its file.
    pub(super) texts: Vec<(String, String)>,
    spec: String,
}

impl Fixture {
    /// Adds a Kustomization to the bootstrap folder, and what it applies.
    pub(super) fn build(self, name: &str, spec: &str, manifests: &[String]) -> Self {
        self.build_in("cluster", name, spec, manifests)
    }

    pub(super) fn build_in(self, parent: &str, name: &str, spec: &str, all: &[String]) -> Self {
        let source = "sourceRef: {kind: GitRepository, name: flux-system},";
        let source = if spec.contains("sourceRef") { "" } else { source };
        let own = kustomization(name, &format!("path: {name}, {source} {spec}"));
        self.file(&format!("{parent}/build.yaml"), own)
            .file(&format!("{name}/build.yaml"), all.concat())
    }

    pub(super) fn bootstrap(self, manifest: String) -> Self {
        self.file("cluster/build.yaml", manifest)
    }

    pub(super) fn file(mut self, path: &str, text: impl Into<String>) -> Self {
        self.texts.push((path.to_owned(), text.into()));
        self
    }

    /// Adds a Kustomization whose source is another repository.
    pub(super) fn unread(self, name: &str, spec: &str) -> Self {
        let source = "sourceRef: {kind: GitRepository, name: elsewhere}";
        self.bootstrap(kustomization(name, &format!("{source}, {spec}")))
    }

    /// The fields of the config.
    pub(super) fn with(&self, spec: &str) -> Self {
        Self { spec: spec.to_owned(), ..self.clone() }
    }

    pub(super) fn files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::<_, String>::new();
        self.texts.iter().for_each(|(path, text)| *files.entry(path.clone()).or_default() += text);
        files
    }

    /// The same, with each file as `change` leaves its text.
    pub(super) fn each_file(&self, change: impl Fn(&str, String) -> String) -> Self {
        let changed = |(path, text): (String, String)| (path.clone(), change(&path, text));
        Self { texts: self.files().into_iter().map(changed).collect(), ..self.clone() }
    }

    /// The sources `flux-system` and `second` are this repository.
    pub(super) fn workspace(&self) -> Workspace {
        self.try_workspace().unwrap()
    }

    pub(super) fn try_workspace(&self) -> Result<Workspace, Error> {
        let sources = ["flux-system", "second"].map(|name| (name.to_owned(), ".".to_owned()));
        let selection = Selection {
            folder: Some("cluster".into()),
            sources: sources.into(),
            ..Selection::default()
        };
        self.read(&selection)
    }

    pub(super) fn read(&self, selection: &Selection) -> Result<Workspace, Error> {
        let files = self.files();
        let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect_vec();
        let snapshot = Snapshot::new(Tree::of_texts(&files));
        let work_tree = Arc::new(WorkTree { root: Default::default(), git: None, snapshot });
        let config =
            Config::from_file(Source::new("syncwaves.yaml", format!("spec: {{{}}}", self.spec)));
        Workspace::of_repository(work_tree, config.unwrap(), selection, &tools(Arc::new(Verbatim)))
    }

    pub(super) fn planned<T>(&self, answer: impl FnOnce(&Plan<'_>) -> T) -> T {
        answer(&self.wanted().plans.all()[0])
    }

    /// The order that locks would give.
    pub(super) fn wanted(&self) -> Wanted {
        let workspace = self.workspace();
        workspace.want_as_lists(&workspace.config_for_locks())
    }

    /// Each need that has a bearing on the order, as `requirement: verdict`, and any doubt.
    pub(super) fn verdicts(&self) -> String {
        let describe = |need: &Need<'_>| {
            let verdict = match &need.verdict {
                Verdict::Preinstalled | Verdict::Moot => return None,
                Verdict::Unknown if need.requirement.to_string().ends_with("/elsewhere") => {
                    return None;
                }
                Verdict::Misplaced(namesake) => format!("only {namesake}"),
                Verdict::Unmet(_) => "Unmet".to_owned(),
                other => format!("{other:?}"),
            };
            let doubt = match need.doubt {
                Some(Doubt::UnreadChart) => " but for an unread chart",
                Some(Doubt::Guess { .. }) => " but for a guess",
                Some(Doubt::Unread(_)) => " but for an unread part",
                Some(Doubt::Values) => " but for a value",
                None => "",
            };
            Some(format!("{}: {verdict}{doubt}", need.requirement.whole()))
        };
        self.planned(|plan| plan.needs.iter().filter_map(describe).join(", "))
    }

    /// What the maker adds: `b<a` for a dependency, and `a[r]` for a health check.
    pub(super) fn additions(&self) -> String {
        self.planned(|Plan { order, .. }| {
            let name = |node| &order.id(node).name;
            let mut added = Vec::new();
            for (node, _) in order.objects() {
                for check in order.added_health_checks(node) {
                    added.push(format!("{}[{}]", name(node), name(check.to)));
                }
                for (_, dependency) in order.dependencies(node) {
                    if matches!(dependency.reason, Reason::Bridge(_))
                        || dependency.reason.purpose().is_some()
                    {
                        added.push(format!("{}<{}", name(node), name(dependency.to)));
                    }
                }
            }
            added.into_iter().sorted().join(" ")
        })
    }

    /// On the order that locks would give.
    pub(super) fn findings(&self, scope: Scope) -> Vec<Finding> {
        let workspace = self.workspace();
        let Wanted { plans, .. } = workspace.want_as_lists(&workspace.config_for_locks());
        rules::check(&Evidence::new(plans.config(), plans.all(), workspace.applied().1), scope)
    }

    /// What `check --since` says of the change from `old`.
    pub(super) fn findings_since(&self, old: &Self) -> Vec<Finding> {
        let old = old.workspace();
        let files = old.repository().work_tree.tree().clone();
        let (baseline, now) = (Baseline::new("old", files, Ok(old)).unwrap(), self.workspace());
        now.to_report(baseline.compare(&now, Scope::Cluster).unwrap().new)
    }

    /// The only finding of `check --needs` with this code, with its severity and its help.
    #[track_caller]
    pub(super) fn finding(&self, code: &str) -> String {
        let findings = self.findings(Scope::Needs);
        let found =
            findings.iter().filter(|finding| finding.code.to_string() == code).exactly_one();
        let Ok(found) = found else { panic!("not one {code} in {findings:#?}") };
        format!("{:?}: {}\n{}", found.severity, found.message, found.help)
    }

    pub(super) fn codes(&self, scope: Scope) -> String {
        self.findings(scope).iter().map(|finding| finding.code).join(" ")
    }
}

pub(super) fn repository() -> Fixture {
    Fixture::default()
}

#[track_caller]
pub(super) fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
