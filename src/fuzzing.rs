//! Built only by `cargo fuzz`.

use std::path::Path;
use std::sync::Arc;

pub use flux_render::fuzzing::started_by;
use flux_render::{ChartInput, Charts, Failure, Snapshot, Templater, Tree, WorkTree, parse_yaml};
use krm_fn::Source;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::finding::Scope;
use crate::live::{self, Reading, Repository};
use crate::output::human;
use crate::output::status::Report;
use crate::verbatim::Verbatim;
use crate::workspace::since::Baseline;
use crate::workspace::tools::{OFFLINE, Tools};
use crate::workspace::{Selection, Workspace};

const ROOT: &str = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, \
    metadata: {name: flux-system, namespace: flux-system}, \
    spec: {path: cluster, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}}";

/// A config file as the `SyncWaves` document that says the same, or its error as it is drawn.
pub fn config(name: &str, text: &str) -> Result<String, String> {
    Config::from_file(Source::new(name, text)).map(|config| config.to_yaml()).map_err(drawn)
}

/// The output of the function, or its errors as they are drawn.
pub fn filter(text: &str) -> Result<String, String> {
    let stream = parse_yaml(Source::new("input", text), &crate::model::fields())
        .map_err(|error| drawn(error.into()))?;
    let outcome = crate::function::apply(&stream, |_| Ok(Config::default())).map_err(drawn)?;
    let findings = human::findings(&outcome.findings);
    outcome
        .output
        .filter(|_| !outcome.findings.iter().any(|finding| finding.is_error()))
        .map(|editor| editor.to_string())
        .ok_or(findings)
}

/// What `check --needs` says of a cluster with the manifests `old`, and `--since` of its change to `new`.
pub fn objects(old: &str, new: &str) -> Result<Vec<String>, String> {
    let check = || {
        // Most inputs are no YAML, and a cluster takes far longer to say so.
        parse_yaml(Source::new("input", old), &crate::model::fields())?;
        let (old, new) = (cluster_with(old)?, cluster_with(new)?);
        let mut findings = old.check(Scope::Needs)?;
        let baseline = Baseline::new("old", old.repository().work_tree.tree().clone(), Ok(old))?;
        findings.extend(baseline.removals(&new)?.1);
        Ok(findings)
    };
    let findings = check().map_err(drawn)?;
    assert_eq!(human::findings(&findings).is_empty(), findings.is_empty());
    Ok(findings.iter().map(|own| format!("{}: {}", own.code, own.message)).collect())
}

/// Whether a health expression passes.
pub fn is_cel(expression: &str) -> bool {
    crate::rules::never_ready::is_cel(expression)
}

/// What `status` prints, for people and as JSON, or its error as it is drawn.
pub fn status(text: &str) -> Result<[String; 2], String> {
    let (config, repository) = (Config::default(), Repository::default());
    let print = || {
        let stream = parse_yaml(Source::new("input", text), &live::fields())?;
        let reading = Reading::of(&stream, &config, || &repository)?;
        let report = Report { reading, unread: Vec::new(), chain: None };
        let (mut table, mut json) = (Vec::new(), Vec::new());
        report.write(&mut table)?;
        report.write_json(&mut json)?;
        Ok([table, json].map(|bytes| String::from_utf8(bytes).expect("a report is text")))
    };
    print().map_err(drawn)
}

fn cluster_with(manifests: &str) -> Result<Workspace> {
    let tree = Tree::of_texts(&[("cluster/root.yaml", ROOT), ("cluster/input.yaml", manifests)]);
    let work_tree = WorkTree { root: Default::default(), git: None, snapshot: Snapshot::new(tree) };
    let charts = Charts::with_templater(&OFFLINE, Arc::new(Verbatim), Arc::new(NoHelm));
    let tools = Arc::new(Tools { builder: Arc::new(Verbatim), charts });
    let selection = Selection { folder: Some("cluster".into()), ..Selection::default() };
    Workspace::of_repository(Arc::new(work_tree), Config::default(), &selection, &tools)
}

struct NoHelm;

impl Templater for NoHelm {
    fn version(&self) -> &str {
        "none"
    }

    fn template(&self, _: &ChartInput, _: &Path) -> Result<(), Failure> {
        unreachable!("the repository holds no chart, and none is downloaded")
    }
}

fn drawn(error: Error) -> String {
    human::failure(&error)
}
