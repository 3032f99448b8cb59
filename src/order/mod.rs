//! What waits for what in one cluster. It does no I/O and sees no YAML.
//!
//! Waves give the dependencies within each kind. Every other wait comes from the [`maker`].

pub(crate) mod agreement;
pub(crate) mod awaiting;
pub(crate) mod bridges;
mod dependencies;
mod events;
pub(crate) mod graph;
mod groups;
mod list;
pub(crate) mod maker;
mod members;
mod naming;
mod nodes;
mod obstacle;
mod placement;
mod throttle;
pub(crate) mod timeouts;
pub(crate) mod upgrades;
mod wait;
mod wanted;
mod waves;
pub(crate) mod workers;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use dependencies::DependencyLists;
use events::HealthChecks;
use graph::loops::LoopStep;
use graph::{Graph, Link};
use itertools::Itertools;
use list::DependencyList;
use members::Members;
use waves::Waves;

use crate::config::Config;
use crate::model::{Cluster, Condition, Dependency, Field, Id, Kind, ManifestId, Object};
use crate::words::some_of;

pub(crate) use dependencies::OverLimit;
pub(crate) use events::Scenario;
pub(crate) use graph::{Event, NodeId};
pub(crate) use groups::Groups;
pub(crate) use nodes::{Nodes, Place};
pub(crate) use obstacle::{Blamed, Obstacle, Refusal};
pub(crate) use placement::Conflict;
pub(crate) use wait::{Spelling, Wait};
pub(crate) use wanted::WantedWait;

pub(crate) use crate::model::Reason;

#[derive(Debug)]
pub(crate) struct Order<'a> {
    pub(crate) config: &'a Config,
    pub(crate) cluster: &'a Cluster,
    pub(crate) nodes: Nodes<'a>,
    /// The order as it is meant. [`Order::loops`] and [`Order::blocks`] go by other [`Scenario`]s.
    pub(crate) graph: Graph,
    pub(crate) members: Members<'a>,
    pub(crate) conflicts: Vec<Conflict>,
    /// Past a limit, the waves give no dependencies.
    pub(crate) over_limit: Option<(NodeId, usize, OverLimit)>,
    /// The waits that were asked of the maker, and could not be made.
    pub(crate) refusals: Vec<Refusal>,
    /// The seconds that Kustomizations get for the health checks that they gain.
    pub(crate) timeouts: HashMap<NodeId, u64>,
    /// Whether a new wait reaches Flux only once `fix` or `lock` has written it.
    pub(crate) awaits_writing: bool,
    waves: Waves,
    dependencies: DependencyLists,
    health_checks: HealthChecks,
    /// The graph of [`Scenario::Running`], built when first asked for, and only if it differs.
    running: OnceLock<Option<Graph>>,
}

impl<'a> Order<'a> {
    /// The order that the manifests and the waves give.
    pub(crate) fn new(config: &'a Config, cluster: &'a Cluster) -> Self {
        Self::of(config, cluster, true)
    }

    /// The order of the manifests alone. Objects have their waves, and no dependencies for them.
    pub(crate) fn as_written(config: &'a Config, cluster: &'a Cluster) -> Self {
        Self::of(config, cluster, false)
    }

    fn of(config: &'a Config, cluster: &'a Cluster, with_waves: bool) -> Self {
        let mut nodes = Nodes::new(cluster);
        let mut members = Members::new(config, &nodes);
        let conflicts = placement::place(config, &mut nodes, &mut members);
        let written = DependencyLists::as_written(&mut nodes);
        let locked = cluster.objects.iter().flat_map(|object| &object.locked);
        for wait in locked.flat_map(|locked| &locked.waits).filter(|_| with_waves) {
            let target = nodes.name(wait.target.clone());
            nodes[target].assumed |= nodes.object(target).is_none();
        }
        let waves = Waves::new(&nodes, Groups::new(config));
        let (dependencies, over_limit) =
            match with_waves.then(|| written.with_waves(config, &nodes, &waves)) {
                Some(Ok(dependencies)) => (dependencies, None),
                Some(Err(over_limit)) => (written, Some(over_limit)),
                None => (written, None),
            };
        let health_checks = events::written_health_checks(&nodes);
        events::choose_parents(&mut nodes, &dependencies, &health_checks);
        Self {
            graph: events::graph(&nodes, &dependencies, &health_checks, Scenario::Intended),
            refusals: Vec::new(),
            awaits_writing: false,
            timeouts: HashMap::new(),
            running: OnceLock::new(),
            config,
            cluster,
            nodes,
            members,
            conflicts,
            over_limit,
            waves,
            dependencies,
            health_checks,
        }
    }

    /// Adds a wait to `from`, which must not have it yet.
    pub(crate) fn add(&mut self, from: NodeId, wait: Wait) {
        if wait.field != Field::DependsOn {
            self.graph.link(from, Link::Awaits, wait.to);
            return self.health_checks[from].push(wait);
        }
        self.graph.link(from, Link::DependsOn { hand_written: false }, wait.to);
        for &manifest in &self.nodes[from].manifests {
            // The waves may have dropped a dependency for this target, which then comes back.
            let mut dependencies = self.cluster[manifest].dependencies();
            let written =
                dependencies.find(|(_, dependency)| dependency.target == *self.nodes.id(wait.to));
            let condition = written.map(|(_, dependency)| dependency.condition());
            self.dependencies[manifest].push(Wait {
                written: written.map(|(dependency, _)| dependency),
                condition: wait::gated(
                    self.config,
                    &self.cluster[manifest],
                    &wait.reason,
                    condition,
                ),
                ..wait.clone()
            });
        }
    }

    pub(crate) fn id(&self, node: NodeId) -> &Id {
        self.nodes.id(node)
    }

    /// The first few as `namespace/name`, for a message.
    pub(crate) fn names(&self, nodes: impl IntoIterator<Item = NodeId>) -> String {
        some_of(nodes.into_iter().unique().map(|node| self.id(node).path()))
    }

    /// The first manifest of a node.
    pub(crate) fn object(&self, node: NodeId) -> Option<&'a Object> {
        self.nodes.object(node)
    }

    /// The nodes that have a manifest, with the first one of each.
    pub(crate) fn objects(&self) -> impl Iterator<Item = (NodeId, &'a Object)> {
        self.nodes.objects()
    }

    pub(crate) fn node_of(&self, manifest: ManifestId) -> NodeId {
        self.nodes.find(&self.cluster[manifest].id).expect("every manifest has a node")
    }

    /// The objects that a Kustomization is ready only after.
    pub(crate) fn health_checks(&self, node: NodeId) -> &[Wait] {
        &self.health_checks[node]
    }

    pub(crate) fn added_health_checks(&self, node: NodeId) -> impl Iterator<Item = &Wait> {
        self.health_checks[node].iter().filter(|check| check.is_new())
    }

    /// Each Kustomization with each object that it checks.
    pub(crate) fn all_health_checks(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        let of = |node: NodeId| self.health_checks[node].iter().map(move |wait| (node, wait.to));
        self.nodes.all().flat_map(of)
    }

    /// The final `dependsOn` of a manifest.
    pub(crate) fn list(&self, manifest: ManifestId) -> &DependencyList {
        &self.dependencies[manifest]
    }

    /// The dependencies of all manifests of a node, each with the manifest that has it.
    pub(crate) fn dependencies(&self, node: NodeId) -> impl Iterator<Item = (&'a Object, &Wait)> {
        self.dependencies.of_node(&self.nodes, node)
    }

    /// Every dependency in the cluster, with its node and its manifest.
    pub(crate) fn all_dependencies(&self) -> impl Iterator<Item = (NodeId, &'a Object, &Wait)> {
        self.dependencies.all(&self.nodes)
    }

    /// The object that Flux looks up for a dependency of `dependent`.
    pub(crate) fn target(&self, dependent: &Id, wait: &Wait) -> Id {
        self.nodes.looked_up(dependent, wait.to)
    }

    /// Whether the `dependsOn` of a manifest has to change.
    pub(crate) fn changes(&self, manifest: ManifestId) -> bool {
        let object = &self.cluster[manifest];
        let planned = self.list(manifest).iter().map(|wait| (wait.written, wait.condition));
        let written = object
            .dependencies()
            .map(|(dependency, written)| (Some(dependency), written.condition()));
        !planned.eq(written)
    }

    /// The waits that a manifest has to gain.
    pub(crate) fn new_waits(&self, manifest: ManifestId) -> impl Iterator<Item = &Wait> {
        let dependencies = self.list(manifest).iter().filter(|wait| wait.is_new());
        dependencies.chain(self.added_health_checks(self.node_of(manifest)))
    }

    /// The hand-written dependencies of a manifest whose targets it no longer lists, with their nodes.
    pub(crate) fn dropped(&self, manifest: ManifestId) -> Vec<(&'a Dependency, NodeId)> {
        let object = &self.cluster[manifest];
        if object.depends_on.is_empty() || !self.changes(manifest) {
            return Vec::new();
        }
        let listed: HashSet<_> = self.list(manifest).own().map(|wait| wait.to).collect();
        let with_node = |dependency: &'a Dependency| {
            Some((dependency, self.nodes.meant_by(&object.id, &dependency.target)?))
        };
        let dependencies = object.depends_on.iter().filter_map(with_node);
        dependencies.filter(|(_, node)| !listed.contains(node)).collect()
    }

    /// Every object of `kind` that should be ready before `node` starts, the nearest first.
    pub(crate) fn earlier(&self, node: NodeId, kind: Kind) -> impl Iterator<Item = NodeId> {
        self.nodes[node].place.iter().flat_map(move |place| self.waves.all_before(kind, place))
    }

    /// The objects that have a wave, each after those of all earlier waves.
    fn in_wave_order(&self) -> impl Iterator<Item = NodeId> + use<> {
        let rank = |node: NodeId| Some((self.waves.rank(self.nodes[node].place.as_ref()?), node));
        self.objects().filter_map(|(node, _)| rank(node)).sorted().map(|(_, node)| node)
    }

    /// What the controller makes of a dependency.
    pub(crate) fn condition(&self, dependency: &Wait) -> Condition {
        self.nodes.condition(dependency)
    }

    /// The waits that would be there without any generated one.
    pub(crate) fn hand_written_graph(&self) -> Graph {
        let checks = events::written_health_checks(&self.nodes);
        events::graph(
            &self.nodes,
            &self.dependencies.already_written(),
            &checks,
            Scenario::Intended,
        )
    }

    /// The graph of `dependsOn` alone, with the dependencies that `counts` lets through.
    /// It must go by their reason and condition, and not by their target.
    pub(crate) fn dependency_graph(&self, counts: impl Fn(&Wait) -> bool) -> Graph {
        let link = |dependency: &Wait| counts(dependency).then(|| events::depends_on(dependency));
        events::of_dependencies(&self.nodes, &self.dependencies, link)
    }

    /// Tells whether one Kustomization applies a commit only after another has.
    pub(crate) fn commit_order(&self) -> impl Fn(&Id, &Id) -> bool {
        let mut graph = Graph::new(self.nodes.len());
        for (node, object, wait) in self.all_dependencies() {
            let is_alike =
                self.object(wait.to).is_some_and(|target| target.source() == object.source());
            if object.source().is_some() && is_alike && self.condition(wait) == Condition::Ready {
                graph.link(node, events::depends_on(wait), wait.to);
            }
        }
        move |later, earlier| {
            let nodes = self.nodes.find(later).zip(self.nodes.find(earlier));
            nodes.is_some_and(|(later, earlier)| graph.orders(later, earlier))
        }
    }

    /// The loops among its waits, dependency by dependency.
    pub(crate) fn loops(&self, scenario: Scenario) -> Vec<Vec<LoopStep>> {
        if !self.graph.has_loops() {
            return Vec::new();
        }
        self.graph_with_every_step(scenario).loops()
    }

    pub(crate) fn graph_of(&self, scenario: Scenario) -> Graph {
        events::graph(&self.nodes, &self.dependencies, &self.health_checks, scenario)
    }

    /// With a link for each dependency, so that a way through it can be told step by step.
    pub(crate) fn graph_with_every_step(&self, scenario: Scenario) -> Graph {
        events::graph(&self.nodes, &self.dependencies.spelled_out(), &self.health_checks, scenario)
    }

    /// The loops of `dependsOn` alone, among the dependencies that `counts` lets through.
    pub(crate) fn cycles(&self, counts: impl Fn(&Wait) -> bool) -> Vec<Vec<LoopStep>> {
        if !self.graph.has_loops() {
            return Vec::new();
        }
        let link = |dependency: &Wait| counts(dependency).then(|| events::depends_on(dependency));
        events::of_dependencies(&self.nodes, &self.dependencies.spelled_out(), link).loops()
    }

    /// How many objects of a running cluster the failure of `node` would block.
    pub(crate) fn blocks(&self, node: NodeId) -> usize {
        self.running_graph().blocks(node)
    }

    pub(crate) fn running_graph(&self) -> &Graph {
        let running = self.running.get_or_init(|| {
            let mut checks = self.all_health_checks();
            let differs = self.install_only_dependencies() > 0
                || checks.any(|(parent, child)| self.nodes.passes_for_healthy(parent, child));
            differs.then(|| self.graph_of(Scenario::Running))
        });
        running.as_ref().unwrap_or(&self.graph)
    }

    /// How many dependencies hold back an install, and nothing after it.
    pub(crate) fn install_only_dependencies(&self) -> usize {
        self.dependencies.count(|dependency| self.condition(dependency) == Condition::Install)
    }

    /// How many objects the longest chain has.
    pub(crate) fn depth(&self) -> u64 {
        self.graph.chains(|_| 1).iter().map(|chain| chain.ready + 1).max().unwrap_or(0)
    }
}
