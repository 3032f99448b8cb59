//! The few things that cause all else to wait: those whose state nothing explains, and loops.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use super::state::{Awaited, State};
use super::subject::Subject;
use super::waiting::{Member, Waiting};
use crate::model::{Id, Kind};
use crate::order::Event;
use crate::order::graph::loops::LoopStep;
use crate::order::graph::{Link, NodeId};
use crate::words::some_of;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cause {
    #[serde(flatten)]
    pub(crate) subject: Subject,
    pub(crate) explanation: Vec<String>,
    pub(crate) holds_up: Vec<Subject>,
    /// No retry will mend it.
    pub(crate) is_final: bool,
    is_suspended: bool,
}

impl Cause {
    /// Someone has put it aside, and nothing waits for it.
    pub(super) fn is_at_rest(&self) -> bool {
        self.is_suspended && self.holds_up.is_empty()
    }
}

/// The one that holds up most is first.
pub(super) fn of(waiting: &Waiting<'_>) -> Vec<Cause> {
    let unapplied = waiting.members.iter().filter(|member| member.has_yet_to_apply());
    let unapplied = some_of(unapplied.map(|member| member.subject.path()));
    let mut found = Vec::new();
    for (node, member) in waiting.members.iter_enumerated().filter(|own| !own.1.is_explained) {
        match member.state {
            Some(state) if !state.is_ready || !member.held_up.is_empty() => {
                let is_final = state.is_suspended && waiting.graph.blocks(node) > 0;
                found.push((
                    node,
                    waiting.explain(node, state),
                    is_final && waiting.is_settled(node),
                ));
            }
            Some(_) => {}
            None if !waiting.is_an_object(node) => {
                found.push((node, waiting.explain_missing(member), false));
            }
            None if waiting.graph.blocks(node) > 0 => {
                found.push((node, absence(&unapplied), waiting.nothing_will_bring(node)));
            }
            None => {}
        }
    }
    for steps in waiting.graph.loops() {
        let present = steps.iter().position(|step| waiting.members[step.from].state.is_some());
        let (before, from_there) = steps.split_at(present.unwrap_or(0));
        // A thing may yet come from another provider than the one in the loop.
        let is_final = steps
            .iter()
            .all(|step| waiting.lack_in(step).is_none() && waiting.is_settled(step.from));
        let explanation = waiting.explain_loop(&[from_there, before].concat());
        found.push((from_there[0].from, explanation, is_final));
    }
    let causes =
        found.into_iter().map(|(node, lines, is_final)| waiting.cause(node, lines, is_final));
    causes.sorted_by_key(|cause| Reverse(cause.holds_up.len())).collect()
}

impl Waiting<'_> {
    fn cause(&self, node: NodeId, mut explanation: Vec<String>, is_final: bool) -> Cause {
        let behind = self.graph.behind(Event::Ready(node)).into_iter();
        let held = behind.filter(|own| matches!(own, Event::Ready(other) if *other != node));
        let held = held.map(Event::node).sorted().collect_vec();
        let of_this_cause = held.iter().copied().filter(|own| self.members[*own].is_explained);
        let has_stalled = |own: &NodeId| {
            self.members[*own].retried().is_some_and(|state| state.has_stalled)
                && self.is_settled(*own)
        };
        let stalled = std::iter::once(node).chain(of_this_cause).filter(has_stalled).collect_vec();
        if !stalled.is_empty() {
            let names = self.names(&stalled);
            explanation.push(format!("Flux has given up on {names}, until a change or a reset"));
        }
        Cause {
            subject: self.members[node].subject.clone(),
            explanation,
            holds_up: held.iter().map(|own| self.members[*own].subject.clone()).collect(),
            is_final: is_final || !stalled.is_empty(),
            is_suspended: self.members[node].state.is_some_and(|state| state.is_suspended),
        }
    }

    fn is_behind(&self, node: NodeId, other: NodeId) -> bool {
        node != other && self.graph.waits(Event::Ready(node), Event::Ready(other))
    }

    fn names(&self, nodes: &[NodeId]) -> String {
        some_of(nodes.iter().map(|node| self.members[*node].subject.path()))
    }

    /// Whether no Kustomization above it is yet to apply a commit, which might change it.
    fn is_settled(&self, node: NodeId) -> bool {
        let may_apply = |above: NodeId| {
            self.members[above].retried().is_some_and(|state| {
                state.is_about_to_apply() || state.is_held_back() && !self.is_behind(above, node)
            })
        };
        !self.is_an_object(node) || !self.order.nodes.ancestors(node).any(may_apply)
    }

    /// Whether all that could still make an absent object waits for that.
    fn nothing_will_bring(&self, absent: NodeId) -> bool {
        self.members.iter_enumerated().all(|(node, member)| {
            let may_apply = member.retried().is_some_and(|state| {
                state.is_about_to_apply()
                    || !self.is_behind(node, absent) && !state.is_checking_health
            });
            !may_apply && member.state.is_none_or(|state| !state.applies_a_resource_set)
        })
    }

    fn explain(&self, node: NodeId, state: &State) -> Vec<String> {
        let suspended = if state.is_suspended { " (it is suspended)" } else { "" };
        let mut lines = match state.is_ready {
            true => vec![format!("it is ready{suspended}")],
            false => format!("{state}{suspended}").lines().map(str::to_owned).collect(),
        };
        let held_up = self.members[node].held_up.iter().copied().into_group_map();
        for (awaited, nodes) in held_up.into_iter().sorted() {
            let others = self.names(&nodes);
            let revision = state.applied_revision.as_deref().unwrap_or("none");
            lines.push(match awaited {
                Awaited::Readiness => continue,
                Awaited::Existence => format!("it has yet to apply {others}"),
                Awaited::Expression => format!("it does not satisfy the readyExpr of {others}"),
                Awaited::Revision => format!(
                    "it is at revision {revision}, and has to apply the current one before {others} can start"
                ),
                Awaited::Artifact => format!("nothing new reaches {others}"),
                Awaited::Supply => {
                    let things = nodes.iter().filter_map(|own| self.lack_of(*own)).unique();
                    format!("{others} failed for want of {}, which it provides", some_of(things))
                }
            });
        }
        if self.members[node].retried().is_some() && self.blames_a_ready_dependency(node, state) {
            lines.push(
                "that dependency is ready by now, and Flux will notice when it next checks".into(),
            );
        }
        lines
    }

    /// For a thing or a source that is known only by the failures of others.
    fn explain_missing(&self, Member { held_up, providers, .. }: &Member<'_>) -> Vec<String> {
        let failed = held_up.iter().map(|(_, node)| *node).collect_vec();
        let Member { subject, state, .. } = &self.members[failed[0]];
        let mut lines = vec![format!("{} failed for want of it", self.names(&failed))];
        let present = providers.iter().find_map(|id| self.order.nodes.find_present(id));
        lines.extend(match (present, providers.first()) {
            (Some(node), _) if self.members[node].is_ready() => {
                Some(format!("{} should provide it, and is ready", self.order.id(node)))
            }
            (None, Some(id)) => Some(format!("{id} should provide it, and does not exist")),
            _ => None,
        });
        let message = state.iter().map(|state| format!("{subject} says: {state}")).join("");
        lines.extend(message.lines().map(str::to_owned));
        lines
    }

    fn lack_of(&self, node: NodeId) -> Option<&Subject> {
        Some(&self.members[node].state?.lack.as_ref()?.subject)
    }

    fn lack_in(&self, step: &LoopStep) -> Option<&Subject> {
        let is_for_a_thing = self.members[step.to].held_up.contains(&(Awaited::Supply, step.from));
        self.lack_of(step.from).filter(|_| is_for_a_thing)
    }

    fn blames_a_ready_dependency(&self, node: NodeId, state: &State) -> bool {
        let target = state.blocker().and_then(|blocker| {
            let (namespace, name) = blocker.target.split_once('/')?;
            let kind = Kind::named(&self.members[node].subject.kind)?;
            self.order.nodes.find(&Id::new(kind, namespace, name))
        });
        target.is_some_and(|target| self.members[target].is_ready())
    }

    fn explain_loop(&self, steps: &[LoopStep]) -> Vec<String> {
        let subject = |node: NodeId| &self.members[node].subject;
        let path = steps.iter().chain(&steps[..1]).map(|step| subject(step.from).path());
        let mut lines = vec![format!("it waits in a loop: {}", path.format(" -> "))];
        for step in steps {
            let (from, to) = (subject(step.from), subject(step.to));
            lines.push(match (self.lack_in(step), step.link, self.members[step.from].state) {
                (Some(thing), ..) => {
                    format!("{from} failed for want of {thing}, which {to} provides")
                }
                (_, Link::Awaits, Some(_)) => format!("{from} checks the health of {to}"),
                (_, Link::Awaits, None) => format!("{from} does not exist until {to} applies it"),
                _ => continue,
            });
        }
        lines
    }
}

/// `unapplied` names the Kustomizations that may still apply the absent object.
fn absence(unapplied: &str) -> Vec<String> {
    let hint = format!("it may be in a Kustomization that has yet to apply: {unapplied}");
    ["it does not exist".to_owned()]
        .into_iter()
        .chain((!unapplied.is_empty()).then_some(hint))
        .collect()
}
