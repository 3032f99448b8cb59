//! Needs from manifests to findings and entries, on clusters whose builds are given as YAML.

mod findings;
mod inference;
mod order;
mod upgrades;

use std::sync::Arc;

use itertools::Itertools;
use krm_fn::{Fields, Source, Stream};

use super::{Applied, infer, standard_namespaces};
use crate::check::{self, Scope};
use crate::config::Config;
use crate::finding::{Finding, Site};
use crate::flux::{self, Cluster, Extent, Id, Inventory, Kind, Unread};
use crate::plan::{Plan, Reason, State, plan};

const GROUP: &str = "widgets.example";

/// `id` is `namespace/name`, and `rest` is more fields, in flow style.
fn manifest(api_version: &str, kind: &str, id: &str, rest: &str) -> String {
    let (namespace, name) = id.split_once('/').unwrap_or(("", id));
    let metadata = format!("metadata: {{namespace: '{namespace}', name: '{name}'}}");
    format!("--- {{apiVersion: {api_version}, kind: {kind}, {metadata}, {rest}}}\n")
}

fn core(kind: &str, id: &str) -> String {
    manifest("v1", kind, id, "")
}

fn release(name: &str, spec: &str) -> String {
    let (id, spec) = (format!("default/{name}"), format!("spec: {{{spec}}}"));
    manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", &id, &spec)
}

fn release_of(chart: &str, spec: &str) -> String {
    release(chart, &format!("chart: {{spec: {{chart: {chart}}}}}, {spec}"))
}

fn crd(group: &str) -> String {
    let spec = format!("spec: {{group: {group}, scope: Namespaced, names: {{kind: Widget}}}}");
    manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", group, &spec)
}

fn widget(group: &str) -> String {
    manifest(&format!("{group}/v1"), "Widget", "default/one", "")
}

/// A known chart, and an object that needs it.
fn keda() -> String {
    release_of("keda", "")
}

fn scaler() -> String {
    widget("keda.sh")
}

fn kustomization_id(name: &str) -> Id {
    Id::new(Kind::Kustomization, "flux-system", name)
}

#[derive(Default, Clone)]
struct Repository {
    /// The manifests of each build, after the name of its Kustomization.
    builds: Vec<(Option<String>, String)>,
    unread: Vec<String>,
    spec: String,
}

impl Repository {
    /// Adds a Kustomization to the bootstrap folder, and what it applies.
    fn build(self, name: &str, spec: &str, manifests: &[String]) -> Self {
        self.build_in(None, name, spec, manifests)
    }

    fn build_in(mut self, parent: Option<&str>, name: &str, spec: &str, all: &[String]) -> Self {
        let source = "sourceRef: {kind: GitRepository, name: flux-system},";
        let source = if spec.contains("sourceRef") { "" } else { source };
        let (id, spec) = (format!("flux-system/{name}"), format!("spec: {{{source} {spec}}}"));
        let own = manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", &id, &spec);
        self.builds.push((parent.map(str::to_owned), own));
        self.builds.push((Some(name.to_owned()), all.concat()));
        self
    }

    fn bootstrap(mut self, manifest: String) -> Self {
        self.builds.push((None, manifest));
        self
    }

    /// Adds a Kustomization whose source was not read.
    fn unread(mut self, name: &str, spec: &str) -> Self {
        self.unread.push(name.to_owned());
        self.build(name, spec, &[])
    }

    /// The fields of the config.
    fn with(&self, spec: &str) -> Self {
        Self { spec: spec.to_owned(), ..self.clone() }
    }

    fn cluster(&self) -> Cluster {
        let parse = |text: &str| Stream::parse(Source::new("build.yaml", text), &Fields::all());
        let builds = self
            .builds
            .iter()
            .map(|(parent, text)| (parent.as_deref().map(kustomization_id), parse(text).unwrap()));
        let (builds, site) = (builds.collect_vec(), Site::in_file("build.yaml"));
        let (mut cluster, mut applied) = (Cluster::new(None, Extent::Whole), Vec::new());
        for (parent, stream) in &builds {
            for item in stream.items() {
                applied.push(Applied { item, site: &site, parent: parent.as_ref() });
                if let Some(object) = flux::read_object(item, &[], &mut Vec::new()) {
                    cluster.objects.push(flux::Object { parent: parent.clone(), ..object });
                }
            }
        }
        let unread =
            |name: &String| Unread { parent: Some(kustomization_id(name)), hint: name.clone() };
        let own_source = "GitRepository/flux-system/flux-system".parse().unwrap();
        cluster.inventory = Arc::new(Inventory {
            resources: infer(&applied, &cluster.controllers),
            unread: self.unread.iter().map(unread).collect(),
            preinstalled: standard_namespaces().chain([own_source]).collect(),
        });
        cluster
    }

    fn planned<T>(&self, answer: impl FnOnce(&Config, &Plan<'_>) -> T) -> T {
        let config = Source::new("syncwaves.yaml", format!("spec: {{{}}}", self.spec));
        let (config, clusters) = (Config::from_file(config).unwrap(), [self.cluster()]);
        let mut findings = Vec::new();
        let plans = plan(&config, &clusters, &mut findings);
        assert!(findings.is_empty(), "{findings:?}");
        answer(&config, &plans[0])
    }

    /// Each need that is not there from the start, as `thing: state`.
    fn states(&self) -> String {
        self.planned(|config, plan| {
            let mut demands = plan.demands(config, &plan.model);
            demands.retain(|demand| demand.state != State::Preinstalled);
            let state = |state: State<'_>| match state {
                State::Misplaced(namesake) => format!("only {namesake}"),
                State::Unmet(_) => "Unmet".to_owned(),
                other => format!("{other:?}"),
            };
            demands.iter().map(|it| format!("{}: {}", it.thing.whole(), state(it.state))).join(", ")
        })
    }

    /// What is added beyond the waves: `b<a` for an entry, and `a[r]` for a health check.
    fn additions(&self) -> String {
        self.planned(|_, plan| {
            let name = |node| &plan.id(node).name;
            let mut added = Vec::new();
            for (node, _) in plan.objects() {
                for (release, _) in plan.additions.health_checks(node) {
                    added.push(format!("{}[{}]", name(node), name(release)));
                }
                for (_, edge) in plan.edges(node) {
                    if matches!(edge.reason, Reason::Need | Reason::Upgrade) {
                        added.push(format!("{}<{}", name(node), name(edge.to)));
                    }
                }
            }
            added.into_iter().sorted().join(" ")
        })
    }

    fn findings(&self, scope: Scope) -> Vec<Finding> {
        self.planned(|config, plan| {
            let mut findings = check::cluster(config, plan, scope);
            findings.extend(check::unmatched(config, std::slice::from_ref(plan.cluster)));
            findings
        })
    }

    /// The only finding of `check --needs` with this code, with its severity and its help.
    #[track_caller]
    fn finding(&self, code: &str) -> String {
        let findings = self.findings(Scope::AllNeeds);
        let found = findings.iter().filter(|it| it.code.to_string() == code).exactly_one();
        let Ok(found) = found else { panic!("not one {code} in {findings:#?}") };
        format!("{:?}: {}\n{}", found.severity, found.message, found.help)
    }

    fn codes(&self, scope: Scope) -> String {
        self.findings(scope).iter().map(|finding| finding.code).join(" ")
    }
}

fn repository() -> Repository {
    Repository::default()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
