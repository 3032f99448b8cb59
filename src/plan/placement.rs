//! Giving each object its group and its wave.

use std::collections::HashSet;
use std::fmt::Display;

use itertools::Itertools;

use super::members::Members;
use super::{Nodes, Place};
use crate::config::{Config, DEFAULT_GROUP, GroupBy};
use crate::finding::{Code, Finding, Site};
use crate::flux::{Cluster, Id, Kind, Object};

/// All that annotations and the config say about one object.
#[derive(Default)]
struct Claims<'a> {
    waves: Vec<(i64, Site)>,
    groups: Vec<(&'a str, Site)>,
    non_blocking: bool,
}

pub(super) fn place<'a>(
    config: &Config,
    cluster: &'a Cluster,
    found: &mut HashSet<Id>,
    findings: &mut Vec<Finding>,
) -> Nodes<'a> {
    let mut nodes = Nodes::new(cluster);
    let members = Members::new(config, &nodes);
    for root in &config.spec.roots {
        if let Some(node) = members.find(root, &mut nodes, found, findings) {
            nodes[node].root = true;
        }
    }
    let mut listed = Vec::new();
    for wave in &config.spec.waves {
        for (selectors, non_blocking) in [(&wave.members, false), (&wave.non_blocking, true)] {
            for selector in selectors {
                let node = members.find(selector, &mut nodes, found, findings);
                listed.extend(node.map(|node| (node, (wave, non_blocking, selector.site.clone()))));
            }
        }
    }
    let listed = listed.into_iter().into_group_map();

    let kustomizations =
        cluster.objects.iter().filter(|object| object.id.kind == Kind::Kustomization);
    let appliers: HashSet<_> = kustomizations.filter_map(|object| object.parent.as_ref()).collect();
    for node in nodes.all() {
        if nodes[node].root {
            continue;
        }
        let id = nodes.id(node);
        let mut claims = Claims::default();
        for marks in nodes.manifests(node).map(|object| &object.marks) {
            claims.waves.extend(marks.waves.iter().cloned());
            claims
                .groups
                .extend(marks.group.iter().map(|(group, site)| (group.as_str(), site.clone())));
            claims.non_blocking |= marks.non_blocking;
        }
        for (wave, non_blocking, site) in listed.get(&node).into_iter().flatten() {
            claims.waves.push((wave.wave, site.clone()));
            claims.groups.extend(wave.group.as_deref().map(|group| (group, site.clone())));
            claims.non_blocking |= non_blocking;
        }

        let object = nodes.object(node);
        let conflicts = [
            conflict("wave", &claims.waves, id, object),
            conflict("group", &claims.groups, id, object),
        ];
        findings.extend(conflicts.into_iter().flatten());
        // In a wave, these could wait for what they have yet to apply.
        let applies_others =
            id.kind == Kind::Kustomization && (&*id.name == "flux-system" || appliers.contains(id));
        let wave = claims
            .waves
            .first()
            .map(|(wave, _)| *wave)
            .or(config.spec.default_wave.filter(|_| !applies_others));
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
    nodes
}

fn conflict<T: PartialEq + Display>(
    what: &str,
    claims: &[(T, Site)],
    id: &Id,
    object: Option<&Object>,
) -> Option<Finding> {
    let (first, first_site) = claims.first()?;
    let (other, site) = claims.iter().find(|(claim, _)| claim != first)?;
    let place = first_site
        .describe()
        .map(|place| format!("\n{what} {first} is set at {place}"))
        .unwrap_or_default();
    let message = format!("{id} is given both {what} {first} and {what} {other}{place}");
    let finding =
        Finding::new(Code::ConflictingWave, message, "keep one of the two, or make them agree");
    Some(object.into_iter().fold(finding, Finding::on).at(site))
}
