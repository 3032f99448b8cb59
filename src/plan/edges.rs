//! From waves to the entries of each `dependsOn`.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::throttle::Turns;
use super::{Edge, Plan, Rule};
use crate::config::{Config, Existing};
use crate::finding::{Code, Finding, Severity};
use crate::flux::Object;

/// The API server is known to take a list of this length.
const MAX_LIST: usize = 5_000;
const MAX_ENTRIES: usize = 5_000_000;

impl Plan<'_> {
    pub(super) fn draw_edges(&mut self, config: &Config, findings: &mut Vec<Finding>) {
        let written: Vec<_> =
            self.cluster.objects.iter().map(|object| self.written_targets(object)).collect();
        let as_written = |targets: &Vec<usize>| {
            let edge = |(position, &to)| Edge {
                to: to as u32,
                written: Some(position as u32),
                rule: Rule::HandWritten,
            };
            targets.iter().enumerate().map(edge).collect_vec()
        };
        let mut lists: Vec<_> = written.iter().map(as_written).collect();
        match self.generate(config, &written, &mut lists) {
            Ok(()) => self.lists = lists,
            Err(finding) => {
                findings.push(*finding);
                self.lists = written.iter().map(as_written).collect();
            }
        }
    }

    fn written_targets(&mut self, object: &Object) -> Vec<usize> {
        let mut node_of = |target| {
            self.find(&object.id, target)
                .unwrap_or_else(|| self.nodes.insert_full(target.clone(), Default::default()).0)
        };
        object.depends_on.iter().map(|entry| node_of(&entry.target)).collect()
    }

    fn generate(
        &self,
        config: &Config,
        written: &[Vec<usize>],
        lists: &mut [Vec<Edge>],
    ) -> Result<(), Box<Finding>> {
        let turns = self.turns(config, written);
        let mut total = 0;
        for (node, object) in self.objects().filter(|(node, _)| self.nodes[*node].place.is_some()) {
            let planned = self.planned(node, &turns, |member| self.can_see(node, member));
            for &copy in &self.nodes[node].copies {
                lists[copy] = merge(&lists[copy], &planned, config.spec.existing);
                total += lists[copy].len();
                let message = match lists[copy].len() {
                    length if length > MAX_LIST => format!(
                        "{} would depend on {length} objects, over the limit of {MAX_LIST}",
                        object.id
                    ),
                    _ if total > MAX_ENTRIES => {
                        format!("the waves would write over the limit of {MAX_ENTRIES} entries")
                    }
                    _ => continue,
                };
                let help = "split the widest waves into groups, or make members that nothing needs non-blocking";
                return Err(Box::new(
                    Finding::new(Code::WideWave, message, help)
                        .severity(Severity::Error)
                        .on(object),
                ));
            }
        }
        Ok(())
    }

    /// The generated entries of a node, in their order, with no target twice.
    fn planned(
        &self,
        node: usize,
        turns: &Turns,
        usable: impl Fn(usize) -> bool + Copy,
    ) -> Vec<Edge> {
        let (id, Some(place)) = (self.id(node), &self.nodes[node].place) else { return Vec::new() };
        let roots = self
            .roots(id.kind)
            .iter()
            .filter(|root| usable(**root))
            .map(|&root| (root, Rule::Root));
        let wave =
            self.wave_before(id.kind, place, usable).into_iter().map(|member| (member, Rule::Wave));
        let turn = turns.before(node, usable).map(|member| (member, Rule::MaxParallel));
        let edges = roots
            .chain(wave)
            .chain(turn)
            .map(|(to, rule)| Edge { to: to as u32, written: None, rule })
            .collect_vec();
        if id.namespace().is_none()
            || edges.iter().all(|edge| self.id(edge.to()).namespace().is_some())
        {
            return edges;
        }
        // Flux looks for an entry without a namespace beside the dependent.
        let aimed = |edge: Edge| Edge {
            to: self.find(id, &self.target(id, edge)).map_or(edge.to, |to| to as u32),
            ..edge
        };
        edges.into_iter().map(aimed).unique_by(|edge| edge.to).collect()
    }

    /// The members that `node` would depend on if no other cluster shared its folder.
    pub(crate) fn out_of_sight(&self, node: usize) -> Vec<usize> {
        let is_shared =
            self.nodes[node].copies.iter().any(|&copy| self.cluster.objects[copy].peers.is_some());
        let (true, Some(place)) = (is_shared, &self.nodes[node].place) else { return Vec::new() };
        let kind = self.id(node).kind;
        let all = self.roots(kind).iter().copied().chain(self.wave_before(kind, place, |_| true));
        all.filter(|member| !self.can_see(node, *member)).collect()
    }
}

/// Kept entries as they stood, then the planned ones. An entry that is there already moves.
fn merge(written: &[Edge], planned: &[Edge], existing: Existing) -> Vec<Edge> {
    if written.is_empty() {
        return planned.to_vec();
    }
    let position: HashMap<_, _> =
        written.iter().rev().map(|edge| (edge.to, edge.written)).collect();
    let mut list = Vec::with_capacity(planned.len());
    if existing == Existing::Keep {
        let mut taken: HashSet<_> = planned.iter().map(|edge| edge.to).collect();
        list.extend(written.iter().filter(|edge| taken.insert(edge.to)));
    }
    list.extend(
        planned
            .iter()
            .map(|edge| Edge { written: position.get(&edge.to).copied().flatten(), ..*edge }),
    );
    list
}
