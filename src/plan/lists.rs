//! From waves to the entries of each `dependsOn`.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::edge::gated;
use super::list::{List, SharedEntries};
use super::throttle::Turns;
use super::waves::Waves;
use super::{Edge, NodeId, Nodes, Place, Reason};
use crate::config::Config;
use crate::finding::{Code, Finding, Severity};
use crate::flux::{Condition, Kind, ManifestId, Object};

/// The API server is known to take a list of this length.
const MAX_LIST: usize = 5_000;
/// With the expression of `gate: install`, an entry is as large as this many plain ones.
const GATED_SIZE: usize = 4;
const MAX_ENTRIES: usize = 5_000_000;

/// The `dependsOn` of each manifest of a cluster.
#[derive(Debug, Clone)]
pub(super) struct Lists(Vec<List>);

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
            lists.push(List::new(edges.collect(), None, Vec::new()));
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
        let mut generator = Generator {
            nodes,
            waves,
            turns: Turns::new(config, nodes, waves, self),
            condition: gated(config.spec.gate, config.spec.existing, None),
            shared: HashMap::new(),
        };
        let mut lists = self.clone();
        let mut total = 0;
        for (node, object) in nodes.objects() {
            let Some(place) = &nodes[node].place else { continue };
            let planned = generator.list(node, place);
            for &manifest in &nodes[node].manifests {
                lists[manifest] = planned.clone().merged_with(&self[manifest], &config.spec);
                total += lists[manifest].len();
                within_limits(object, &lists[manifest], total)?;
            }
        }
        Ok(lists)
    }

    /// The same lists, with each entry on its own.
    pub(super) fn spelled_out(&self) -> Self {
        let spell = |list: &List| List::new(list.iter().copied().collect(), None, Vec::new());
        Self(self.0.iter().map(spell).collect())
    }

    /// Only the entries that the manifests have.
    pub(super) fn already_written(&self) -> Self {
        let written =
            |list: &List| list.own().copied().filter(|edge| edge.written.is_some()).collect();
        Self(self.0.iter().map(|list| List::new(written(list), None, Vec::new())).collect())
    }

    pub(super) fn count(&self, counts: impl Fn(Edge) -> bool) -> usize {
        self.0.iter().map(|list| list.count(&counts)).sum()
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
    type Output = List;

    fn index(&self, manifest: ManifestId) -> &List {
        &self.0[manifest.0]
    }
}

impl IndexMut<ManifestId> for Lists {
    fn index_mut(&mut self, manifest: ManifestId) -> &mut List {
        &mut self.0[manifest.0]
    }
}

/// Makes the entries that the waves call for.
struct Generator<'a> {
    nodes: &'a Nodes<'a>,
    waves: &'a Waves,
    turns: Turns,
    condition: Condition,
    /// The entries for the wave before, where they can be shared.
    shared: HashMap<Sharers<'a>, Option<SharedEntries>>,
}

/// The kind, group and wave of objects that get the same entries, and whether they have a namespace.
type Sharers<'a> = (Kind, &'a str, i64, bool);

impl<'a> Generator<'a> {
    /// The generated entries of a node, in their order, with no target twice.
    fn list(&mut self, node: NodeId, place: &'a Place) -> List {
        let (nodes, waves, condition) = (self.nodes, self.waves, self.condition);
        let id = nodes.id(node);
        let usable = |member| nodes.can_see(node, member);
        let edge = |reason| move |to| Edge { to, written: None, reason, condition };
        let wave_before = || {
            let members = waves.right_before(nodes, id.kind, place, usable);
            members.into_iter().map(edge(Reason::Wave))
        };
        let roots = waves.roots(id.kind).iter().copied().filter(|root| usable(*root));
        let roots = roots.map(edge(Reason::Root)).collect_vec();
        let turn = Vec::from_iter(self.turns.before(node, usable).map(edge(Reason::MaxParallel)));

        // Flux looks for a target without a namespace beside the dependent, so its entry is not shared.
        let has_namespace = id.namespace().is_some();
        let is_aimed = |edge: &Edge| !has_namespace || nodes.id(edge.to).namespace().is_some();
        if !nodes.is_in_shared_folder(node) && roots.iter().chain(&turn).all(is_aimed) {
            let shared = self
                .shared
                .entry((id.kind, &place.group, place.wave, has_namespace))
                .or_insert_with(|| {
                    let entries: IndexMap<_, _> =
                        wave_before().map(|edge| (edge.to, edge)).collect();
                    (!entries.is_empty() && entries.values().all(is_aimed))
                        .then(|| Arc::new(entries))
                });
            if shared.is_some() {
                return List::new(roots, shared.clone(), turn);
            }
        }
        let mut edges = roots.into_iter().chain(wave_before()).chain(turn).collect_vec();
        if !edges.iter().all(is_aimed) {
            for edge in &mut edges {
                edge.to = nodes.meant_by(id, &nodes.looked_up(id, edge.to)).unwrap_or(edge.to);
            }
            edges = edges.into_iter().unique_by(|edge| edge.to).collect();
        }
        List::new(edges, None, Vec::new())
    }
}

/// `total` counts the entries of all lists so far.
fn within_limits(object: &Object, list: &List, total: usize) -> Result<(), Box<Finding>> {
    let length = list.len();
    let gated = list.count(|edge| edge.condition == Condition::Install);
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
