//! Who waits for what right now: a readiness graph with only the links that hold something up.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::providers::Repository;
use super::state::{Awaited, State};
use super::subject::Subject;
use super::timeline::{Phase, Spent};
use crate::model::{Condition, Dependency, Id, Kind, Object, Requirement};
use crate::order::Order;
use crate::order::graph::{Graph, Link, NodeId, PerNode};

pub(super) struct Waiting<'a> {
    pub(super) order: &'a Order<'a>,
    /// The nodes of the order, and after them the sources and the things that are missing.
    pub(super) members: PerNode<Member<'a>>,
    pub(super) graph: Graph,
    others: HashMap<Subject, NodeId>,
    links: Vec<(NodeId, Link, NodeId)>,
}

pub(super) struct Member<'a> {
    pub(super) subject: Subject,
    /// One that is absent or was not read has none.
    pub(super) state: Option<&'a State>,
    /// Whether what it waits for explains its state.
    pub(super) is_explained: bool,
    /// Those that it holds up directly, each with what that is waiting for.
    pub(super) held_up: Vec<(Awaited, NodeId)>,
    /// For a missing thing: who should have provided it.
    pub(super) providers: Vec<Id>,
}

impl<'a> Member<'a> {
    fn new(subject: Subject, state: Option<&'a State>) -> Self {
        Self { subject, state, is_explained: false, held_up: Vec::new(), providers: Vec::new() }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.state.is_some_and(|state| state.is_ready)
    }

    /// Its state if it is not ready, and not suspended.
    pub(super) fn retried(&self) -> Option<&'a State> {
        self.state.filter(|state| !state.is_ready && !state.is_suspended)
    }

    pub(super) fn has_yet_to_apply(&self) -> bool {
        self.subject.kind == Kind::Kustomization.name()
            && self.state.is_some_and(|state| !state.has_applied() || state.is_suspended)
    }
}

impl<'a> Waiting<'a> {
    /// It follows the `dependsOn` in the cluster. `states` has a state for each manifest of `order`.
    pub(super) fn of<'r>(
        order: &'a Order<'a>,
        states: &'a [State],
        sources: &'a IndexMap<Subject, State>,
        repository: impl Fn() -> &'r Repository,
        providers_of: impl Fn(&Requirement) -> Vec<Id>,
    ) -> Self {
        let members = order.nodes.iter().map(|(id, node)| {
            Member::new(id.into(), node.manifests.first().map(|manifest| &states[manifest.0]))
        });
        let mut waiting = Self {
            order,
            members: members.collect(),
            graph: Graph::new(0),
            others: HashMap::new(),
            links: Vec::new(),
        };
        for (node, object) in order.objects() {
            waiting.link_dependencies(node, object);
        }
        waiting.link_health_checks();
        waiting.link_absent_objects(&repository);
        waiting.link_sources(sources);
        waiting.link_lacks(&repository, providers_of);

        waiting.graph = Graph::new(waiting.members.len());
        for &(from, link, to) in &waiting.links {
            waiting.graph.link(from, link, to);
        }
        waiting
    }

    pub(super) fn all(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.members.len()).map(NodeId::new)
    }

    pub(super) fn is_an_object(&self, node: NodeId) -> bool {
        node.index() < self.order.nodes.len()
    }

    fn other(&mut self, subject: &Subject, state: Option<&'a State>) -> NodeId {
        let add = || self.members.push_and_get_key(Member::new(subject.clone(), state));
        *self.others.entry(subject.clone()).or_insert_with(add)
    }

    fn hold(&mut self, node: NodeId, awaited: Awaited, by: NodeId, explains: bool) {
        self.links.push((node, Link::DependsOn { hand_written: true }, by));
        self.members[node].is_explained |= explains;
        self.members[by].held_up.push((awaited, node));
    }

    fn link_dependencies(&mut self, node: NodeId, object: &Object) {
        let Some(state) = self.members[node].retried() else { return };
        for dependency in &object.depends_on {
            if let Some(target) = self.order.nodes.find(&dependency.target)
                && let Some(awaited) = awaited(dependency, state, self.members[target].state)
            {
                self.hold(node, awaited, target, state.may_be_waiting());
            }
        }
    }

    fn link_health_checks(&mut self) {
        for (parent, child) in self.order.all_health_checks() {
            if let Some(state) = self.members[parent].retried()
                && state.may_wait_for_children()
                && !self.members[child].is_ready()
                && !self.order.nodes.passes_for_healthy(parent, child)
            {
                self.links.push((parent, Link::Awaits, child));
                self.members[parent].is_explained |= !state.has_unhealthy_workload();
            }
        }
    }

    /// Without a repository, the only hint at who will apply an object is a health check on it.
    fn link_absent_objects<'r>(&mut self, repository: impl Fn() -> &'r Repository) {
        let order = self.order;
        if !self.members.iter().any(Member::has_yet_to_apply) {
            return;
        }
        let checks = order.all_health_checks().filter(|own| self.members[own.0].has_yet_to_apply());
        let checked_by: HashMap<_, _> = checks.map(|(parent, child)| (child, parent)).collect();
        for node in order.nodes.all() {
            if self.members[node].state.is_some() || self.members[node].held_up.is_empty() {
                continue;
            }
            let nearest = self.nearest_ancestor(order.id(node), repository());
            if let Some(parent) = nearest.or(checked_by.get(&node).copied())
                && self.members[parent].has_yet_to_apply()
            {
                // What keeps this parent from applying also keeps it from turning ready.
                self.links.push((node, Link::Awaits, parent));
                self.members[node].is_explained = true;
                self.members[parent].held_up.push((Awaited::Existence, node));
            }
        }
    }

    fn nearest_ancestor(&self, id: &Id, repository: &Repository) -> Option<NodeId> {
        repository.ancestors(id).find_map(|own| self.order.nodes.find_present(own))
    }

    /// A source that fails keeps new commits also from those that are ready.
    fn link_sources(&mut self, sources: &'a IndexMap<Subject, State>) {
        let named: HashSet<_> =
            self.members.iter().filter_map(|member| member.state?.source.as_ref()).collect();
        // The HelmChart that Flux makes for a release speaks through that release.
        let counts = |source: &Subject| source.kind != "HelmChart" || named.contains(source);
        for (source, state) in sources.iter().filter(|(source, _)| counts(source)) {
            self.other(source, Some(state));
        }
        for node in self.all() {
            let Some(state) = self.members[node].state.filter(|own| !own.is_suspended) else {
                continue;
            };
            let Some(source) = &state.source else { continue };
            let is_held = match sources.get(source) {
                Some(own) => own.has_failed() || !own.is_ready && state.blames_a_source(),
                None => state.blames_a_source() && !state.blames_its_own_chart(),
            };
            if is_held {
                let source = self.other(source, None);
                let explains = state.blames_a_source() || state.is_unseen();
                self.hold(node, Awaited::Artifact, source, explains);
            }
        }
    }

    /// A failure is put down to a provider that is not ready, and otherwise to the thing itself.
    fn link_lacks<'r>(
        &mut self,
        repository: impl Fn() -> &'r Repository,
        providers_of: impl Fn(&Requirement) -> Vec<Id>,
    ) {
        let mut known = HashMap::new();
        for node in self.all() {
            let Some(lack) = self.members[node].retried().and_then(|own| own.lack.as_ref()) else {
                continue;
            };
            let find = || lack.requirement.as_ref().map(&providers_of).unwrap_or_default();
            let providers = known.entry(&lack.requirement).or_insert_with(find);
            let is_late = |id: &Id| match self.order.nodes.find_present(id) {
                Some(provider) => Some(provider).filter(|own| !self.members[*own].is_ready()),
                None => self
                    .nearest_ancestor(id, repository())
                    .filter(|own| self.members[*own].has_yet_to_apply()),
            };
            let late = providers.iter().filter_map(is_late).find(|provider| *provider != node);
            let by = late.unwrap_or_else(|| {
                let thing = self.other(&lack.subject, None);
                self.members[thing].providers.clone_from(providers);
                thing
            });
            self.hold(node, Awaited::Supply, by, true);
        }
    }

    /// What each object and source that exists is doing.
    pub(super) fn phases(&self) -> Vec<(Subject, Phase)> {
        let mut behind = PerNode::from(vec![Vec::new(); self.members.len()]);
        for &(from, _, to) in self.links.iter().filter(|own| self.members[own.0].is_explained) {
            behind[from].push(self.members[to].subject.clone());
        }
        let phase = |(node, behind): (NodeId, Vec<Subject>)| {
            let Member { subject, state, .. } = &self.members[node];
            let object = self.is_an_object(node).then(|| self.order.object(node)).flatten();
            let parent = object.and_then(|own| own.parent.as_ref()).map(Subject::from);
            let spent = match (*state)? {
                state if state.is_ready || state.is_suspended => None,
                state if state.is_held_back() => Some(Spent::Polling),
                state if state.has_failed() => Some(Spent::Retries),
                _ => Some(Spent::Work),
            };
            Some((subject.clone(), Phase { spent, behind, parent }))
        };
        self.all().zip(behind).filter_map(phase).collect()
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
