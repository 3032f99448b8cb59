//! `check` and `plan` on the two orders: what Flux gets, and what the waves call for.

use itertools::Itertools;

use super::fixture::*;
use crate::finding::{Finding, Scope};
use crate::output::table;
use crate::view::PlanView;

const A_THEN_B: &str = "waves: [{wave: 1, members: [a]}, {wave: 2, members: [b]}]";

const MARKED_PAIR: &str = "\
--- {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: x, namespace: far, annotations: {sync-wave: '1', sync-wave-group: far}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: z, namespace: far, annotations: {sync-wave: '2', sync-wave-group: far}}
spec:
  dependsOn:  # syncwaves: added
    - name: x  # syncwaves: an earlier wave
";

/// The releases `a` and `b`, with these fields.
fn pair(a: &str, b: &str) -> Fixture {
    repository().build("apps", "", &[release("a", a), release("b", b)])
}

fn check(repository: &Fixture) -> Vec<Finding> {
    repository.workspace().check(Scope::Cluster).unwrap()
}

/// Each finding as its code, and the order that it is about.
fn verdict(repository: &Fixture) -> String {
    check(repository).iter().map(|own| format!("{} {:?}", own.code, own.about)).join(", ")
}

fn plan(repository: &Fixture) -> String {
    let mut text = Vec::new();
    table::write(&mut text, &PlanView::of(&repository.workspace().shown_plans())).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn no_wave_and_no_config_field_hides_a_fault_that_flux_gets() {
    let faults = [
        (pair("dependsOn: [{name: b}]", "dependsOn: [{name: a}]"), "cycle Applied"),
        (pair("", "dependsOn: [{name: a}, {name: gone}]"), "missing-dependency Applied"),
    ];
    for (repository, fault) in faults {
        for spec in ["", A_THEN_B, &format!("existing: replace, {A_THEN_B}")] {
            assert_says(&verdict(&repository.with(spec)), &[fault]);
        }
    }
}

#[test]
fn a_wave_that_would_close_a_loop_is_an_error_before_it_is_written() {
    let findings = check(&pair("dependsOn: [{name: b}]", "").with(A_THEN_B));
    let error = findings.iter().filter(|own| own.is_error()).exactly_one().ok().unwrap();
    assert_eq!(format!("{} {:?}", error.code, error.about), "cycle Wanted");
    assert_says(&error.message, &["Flux does not get that yet"]);
}

#[test]
fn waves_are_unwritten_until_flux_gets_their_order_by_any_line() {
    let findings = check(&pair("", "").with(A_THEN_B));
    let [unwritten] = &findings[..] else { panic!("{findings:#?}") };
    let [missing] = &unwritten.missing[..] else { panic!("{unwritten:#?}") };
    assert_eq!(unwritten.code.to_string(), "unwritten-wave");
    assert_eq!((&*missing.object.name, &*missing.target.name), ("b", "a"));

    assert_eq!(verdict(&pair("", "dependsOn: [{name: a}]").with(A_THEN_B)), "");
}

#[test]
fn waves_are_not_unwritten_where_the_function_is_in_use() {
    let rendered = pair("", "")
        .with(A_THEN_B)
        .file("render/kustomization.yaml", "transformers: [waves.yaml]\n")
        .file("render/waves.yaml", manifest("syncwaves/v1", "SyncWaves", "waves", ""));
    assert_eq!(verdict(&rendered), "");
    assert!(!plan(&rendered).contains("not written"));
}

#[test]
fn a_mark_in_another_folder_changes_no_verdict() {
    for own in
        [pair("", ""), pair("dependsOn: [{name: b}]", ""), pair("", "dependsOn: [{name: c}]")]
    {
        let alone = own.with(A_THEN_B);
        let beside_marks = alone.clone().build("far", "", &[MARKED_PAIR.to_owned()]);
        assert_eq!(verdict(&beside_marks), verdict(&alone));
    }
}

#[test]
fn plan_marks_what_is_yet_to_be_written() {
    let unwritten = plan(&pair("", "").with(A_THEN_B));
    assert_says(&unwritten, &["a (not written)", "Not written yet: the order of 1 object"]);

    let written = plan(&pair("", "dependsOn: [{name: a}]").with(A_THEN_B));
    assert!(written.contains("1 dependency") && !written.contains("written"), "{written}");
}

#[test]
fn a_finding_lists_every_object_that_its_message_leaves_out() {
    let releases = (0..9).map(|own| release(&format!("r{own}"), "dependsOn: [{name: gone}]"));
    let findings = check(&repository().build("apps", "", &releases.collect_vec()));
    assert_says(&findings[0].message, &["and 5 more"]);
    assert_eq!(findings[0].all_objects().count(), 9);
}
