//! Groups whose one wave is ordered against nothing.

use std::collections::{BTreeMap, HashSet};

use super::prelude::*;
use crate::finding::Subject;

/// How many of them are compared with every other name, in search of a misspelling.
const MAX_COMPARED: usize = 20;

/// Nothing is reported if all waves have one number, or for a group that the config names.
pub(super) fn check(order: &Order<'_>) -> Option<Finding> {
    let spec = &order.config.spec;
    let mut groups = BTreeMap::<&str, Vec<(i64, &Object)>>::new();
    let mut meant: HashSet<&str> = HashSet::new();
    for (node, object) in order.objects() {
        let Some(place) = &order.nodes[node].place else { continue };
        groups.entry(&place.group).or_default().push((place.wave, object));
        let is_ordered =
            order.dependencies(node).any(|(_, wait)| wait.reason == Reason::MaxParallel);
        if is_ordered || object.ignores(Code::LoneWave) {
            meant.insert(&place.group);
        }
    }
    if groups.values().flatten().map(|(wave, _)| wave).all_equal() {
        return None;
    }
    meant.extend(spec.waves.iter().filter_map(|wave| wave.group.as_deref()));
    for group in &spec.groups {
        meant.extend(group.after.iter().chain([&group.name]).map(String::as_str));
    }

    let is_lone = |members: &[(i64, &Object)]| {
        members.iter().map(|(wave, _)| wave).all_equal() && Some(members[0].0) != spec.default_wave
    };
    let lone = groups.iter().filter(|(name, members)| !meant.contains(*name) && is_lone(members));
    let lone = lone.map(|(name, members)| (*name, members[0])).collect_vec();
    let misspelt = lone.iter().take(MAX_COMPARED).find_map(|lone| {
        let is_near = |other: &&&str| lone.0.len() > 4 && strsim::osa_distance(lone.0, other) == 1;
        Some((lone, groups.keys().find(is_near)?))
    });
    let &(name, (wave, object)) = misspelt.map(|(lone, _)| lone).or(lone.first())?;

    let mut message = format!(
        "wave {wave} of {} orders nothing, since group `{name}` has no other wave",
        object.id
    );
    let others = some_of(lone.iter().map(|(other, _)| other).filter(|other| **other != name));
    if !others.is_empty() {
        message += &format!("\nother groups with a single wave: {others}");
    }
    let help = match misspelt {
        Some((_, near)) => format!("did you mean `{near}`? If not, declare the group under `groups`"),
        None => "waves count only within a group: put the objects in one, or list the group under `groups`, with what it comes `after`".into(),
    };
    Some(
        Finding::new(Code::LoneWave, message, help)
            .on(object)
            .involving(lone.iter().map(|(_, (_, object))| &object.id))
            .made_of(lone.iter().map(|(name, _)| name)),
    )
}
