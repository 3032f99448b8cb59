//! Giving each object its group and its wave.

use std::collections::HashSet;
use std::fmt::Display;

use itertools::Itertools;

use super::graph::NodeId;
use super::members::Members;
use super::nodes::{Nodes, Place};
use crate::config::{Config, DEFAULT_GROUP, GroupBy};
use crate::model::{Kind, Site};

/// All that annotations and the config say about one object.
#[derive(Default)]
struct Claims<'a> {
    waves: Vec<(i64, Site)>,
    groups: Vec<(&'a str, Site)>,
    non_blocking: bool,
}

/// An object that is given two waves or two groups. It gets the first.
#[derive(Debug)]
pub(crate) struct Conflict {
    pub(crate) node: NodeId,
    /// `wave` or `group`.
    pub(crate) what: &'static str,
    pub(crate) values: [(String, Site); 2],
}

pub(super) fn place<'a>(
    config: &'a Config,
    nodes: &mut Nodes<'_>,
    members: &mut Members<'a>,
) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    for root in &config.spec.roots {
        if let Some(node) = members.find(root, nodes) {
            nodes[node].root = true;
        }
    }
    let mut listed = Vec::new();
    for wave in &config.spec.waves {
        for (selectors, non_blocking) in [(&wave.members, false), (&wave.non_blocking, true)] {
            for selector in selectors {
                let node = members.find(selector, nodes);
                listed.extend(node.map(|node| (node, (wave, non_blocking, selector.site.clone()))));
            }
        }
    }
    let listed = listed.into_iter().into_group_map();

    let kustomizations =
        nodes.cluster.objects.iter().filter(|object| object.id.kind == Kind::Kustomization);
    let appliers: HashSet<_> = kustomizations.filter_map(|object| object.parent.as_ref()).collect();
    for node in nodes.all() {
        if nodes[node].root {
            continue;
        }
        let id = nodes.id(node);
        let mut claims = Claims::default();
        for annotations in nodes.manifests(node).map(|object| &object.annotations) {
            claims.waves.extend(annotations.waves.iter().cloned());
            claims.groups.extend(
                annotations.group.iter().map(|(group, site)| (group.as_str(), site.clone())),
            );
            claims.non_blocking |= annotations.non_blocking;
        }
        for (wave, non_blocking, site) in listed.get(&node).into_iter().flatten() {
            claims.waves.push((wave.wave, site.clone()));
            claims.groups.extend(wave.group.as_deref().map(|group| (group, site.clone())));
            claims.non_blocking |= non_blocking;
        }

        conflicts.extend(conflict(node, "wave", &claims.waves));
        conflicts.extend(conflict(node, "group", &claims.groups));
        // In a wave, these could wait for what they have yet to apply.
        let applies_others =
            id.kind == Kind::Kustomization && (&*id.name == "flux-system" || appliers.contains(id));
        let is_made = nodes.manifests(node).any(|object| object.made_by.is_some());
        let wave = claims
            .waves
            .first()
            .map(|(wave, _)| *wave)
            .or(config.spec.default_wave.filter(|_| !applies_others && !is_made));
        let by_namespace =
            id.namespace().filter(|_| config.spec.group_by == Some(GroupBy::Namespace));
        let group = claims
            .groups
            .first()
            .map(|(group, _)| *group)
            .or(by_namespace)
            .unwrap_or(DEFAULT_GROUP);
        nodes[node].place =
            wave.map(|wave| Place { group: group.into(), wave, blocking: !claims.non_blocking });
    }
    conflicts
}

fn conflict<T: PartialEq + Display>(
    node: NodeId,
    what: &'static str,
    claims: &[(T, Site)],
) -> Option<Conflict> {
    let first = claims.first()?;
    let other = claims.iter().find(|(value, _)| *value != first.0)?;
    let values = [first, other].map(|(value, site)| (value.to_string(), site.clone()));
    Some(Conflict { node, what, values })
}
