//! What `check` says of needs, with `--needs` and without.

use super::fixture::*;
use crate::finding::Scope;

#[test]
fn an_unmet_need_is_an_error_only_where_the_waves_cause_it() {
    let together = repository().build("all", "", &[keda(), scaler()]);
    assert_eq!(together.codes(Scope::Cluster), "unmet-need");
    let said = together.finding("unmet-need");
    assert_says(&said, &["Warning", "move all/build.yaml", "list `keda.sh` under `preinstalled`"]);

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
    assert_eq!(many.codes(Scope::Cluster), "");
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
        assert_eq!(namespaces.build("apps", "", &apps).codes(Scope::Cluster), expected, "{spec}");
    }
}

#[test]
fn a_guess_gives_the_line_that_confirms_it() {
    let operator = repository().build("first", "", &[release_of("widgets-operator", "")]);
    let all = operator.build("second", "", &[widget(GROUP), widget("other.example")]);
    assert_eq!(all.codes(Scope::Cluster), "");
    assert_says(&all.finding("unknown-provider"), &["1 API group\nother.example\n"]);

    let said = all.finding("unordered-need");
    let line = said.split('`').nth(1).unwrap();
    let confirmed = all.with(&format!("provides: {{{line}}}"));
    assert_says(&confirmed.verdicts(), &["widgets.example: Unordered"]);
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
    assert_eq!(all.with("preinstalled: [keda.sh, Namespace/shop]").codes(Scope::Needs), "");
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
    assert_eq!(apps("wait: true", widget(GROUP)).codes(Scope::Cluster), "");
    assert_eq!(apps(&check("Widget"), keda()).codes(Scope::Cluster), "");
    for (spec, cause) in [
        ("wait: true", "`wait` covers only what it applies itself"),
        (&check("Gadget"), "its `healthChecks` list none"),
        ("", "it has neither `wait` nor `healthChecks`"),
    ] {
        assert_says(&apps(spec, keda()).finding("unused-health-expression"), &[cause]);
    }
}

#[test]
fn an_unread_part_or_a_guess_makes_a_reversed_need_a_warning_that_names_it_and_still_stops_a_write()
{
    let waves = "waves: [{wave: 1, members: [Kustomization/apps]}, \
                 {wave: 2, members: [Kustomization/operators]}]";
    let all = || {
        repository()
            .build("apps", "", &[scaler()])
            .build("operators", "wait: true", &[keda()])
            .with(waves)
    };
    let resource_set = |made: &str| {
        manifest(
            "fluxcd.controlplane.io/v1",
            "ResourceSet",
            "default/set",
            &format!("spec: {{{made}}}"),
        )
    };
    for (all, severity, doubt) in [
        (all().bootstrap(resource_set("resources: [{kind: ConfigMap}]")), "Error", ""),
        (
            all().bootstrap(resource_set("resourcesTemplate: any")),
            "Warning",
            "ResourceSet default/set",
        ),
        (all().unread("vendor", ""), "Warning", "the build of Kustomization flux-system/vendor"),
        (
            all().unread("keda-crds", ""),
            "Warning",
            "`Kustomization/flux-system/keda-crds: [keda.sh]`",
        ),
    ] {
        assert_says(&all.finding("unmet-need"), &[severity, "the waves put", doubt]);
        assert!(all.findings(Scope::Cluster).iter().any(|finding| finding.stops_a_write()));
    }
}

#[test]
fn advice_is_what_the_maker_would_add() {
    let apps = [release("shop", "targetNamespace: web")];
    let nested = repository().build("apps", "", &apps).build_in(
        "apps",
        "namespaces",
        "",
        &[core("Namespace", "web")],
    );
    assert_says(
        &nested.finding("unordered-need"),
        &["no dependency is safe", "which waits for it"],
    );

    let operators = repository().build("operators", "", &[keda()]);
    let listed = operators.build("apps", "dependsOn: [{name: operators}]", &[scaler()]);
    let advice =
        "give Kustomization flux-system/operators a health check on HelmRelease default/keda";
    assert_says(&listed.finding("unordered-need"), &[advice]);
}

#[test]
fn a_guess_that_comes_first_is_named_and_meets_nothing() {
    let operator = repository().build("first", "wait: true", &[release_of("widgets-operator", "")]);
    let all = operator.build("second", "dependsOn: [{name: first}]", &[widget(GROUP)]);
    assert_says(
        &all.finding("unknown-provider"),
        &["though HelmRelease default/widgets-operator may"],
    );
}
