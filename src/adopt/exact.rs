//! Waves and groups that give some dependencies, and not one more.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;

use super::Places;
use super::parts::unused_name;
use crate::config::Group;
use crate::flux::Id;
use crate::plan::Place;

/// A dependent and its target.
pub(super) type Pair<'a> = (&'a Id, &'a Id);

type Ids<'a> = BTreeSet<&'a Id>;

/// `pairs` must have no cycle. No group gets a name that is `taken`.
pub(super) fn waves(
    pairs: &BTreeSet<Pair<'_>>,
    mut taken: HashSet<String>,
) -> (Places, Vec<Group>) {
    let graph = DiGraphMap::<_, ()>::from_edges(pairs);
    let targets = |id| graph.neighbors(id).collect::<Ids<'_>>();
    let dependents = |id| graph.neighbors_directed(id, petgraph::Incoming).collect::<Ids<'_>>();

    // Objects with the same targets wait alike. Those among them with the same dependents can be
    // waited for as one wave.
    let mut alike = BTreeMap::<Ids<'_>, BTreeMap<Ids<'_>, Vec<&Id>>>::new();
    for id in graph.nodes().sorted() {
        alike.entry(targets(id)).or_default().entry(dependents(id)).or_default().push(id);
    }
    let dependents_first = toposort(&graph, None).expect("the pairs have no cycle");
    let in_order = dependents_first.into_iter().rev().map(targets).unique();

    let (mut places, mut groups) = (Places::new(), Vec::new());
    for targets in in_order {
        let mut waves = alike.remove(&targets).unwrap_or_default();
        let leaves = waves.remove(&Ids::new()).unwrap_or_default();
        let after = targets.iter().map(|target| places[*target].clone());
        let after = after.unique_by(|place| place.group.clone()).collect_vec();
        let mut new_group = |hub: String| {
            let name = unused_name(&[hub], &mut taken);
            let after = after.iter().map(|place| place.group.to_string()).sorted().collect_vec();
            if !after.is_empty() {
                groups.push(Group { name: name.clone(), after, after_sites: Vec::new() });
            }
            Place { group: name.into(), wave: 0, blocking: true }
        };
        let next_wave = after.iter().exactly_one().ok();
        let next_wave = next_wave.map(|place| Place { wave: place.wave + 1, ..place.clone() });

        // `after` waits for the last blocking wave of a group, so that must stay the last one for
        // any other dependent.
        let members = waves.values().flatten().chain(&leaves).count();
        let can_go_on =
            waves.len() == 1 && targets.first().is_some_and(|it| dependents(it).len() == members);
        let mut place_of_leaves = next_wave.clone();
        for members in waves.into_values() {
            let place = next_wave.clone().filter(|_| can_go_on);
            let place = place.unwrap_or_else(|| new_group(members[0].name.to_string()));
            places.extend(members.into_iter().map(|id| (id.clone(), place.clone())));
            place_of_leaves.get_or_insert(place);
        }
        if !leaves.is_empty() {
            let place = place_of_leaves.unwrap_or_else(|| new_group(name_for(&leaves, &after)));
            let place = Place { blocking: false, ..place };
            places.extend(leaves.into_iter().map(|id| (id.clone(), place.clone())));
        }
    }
    groups.sort_by(|one, other| one.name.cmp(&other.name));
    (places, groups)
}

fn name_for(members: &[&Id], after: &[Place]) -> String {
    match (members, after) {
        ([_, _, ..], [one, other]) => format!("after-{}-and-{}", one.group, other.group),
        _ => members[0].name.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_set;
    use proptest::strategy::{Strategy, ValueTree};
    use proptest::test_runner::TestRunner;

    use super::*;
    use crate::adopt::Adoption;
    use crate::config::Config;
    use crate::flux::{self, Kind};
    use crate::plan::plan;

    #[test]
    fn the_waves_generate_exactly_the_pairs() {
        let ids =
            (0..9).map(|it| Id::new(Kind::HelmRelease, "web", &format!("r{it}"))).collect_vec();
        let manifest = |id: &Id| {
            format!(
                "--- {{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{namespace: web, name: {}}}}}\n",
                id.name
            )
        };
        let source = krm_fn::Source::new("input", ids.iter().map(manifest).join(""));
        let stream = krm_fn::Stream::parse(source, &flux::fields()).unwrap();
        let clusters = [flux::read_stream(&stream, &[], &mut Vec::new()).unwrap().0];

        let mut runner = TestRunner::deterministic();
        for _ in 0..500 {
            let drawn = btree_set((0..9usize, 0..9usize), 0..20).new_tree(&mut runner).unwrap();
            let downwards = drawn.current().into_iter().filter(|(from, to)| from > to);
            let pairs: BTreeSet<_> = downwards.map(|(from, to)| (&ids[from], &ids[to])).collect();
            let (places, groups) = waves(&pairs, HashSet::new());
            let mut adoption = Adoption { places, ..Adoption::new(&Config::default()) };
            adoption.base.spec.groups = groups;

            let plan = &plan(&adoption.config(|_| true), &clusters, &mut Vec::new())[0];
            let generated =
                plan.all_edges().map(|(_, object, edge)| (&object.id, plan.id(edge.to)));
            assert_eq!(generated.collect::<BTreeSet<_>>(), pairs);
        }
    }
}
