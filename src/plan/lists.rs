//! From waves to the entries of each `dependsOn`.

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};

use itertools::Itertools;

use super::edge::gated;
use super::throttle::Turns;
use super::waves::Waves;
use super::{Edge, NodeId, Nodes, Reason};
use crate::config::{Config, Existing, Spec};
use crate::finding::{Code, Finding, Severity};
use crate::flux::{Condition, ManifestId, Object};

/// The API server is known to take a list of this length.
const MAX_LIST: usize = 5_000;
/// With the expression of `gate: install`, an entry is as large as this many plain ones.
const GATED_SIZE: usize = 4;
const MAX_ENTRIES: usize = 5_000_000;

/// The `dependsOn` of each manifest of a cluster.
#[derive(Debug, Clone)]
pub(super) struct Lists(Vec<Vec<Edge>>);

impl Lists {
    /// The lists as the manifests have them. A target that is no node yet becomes one.
    pub(super) fn as_written(nodes: &mut Nodes<'_>) -> Self {
        let mut lists = Vec::with_capacity(nodes.cluster.objects.len());
        for object in &nodes.cluster.objects {
            let edges = object.entries().map(|(entry, written)| {
                let known = nodes.meant_by(&object.id, &written.target);
                Edge {
                    to: known.unwrap_or_else(|| nodes.name(written.target.clone())),
                    written: Some(entry),
                    reason: Reason::HandWritten,
                    condition: written.condition(),
                }
            });
            lists.push(edges.collect());
        }
        Self(lists)
    }

    /// These lists with the entries of the waves, unless that would pass a limit.
    pub(super) fn with_waves(
        &self,
        config: &Config,
        nodes: &Nodes<'_>,
        waves: &Waves,
    ) -> Result<Self, Box<Finding>> {
        let turns = Turns::new(config, nodes, waves, self);
        let mut lists = self.clone();
        let condition = gated(config.spec.gate, config.spec.existing, None);
        let mut total = 0;
        for (node, object) in nodes.objects().filter(|(node, _)| nodes[*node].place.is_some()) {
            let planned = planned(nodes, waves, &turns, node, condition);
            for &manifest in &nodes[node].manifests {
                lists[manifest] = merge(&self[manifest], &planned, &config.spec);
                total += lists[manifest].len();
                within_limits(object, &lists[manifest], total)?;
            }
        }
        Ok(lists)
    }

    pub(super) fn entry_count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub(super) fn of_node<'a>(
        &self,
        nodes: &Nodes<'a>,
        node: NodeId,
    ) -> impl Iterator<Item = (&'a Object, Edge)> {
        nodes[node].manifests.iter().flat_map(move |&manifest| {
            let object = &nodes.cluster[manifest];
            self[manifest].iter().map(move |edge| (object, *edge))
        })
    }

    pub(super) fn all<'a>(
        &self,
        nodes: &Nodes<'a>,
    ) -> impl Iterator<Item = (NodeId, &'a Object, Edge)> {
        nodes.all().flat_map(move |node| {
            self.of_node(nodes, node).map(move |(object, edge)| (node, object, edge))
        })
    }
}

impl Index<ManifestId> for Lists {
    type Output = Vec<Edge>;

    fn index(&self, manifest: ManifestId) -> &Vec<Edge> {
        &self.0[manifest.0]
    }
}

impl IndexMut<ManifestId> for Lists {
    fn index_mut(&mut self, manifest: ManifestId) -> &mut Vec<Edge> {
        &mut self.0[manifest.0]
    }
}

/// The generated entries of a node, in their order, with no target twice.
fn planned(
    nodes: &Nodes<'_>,
    waves: &Waves,
    turns: &Turns,
    node: NodeId,
    condition: Condition,
) -> Vec<Edge> {
    let id = nodes.id(node);
    let Some(place) = &nodes[node].place else { return Vec::new() };
    let usable = |member| nodes.can_see(node, member);
    let edge = |reason| move |to| Edge { to, written: None, reason, condition };

    let roots = waves.roots(id.kind).iter().copied().filter(|root| usable(*root));
    let mut edges = roots.map(edge(Reason::Root)).collect_vec();
    let wave_before = waves.right_before(nodes, id.kind, place, usable);
    edges.extend(wave_before.into_iter().map(edge(Reason::Wave)));
    edges.extend(turns.before(node, usable).map(edge(Reason::MaxParallel)));

    let lacks_namespace = |edge: &Edge| nodes.id(edge.to).namespace().is_none();
    if id.namespace().is_none() || !edges.iter().any(lacks_namespace) {
        return edges;
    }
    // Flux looks for such a target beside the dependent, where another entry may point too.
    for edge in &mut edges {
        edge.to = nodes.meant_by(id, &nodes.looked_up(id, edge.to)).unwrap_or(edge.to);
    }
    edges.into_iter().unique_by(|edge| edge.to).collect()
}

/// Kept entries as they stood, then the planned ones. An entry that is there already moves.
fn merge(written: &[Edge], planned: &[Edge], spec: &Spec) -> Vec<Edge> {
    if written.is_empty() {
        return planned.to_vec();
    }
    let mut list = Vec::with_capacity(planned.len());
    if spec.existing == Existing::Keep {
        let mut taken: HashSet<_> = planned.iter().map(|edge| edge.to).collect();
        list.extend(written.iter().filter(|edge| taken.insert(edge.to)));
    }
    let first_for: HashMap<_, _> = written.iter().rev().map(|edge| (edge.to, edge)).collect();
    list.extend(planned.iter().map(|edge| match first_for.get(&edge.to) {
        Some(written) => Edge {
            written: written.written,
            condition: gated(spec.gate, spec.existing, Some(written.condition)),
            ..*edge
        },
        None => *edge,
    }));
    list
}

/// `total` counts the entries of all lists so far.
fn within_limits(object: &Object, list: &[Edge], total: usize) -> Result<(), Box<Finding>> {
    let length = list.len();
    let gated = list.iter().filter(|edge| edge.condition == Condition::Install).count();
    let message = if length > MAX_LIST {
        format!("{} would depend on {length} objects, over the limit of {MAX_LIST}", object.id)
    } else if length - gated + gated * GATED_SIZE > MAX_LIST {
        let limit = MAX_LIST / GATED_SIZE;
        format!(
            "{} would depend on {length} objects, over the limit of {limit} under `gate: install`",
            object.id
        )
    } else if total > MAX_ENTRIES {
        format!("the waves would write over the limit of {MAX_ENTRIES} entries")
    } else {
        return Ok(());
    };
    let help =
        "split the widest waves into groups, or make members that nothing needs non-blocking";
    Err(Box::new(Finding::new(Code::WideWave, message, help).severity(Severity::Error).on(object)))
}
