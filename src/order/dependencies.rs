//! From waves to the dependencies of each `dependsOn`.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::graph::NodeId;
use super::list::{DependencyList, SharedDependencies};
use super::nodes::{Nodes, Place};
use super::throttle::Turns;
use super::wait::{Wait, gated};
use super::waves::Waves;
use crate::config::{Config, Existing};
use crate::model::{Condition, Field, Forbidden, Kind, ManifestId, Object, Reason};

/// The API server is known to take a list of this length.
const MAX_LIST: usize = 5_000;
/// With the expression of `gate: install`, a dependency is as large as this many plain ones.
const GATED_SIZE: usize = 4;
const MAX_DEPENDENCIES: usize = 5_000_000;

/// A limit that the waves would pass, with its value.
#[derive(Debug, Clone, Copy)]
pub(crate) enum OverLimit {
    OneList(usize),
    OneGatedList(usize),
    AllLists(usize),
}

/// The `dependsOn` of each manifest of a cluster.
#[derive(Debug, Clone)]
pub(super) struct DependencyLists(Vec<DependencyList>);

impl DependencyLists {
    /// The lists as the manifests have them. A target that is no node yet becomes one.
    pub(super) fn as_written(nodes: &mut Nodes<'_>) -> Self {
        let mut lists = Vec::with_capacity(nodes.cluster.objects.len());
        for object in &nodes.cluster.objects {
            let waits = object.dependencies().map(|(dependency, written)| {
                let known = nodes.meant_by(&object.id, &written.target);
                let to = known.unwrap_or_else(|| nodes.name(written.target.clone()));
                nodes[to].assumed |= written.is_of_a_third_kind;
                Wait {
                    field: Field::DependsOn,
                    to,
                    written: Some(dependency),
                    reason: written
                        .mark
                        .as_ref()
                        .map_or(Reason::HandWritten, |mark| mark.reason.clone()),
                    condition: written.condition(),
                }
            });
            lists.push(DependencyList::new(waits.collect(), None, Vec::new()));
        }
        Self(lists)
    }

    /// These lists with the dependencies of the waves, or the node that passes a limit and its length.
    pub(super) fn with_waves(
        &self,
        config: &Config,
        nodes: &Nodes<'_>,
        waves: &Waves,
    ) -> Result<Self, (NodeId, usize, OverLimit)> {
        let mut generator = Generator {
            nodes,
            waves,
            turns: Turns::new(
                config,
                nodes,
                waves,
                self.all(nodes).map(|(node, _, wait)| (node, wait.to)),
            ),
            shared: HashMap::new(),
        };
        let mut lists = self.clone();
        let mut total = 0;
        for (node, first) in nodes.objects().filter(|(_, object)| object.made_by.is_none()) {
            let Some(place) = &nodes[node].place else { continue };
            let planned = generator.list(node, place, gated(config, first, &Reason::Wave, None));
            for &manifest in &nodes[node].manifests {
                let (object, written) = (&nodes.cluster[manifest], &self[manifest]);
                let stays = |wait: &Wait| {
                    config.existing() == Existing::Keep
                        || matches!(object.limits.forbidden, Forbidden::All)
                        || wait.reason.is_ours()
                };
                lists[manifest] = if config.keeps_written_in_place() {
                    planned.added_to(written, stays)
                } else {
                    planned.clone().merged_with(written, config, object, stays)
                };
                total += lists[manifest].len();
                within_limits(&lists[manifest], total)
                    .map_err(|limit| (node, lists[manifest].len(), limit))?;
            }
        }
        Ok(lists)
    }

    /// The same lists, with each dependency on its own.
    pub(super) fn spelled_out(&self) -> Self {
        let spell = |list: &DependencyList| {
            DependencyList::new(list.iter().cloned().collect(), None, Vec::new())
        };
        Self(self.0.iter().map(spell).collect())
    }

    /// Only the dependencies that the manifests have.
    pub(super) fn already_written(&self) -> Self {
        let written = |list: &DependencyList| {
            list.own().filter(|wait| wait.written.is_some()).cloned().collect()
        };
        Self(
            self.0
                .iter()
                .map(|list| DependencyList::new(written(list), None, Vec::new()))
                .collect(),
        )
    }

    pub(super) fn count(&self, counts: impl Fn(&Wait) -> bool) -> usize {
        self.0.iter().map(|list| list.count(&counts)).sum()
    }

    pub(super) fn of_node<'a>(
        &self,
        nodes: &Nodes<'a>,
        node: NodeId,
    ) -> impl Iterator<Item = (&'a Object, &Wait)> {
        nodes[node].manifests.iter().flat_map(move |&manifest| {
            let object = &nodes.cluster[manifest];
            self[manifest].iter().map(move |wait| (object, wait))
        })
    }

    pub(super) fn all<'a>(
        &self,
        nodes: &Nodes<'a>,
    ) -> impl Iterator<Item = (NodeId, &'a Object, &Wait)> {
        nodes.all().flat_map(move |node| {
            self.of_node(nodes, node).map(move |(object, wait)| (node, object, wait))
        })
    }
}

impl Index<ManifestId> for DependencyLists {
    type Output = DependencyList;

    fn index(&self, manifest: ManifestId) -> &DependencyList {
        &self.0[manifest.0]
    }
}

impl IndexMut<ManifestId> for DependencyLists {
    fn index_mut(&mut self, manifest: ManifestId) -> &mut DependencyList {
        &mut self.0[manifest.0]
    }
}

/// Makes the dependencies that the waves call for.
struct Generator<'a> {
    nodes: &'a Nodes<'a>,
    waves: &'a Waves,
    turns: Turns,
    /// The dependencies for the wave before, where they can be shared.
    shared: HashMap<Sharers<'a>, Option<SharedDependencies>>,
}

/// What objects with the same dependencies have in common: their kind, group, wave and gate, and
/// whether they have a namespace.
type Sharers<'a> = (Kind, &'a str, i64, Condition, bool);

impl<'a> Generator<'a> {
    /// The generated dependencies of a node, in their order, with no target twice.
    fn list(&mut self, node: NodeId, place: &'a Place, condition: Condition) -> DependencyList {
        let (nodes, waves) = (self.nodes, self.waves);
        let id = nodes.id(node);
        let usable = |member| !nodes.is_forbidden(node, member);
        let wait = |reason: Reason| {
            move |to| Wait { condition, ..Wait::new(Field::DependsOn, to, reason.clone()) }
        };
        let wave_before = || {
            let members = waves.right_before(nodes, id.kind, place, usable);
            members.into_iter().map(wait(Reason::Wave))
        };
        let roots = waves.roots(id.kind).iter().copied().filter(|root| usable(*root));
        let roots = roots.map(wait(Reason::Root)).collect_vec();
        let turn = Vec::from_iter(self.turns.before(node, usable).map(wait(Reason::MaxParallel)));

        // Flux looks for a target without a namespace beside the dependent, so its dependency is not shared.
        let has_namespace = id.namespace().is_some();
        let is_aimed = |wait: &Wait| !has_namespace || nodes.id(wait.to).namespace().is_some();
        if nodes.can_name_all(node) && roots.iter().chain(&turn).all(is_aimed) {
            let shared = self
                .shared
                .entry((id.kind, &place.group, place.wave, condition, has_namespace))
                .or_insert_with(|| {
                    let dependencies: IndexMap<_, _> =
                        wave_before().map(|wait| (wait.to, wait)).collect();
                    (!dependencies.is_empty() && dependencies.values().all(is_aimed))
                        .then(|| Arc::new(dependencies))
                });
            if shared.is_some() {
                return DependencyList::new(roots, shared.clone(), turn);
            }
        }
        let mut waits = roots.into_iter().chain(wave_before()).chain(turn).collect_vec();
        if !waits.iter().all(is_aimed) {
            for wait in &mut waits {
                wait.to = nodes.meant_by(id, &nodes.looked_up(id, wait.to)).unwrap_or(wait.to);
            }
            waits = waits
                .into_iter()
                .unique_by(|wait| wait.to)
                .filter(|wait| usable(wait.to))
                .collect();
        }
        DependencyList::new(waits, None, Vec::new())
    }
}

/// `total` counts the dependencies of all lists so far.
fn within_limits(list: &DependencyList, total: usize) -> Result<(), OverLimit> {
    let length = list.len();
    let gated = list.count(|wait| wait.condition == Condition::Install);
    if length > MAX_LIST {
        Err(OverLimit::OneList(MAX_LIST))
    } else if length - gated + gated * GATED_SIZE > MAX_LIST {
        Err(OverLimit::OneGatedList(MAX_LIST / GATED_SIZE))
    } else if total > MAX_DEPENDENCIES {
        Err(OverLimit::AllLists(MAX_DEPENDENCIES))
    } else {
        Ok(())
    }
}
