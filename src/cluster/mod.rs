//! A live cluster: what is ready, and what is at the root of all the waiting.

mod kubectl;

use itertools::Itertools;
use krm_fn::Node;
pub(crate) use kubectl::get;

use crate::flux::Id;
use crate::graph::{Link, Model, NodeId, PerNode};
use crate::plan::Plan;

/// The reasons that a dependency or a child which is not ready can account for.
const WAITING: [&str; 4] = ["DependencyNotReady", "NoStatus", "StaleGeneration", "Progressing"];
const CHECKING_HEALTH: [&str; 2] = ["HealthCheckFailed", "Progressing"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum State {
    Ready,
    /// With Flux's reason and message, where it has given them.
    NotReady {
        reason: String,
        message: String,
    },
}

/// An object that is not ready by its own fault.
#[derive(Debug)]
pub(crate) struct Cause {
    pub(crate) id: Id,
    pub(crate) explanation: String,
    pub(crate) holds_up: usize,
}

impl State {
    /// Ready as a dependent's controller sees it: the condition is true, for the current generation.
    pub(crate) fn of(item: Node<'_>) -> Self {
        let not_ready = |reason: &str, message: &str| Self::NotReady {
            reason: reason.to_owned(),
            message: message.to_owned(),
        };
        let mut conditions = item.at(&["status", "conditions"]).into_iter().flat_map(Node::items);
        let Some(ready) =
            conditions.find(|condition| condition.text_at(&["type"]) == Some("Ready"))
        else {
            return not_ready("NoStatus", "Flux has not reported on it");
        };
        let field = |name| ready.text_at(&[name]).unwrap_or_default();
        let (generation, observed) = (
            item.text_at(&["metadata", "generation"]),
            item.text_at(&["status", "observedGeneration"]),
        );
        match field("status") {
            "True" if generation == observed => Self::Ready,
            "True" => {
                let [generation, observed] =
                    [generation, observed].map(|number| number.unwrap_or("none"));
                not_ready(
                    "StaleGeneration",
                    &format!("it is at generation {generation}, and Flux last saw {observed}"),
                )
            }
            _ => not_ready(field("reason"), field("message")),
        }
    }
}

/// The causes, the one that holds up most first. `states` has one for each manifest.
///
/// It follows the `dependsOn` that the cluster has; the plan only numbers the objects.
pub(crate) fn causes(plan: &Plan<'_>, states: &[State]) -> Vec<Cause> {
    let state = |node: NodeId| plan.nodes[node].manifests.first().map(|copy| &states[copy.0]);
    let is_pending = |node: &NodeId| state(*node) != Some(&State::Ready);
    let mut waiting = Model::new(plan.nodes.len());
    let mut is_explained = PerNode::filled(plan.nodes.len(), false);
    for (node, object) in plan.objects() {
        let Some(State::NotReady { reason, .. }) = state(node) else { continue };
        for target in object
            .depends_on
            .iter()
            .filter_map(|entry| plan.nodes.find(&entry.target))
            .filter(is_pending)
        {
            waiting.link(node, Link::DependsOn { hand_written: true }, target);
            is_explained[node] |= WAITING.contains(&reason.as_str());
        }
    }
    for (parent, child) in plan.awaited().iter().copied().filter(|(_, child)| is_pending(child)) {
        if let Some(State::NotReady { reason, .. }) = state(parent)
            && CHECKING_HEALTH.contains(&reason.as_str())
        {
            waiting.link(parent, Link::Awaits, child);
            is_explained[parent] = true;
        }
    }

    let cause = |node: NodeId, explanation| Cause {
        id: plan.id(node).clone(),
        explanation,
        holds_up: waiting.blocks(node),
    };
    let own_fault =
        plan.nodes.all().filter(|node| !is_explained[*node]).filter_map(|node| match state(node) {
            Some(State::Ready) => None,
            Some(State::NotReady { reason, message }) => {
                let suspended =
                    if plan.object(node)?.suspended { " (it is suspended)" } else { "" };
                Some(cause(node, format!("{reason}: {message}{suspended}")))
            }
            None => {
                Some(cause(node, "it does not exist".to_owned())).filter(|cause| cause.holds_up > 0)
            }
        });
    let circles = waiting.loops().into_iter().map(|steps| {
        let path =
            steps.iter().chain(&steps[..1]).map(|step| plan.id(step.from).path()).join(" -> ");
        cause(steps[0].from, format!("it waits in a circle: {path}"))
    });
    own_fault.chain(circles).sorted_by_key(|cause| std::cmp::Reverse(cause.holds_up)).collect()
}
