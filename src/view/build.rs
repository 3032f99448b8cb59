//! From plans to their view.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::plan::{API_VERSION, ClusterView, NeedView, ObjectView, PlanView, WaitView};
use crate::model::{Condition, Field, Id, Kind, Object, Requirement, flux_duration};
use crate::needs::{Need, NeedsMet, Verdict};
use crate::order::graph::PerNode;
use crate::order::{Event, NodeId, Order, Place, Reason, Wait};
use crate::plan::Plan;

impl PlanView {
    pub(crate) fn of<'p, 'a: 'p>(plans: impl IntoIterator<Item = &'p Plan<'a>>) -> Self {
        let mut view = Self {
            api_version: API_VERSION.into(),
            kind: "Plan".into(),
            clusters: Vec::new(),
            objects: Vec::new(),
            absent: Vec::new(),
        };
        plans.into_iter().for_each(|plan| view.add(plan));
        view
    }

    fn add(&mut self, plan: &Plan<'_>) {
        let order = &plan.order;
        let cluster: Option<Arc<str>> = order.cluster.name().map(|name| name.to_string().into());
        let (chains, install_only) = (order.graph.chains(|_| 1), order.install_only_dependencies());
        let (mut needs, mut objects) = (needs_by_node(plan), Vec::new());
        let met = NeedsMet::among(&plan.needs, order);
        for node in order.nodes.all() {
            let object = ObjectView {
                cluster: cluster.clone(),
                depth: chains[node].start + 1,
                blocks_at_install: (install_only > 0).then(|| order.graph.blocks(node)),
                needs: needs[node].drain(..).unique().collect(),
                ..object(order, node, &met)
            };
            if order.object(node).is_some() { &mut objects } else { &mut self.absent }.push(object);
        }
        objects.sort_by(|a, b| (a.depth, &a.group, a.wave).cmp(&(b.depth, &b.group, b.wave)));
        let poll_seconds = |kind| order.cluster.controllers.poll_seconds(kind);
        let delays = order.graph.chains(|node| poll_seconds(order.id(node).kind));
        let waiting = objects.iter().filter(|object| !object.depends_on.is_empty());
        self.clusters.push(ClusterView {
            name: cluster,
            depth: order.depth(),
            longest_chain: order
                .graph
                .longest_chain()
                .into_iter()
                .map(|node| order.id(node).clone())
                .collect(),
            edges: objects.iter().map(|object| object.depends_on.len()).sum(),
            install_only_edges: (install_only > 0).then_some(install_only),
            polling_seconds: delays.iter().map(|delay| delay.ready).max().unwrap_or(0),
            intervals: waiting
                .map(|object| poll_seconds(object.id.kind))
                .sorted()
                .dedup()
                .collect(),
        });
        self.objects.append(&mut objects);
    }
}

/// The caller fills in the fields that depend on the whole cluster.
fn object(order: &Order<'_>, node: NodeId, met: &NeedsMet<'_, '_>) -> ObjectView {
    let (id, data) = (order.id(node), &order.nodes[node]);
    let (first, place) = (order.object(node), data.place.as_ref());
    // Copies of an object can list the same target.
    let mut seen = HashSet::new();
    let dependencies = order
        .dependencies(node)
        .filter(|(_, dependency)| data.manifests.len() == 1 || seen.insert(dependency.to));
    let checks = first.iter().flat_map(|object| {
        order.health_checks(node).iter().map(|check| wait(order, object, check))
    });
    let parents = order.nodes.appliers(node).into_iter();
    ObjectView {
        id: id.clone(),
        cluster: None,
        file: first.and_then(|object| object.site.file()).map(str::to_owned),
        site: first.map(|object| object.site.clone()).unwrap_or_default(),
        group: place.map(|place| Arc::clone(&place.group)),
        wave: place.map(|place| place.wave),
        is_flux: first.is_some_and(Object::is_flux),
        root: data.root,
        blocking: place.is_none_or(|place| place.blocking),
        depth: 0,
        blocks: order.blocks(node),
        blocks_at_install: None,
        outage: order.running_graph().outage(node),
        outage_at_install: order.graph.outage(node),
        depends_on: dependencies
            .map(|(object, dependency)| {
                let is_judged =
                    dependency.reason == Reason::HandWritten && order.cluster.is_bootstrapped();
                WaitView {
                    meets: is_judged.then(|| met.by(node, dependency.to)),
                    ..wait(order, object, dependency)
                }
            })
            .collect(),
        parents: parents.map(|parent| order.id(parent).clone()).collect(),
        health_checks: (id.kind == Kind::Kustomization).then(|| checks.collect()),
        timeout: order.timeouts.get(&node).map(|seconds| flux_duration(*seconds)),
        needs: Vec::new(),
    }
}

fn wait(order: &Order<'_>, object: &Object, wait: &Wait) -> WaitView {
    let Id { kind, namespace, name } = order.target(&object.id, wait);
    let written = || wait.ready_expr(object).map(|written| written.to_owned().into());
    WaitView {
        kind: (wait.field != Field::DependsOn || kind != object.id.kind).then_some(kind),
        namespace: Some(namespace).filter(|namespace| !namespace.is_empty()),
        name,
        ready_expr: wait.condition.ready_expr(kind).map(Cow::Borrowed).or_else(written),
        is_install_only: order.condition(wait) == Condition::Install,
        reason: Some(wait.reason.clone()),
        meets: None,
        unwritten: order.awaits_writing && wait.is_new(),
        site: wait.written_dependency(object).map(|dependency| dependency.site.clone().into()),
    }
}

/// A need is shown on what it blocks, and on each HelmRelease or Kustomization that has it.
fn needs_by_node(Plan { order, needs, .. }: &Plan<'_>) -> PerNode<Vec<NeedView>> {
    let mut by_node = PerNode::from(vec![Vec::new(); order.nodes.len()]);
    for need in needs {
        let Some(view) = need_view(order, need) else { continue };
        let blocked = need.blocked.map(Event::node);
        let needing =
            need.resources.iter().filter_map(|resource| order.nodes.find(resource.id.as_ref()?));
        for node in needing.filter(|node| Some(*node) != blocked) {
            by_node[node].push(view.clone());
        }
        if let Some(node) = blocked {
            let places =
                need.possible_events().filter_map(|event| place_of(order, event.node(), node));
            let place = places.min_by_key(|place| place.wave);
            let provided_in = place.map(|place| (Arc::clone(&place.group), place.wave));
            by_node[node].push(NeedView { provided_in, ..view });
        }
    }
    by_node
}

/// What was there before Flux, or is an object that nothing here makes, has no bearing on the order.
fn need_view(order: &Order<'_>, need: &Need<'_>) -> Option<NeedView> {
    let is_api = matches!(need.requirement, Requirement::Api { .. });
    let is_own = |event: Event| Some(event.node()) == need.blocked.map(Event::node);
    let is_idle = match need.verdict {
        Verdict::Preinstalled | Verdict::Moot => true,
        Verdict::Unknown => !is_api,
        // A chart is full of pods that take their own account and settings.
        Verdict::Ordered => {
            matches!(need.blocked, Some(Event::Ready(_))) && need.possible_events().any(is_own)
        }
        _ => false,
    };
    if is_idle {
        return None;
    }
    let name = |event: Event| order.id(event.node()).clone();
    Some(NeedView {
        need: need.requirement.whole(),
        through: need.through.clone(),
        behind: need.cluster.to_string(),
        verdict: need.verdict.clone(),
        providers: need.providers.iter().filter_map(|provider| provider.event).map(name).collect(),
        guess: need.guess().map(name),
        provided_in: None,
    })
}

/// The wave of a provider, or of the Kustomization that applies it, whichever can precede `node`.
fn place_of<'o>(order: &'o Order<'_>, provider: NodeId, node: NodeId) -> Option<&'o Place> {
    let nodes = &order.nodes;
    let is_apart = |other: &NodeId| !nodes.ancestors(node).contains(other);
    let candidates = [provider].into_iter().chain(nodes.ancestors(provider)).take_while(is_apart);
    let placed = candidates.filter(|other| *other != node && nodes[*other].place.is_some());
    nodes[placed.min_by_key(|other| order.id(*other).kind != order.id(node).kind)?].place.as_ref()
}
