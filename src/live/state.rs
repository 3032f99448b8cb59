//! What Flux reports of one object or source, in its `status`.

use std::fmt;

use flux_render::manifest::{ChartSpec, Header, ReleaseSpec, spec_of};
use krm_fn::{Fields, Node};

use super::lack::Lack;
use super::subject::Subject;
use crate::model::{self, Kind};

/// Our own reasons, for an object whose status is missing or out of date.
const NO_STATUS: &str = "NoStatus";
const STALE_GENERATION: &str = "StaleGeneration";
const STALE_REVISION: &str = "StaleRevision";

const DEPENDENCY_NOT_READY: &str = "DependencyNotReady";
const HEALTH_CHECK_FAILED: &str = "HealthCheckFailed";
const PROGRESSING: &str = "Progressing";
const SOURCE_NOT_READY: &str = "SourceNotReady";

/// All that `status` reads of an item.
pub(crate) fn fields() -> Fields {
    model::fields().and(&[
        "spec.chart",
        "spec.chartRef",
        "spec.releaseName",
        "spec.targetNamespace",
        "spec.type",
        "spec.url",
        "status.artifact.revision",
        "status.conditions",
        "status.observedGeneration",
        "status.lastAppliedRevision",
        "status.lastAttemptedRevision",
        "status.history",
        "status.inventory",
    ])
}

#[derive(Debug, Default)]
pub(super) struct State {
    /// `Ready` is true for the current generation, which is what Flux tests in a dependency.
    pub(super) is_ready: bool,
    /// `Ready` is false, rather than unknown.
    is_unready: bool,
    reason: String,
    message: String,
    pub(super) lack: Option<Lack>,
    pub(super) is_suspended: bool,
    /// Flux will not try again.
    pub(super) has_stalled: bool,
    pub(super) is_checking_health: bool,
    /// More objects can come of that at any time.
    pub(super) applies_a_resource_set: bool,
    pub(super) source: Option<Subject>,
    /// What a source has fetched.
    pub(super) artifact_revision: Option<String>,
    /// It has got past its dependencies at least once.
    pub(super) has_started: bool,
    /// It has applied something at least once, so `gate: install` no longer holds it back.
    pub(super) is_installed: bool,
    pub(super) applied_revision: Option<String>,
}

/// The dependency that Flux's message names: the first that was not ready at its last check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Blocker<'a> {
    /// `namespace/name`.
    pub(super) target: &'a str,
    pub(super) awaited: Awaited,
}

/// What an object is waiting for in another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Awaited {
    Existence,
    Readiness,
    /// The two have the same source, and the dependency has not applied its current revision.
    Revision,
    /// The dependency's `readyExpr` is false.
    Expression,
    /// The other is its source.
    Artifact,
    /// The other provides what it lacks, or is that.
    Supply,
}

impl State {
    pub(super) fn of(item: Node<'_>) -> Self {
        let (header, kind) = (Header::of(item), Kind::of_item(item));
        let status = |field| item.text_at(&["status", field]);
        let condition = |name, field| {
            let mut all = item.at(&["status", "conditions"]).into_iter().flat_map(Node::items);
            let found = all.find(|condition| condition.text_at(&["type"]) == Some(name));
            found.and_then(|own| own.text_at(&[field]))
        };
        let ready = |field| condition("Ready", field).unwrap_or_default();
        let generation = item.text_at(&["metadata", "generation"]);
        let observed = status("observedGeneration");
        // Flux asks a source only for its artifact, and some kinds have no generation in their status.
        let is_current = generation == observed || kind.is_none();
        // Nothing reconciles such a HelmRepository.
        let is_static = item.text_at(&["spec", "type"]) == Some("oci");

        let (reason, message) = match ready("status") {
            "" => (NO_STATUS, "Flux has not reported on it".to_owned()),
            "True" if !is_current => {
                let [generation, observed] =
                    [generation, observed].map(|number| number.unwrap_or("none"));
                let message =
                    format!("it is at generation {generation}, and Flux last saw {observed}");
                (STALE_GENERATION, message)
            }
            _ => (ready("reason"), ready("message").to_owned()),
        };
        // The messages of these quote those of other objects.
        let is_own =
            ![DEPENDENCY_NOT_READY, HEALTH_CHECK_FAILED, SOURCE_NOT_READY].contains(&reason);
        let is_unready = ready("status") == "False" && !is_static;
        let installed_field = if kind == Some(Kind::HelmRelease) { "history" } else { "inventory" };
        let mut applied =
            item.at(&["status", "inventory", "entries"]).into_iter().flat_map(Node::items);
        Self {
            is_ready: ready("status") == "True" && is_current || is_static,
            is_unready,
            lack: (is_unready && is_own)
                .then(|| Lack::in_message(&message, header.namespace))
                .flatten(),
            reason: reason.to_owned(),
            message,
            is_suspended: item.at(&["spec", "suspend"]).is_some_and(Node::is_true),
            has_stalled: condition("Stalled", "status") == Some("True")
                && condition("Stalled", "observedGeneration").or(generation) == generation,
            is_checking_health: reason == HEALTH_CHECK_FAILED
                || condition("Healthy", "status") == Some("Unknown"),
            applies_a_resource_set: applied
                .any(|own| own.text_at(&["id"]).is_some_and(|id| id.ends_with("_ResourceSet"))),
            source: source_of(item, header.namespace),
            artifact_revision: item.text_at(&["status", "artifact", "revision"]).map(str::to_owned),
            has_started: status("lastAttemptedRevision").is_some(),
            is_installed: item.at(&["status", installed_field]).is_some(),
            applied_revision: status("lastAppliedRevision")
                .filter(|_| kind == Some(Kind::Kustomization))
                .map(str::to_owned),
        }
    }

    /// A Kustomization stays Ready for a moment after its source has fetched a new commit.
    pub(super) fn compare_with_revision(&mut self, fetched: Option<&str>) {
        if let Some((applied, fetched)) = self.applied_revision.as_deref().zip(fetched)
            && applied != fetched
            && self.is_ready
            && !self.is_suspended
        {
            self.message = format!("it is at revision {applied}, and its source at {fetched}");
            (self.is_ready, self.reason) = (false, STALE_REVISION.to_owned());
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.is_unready && self.reason != DEPENDENCY_NOT_READY
    }

    /// Whether Flux has yet to report on what it is now.
    pub(super) fn is_unseen(&self) -> bool {
        [NO_STATUS, STALE_GENERATION, STALE_REVISION].contains(&&*self.reason)
    }

    /// Whether Flux did not start on it, for want of a dependency or a source.
    pub(super) fn is_held_back(&self) -> bool {
        self.reason == DEPENDENCY_NOT_READY || self.blames_a_source()
    }

    pub(super) fn is_about_to_apply(&self) -> bool {
        self.is_unseen() || self.reason == PROGRESSING && !self.is_checking_health
    }

    /// Whether a dependency that is not ready would explain this state.
    pub(super) fn may_be_waiting(&self) -> bool {
        self.is_unseen() || [DEPENDENCY_NOT_READY, PROGRESSING].contains(&&*self.reason)
    }

    pub(super) fn blames_a_source(&self) -> bool {
        let starts = ["Source artifact not found", "Source is not ready", "could not get Source"];
        self.reason == SOURCE_NOT_READY
            || starts.iter().any(|start| self.message.starts_with(start))
            || self.reason == "ArtifactFailed"
                && self.message.contains(".source.toolkit.fluxcd.io \"")
    }

    /// The HelmChart that Flux makes for a release also fails on a wrong name or version.
    pub(super) fn blames_its_own_chart(&self) -> bool {
        self.message.contains("HelmChart")
            && self.source.as_ref().is_some_and(|own| own.kind != "HelmChart")
    }

    /// Whether a child that is not ready would explain this state.
    pub(super) fn may_wait_for_children(&self) -> bool {
        [HEALTH_CHECK_FAILED, PROGRESSING].contains(&&*self.reason)
    }

    /// Whether a Kustomization's last try got as far as applying its objects, or is about to.
    pub(super) fn has_applied(&self) -> bool {
        self.is_ready || self.may_wait_for_children()
    }

    /// Whether a health check failed on something that is no HelmRelease and no Kustomization.
    pub(super) fn has_unhealthy_workload(&self) -> bool {
        // As in `timeout waiting for: [Deployment/shop/db status: 'InProgress', ...]`.
        let mut before_each_status = self.message.rsplit(" status: '").skip(1);
        let is_workload = |text: &str| {
            let object = text.rsplit([' ', '[']).next().unwrap_or_default();
            let kind = object.split('/').next().unwrap_or_default();
            Kind::ALL.iter().all(|ours| ours.name() != kind)
        };
        self.reason == HEALTH_CHECK_FAILED && before_each_status.any(is_workload)
    }

    pub(super) fn blocker(&self) -> Option<Blocker<'_>> {
        if self.reason != DEPENDENCY_NOT_READY {
            return None;
        }
        let (before, rest) = self.message.split_once('\'')?;
        let (target, after) = rest.split_once('\'')?;
        let awaited = match (before, after) {
            ("dependency ", " is not ready") => Awaited::Readiness,
            ("dependency ", " revision is not up to date") => Awaited::Revision,
            ("dependency ", " is not ready according to readyExpr eval") => Awaited::Expression,
            _ if after.ends_with("not found") => Awaited::Existence,
            _ => return None,
        };
        Some(Blocker { target, awaited })
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.reason, self.message)
    }
}

/// A Kustomization names its source as a HelmChart does.
fn source_of(item: Node<'_>, namespace: &str) -> Option<Subject> {
    let (chart, release): (ChartSpec, ReleaseSpec) = (spec_of(item), spec_of(item));
    let source = chart.source_ref.as_ref().or(release.source())?;
    Some(Subject::from(&source.seen_from(namespace)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failing(reason: &str, message: &str) -> State {
        State { reason: reason.into(), message: message.into(), ..State::default() }
    }

    #[test]
    fn the_messages_of_both_controllers_name_the_dependency() {
        for (message, awaited) in [
            ("dependency 'a/b' is not ready", Some(Awaited::Readiness)),
            ("dependency 'a/b' revision is not up to date", Some(Awaited::Revision)),
            (
                "dependency 'a/b' is not ready according to readyExpr eval",
                Some(Awaited::Expression),
            ),
            (
                "dependency 'a/b' not found: kustomizations \"b\" not found",
                Some(Awaited::Existence),
            ),
            (
                "unable to get 'a/b' dependency: helmreleases \"b\" not found",
                Some(Awaited::Existence),
            ),
            ("unable to get 'a/b' dependency: connection refused", None),
            ("failed to evaluate the CEL expression 'dep.x': no such key: x", None),
        ] {
            let expected = awaited.map(|awaited| Blocker { target: "a/b", awaited });
            assert_eq!(failing(DEPENDENCY_NOT_READY, message).blocker(), expected, "{message}");
        }
    }

    #[test]
    fn an_unhealthy_workload_differs_from_an_unhealthy_child() {
        let has_one = |list: &str| {
            let message = format!("timeout waiting for: [{list}]");
            failing(HEALTH_CHECK_FAILED, &message).has_unhealthy_workload()
        };
        assert!(!has_one("HelmRelease/a/b status: 'Failed', Kustomization/a/c status: 'Unknown'"));
        assert!(has_one("HelmRelease/a/b status: 'Failed', Deployment/a/c status: 'InProgress'"));
    }
}
