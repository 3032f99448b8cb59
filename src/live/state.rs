//! What Flux reports of one object, in its `status`.

use krm_fn::{Fields, Node};

use crate::model::{self, Kind};

/// Our own reasons, for an object whose status is missing or out of date.
const NO_STATUS: &str = "NoStatus";
const STALE_GENERATION: &str = "StaleGeneration";

const DEPENDENCY_NOT_READY: &str = "DependencyNotReady";
const HEALTH_CHECK_FAILED: &str = "HealthCheckFailed";
const PROGRESSING: &str = "Progressing";

/// All that `status` reads of an item.
pub(crate) fn fields() -> Fields {
    model::fields().and(&[
        "status.conditions",
        "status.observedGeneration",
        "status.lastAppliedRevision",
        "status.lastAttemptedRevision",
        "status.history",
        "status.inventory",
    ])
}

#[derive(Debug)]
pub(crate) struct State {
    /// `Ready` is true for the current generation, which is what Flux tests in a dependency.
    pub(crate) is_ready: bool,
    pub(super) reason: String,
    pub(super) message: String,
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

/// What an object is waiting for in a dependency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Awaited {
    Existence,
    Readiness,
    /// The two have the same source, and the dependency has not applied its current revision.
    Revision,
    /// The dependency's `readyExpr` is false.
    Expression,
}

impl State {
    pub(crate) fn of(item: Node<'_>) -> Self {
        let status = |field| item.text_at(&["status", field]);
        let mut conditions = item.at(&["status", "conditions"]).into_iter().flat_map(Node::items);
        let condition = conditions.find(|condition| condition.text_at(&["type"]) == Some("Ready"));
        let ready = |field| condition.and_then(|ready| ready.text_at(&[field])).unwrap_or_default();
        let generation = item.text_at(&["metadata", "generation"]);
        let observed = status("observedGeneration");

        let (reason, message) = match ready("status") {
            "" => (NO_STATUS, "Flux has not reported on it".to_owned()),
            "True" if generation != observed => {
                let [generation, observed] =
                    [generation, observed].map(|number| number.unwrap_or("none"));
                let message =
                    format!("it is at generation {generation}, and Flux last saw {observed}");
                (STALE_GENERATION, message)
            }
            _ => (ready("reason"), ready("message").to_owned()),
        };
        let is_release = Kind::of_item(item) == Some(Kind::HelmRelease);
        let installed_field = if is_release { "history" } else { "inventory" };
        Self {
            is_ready: ready("status") == "True" && generation == observed,
            reason: reason.to_owned(),
            message,
            has_started: status("lastAttemptedRevision").is_some(),
            is_installed: item.at(&["status", installed_field]).is_some(),
            applied_revision: status("lastAppliedRevision").map(str::to_owned),
        }
    }

    /// Whether a dependency that is not ready would explain this state.
    pub(super) fn may_wait_for_dependencies(&self) -> bool {
        [DEPENDENCY_NOT_READY, NO_STATUS, STALE_GENERATION, PROGRESSING].contains(&&*self.reason)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn failing(reason: &str, message: &str) -> State {
        State {
            is_ready: false,
            reason: reason.into(),
            message: message.into(),
            has_started: false,
            is_installed: false,
            applied_revision: None,
        }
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
