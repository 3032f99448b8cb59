//! Groups whose `after` cannot be followed. A config that cannot be read at all is refused in
//! `config/`, and a cluster that is no folder in `workspace/selection.rs`.

use std::collections::HashSet;

use super::prelude::*;
use crate::config::{DEFAULT_GROUP, Group};
use crate::order::Groups;

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let groups = &evidence.config.spec.groups;
    let circle = |names: &Vec<String>| {
        let message =
            format!("the config is invalid: `after` goes in a circle through {}", names.join(", "));
        let first = groups.iter().filter(|group| group.name == names[0]);
        let link = first.flat_map(Group::after_with_sites).find(|(after, _)| names.contains(after));
        let site = link.map(|(_, site)| site).unwrap_or_default();
        Finding::new(Code::InvalidConfig, message, "remove one `after`").at(&site)
    };
    Groups::new(evidence.config)
        .circles
        .iter()
        .map(circle)
        .chain(unknown_groups(evidence))
        .collect()
}

/// Names in `after` that neither the config nor any object gives to a group.
fn unknown_groups(evidence: &Evidence<'_>) -> Vec<Finding> {
    let spec = &evidence.config.spec;
    if spec.groups.is_empty() {
        return Vec::new();
    }
    let declared = spec
        .groups
        .iter()
        .map(|group| &*group.name)
        .chain(spec.waves.iter().filter_map(|wave| wave.group.as_deref()));
    let used = evidence
        .orders()
        .flat_map(|order| order.nodes.iter())
        .filter_map(|(_, node)| Some(&*node.place.as_ref()?.group));
    let known: HashSet<_> = declared.chain(used).chain([DEFAULT_GROUP]).collect();
    let unknown = spec
        .groups
        .iter()
        .flat_map(Group::after_with_sites)
        .filter(|(name, _)| !known.contains(name.as_str()));
    let finding = |(name, site): (&String, Site)| {
        let help = format!(
            "{} If it has no members here, declare it under `groups`",
            did_you_mean(name, known.iter().sorted())
        );
        Finding::new(
            Code::InvalidConfig,
            format!("the config is invalid: `after` names the unknown group `{name}`"),
            help,
        )
        .at(&site)
    };
    unknown.unique_by(|(name, _)| *name).take(20).map(finding).collect()
}
