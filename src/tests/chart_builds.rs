//! What source-controller makes of a chart in Git, and what Helm tells it about the cluster.

use super::charts::{WIDGET, dependencies, switched, web};
use super::fixture::*;
use crate::finding::Scope;

fn has_widget(fixture: &Fixture) -> bool {
    assert!(!fixture.codes(Scope::Needs).contains("not-read"), "{}", fixture.finding("not-read"));
    dependencies(fixture) == "web<crds"
}

fn replacing(fixture: &Fixture, old: &str, new: &str) -> Fixture {
    fixture.each_file(|_, text| text.replace(old, new))
}

/// With more fields in the `Chart.yaml` of `web`.
fn declaring(fixture: &Fixture, fields: &str) -> Fixture {
    replacing(fixture, "name: web, version", &format!("{fields}, name: web, version"))
}

#[test]
fn a_chart_is_told_the_versions_and_kinds_that_its_cluster_serves() {
    let versions = "versions: [{name: v1, served: true}, {name: v1beta1, served: false}], scope:";
    for (question, expected) in [
        (r#""widgets.example/v1/Widget""#, true),
        (r#""widgets.example/v1/Gadget""#, false),
        (r#""widgets.example/v1beta1""#, false),
        (r#"(printf "%s/v1/Widget" "widgets.example")"#, true),
        (".Values.api", true),
        (r#""source.toolkit.fluxcd.io/v1""#, true),
        (r#""policy/v1/PodDisruptionBudget""#, true),
        (r#""policy/v1beta1""#, false),
    ] {
        let template = switched()
            .replace(".Values.widget", &format!(".Capabilities.APIVersions.Has {question}"));
        let all = web(&template, "values: {api: widgets.example/v1}");
        assert_eq!(has_widget(&replacing(&all, "scope:", versions)), expected, "{question}");
    }
}

#[test]
fn a_chart_is_rendered_for_a_kubernetes_that_it_accepts() {
    for range in [">=1.40.2-0", "~1.29"] {
        assert!(has_widget(&declaring(&web(WIDGET, ""), &format!("kubeVersion: '{range}'"))));
    }
}

#[test]
fn values_files_are_found_from_the_top_of_the_source() {
    let bare = web(&switched(), "").file("sites/values.yaml", "widget: true");
    let with = |all: &Fixture, fields: &str| {
        replacing(all, "chart: charts/web,", &format!("chart: charts/web, valuesFiles: {fields},"))
    };
    let all = bare.clone().file("charts/web/values.yaml", "widget: true");
    let all = all.file("charts/web/off.yaml", "widget: false");
    assert!(has_widget(&with(&all, "[charts/web/off.yaml, ./sites/values.yaml]")));
    assert!(!has_widget(&with(&all, "[sites/values.yaml, charts/web/off.yaml]")));
    assert!(has_widget(&with(&all, "[values.yaml]")));
    assert!(!has_widget(&with(&all, "[off.yaml], ignoreMissingValuesFiles: true")));
    assert_says(&with(&all, "[off.yaml]").finding("not-read"), &["its values file off.yaml"]);
    assert_says(&with(&bare, "[sites/values.yaml]").finding("not-read"), &["no values.yaml"]);
}

#[test]
fn only_the_missing_dependencies_of_the_top_chart_are_added() {
    let on = |name: &str, version: &str| {
        format!(
            "dependencies: [{{name: {name}, version: {version}, repository: 'file://../{name}'}}]"
        )
    };
    let chart = |name: &str, rest: &str| {
        format!("{{apiVersion: v2, name: {name}, version: 1.0.0, {rest}}}")
    };
    let all = web("", "")
        .file("charts/inner/Chart.yaml", chart("inner", ""))
        .file("charts/inner/templates/all.yaml", WIDGET)
        .file("charts/middle/Chart.yaml", chart("middle", &on("inner", "1.x")));
    let direct = declaring(&all, &on("inner", "1.x"));
    assert!(has_widget(&direct));
    assert!(has_widget(&all.clone().file("charts/web/requirements.yaml", on("inner", "1.x"))));
    assert!(!has_widget(&declaring(&all, &on("middle", "1.x"))));
    let is_full = direct.clone().file("charts/web/charts/other/Chart.yaml", chart("other", ""));
    assert!(!has_widget(&is_full));
    let locked = direct.file("charts/web/Chart.lock", on("inner", "1.1.0"));
    assert_says(&locked.finding("not-read"), &["version `1.1.0` of inner and finds 1.0.0"]);
}

#[test]
fn only_crds_come_from_the_folder_crds() {
    let all = web("", "").file("charts/web/crds/all.yaml", core("Secret", "default/login"));
    let user = release("user", "valuesFrom: [{kind: Secret, name: login}]");
    assert_says(&all.build("user", "", &[user]).verdicts(), &["Secret/default/login: Unknown"]);
}
