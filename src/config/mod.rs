//! What the user asked for, from a `SyncWaves` document or the env form.

mod defaults;
mod document;
mod env;
mod extend;
mod invalid;
mod line;
mod selector;
mod spec;

use std::sync::Arc;

use flux_render::parse_yaml;
pub(crate) use invalid::invalid;
use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream, Value};
use serde_json::json;

use crate::error::Result;
use crate::finding::{Finding, to_report};
use crate::model::{Cluster, Id, Reason, Site};

pub(crate) use defaults::Defaults;
use line::RequirementLine;
pub(crate) use selector::Selector;
pub(crate) use spec::{
    ClusterSpec, CrossKind, Document, Existing, Gate, Group, GroupBy, Needs, Spec, Wave,
};

pub(crate) const DEFAULT_GROUP: &str = "default";

#[derive(Debug, Clone, Default)]
pub(crate) struct Config {
    pub(crate) spec: Spec,
    pub(crate) defaults: Defaults,
    /// Whether the user has asked about one folder, and not the whole repository.
    pub(crate) has_focus: bool,
    /// The file that it was read from, as a `SyncWaves` document.
    document: Option<Arc<str>>,
}

impl Config {
    /// Reads a file in either form.
    pub(crate) fn from_file(source: Source) -> Result<Self> {
        let (source, mut config) = (Arc::new(source), Self::default());
        // A shell's `>` is the usual cause of an empty file, and going on would remove the order.
        let empty = || {
            let help = "restore it; for the defaults, write `spec: {}` or delete the file";
            Err(invalid("it is empty", help, &Site::in_file(source.name())).into())
        };
        if env::statements(source.text()).next().is_none() {
            return empty();
        }
        if env::is_env(&source) {
            env::add_file(&mut config.spec, &source)?;
            return Ok(Self { document: Some(config.to_yaml().into()), ..config });
        }
        let stream = parse_yaml(Arc::clone(&source), &Fields::all())?;
        match stream.documents().collect::<Vec<_>>()[..] {
            [] => empty(),
            [document] => {
                let config = Self::from_node(document)?;
                let text = if is_env_form(document) { &config.to_yaml() } else { source.text() };
                Ok(Self { document: Some(text.into()), ..config })
            }
            [_, second, ..] => {
                Err(invalid("it has more than one document", "keep one", &Site::of(second)).into())
            }
        }
    }

    /// Its file with these additions, and all else as the user wrote it.
    pub(crate) fn extended(&self, additions: &Spec) -> Result<String> {
        let text = self.document.as_deref().map_or_else(|| Self::default().to_yaml(), Into::into);
        extend::extend(text, additions)
    }

    /// Reads a `SyncWaves` document or a ConfigMap.
    pub(crate) fn from_node(node: Node<'_>) -> Result<Self> {
        if !is_env_form(node) {
            return Ok(Self { spec: document::read(node)?, ..Self::default() });
        }
        let mut config = Self::default();
        env::add_config_map(&mut config.spec, node)?;
        Ok(config)
    }

    /// Adds the ConfigMap that `spec.configMap` names, from among `items`.
    pub(crate) fn add_config_map<'a>(
        &mut self,
        items: impl IntoIterator<Item = Node<'a>>,
    ) -> Result<()> {
        let Some(name) = self.spec.config_map.clone() else { return Ok(()) };
        let data = |item: &Node<'_>| item.get("data").and_then(|data| Value::copy_of(data).ok());
        let found: Vec<_> =
            items.into_iter().filter(|item| is_config_map(*item, &name)).unique_by(data).collect();
        let (fault, help) = match found[..] {
            [config_map] => return env::add_config_map(&mut self.spec, config_map),
            [] => (
                format!("the ConfigMap `{name}` is not among the manifests"),
                "generate it in the same build, or pass the env file with --config",
            ),
            _ => (
                format!("several ConfigMaps are named `{name}`, and they differ"),
                "rename all but one",
            ),
        };
        Err(invalid(fault, help, &self.spec.config_map_site).into())
    }

    pub(crate) fn existing(&self) -> Existing {
        self.spec.existing.unwrap_or(self.defaults.existing)
    }

    pub(crate) fn needs(&self) -> Needs {
        self.spec.needs.unwrap_or(self.defaults.needs)
    }

    pub(crate) fn gate(&self, reason: &Reason) -> Gate {
        let default = if reason.is_inferred() { self.defaults.gate_for_needs } else { Gate::Ready };
        self.spec.gate.unwrap_or(default)
    }

    /// Whether a dependency that is there already keeps its place in the list, and its `readyExpr`.
    pub(crate) fn keeps_written_in_place(&self) -> bool {
        self.defaults.keeps_written_in_place
    }

    /// What it says of the bootstrap folder that leads to a cluster.
    pub(crate) fn cluster(&self, cluster: &Cluster) -> Option<&ClusterSpec> {
        let bootstrap = &cluster.name()?.bootstrap;
        self.spec.clusters.iter().find(|spec| spec.path == *bootstrap)
    }

    /// The lines of `preinstalled` that hold for a cluster.
    pub(crate) fn preinstalled(&self, cluster: &Cluster) -> impl Iterator<Item = &RequirementLine> {
        let own = self.cluster(cluster).into_iter().flat_map(|spec| &spec.preinstalled);
        self.spec.preinstalled.iter().chain(own)
    }

    pub(crate) fn with(&self, defaults: Defaults) -> Self {
        Self { defaults, ..self.clone() }
    }

    /// Whether it carries the annotation by which kustomize runs it as a function.
    pub(crate) fn names_the_function(&self) -> bool {
        let parse = |text| Stream::parse(Source::new("", text), &Fields::all()).ok();
        self.document.as_deref().and_then(parse).is_some_and(|stream| {
            stream.documents().any(|own| own.annotation("config.kubernetes.io/function").is_some())
        })
    }

    /// The annotations that hold a wave.
    pub(crate) fn wave_keys(&self) -> Vec<String> {
        match &self.spec.annotations {
            Some(keys) => keys.iter().unique().cloned().collect(),
            None => vec!["sync-wave".into(), "argocd.argoproj.io/sync-wave".into()],
        }
    }

    /// The objects that exist in a cluster without a manifest. One with no namespace is in any.
    pub(crate) fn external<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = &'a Id> {
        self.spec.external.iter().map(|selector| &selector.id).chain(cluster.operator_made())
    }

    /// The findings after `ignore` and `strict`.
    pub(crate) fn to_report(&self, findings: Vec<Finding>) -> Vec<Finding> {
        to_report(findings, &self.spec.ignore, self.spec.strict)
    }

    /// The same, but a finding that several clusters repeat stays for each.
    pub(crate) fn to_report_by_cluster(&self, findings: Vec<Finding>) -> Vec<Finding> {
        let by_cluster = findings.into_iter().into_group_map_by(|finding| finding.cluster.clone());
        let in_order = by_cluster
            .into_iter()
            .sorted_by_key(|(name, _)| name.as_ref().map(ToString::to_string));
        in_order.flat_map(|(_, own)| self.to_report(own)).collect()
    }

    /// The config as a document that reads back the same.
    pub(crate) fn to_yaml(&self) -> String {
        let mut spec = self.spec.clone();
        // Only the env form can say that a name exists without listing it under `external`.
        let named =
            self.spec.roots.iter().chain(self.spec.waves.iter().flat_map(|wave| &wave.members));
        spec.external.extend(
            named.filter(|selector| selector.from_env).unique_by(|selector| &selector.id).cloned(),
        );
        let mut document = json!(Document { spec, ..Document::default() });
        // Flux would otherwise apply the file, if it lies in a folder that Flux scans.
        document["metadata"] =
            json!({"name": "waves", "annotations": {"config.kubernetes.io/local-config": "true"}});
        Value::from(document).to_string()
    }
}

fn is_env_form(document: Node<'_>) -> bool {
    document.text_at(&["kind"]) == Some("ConfigMap")
}

/// kustomize may have given it a prefix, and after the build a hash of ten characters.
fn is_config_map(item: Node<'_>, wanted: &str) -> bool {
    let name = item.text_at(&["metadata", "name"]).unwrap_or_default();
    let previous =
        item.annotation("internal.config.kubernetes.io/previousNames").unwrap_or_default();
    let is_hash = |hash: &str| {
        hash.len() == 10 && hash.chars().all(|digit| "2456789bcdfghkmt".contains(digit))
    };
    let unhashed = name.rsplit_once('-').filter(|(_, hash)| is_hash(hash)).map(|(name, _)| name);
    item.text_at(&["kind"]) == Some("ConfigMap")
        && previous.split(',').chain([name]).chain(unhashed).contains(&wanted)
}
