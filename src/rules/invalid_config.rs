//! Groups whose `after` cannot be followed. A config that cannot be read at all is refused in
//! `config/`, and a cluster that is no folder in `workspace/selection.rs`.

use std::collections::BTreeSet;

use super::prelude::*;
use crate::config::{DEFAULT_GROUP, Group, Spec, invalid};
use crate::order::Groups;

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let groups = &evidence.config.spec.groups;
    let finding = |names: &Vec<String>| {
        let first = groups.iter().filter(|group| group.name == names[0]);
        let link = first.flat_map(Group::after_with_sites).find(|(after, _)| names.contains(after));
        let fault = format!("`after` goes in a loop through {}", names.join(", "));
        invalid(fault, "remove one `after`", &link.map(|(_, site)| site).unwrap_or_default())
    };
    let loops = Groups::new(evidence.config).loops;
    loops.iter().map(finding).chain(unknown_groups(evidence)).collect()
}

/// Names in `after` that neither the config nor any object gives to a group.
fn unknown_groups(evidence: &Evidence<'_>) -> Vec<Finding> {
    let Spec { groups, waves, .. } = &evidence.config.spec;
    let mut known = BTreeSet::from([DEFAULT_GROUP]);
    known.extend(groups.iter().map(|group| &*group.name));
    known.extend(waves.iter().filter_map(|wave| wave.group.as_deref()));
    let nodes = evidence.orders().flat_map(|order| order.nodes.iter());
    known.extend(nodes.filter_map(|(_, node)| Some(&*node.place.as_ref()?.group)));
    let links = groups.iter().flat_map(Group::after_with_sites);
    let unknown = links.filter(|(name, _)| !known.contains(name.as_str()));
    let finding = |(name, site): (&String, Site)| {
        let help =
            did_you_mean(name, &known) + " If it has no members here, declare it under `groups`";
        invalid(format!("`after` names the unknown group `{name}`"), help, &site)
    };
    unknown.unique_by(|(name, _)| *name).take(20).map(finding).collect()
}
