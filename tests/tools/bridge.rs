//! `crossKind: bridge`, under `flux build` and against the simulated controllers.

use proptest::prelude::*;

use crate::flux::{example, locked_edges};
use crate::support::simulation::{Object, Stage, simulate};
use crate::support::{Folder, kustomization, planned_edges, release, seeded};

#[test]
fn the_example_is_bridged_both_ways() {
    assert_eq!(locked_edges(&example("bridge"), ""), "app<operator apps<config config<operators");
}

#[test]
fn a_stand_in_keeps_its_own_entries() {
    let folder = example("bridge");
    folder.replace(
        "cluster/sync.yaml",
        "path: ./apps\n",
        "path: ./apps\n  dependsOn: [{name: operators}]\n",
    );
    assert_eq!(locked_edges(&folder, ""), "app<operator apps<operators,config config<operators");
}

#[test]
fn a_parent_that_does_not_wait_is_no_bridge() {
    let folder = example("bridge");
    folder.replace("cluster/sync.yaml", "  wait: true\n", "");
    folder
        .run("syncwaves check")
        .succeeds("flux-system/operators does not wait for the releases")
        .succeeds("set `wait: true`");
    assert_eq!(locked_edges(&folder, ""), "app<operator apps<config");
}

const KUSTOMIZATIONS: usize = 5;
const OBJECTS: usize = 9;

fn name(object: usize) -> String {
    format!(
        "{} flux-system/o{object}",
        if object < KUSTOMIZATIONS { "Kustomization" } else { "HelmRelease" }
    )
}

/// Its parent, its wave and its `wait`.
fn object(own: usize) -> impl Strategy<Value = (Option<usize>, Option<i64>, bool)> {
    let is_release = own >= KUSTOMIZATIONS;
    let parent = prop::option::weighted(if is_release { 0.9 } else { 0.4 }, 0..KUSTOMIZATIONS)
        .prop_map(move |parent| parent.filter(|parent| *parent < own));
    (
        parent,
        prop::option::weighted(if is_release { 0.7 } else { 0.4 }, 0..3i64),
        prop::bool::weighted(0.6),
    )
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn nothing_starts_early_unless_a_finding_names_the_pair(objects in (0..OBJECTS).map(object).collect::<Vec<_>>()) {
        let folder = Folder::new();
        for (own, &(parent, wave, wait)) in objects.iter().enumerate() {
            let manifest = match own < KUSTOMIZATIONS {
                true => kustomization(&format!("o{own}"), wave, &format!("o{own}"), &format!("wait: {wait}")),
                false => release(&format!("flux-system/o{own}"), wave, ""),
            };
            folder.write(&format!("o{own}/.keep"), "");
            folder.write(&format!("{}/{own}.yaml", parent.map_or("cluster".into(), |parent| format!("o{parent}"))), manifest);
        }
        let is_stuck_without_bridges = folder.run("syncwaves check cluster").code != 0;
        folder.write("syncwaves.yaml", "spec: {crossKind: bridge}");
        folder.run("syncwaves lock --create cluster");
        let check = folder.run("syncwaves check cluster");
        prop_assert_eq!(check.code != 0, is_stuck_without_bridges);

        let lists = planned_edges(&folder.run("syncwaves plan cluster --format json").ok());
        let simulated = |(own, &(parent, _, wait)): (usize, &(Option<usize>, _, bool))| Object {
            parents: parent.into_iter().collect(),
            depends_on: lists[&name(own).replace(' ', "/")].iter().map(|target| target["flux-system/o".len()..].parse().unwrap()).collect(),
            wait: wait && own < KUSTOMIZATIONS,
            ..Object::default()
        };
        let cluster: Vec<_> = objects.iter().enumerate().map(simulated).collect();
        prop_assert_eq!(simulate(&cluster, None).iter().all(|stage| *stage == Stage::Ready), check.code == 0);
        for earlier in (0..OBJECTS).filter(|earlier| check.code == 0 && objects[*earlier].1.is_some()) {
            let stages = simulate(&cluster, Some(earlier));
            for later in (0..OBJECTS).filter(|later| objects[*later].1 > objects[earlier].1) {
                let is_named = check.stdout.contains(&format!("{} does not wait for {}", name(later), name(earlier)));
                prop_assert_eq!(stages[later] >= Stage::Started, is_named, "{} and {}", later, earlier);
            }
        }
    }
}
