//! What the objects of a chart need and provide, by recorded renders.

use super::fixture::*;
use crate::finding::Scope;

pub(super) const WIDGET: &str =
    "{apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}";

/// A release of a chart in the repository, in a Kustomization of its name.
pub(super) fn with_chart(fixture: Fixture, name: &str, template: &str, spec: &str) -> Fixture {
    let source = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";
    let spec = format!("chart: {{spec: {{chart: charts/{name}, {source}}}}}, {spec}");
    fixture
        .build(name, "", &[release(name, &spec)])
        .file(
            &format!("charts/{name}/Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"),
        )
        .file(&format!("charts/{name}/templates/all.yaml"), template)
}

/// Beside a CRD that nothing puts first.
pub(super) fn web(template: &str, spec: &str) -> Fixture {
    with_chart(repository().build("crds", "", &[crd(GROUP)]), "web", template, spec)
}

pub(super) fn switched() -> String {
    format!("{{{{ if .Values.widget }}}}\n{WIDGET}\n{{{{ end }}}}")
}

pub(super) fn dependencies(fixture: &Fixture) -> String {
    fixture.with("needs: order").additions()
}

#[test]
fn values_are_merged_as_the_controller_merges_them() {
    let data = "data: {values.yaml: 'widget: true', flag: 'true'}";
    let settings = manifest("v1", "ConfigMap", "default/settings", data);
    let from = "valuesFrom: [{kind: ConfigMap, name: settings}]";
    let by_path =
        "valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: flag, targetPath: widget}]";
    for (spec, expected) in [
        ("", ""),
        ("values: {widget: true}", "web<crds"),
        (from, "web<crds"),
        (by_path, "web<crds"),
        (&format!("{from}, values: {{widget: false}}"), ""),
    ] {
        assert_eq!(
            dependencies(&web(&switched(), spec).bootstrap(settings.clone())),
            expected,
            "{spec}"
        );
    }
}

#[test]
fn a_value_that_is_not_known_makes_a_guess_and_no_entry() {
    let guessed = web(WIDGET, "valuesFrom: [{kind: Secret, name: elsewhere}]");
    assert_says(&guessed.verdicts(), &["widgets.example: Unordered but for a value"]);
    assert_says(&guessed.finding("unordered-need"), &["that is a guess"]);
    assert_eq!(dependencies(&guessed), "");
}

#[test]
fn a_post_renderer_has_the_last_word() {
    let patch =
        "{target: {kind: Widget}, patch: '{$patch: delete, kind: Widget, metadata: {name: one}}'}";
    let spec = format!("postRenderers: [{{kustomize: {{patches: [{patch}]}}}}]");
    assert_eq!(dependencies(&web(WIDGET, &spec)), "");
}

#[test]
fn only_the_hooks_of_an_install_count() {
    let hook = |event| {
        WIDGET.replace("name: one", &format!("name: one, annotations: {{helm.sh/hook: {event}}}"))
    };
    assert_eq!(web(&hook("test"), "").codes(Scope::Needs), "");
    assert_eq!(web(WIDGET, "").codes(Scope::Cluster), "", "Flux retries an unknown kind");
    assert_eq!(web(&hook("post-install"), "").codes(Scope::Cluster), "unordered-need");
}

#[test]
fn a_chart_that_tests_for_an_api_needs_it_if_the_cluster_gets_it() {
    let testing = format!(
        "{{{{ if .Capabilities.APIVersions.Has \"widgets.example/v1\" }}}}\n{WIDGET}\n{{{{ end }}}}"
    );
    assert_says(&web(&testing, "").finding("unordered-need"), &["does without them"]);
    assert_eq!(with_chart(repository(), "web", &testing, "").codes(Scope::Needs), "");

    let definition =
        crd(GROUP).replace(&format!("name: '{GROUP}'"), &format!("name: widgets.{GROUP}"));
    let operator = with_chart(repository(), "operator", &definition, "");
    assert_eq!(dependencies(&with_chart(operator, "web", &testing, "")), "web<operator");
}

#[test]
fn a_chart_that_fails_is_one_finding_that_quotes_no_secret() {
    let failing = "{{ fail .Values.word }}";
    let said = web(failing, "values: {word: broken}").finding("not-read");
    assert_says(&said, &["left out 1 chart", "default/web: ", "broken"]);

    let login =
        manifest("v1", "Secret", "default/login", "stringData: {values.yaml: 'word: MARKER'}");
    let secret = web(failing, "valuesFrom: [{kind: Secret, name: login}]").bootstrap(login);
    assert!(!secret.finding("not-read").contains("MARKER"));
}
