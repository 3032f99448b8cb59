//! `cycle`, `deadlock`, `suspended` and the count of what a failure blocks, against the simulated controllers.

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
        prop::option::weighted(0.3, same_kind.clone()),
        prop::option::weighted(0.15, same_kind),
        prop::bool::weighted(0.08),
        any::<bool>(),
        prop::option::weighted(0.2, 0..OBJECTS),
    );
    parts.prop_map(move |(parents, dependency, by_expression, suspended, wait, check)| Object {
        parents: parents.into_iter().filter(|parent| *parent < own).collect(),
        depends_on: dependency.into_iter().collect(),
        wait: wait && is_kustomization,
        health_checks: check.into_iter().filter(|_| is_kustomization).collect(),
        is_release: !is_kustomization,
        depends_on_existence: by_expression.into_iter().collect(),
        suspended,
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
    let plain = object.depends_on.iter().map(|target| format!("{{name: o{target}}}, "));
    let by_expression = object
        .depends_on_existence
        .iter()
        .map(|target| format!("{{name: o{target}, readyExpr: 'true'}}"));
    let depends_on: String = plain.chain(by_expression).collect();
    let checks: String = object.health_checks.iter().map(check).collect();
    let spec = format!(
        "dependsOn: [{depends_on}], wait: {}, suspend: {}, healthChecks: [{checks}]",
        object.wait, object.suspended
    );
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

/// Whether an object is suspended, or only suspended ones could apply it: its owner has turned it off.
fn is_off(objects: &[Object], own: usize) -> bool {
    let parents = &objects[own].parents;
    objects[own].suspended || !parents.is_empty() && parents.iter().all(|it| is_off(objects, *it))
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn check_speaks_exactly_when_something_never_turns_ready(objects in (0..OBJECTS).map(object).collect::<Vec<_>>()) {
        let stream: String = objects.iter().enumerate().map(|(own, object)| manifests(own, object)).collect();
        let pending = |objects: &[Object], broken| {
            let stages = simulate(objects, broken);
            (0..OBJECTS).filter(|own| stages[*own] != Stage::Ready).collect::<Vec<_>>()
        };
        let run = configured("check - --format json", "", &stream);
        let has = |wanted: &str| run.findings().iter().any(|finding| finding == wanted);
        let has_loop = has("error cycle") || has("error deadlock");
        prop_assert_eq!(run.code, i32::from(has_loop));

        let stuck = pending(&objects, None);
        if stuck.iter().any(|own| !is_off(&objects, *own)) {
            prop_assert!(has_loop || has("warning suspended"));
        }
        // A loop stays when all is resumed, and a suspension that is named holds up another object.
        let resumed: Vec<_> = objects.iter().map(|object| Object { suspended: false, ..object.clone() }).collect();
        prop_assert!(!has_loop || !stuck.is_empty() && !pending(&resumed, None).is_empty());
        prop_assert!(!has("warning suspended") || stuck.len() > 1 || has_loop);

        let is_simple = |object: &Object| object.parents.len() < 2 && object.depends_on_existence.is_empty();
        if stuck.is_empty() && objects.iter().all(is_simple) {
            for planned in configured("plan - --format json", "", &stream).json()["objects"].as_array().unwrap() {
                let own = planned["name"].as_str().unwrap()[1..].parse().unwrap();
                prop_assert_eq!(&planned["blocks"], pending(&objects, Some(own)).len() - 1);
            }
        }
    }
}
