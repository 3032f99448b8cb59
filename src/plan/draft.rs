//! A plan that later steps can still add to. Each addition goes into the lists and the model alike.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::additions::Additions;
use super::edge::gated;
use super::groups::Groups;
use super::lists::Lists;
use super::waves::Waves;
use super::{Edge, NodeId, Nodes, Plan, Reason, Waits, is_bridged, model};
use crate::config::{Config, Existing};
use crate::finding::Finding;

use crate::graph::Link;

pub(super) struct Draft<'a> {
    /// The plan so far. Its model answers what waits for what.
    pub(super) plan: Plan<'a>,
}

impl<'a> Draft<'a> {
    /// The order that the waves give within each kind.
    pub(super) fn new(
        config: &Config,
        mut nodes: Nodes<'a>,
        groups: Arc<Groups>,
        findings: &mut Vec<Finding>,
    ) -> Self {
        let written = Lists::as_written(&mut nodes);
        let waves = Waves::new(&nodes, groups);
        let lists = written.with_waves(config, &nodes, &waves).unwrap_or_else(|over_the_limit| {
            findings.push(*over_the_limit);
            written
        });
        let awaited = model::awaited(&nodes);
        let parents = model::choose_parents(&nodes, &lists, &awaited);
        let plan = Plan {
            cluster: nodes.cluster,
            model: model::build(&nodes, &lists, &parents, &awaited, Waits::Intended),
            gate: config.spec.gate,
            running: OnceLock::new(),
            bridges: HashMap::new(),
            additions: Additions::default(),
            bridged: is_bridged(config, nodes.cluster),
            nodes,
            waves,
            lists,
            parents,
            awaited,
        };
        Self { plan }
    }

    /// Makes each manifest of `from` depend on `to`, which it must not list yet.
    pub(super) fn add_entry(&mut self, from: NodeId, to: NodeId, reason: Reason) {
        let plan = &mut self.plan;
        for &manifest in &plan.nodes[from].manifests {
            // The waves may have dropped an entry for this target, which then comes back.
            let mut entries = plan.cluster[manifest].entries();
            let written = entries.find(|(_, written)| written.target == *plan.nodes.id(to));
            plan.lists[manifest].push(Edge {
                to,
                written: written.map(|(entry, _)| entry),
                reason,
                condition: gated(
                    plan.gate,
                    Existing::Replace,
                    written.map(|(_, entry)| entry.condition()),
                ),
            });
        }
        plan.model.link(from, Link::DependsOn { hand_written: false }, to);
    }

    pub(super) fn add_health_check(&mut self, kustomization: NodeId, release: NodeId) {
        self.plan.awaited.push((kustomization, release));
        self.plan.model.link(kustomization, Link::Awaits, release);
    }

    pub(super) fn finish(self) -> Plan<'a> {
        self.plan
    }
}
