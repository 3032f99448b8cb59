//! Splitting today's dependencies into unrelated parts, each a group with waves of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, Edge, NodeIndex};
use petgraph::unionfind::UnionFind;

use super::layers;
use crate::config::{Config, DEFAULT_GROUP, Selector};
use crate::model::Id;
use crate::order::{Order, Place};

pub(crate) type Places = BTreeMap<Id, Place>;

/// A place for each object that can have one, and the reason for each that is left as it is.
pub(super) fn derive(config: &Config, orders: &[&Order<'_>]) -> (Places, BTreeMap<Id, String>) {
    let (mut edges, mut left) = (BTreeSet::new(), BTreeMap::new());
    for order in orders {
        for (node, object, wait) in order.all_dependencies() {
            let target = order.id(wait.to);
            if order.object(wait.to).is_none() {
                let reason = format!("its dependency {} was not found", target.path());
                left.insert(object.id.clone(), reason);
            } else if node == wait.to {
                left.insert(object.id.clone(), "it depends on itself".to_owned());
            } else {
                edges.insert((&object.id, target));
            }
        }
    }
    let ids = edges.iter().flat_map(|(from, to)| [*from, *to]).sorted().dedup().collect_vec();
    let number: HashMap<_, _> = ids.iter().enumerate().map(|(number, id)| (*id, number)).collect();
    let graph = DiGraph::<(), ()>::from_edges(
        edges.iter().map(|(from, to)| (number[from] as u32, number[to] as u32)),
    );

    let placed = placed(orders);
    let mut members = Vec::new();
    for component in kosaraju_scc(&graph) {
        for node in &component {
            let id = ids[node.index()];
            if component.len() > 1 {
                left.insert(id.clone(), "its dependencies form a loop".to_owned());
            } else if !can_be_named_in_config(id) {
                let reason = "its name cannot be written in a config; if it has variables, set them with --var";
                left.insert(id.clone(), reason.to_owned());
            } else if !placed.contains(id) && !left.contains_key(id) {
                members.push(*node);
            }
        }
    }
    left.retain(|id, _| !placed.contains(id));

    let mut taken = names_taken(config, orders);
    let mut places = Places::new();
    for part in connected(&graph, &members) {
        let position: HashMap<_, _> =
            part.iter().enumerate().map(|(position, node)| (*node, position)).collect();
        let targets = |node: &NodeIndex| {
            graph.neighbors(*node).filter_map(|target| position.get(&target).copied()).collect_vec()
        };
        let dependencies = part.iter().map(targets).collect_vec();
        let dependents = dependencies.iter().flatten().counts();
        let most_needed = (0..part.len())
            .max_by_key(|member| (dependents.get(member), std::cmp::Reverse(part[*member])))
            .unwrap_or(0);
        // A group is named after the member that most others depend on.
        let most_needed = ids[part[most_needed].index()];
        let with_kind = format!("{}-{}", most_needed.name, most_needed.kind.name().to_lowercase());
        let group = unused_name(&[most_needed.name.to_string(), with_kind], &mut taken);
        for (member, wave) in layers::waves(&dependencies).into_iter().enumerate() {
            let place = Place {
                group: group.as_str().into(),
                wave: wave as i64,
                blocking: dependents.contains_key(&member),
            };
            places.insert(ids[part[member].index()].clone(), place);
        }
    }
    (places, left)
}

fn can_be_named_in_config(id: &Id) -> bool {
    let read_back = Selector::from(id).text.parse::<Selector>();
    !id.is_unresolved() && read_back.is_ok_and(|read| read.id == *id)
}

/// Splits the members into parts with no dependency between them. Each part keeps their order.
fn connected(graph: &DiGraph<(), ()>, members: &[NodeIndex]) -> Vec<Vec<NodeIndex>> {
    let is_member: HashSet<_> = members.iter().collect();
    let mut sets = UnionFind::new(graph.node_count());
    let is_inside =
        |edge: &&Edge<()>| [edge.source(), edge.target()].iter().all(|end| is_member.contains(end));
    for edge in graph.raw_edges().iter().filter(is_inside) {
        sets.union(edge.source().index(), edge.target().index());
    }
    let parts = members.iter().copied().into_group_map_by(|node| sets.find(node.index()));
    parts.into_values().sorted_by_key(|part| part.iter().min().copied()).collect()
}

/// The objects that are a root or have a wave already.
fn placed<'p>(orders: &[&'p Order<'_>]) -> HashSet<&'p Id> {
    let nodes = orders.iter().flat_map(|order| order.nodes.iter());
    nodes.filter(|(_, node)| node.root || node.place.is_some()).map(|(id, _)| id).collect()
}

fn names_taken(config: &Config, orders: &[&Order<'_>]) -> HashSet<String> {
    let nodes = orders.iter().flat_map(|order| order.nodes.iter());
    let used = nodes.filter_map(|(_, node)| Some(node.place.as_ref()?.group.to_string()));
    let declared = config.spec.groups.iter().map(|group| group.name.clone());
    used.chain(declared).chain([DEFAULT_GROUP.to_owned()]).collect()
}

/// The first of `wanted` that is free, or else the first with a number.
fn unused_name(wanted: &[String], taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{}-{number}", wanted[0]));
    let mut names = wanted.iter().cloned().chain(numbered);
    names.find(|name| taken.insert(name.clone())).expect("the numbers never end")
}
