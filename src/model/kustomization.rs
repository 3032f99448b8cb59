//! What only a Flux Kustomization has.

use flux_render::Site;
use flux_render::manifest::{
    CommonSpec, HealthCheck, Id, IgnoreRule, Kind, KustomizationSpec, PatchTarget, SourceRef,
    group_of,
};
use krm_fn::Node;

use super::duration::seconds_in;
use super::mark::{Key, Mark};

#[derive(Debug, Clone)]
pub(crate) struct Kustomization {
    pub(crate) source: Option<SourceRef>,
    /// In seconds.
    pub(crate) interval: Option<u64>,
    pub(crate) retry_interval: Setting,
    pub(crate) written_timeout: Setting,
    /// Those of the two above that syncwaves wrote.
    pub(crate) our_settings: Vec<Key>,
    /// It has a `kubeConfig`, so it applies and checks objects in another cluster.
    pub(crate) is_remote: bool,
    /// As written. Flux ignores them under `wait`.
    pub(crate) health_checks: Vec<WrittenCheck>,
    /// The API group and kind of each of its `healthCheckExprs`.
    pub(crate) health_expression_kinds: Vec<(String, String)>,
    /// Its `ignore` rules that cover `dependsOn`.
    pub(crate) ignores_lists_of: Vec<(PatchTarget, Site)>,
}

#[derive(Debug, Clone)]
pub(crate) struct WrittenCheck {
    pub(crate) check: HealthCheck,
    pub(crate) site: Site,
    /// Its place in the list of the object's file. One that a patch adds has none.
    pub(crate) position: Option<usize>,
    /// Set if syncwaves wrote it, into the file or into a lock.
    pub(crate) mark: Option<Mark>,
}

/// A duration in a manifest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    Unset,
    Seconds(u64),
    /// It holds a variable with no value.
    Unknown,
}

impl Setting {
    pub(crate) fn of(text: &str) -> Self {
        match text {
            "" => Self::Unset,
            text => seconds_in(text).map_or(Self::Unknown, Self::Seconds),
        }
    }

    pub(crate) fn seconds(self) -> Option<u64> {
        if let Self::Seconds(seconds) = self { Some(seconds) } else { None }
    }

    /// Whether it is set, and not known to be shorter than this.
    pub(crate) fn may_reach(self, seconds: u64) -> bool {
        self == Self::Unknown || self.seconds() >= Some(seconds)
    }
}

impl Kustomization {
    pub(super) fn new(
        item: Node<'_>,
        id: &Id,
        common: &CommonSpec,
        spec: KustomizationSpec,
    ) -> Self {
        let with_site = |check: HealthCheck| {
            let site = check.name.site_in(item).unwrap_or_else(|| Site::of(item));
            WrittenCheck { check, site, position: None, mark: None }
        };
        let group_and_kind =
            |rule: HealthCheck| (group_of(&rule.api_version).to_owned(), rule.kind);
        let ignored_lists = |rule: IgnoreRule| {
            let path = rule.paths.iter().find(|path| covers_list(&path.value))?;
            Some((rule.target, path.site_in(item)?))
        };
        Self {
            source: spec.source_ref.map(|source| source.seen_from(&id.namespace)),
            interval: seconds_in(&common.interval),
            retry_interval: Setting::of(&spec.retry_interval),
            written_timeout: Setting::of(&common.timeout),
            our_settings: Vec::new(),
            is_remote: common.kube_config.is_some(),
            health_checks: spec.health_checks.into_iter().map(with_site).collect(),
            health_expression_kinds: spec
                .health_check_exprs
                .into_iter()
                .map(group_and_kind)
                .collect(),
            ignores_lists_of: spec.ignore.into_iter().filter_map(ignored_lists).collect(),
        }
    }

    /// How many seconds its health checks get: by default the interval less 30, and never under 30.
    pub(crate) fn timeout(&self) -> Option<u64> {
        match self.written_timeout {
            Setting::Unset => Some(self.interval?.saturating_sub(30).max(30)),
            Setting::Seconds(seconds) => Some(seconds.max(30)),
            Setting::Unknown => None,
        }
    }

    /// Whether an expression of its own decides when an object of `kind` is healthy.
    pub(crate) fn has_health_expression(&self, kind: Kind) -> bool {
        let mut kinds = self.health_expression_kinds.iter();
        kinds.any(|(group, name)| group == kind.group() && (name == kind.name() || name.is_empty()))
    }
}

/// Whether a JSON pointer leads to `dependsOn`, to a part of it, or to what holds it.
fn covers_list(pointer: &str) -> bool {
    matches!(pointer, "" | "/spec" | "/spec/dependsOn") || pointer.starts_with("/spec/dependsOn/")
}
