//! What `check` says of needs, with `--needs` and without.

use super::*;

#[test]
fn an_unmet_need_is_an_error_only_where_the_waves_cause_it() {
    let together = repository().build("all", "", &[keda(), scaler()]);
    assert_eq!(together.codes(Scope::Faults), "unmet-need");
    let said = together.finding("unmet-need");
    assert_says(&said, &["Warning", "move build.yaml", "list `keda.sh` under `preinstalled`"]);

    let apart = repository().build("apps", "", &[widget(GROUP)]).build("crds", "", &[crd(GROUP)]);
    let waves = "waves: [{wave: 1, members: [Kustomization/apps]}, \
                 {wave: 2, members: [Kustomization/crds]}]";
    let said = apart.with(waves).finding("unmet-need");
    assert_says(&said, &["Error", "the waves put Kustomization flux-system/crds after"]);
}

#[test]
fn one_finding_stands_for_all_that_need_a_provider() {
    let mut many = repository().build("operators", "", &[keda()]);
    for name in ["a", "b", "c", "d", "e"] {
        let scaler = manifest("keda.sh/v1", "ScaledObject", &format!("default/{name}"), "");
        many = many.build(name, "", &[scaler]);
    }
    assert_eq!(many.codes(Scope::Faults), "");
    let way_out =
        "let Kustomization flux-system/a depend on flux-system/operators with a health check";
    assert_says(&many.finding("unordered-need"), &["5 objects need", "and 2 more", way_out]);
}

#[test]
fn plain_check_reports_an_unordered_need_where_flux_never_retries() {
    for (spec, expected) in [
        ("", "unordered-need"),
        ("install: {remediation: {retries: 3}}", "unordered-need"),
        ("install: {remediation: {retries: -1}}", ""),
        (
            "install: {strategy: {name: RetryOnFailure}}, upgrade: {strategy: {name: RetryOnFailure}}",
            "",
        ),
    ] {
        let apps = [release("web", &format!("targetNamespace: web, {spec}"))];
        let namespaces = repository().build("namespaces", "", &[core("Namespace", "web")]);
        assert_eq!(namespaces.build("apps", "", &apps).codes(Scope::Faults), expected, "{spec}");
    }
}

#[test]
fn a_guess_gives_the_line_that_confirms_it() {
    let operator = repository().build("first", "", &[release_of("widgets-operator", "")]);
    let all = operator.build("second", "", &[widget(GROUP), widget("other.example")]);
    assert_eq!(all.codes(Scope::Faults), "");
    assert_says(&all.finding("unknown-provider"), &["1 API group\nother.example\n"]);

    let said = all.finding("unordered-need");
    let line = said.split('`').nth(1).unwrap();
    let confirmed = all.with(&format!("provides: {{{line}}}"));
    assert_says(&confirmed.states(), &["widgets.example: Unordered"]);
}

#[test]
fn a_line_that_matches_nothing_gets_the_nearest_name() {
    let all = repository().build("all", "", &[keda(), scaler(), core("Service", "shop/web")]);
    for (spec, nearest) in [
        ("provides: {kedda: [keda.sh]}", "keda"),
        ("provides: {keda: [kedda.sh]}", "keda.sh"),
        ("preinstalled: [keda.hs]", "keda.sh"),
        ("preinstalled: [Namespace/shpo]", "Namespace/shop"),
    ] {
        let said = all.with(spec).finding("unmatched-line");
        let help = said.lines().last().unwrap();
        assert_says(help, &["did you mean", nearest]);
    }
    assert_eq!(all.with("preinstalled: [keda.sh, Namespace/shop]").codes(Scope::AllNeeds), "");
}

#[test]
fn an_expression_runs_only_on_what_is_checked() {
    let expression = "healthCheckExprs: [{apiVersion: widgets.example/v1, kind: Widget}]";
    let apps = |spec: &str, manifest: String| {
        repository().build("apps", &format!("{expression}, {spec}"), &[crd(GROUP), manifest])
    };
    let check = |kind| {
        format!("healthChecks: [{{apiVersion: {GROUP}/v1, kind: {kind}, namespace: a, name: b}}]")
    };
    assert_eq!(apps("wait: true", widget(GROUP)).codes(Scope::Faults), "");
    assert_eq!(apps(&check("Widget"), keda()).codes(Scope::Faults), "");
    for (spec, cause) in [
        ("wait: true", "`wait` covers only what it applies itself"),
        (&check("Gadget"), "its `healthChecks` list none"),
        ("", "it has neither `wait` nor `healthChecks`"),
    ] {
        assert_says(&apps(spec, keda()).finding("unused-health-expression"), &[cause]);
    }
}
