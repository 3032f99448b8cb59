//! What Flux reports of one object, in its `status`.

use krm_fn::{Fields, Node};

use crate::model::{self, Kind};

/// Our own reasons, for an object on which Flux has given no current verdict.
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
    /// As a dependent's controller sees it: the condition is true, for the current generation.
    pub(crate) is_ready: bool,
    pub(super) reason: String,
    pub(super) message: String,
    /// It has once got past its dependencies.
    pub(super) has_started: bool,
    /// It has once applied something, which opens the install gate.
    pub(super) is_installed: bool,
    pub(super) applied_revision: Option<String>,
}

/// The entry that Flux stopped at, the last time that it tried them in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Complaint<'a> {
    /// `namespace/name`.
    pub(super) target: &'a str,
    pub(super) lack: Lack,
}

/// What a dependency lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Lack {
    Existence,
    Readiness,
    /// It has the dependent's source, and has not applied the current revision.
    Revision,
    /// It does not satisfy the entry's `readyExpr`.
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

    /// Whether a dependency that is not ready would account for this state.
    pub(super) fn may_wait_for_dependencies(&self) -> bool {
        [DEPENDENCY_NOT_READY, NO_STATUS, STALE_GENERATION, PROGRESSING].contains(&&*self.reason)
    }

    /// Whether a child that is not ready would account for this state.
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

    pub(super) fn complaint(&self) -> Option<Complaint<'_>> {
        if self.reason != DEPENDENCY_NOT_READY {
            return None;
        }
        let (before, rest) = self.message.split_once('\'')?;
        let (target, after) = rest.split_once('\'')?;
        let lack = match (before, after) {
            ("dependency ", " is not ready") => Lack::Readiness,
            ("dependency ", " revision is not up to date") => Lack::Revision,
            ("dependency ", " is not ready according to readyExpr eval") => Lack::Expression,
            _ if after.ends_with("not found") => Lack::Existence,
            _ => return None,
        };
        Some(Complaint { target, lack })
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
    fn the_messages_of_both_controllers_name_the_entry() {
        for (message, lack) in [
            ("dependency 'a/b' is not ready", Some(Lack::Readiness)),
            ("dependency 'a/b' revision is not up to date", Some(Lack::Revision)),
            ("dependency 'a/b' is not ready according to readyExpr eval", Some(Lack::Expression)),
            ("dependency 'a/b' not found: kustomizations \"b\" not found", Some(Lack::Existence)),
            ("unable to get 'a/b' dependency: helmreleases \"b\" not found", Some(Lack::Existence)),
            ("unable to get 'a/b' dependency: connection refused", None),
            ("failed to evaluate the CEL expression 'dep.x': no such key: x", None),
        ] {
            let expected = lack.map(|lack| Complaint { target: "a/b", lack });
            assert_eq!(failing(DEPENDENCY_NOT_READY, message).complaint(), expected, "{message}");
        }
    }

    #[test]
    fn a_workload_is_told_from_a_child() {
        let has_one = |list: &str| {
            let message = format!("timeout waiting for: [{list}]");
            failing(HEALTH_CHECK_FAILED, &message).has_unhealthy_workload()
        };
        assert!(!has_one("HelmRelease/a/b status: 'Failed', Kustomization/a/c status: 'Unknown'"));
        assert!(has_one("HelmRelease/a/b status: 'Failed', Deployment/a/c status: 'InProgress'"));
    }
}
