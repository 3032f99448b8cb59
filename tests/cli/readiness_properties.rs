//! `cycle`, `deadlock` and the count of what a failure blocks, against the simulated controllers.

use proptest::prelude::*;

use crate::support::simulation::{Object, Stage, simulate};
use crate::support::{kustomization, release, seeded};
use crate::{applied_by, configured};

/// The first five objects are Kustomizations, the rest releases.
const KUSTOMIZATIONS: usize = 5;
const OBJECTS: usize = 8;

fn object(own: usize) -> impl Strategy<Value = Object> {
    let is_kustomization = own < KUSTOMIZATIONS;
    let same_kind = if is_kustomization { 0..KUSTOMIZATIONS } else { KUSTOMIZATIONS..OBJECTS };
    let parts = (
        prop::collection::btree_set(0..KUSTOMIZATIONS, 0..3),
        prop::option::weighted(0.3, same_kind),
        any::<bool>(),
        prop::option::weighted(0.2, 0..OBJECTS),
    );
    parts.prop_map(move |(parents, dependency, wait, check)| Object {
        parents: parents.into_iter().filter(|parent| *parent < own).collect(),
        depends_on: dependency.into_iter().collect(),
        wait: wait && is_kustomization,
        health_checks: check.into_iter().filter(|_| is_kustomization).collect(),
        is_release: !is_kustomization,
        ..Object::default()
    })
}

fn manifests(own: usize, object: &Object) -> String {
    let check = |target: &usize| {
        let (group, kind) = if *target < KUSTOMIZATIONS {
            ("kustomize", "Kustomization")
        } else {
            ("helm", "HelmRelease")
        };
        format!(
            "{{apiVersion: {group}.toolkit.fluxcd.io/v1, kind: {kind}, namespace: flux-system, name: o{target}}}"
        )
    };
    let depends_on: String =
        object.depends_on.iter().map(|target| format!("{{name: o{target}}}")).collect();
    let checks: String = object.health_checks.iter().map(check).collect();
    let spec =
        format!("dependsOn: [{depends_on}], wait: {}, healthChecks: [{checks}]", object.wait);
    let manifest = if own < KUSTOMIZATIONS {
        kustomization(&format!("o{own}"), None, ".", &spec)
    } else {
        release(&format!("flux-system/o{own}"), None, &spec)
    };
    if object.parents.is_empty() {
        return manifest;
    }
    object.parents.iter().map(|parent| applied_by(&format!("o{parent}"), &manifest)).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn check_passes_exactly_when_everything_turns_ready(objects in (0..OBJECTS).map(object).collect::<Vec<_>>()) {
        let stream: String = objects.iter().enumerate().map(|(own, object)| manifests(own, object)).collect();
        let pending = |broken| simulate(&objects, broken).into_iter().filter(|stage| *stage != Stage::Ready).count();
        let run = configured("check - --format json", "", &stream);
        let is_stuck = run.findings().iter().any(|finding| finding == "error cycle" || finding == "error deadlock");
        prop_assert_eq!((is_stuck, run.code), (pending(None) > 0, i32::from(pending(None) > 0)));

        if !is_stuck && objects.iter().all(|object| object.parents.len() < 2) {
            for planned in configured("plan - --format json", "", &stream).json()["objects"].as_array().unwrap() {
                let own = planned["name"].as_str().unwrap()[1..].parse().unwrap();
                prop_assert_eq!(&planned["blocks"], pending(Some(own)) - 1);
            }
        }
    }
}
