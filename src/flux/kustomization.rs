//! The fields that only a Flux Kustomization has.

use krm_fn::Node;

use super::target::Target;
use super::{Id, Kind};
use crate::finding::Site;

#[derive(Debug, Clone)]
pub(crate) struct KustomizationSpec {
    /// In seconds, like the two below.
    pub(crate) interval: Option<u64>,
    pub(crate) retry_interval: Option<u64>,
    timeout: Option<u64>,
    /// It has a `kubeConfig`, so it applies and checks objects in another cluster.
    pub(crate) is_remote: bool,
    /// As written. Flux ignores them under `wait`.
    pub(crate) health_checks: Vec<HealthCheck>,
    /// The API group and kind of each of its `healthCheckExprs`.
    pub(crate) health_expression_kinds: Vec<(String, String)>,
    /// Its `ignore` rules that cover `dependsOn`.
    pub(crate) ignores_lists_of: Vec<(Target, Site)>,
}

/// Flux takes the reference as it is written: the namespace has no default.
#[derive(Debug, Clone)]
pub(crate) struct HealthCheck {
    pub(crate) api_version: Option<String>,
    pub(crate) kind: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) site: Site,
}

impl KustomizationSpec {
    pub(super) fn read(item: Node<'_>, locate: impl Fn(Site) -> Site) -> Self {
        let list = |field| item.at(&["spec", field]).into_iter().flat_map(Node::items);
        let text = |node: Node<'_>, key| node.text_at(&[key]).unwrap_or_default().to_owned();
        let seconds = |field| {
            let duration = humantime::parse_duration(item.text_at(&["spec", field])?);
            Some(duration.ok()?.as_secs())
        };
        let health_check = |check: Node<'_>| HealthCheck {
            api_version: Some(text(check, "apiVersion")).filter(|version| !version.is_empty()),
            kind: text(check, "kind"),
            namespace: text(check, "namespace"),
            name: text(check, "name"),
            site: locate(Site::of(check.get("name").unwrap_or(check))),
        };
        let group_and_kind = |expression: Node<'_>| {
            (group_of(&text(expression, "apiVersion")).to_owned(), text(expression, "kind"))
        };
        let ignored_lists = |rule: Node<'_>| {
            let path = rule.get("paths")?.items().find(|path| covers_list(path.text()))?;
            let target = rule.get("target");
            Some((Target::new(|field| target?.text_at(&[field])), locate(Site::of(path))))
        };
        Self {
            interval: seconds("interval"),
            retry_interval: seconds("retryInterval"),
            timeout: seconds("timeout"),
            is_remote: item.at(&["spec", "kubeConfig"]).is_some_and(Node::is_mapping),
            health_checks: list("healthChecks").map(health_check).collect(),
            health_expression_kinds: list("healthCheckExprs").map(group_and_kind).collect(),
            ignores_lists_of: list("ignore").filter_map(ignored_lists).collect(),
        }
    }

    /// How many seconds its health checks get: by default the interval less 30, and never under 30.
    pub(crate) fn timeout(&self) -> Option<u64> {
        let by_default = self.interval.map(|interval| interval.saturating_sub(30));
        self.timeout.or(by_default).map(|timeout| timeout.max(30))
    }

    /// Whether an expression of its own decides when an object of `kind` is healthy.
    pub(crate) fn has_health_expression(&self, kind: Kind) -> bool {
        let mut kinds = self.health_expression_kinds.iter();
        kinds.any(|(group, name)| group == kind.group() && (name == kind.name() || name.is_empty()))
    }
}

impl HealthCheck {
    pub(crate) fn group(&self) -> &str {
        self.api_version.as_deref().map_or("apps", group_of)
    }

    /// The HelmRelease or Flux Kustomization that Flux looks up for it.
    pub(crate) fn target(&self) -> Option<Id> {
        let kind = Kind::of(self.api_version.as_deref()?, &self.kind)?;
        Some(Id::new(kind, &self.namespace, &self.name))
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Whether a JSON pointer leads to `dependsOn`, to a part of it, or to what holds it.
fn covers_list(pointer: Option<&str>) -> bool {
    matches!(pointer, Some("" | "/spec" | "/spec/dependsOn"))
        || pointer.is_some_and(|pointer| pointer.starts_with("/spec/dependsOn/"))
}
