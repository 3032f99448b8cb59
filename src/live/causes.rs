//! The few objects that cause all the others to wait.
//!
//! The readiness graph is given only the links that hold something up right now. A cause is then
//! an object whose state they do not explain, or a loop.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::state::{Awaited, State};
use crate::model::{Condition, Dependency, Id, Kind, Object};
use crate::order::Order;
use crate::order::graph::loops::LoopStep;
use crate::order::graph::{Graph, Link, NodeId, PerNode};
use crate::words::some_of;

/// The search for a parent needs a limit, since Kustomizations can apply each other in a loop.
const MAX_DEPTH: usize = 256;

#[derive(Debug)]
pub(crate) struct Cause {
    pub(crate) id: Id,
    pub(crate) explanation: String,
    pub(crate) holds_up: usize,
}

/// The causes, sorted by how many objects each holds up.
///
/// It follows the `dependsOn` in the cluster, and uses `order` only to number the objects. `states`
/// has a state for each manifest. `parent_of` names the Kustomization that will apply an absent
/// object. That is slow, so it is called only where the answer could matter.
pub(crate) fn causes(
    order: &Order<'_>,
    states: &[State],
    parent_of: impl Fn(&Id) -> Option<Id>,
) -> Vec<Cause> {
    let mut waiting = Waiting {
        order,
        states,
        graph: Graph::new(order.nodes.len()),
        is_explained: PerNode::from(vec![false; order.nodes.len()]),
        held_up: PerNode::from(vec![Vec::new(); order.nodes.len()]),
    };
    for (node, object) in order.objects() {
        waiting.link_dependencies(node, object);
    }
    waiting.link_health_checks();
    waiting.link_absent_objects(parent_of);
    waiting.causes()
}

struct Waiting<'a> {
    order: &'a Order<'a>,
    states: &'a [State],
    graph: Graph,
    /// Whether the objects that it waits for explain its state.
    is_explained: PerNode<bool>,
    /// The dependents that an object holds up, each with what the dependent is waiting for.
    held_up: PerNode<Vec<(Awaited, NodeId)>>,
}

impl<'a> Waiting<'a> {
    /// An absent object has none.
    fn state(&self, node: NodeId) -> Option<&'a State> {
        self.order.nodes[node].manifests.first().map(|manifest| &self.states[manifest.0])
    }

    fn is_ready(&self, node: NodeId) -> bool {
        self.state(node).is_some_and(|state| state.is_ready)
    }

    fn is_suspended(&self, node: NodeId) -> bool {
        self.order.object(node).is_some_and(|object| object.suspended)
    }

    /// The state of an object that is not ready, and that Flux will try again.
    fn retried(&self, node: NodeId) -> Option<&'a State> {
        self.state(node).filter(|state| !state.is_ready && !self.is_suspended(node))
    }

    fn link_dependencies(&mut self, node: NodeId, object: &Object) {
        let Some(state) = self.retried(node) else { return };
        for dependency in &object.depends_on {
            if let Some(target) = self.order.nodes.find(&dependency.target)
                && let Some(awaited) = awaited(dependency, state, self.state(target))
            {
                self.graph.link(node, Link::DependsOn { hand_written: true }, target);
                self.is_explained[node] |= state.may_wait_for_dependencies();
                self.held_up[target].push((awaited, node));
            }
        }
    }

    fn link_health_checks(&mut self) {
        for (parent, child) in self.order.all_health_checks() {
            if let Some(state) = self.retried(parent)
                && state.may_wait_for_children()
                && !self.is_ready(child)
            {
                self.graph.link(parent, Link::Awaits, child);
                self.is_explained[parent] |= !state.has_unhealthy_workload();
            }
        }
    }

    /// Without a repository, the only hint at who will apply an object is a health check on it.
    fn link_absent_objects(&mut self, parent_of: impl Fn(&Id) -> Option<Id>) {
        let order = self.order;
        if !order.nodes.all().any(|node| self.has_yet_to_apply(node)) {
            return;
        }
        let checks = order.all_health_checks().filter(|(parent, _)| self.has_yet_to_apply(*parent));
        let checked_by: HashMap<_, _> = checks.map(|(parent, child)| (child, parent)).collect();
        for node in order.nodes.all() {
            if self.state(node).is_some() || self.held_up[node].is_empty() {
                continue;
            }
            // Its parent may be absent too.
            let ancestors = std::iter::successors(parent_of(order.id(node)), &parent_of);
            let nearest = ancestors.take(MAX_DEPTH).find_map(|id| order.nodes.find_present(&id));
            if let Some(parent) = nearest.or(checked_by.get(&node).copied())
                && self.has_yet_to_apply(parent)
            {
                // What keeps this parent from applying also keeps it from turning ready.
                self.graph.link(node, Link::Awaits, parent);
                self.is_explained[node] = true;
                self.held_up[parent].push((Awaited::Existence, node));
            }
        }
    }

    fn has_yet_to_apply(&self, node: NodeId) -> bool {
        self.order.id(node).kind == Kind::Kustomization
            && self.state(node).is_some_and(|state| !state.has_applied() || self.is_suspended(node))
    }

    fn causes(&self) -> Vec<Cause> {
        let nodes = &self.order.nodes;
        let unapplied = nodes.all().filter(|node| self.has_yet_to_apply(*node));
        let unapplied = some_of(unapplied.map(|node| nodes.id(node).path()));
        let mut found = Vec::new();
        for node in nodes.all().filter(|node| !self.is_explained[*node]) {
            match self.state(node) {
                Some(state) if !state.is_ready || !self.held_up[node].is_empty() => {
                    found.push((node, self.explain(node, state)));
                }
                None if self.graph.blocks(node) > 0 => found.push((node, absence(&unapplied))),
                _ => {}
            }
        }
        for steps in self.graph.loops() {
            let present = steps.iter().position(|step| self.state(step.from).is_some());
            let (before, from_there) = steps.split_at(present.unwrap_or(0));
            found.push((from_there[0].from, self.explain_loop(&[from_there, before].concat())));
        }
        let causes = found.into_iter().map(|(node, explanation)| Cause {
            id: nodes.id(node).clone(),
            explanation,
            holds_up: self.graph.blocks(node),
        });
        causes.sorted_by_key(|cause| Reverse(cause.holds_up)).collect()
    }

    fn explain(&self, node: NodeId, state: &State) -> String {
        let suspended = if self.is_suspended(node) { " (it is suspended)" } else { "" };
        let mut lines = vec![if state.is_ready {
            format!("it is ready{suspended}")
        } else {
            format!("{}: {}{suspended}", state.reason, state.message)
        }];
        let held_up = self.held_up[node].iter().copied().into_group_map();
        for (awaited, others) in held_up.into_iter().sorted() {
            let others = some_of(others.iter().map(|other| self.order.id(*other).path()));
            let revision = state.applied_revision.as_deref().unwrap_or("none");
            lines.push(match awaited {
                Awaited::Readiness => continue,
                Awaited::Existence => format!("it has yet to apply {others}"),
                Awaited::Expression => format!("it does not satisfy the readyExpr of {others}"),
                Awaited::Revision => format!(
                    "it is at revision {revision}, and has to apply the current one before {others} can start"
                ),
            });
        }
        if self.retried(node).is_some() && self.blames_a_ready_dependency(node, state) {
            lines.push(
                "that dependency is ready by now, and Flux will notice when it next checks".into(),
            );
        }
        lines.join("\n")
    }

    fn blames_a_ready_dependency(&self, node: NodeId, state: &State) -> bool {
        let target = state.blocker().and_then(|blocker| {
            let (namespace, name) = blocker.target.split_once('/')?;
            self.order.nodes.find(&Id::new(self.order.id(node).kind, namespace, name))
        });
        target.is_some_and(|target| self.is_ready(target))
    }

    fn explain_loop(&self, steps: &[LoopStep]) -> String {
        let path = steps.iter().chain(&steps[..1]).map(|step| self.order.id(step.from).path());
        let mut lines = vec![format!("it waits in a loop: {}", path.format(" -> "))];
        for step in steps.iter().filter(|step| step.link == Link::Awaits) {
            let (from, to) = (self.order.id(step.from), self.order.id(step.to));
            lines.push(match self.state(step.from) {
                Some(_) => format!("{from} checks the health of {to}"),
                None => format!("{from} does not exist until {to} applies it"),
            });
        }
        lines.join("\n")
    }
}

/// What `dependent` is waiting for in `target`, if this dependency holds it up.
///
/// Only Flux can judge a revision or a hand-written `readyExpr`, so for those its message decides.
fn awaited(dependency: &Dependency, dependent: &State, target: Option<&State>) -> Option<Awaited> {
    let Some(target) = target else { return Some(Awaited::Existence) };
    let blocker = dependent.blocker().filter(|blocker| blocker.target == dependency.target.path());
    let unready = (!target.is_ready).then_some(Awaited::Readiness);
    match (dependency.condition(), blocker.map(|blocker| blocker.awaited)) {
        (_, Some(Awaited::Revision)) => unready.or(Some(Awaited::Revision)),
        (Condition::Custom, Some(Awaited::Expression)) => Some(Awaited::Expression),
        // With AdditiveCELDependencyCheck, Flux tests for Ready after any expression.
        (Condition::Ready, _) | (_, Some(Awaited::Readiness)) => unready,
        (Condition::Install, _) => unready.filter(|_| !dependent.is_installed),
        (Condition::FirstAttempt, _) => unready.filter(|_| !dependent.has_started),
        (Condition::Custom, _) => None,
    }
}

/// `unapplied` names the Kustomizations that may still apply the absent object.
fn absence(unapplied: &str) -> String {
    if unapplied.is_empty() {
        return "it does not exist".to_owned();
    }
    format!("it does not exist\nit may be in a Kustomization that has yet to apply: {unapplied}")
}
