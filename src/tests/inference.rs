//! What is needed, what provides it, and whether that comes first.

use super::fixture::*;

const AFTER_FIRST: &str = "dependsOn: [{name: first}]";

/// The state of the one need of `user`: with no order, and after a `first` that waits.
fn before_and_after(provider: &str, user: &str) -> [String; 2] {
    ["", AFTER_FIRST].map(|order| {
        let first = repository().build("first", "wait: true", &[provider.to_owned()]);
        first.build("second", order, &[user.to_owned()]).verdicts()
    })
}

#[test]
fn each_kind_of_need_finds_its_provider() {
    let values_from = |kind| release("web", &format!("valuesFrom: [{{kind: {kind}, name: x}}]"));
    let source = |kind| manifest("source.toolkit.fluxcd.io/v1", kind, "default/x", "");
    let chart = "chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: x}}}";
    let nested = |spec: &str| {
        let own = "sourceRef: {kind: GitRepository, namespace: flux-system, name: flux-system},";
        let own = if spec.contains("sourceRef") { "" } else { own };
        let spec = format!("spec: {{path: nowhere, {own} {spec}}}");
        manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "default/nested", &spec)
    };
    let creating = release("maker", "targetNamespace: web, install: {createNamespace: true}");
    let (secret, namespace) = (core("Secret", "default/x"), core("Namespace", "web"));
    let name = format!("widgets.{GROUP}");
    let name_alone = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", &name, "");
    for (thing, provider, user) in [
        (GROUP, crd(GROUP), widget(GROUP)),
        (GROUP, name_alone, widget(GROUP)),
        ("keda.sh", keda(), scaler()),
        ("Namespace/web", namespace.clone(), core("Service", "web/shop")),
        ("Namespace/web", namespace.clone(), release("web", "targetNamespace: web")),
        ("Namespace/web", namespace, release("web", "storageNamespace: web")),
        ("Namespace/web", creating, core("Service", "web/shop")),
        ("ConfigMap/default/x", core("ConfigMap", "default/x"), values_from("ConfigMap")),
        ("Secret/default/x", secret.clone(), values_from("Secret")),
        ("Secret/default/x", secret.clone(), release("web", "kubeConfig: {secretRef: {name: x}}")),
        ("Secret/default/x", secret.clone(), nested("decryption: {secretRef: {name: x}}")),
        (
            "Secret/default/x",
            secret,
            nested("postBuild: {substituteFrom: [{kind: Secret, name: x}]}"),
        ),
        ("HelmRepository/default/x", source("HelmRepository"), release("web", chart)),
        (
            "OCIRepository/default/x",
            source("OCIRepository"),
            release("web", "chartRef: {kind: OCIRepository, name: x}"),
        ),
        ("Bucket/default/x", source("Bucket"), nested("sourceRef: {kind: Bucket, name: x}")),
    ] {
        let expected = ["Unordered", "Ordered"].map(|state| format!("{thing}: {state}"));
        assert_eq!(before_and_after(&provider, &user), expected, "{user}");
    }
}

#[test]
fn an_operators_object_provides_the_secret_that_it_makes() {
    for (api_version, kind, name, spec) in [
        ("external-secrets.io/v1", "ExternalSecret", "x", ""),
        ("external-secrets.io/v1", "ExternalSecret", "other", "spec: {target: {name: x}}"),
        ("bitnami.com/v1alpha1", "SealedSecret", "x", ""),
        ("cert-manager.io/v1", "Certificate", "other", "spec: {secretName: x}"),
    ] {
        let maker = manifest(api_version, kind, &format!("default/{name}"), spec);
        let user = release("web", "valuesFrom: [{kind: Secret, name: x}]");
        assert_says(&before_and_after(&maker, &user)[0], &["Secret/default/x: Unordered"]);
    }
}

#[test]
fn what_is_built_in_optional_or_unnamed_is_no_need() {
    let needless = [
        manifest("apps/v1", "Deployment", "default/web", ""),
        manifest("networking.k8s.io/v1", "Ingress", "kube-system/web", ""),
        manifest("notification.toolkit.fluxcd.io/v1", "Receiver", "flux-system/web", ""),
        manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "web/reader", ""),
        core("Service", "${NAMESPACE}/web"),
        release("a", "valuesFrom: [{kind: Secret, name: x, optional: true}]"),
        release("b", "targetNamespace: web, install: {createNamespace: true}"),
    ];
    assert_eq!(repository().build("apps", "", &needless).verdicts(), "");
}

#[test]
fn a_manifest_serves_its_own_build_and_a_release_does_not() {
    let own = [crd(GROUP), widget(GROUP), keda(), scaler()];
    let verdicts = repository().build("all", "", &own).verdicts();
    assert_eq!(verdicts, "widgets.example: Ordered, keda.sh: Unmet");

    let from_its_own_build = "postBuild: {substituteFrom: [{kind: ConfigMap, name: x}]}";
    let all = repository().build("all", from_its_own_build, &[core("ConfigMap", "flux-system/x")]);
    assert_eq!(all.verdicts(), "ConfigMap/flux-system/x: Unmet");
}

#[test]
fn a_release_comes_first_only_where_it_is_awaited() {
    let unawaited = repository().build("first", "", &[keda()]);
    assert_eq!(
        unawaited.build("second", AFTER_FIRST, &[scaler()]).verdicts(),
        "keda.sh: Unordered"
    );
}

#[test]
fn a_health_check_on_the_crd_is_as_good_as_one_on_its_release() {
    let check = "healthChecks: [{apiVersion: apiextensions.k8s.io/v1, \
                 kind: CustomResourceDefinition, name: scaledobjects.keda.sh}]";
    let first = repository().build("first", check, &[keda()]);
    assert_eq!(first.build("second", AFTER_FIRST, &[scaler()]).verdicts(), "keda.sh: Ordered");
}

#[test]
fn any_one_of_several_providers_will_do() {
    let with_a_late_one = repository().build("apps", "", &[scaler(), keda()]);
    assert_eq!(
        with_a_late_one.build("crds", "", &[crd("keda.sh")]).verdicts(),
        "keda.sh: Unordered"
    );

    let two = repository().build("other", "", &[crd(GROUP)]).build("first", "", &[crd(GROUP)]);
    let verdicts = two.build("apps", AFTER_FIRST, &[widget(GROUP)]).verdicts();
    assert_eq!(verdicts, "widgets.example: Ordered");
}

#[test]
fn needs_that_wait_for_each_other_are_unmet() {
    let both = |[first, second]: [String; 2], rest: [String; 2]| {
        let one = repository().build("one", "", &[first, rest[1].clone()]);
        one.build("two", "", &[second, rest[0].clone()]).verdicts()
    };
    let certificate = widget("cert-manager.io");
    let releases = [keda(), release_of("cert-manager", "values: {crds: {enabled: true}}")];
    assert_says(
        &both(releases, [scaler(), certificate]),
        &["keda.sh: Unmet", "cert-manager.io: Unmet"],
    );
    // Flux applies a CRD before the rest of its build can fail.
    let groups = ["a.example", "b.example"];
    assert_eq!(
        both(groups.map(crd), groups.map(widget)),
        "b.example: Unordered, a.example: Unordered"
    );
}

#[test]
fn what_was_not_read_changes_no_verdict() {
    let all = || repository().build("all", "", &[keda(), scaler()]);
    assert_eq!(all().unread("vendor", "").verdicts(), "keda.sh: Unmet but for an unread part");
    assert_eq!(all().unread("keda-crds", "").verdicts(), "keda.sh: Unmet but for a guess");
    assert_eq!(all().unread("vendor", "dependsOn: [{name: all}]").verdicts(), "keda.sh: Unmet");

    let apart = repository().unread("keda-dashboards", "").build("operators", "", &[keda()]);
    let apart = apart.build("apps", "dependsOn: [{name: keda-dashboards}]", &[scaler()]);
    assert_eq!(apart.verdicts(), "keda.sh: Unordered");
}

#[test]
fn a_suspended_provider_provides_nothing() {
    for (parent, release) in [("", "suspend: true"), ("suspend: true", "")] {
        let first = || {
            repository().build(
                "first",
                &format!("wait: true, {parent}"),
                &[release_of("keda", release)],
            )
        };
        assert_eq!(first().build("second", AFTER_FIRST, &[scaler()]).verdicts(), "keda.sh: Unmet");
        let also_suspended = format!("{AFTER_FIRST}, suspend: true");
        assert_eq!(
            first().build("second", &also_suspended, &[scaler()]).verdicts(),
            "keda.sh: Ordered"
        );
    }
}

#[test]
fn a_kind_that_a_controller_defines_comes_too_late_for_its_own_build() {
    let spec =
        format!("spec: {{group: {GROUP}, names: {{kind: XWidget}}, claimNames: {{kind: Widget}}}}");
    let definition =
        manifest("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", "x", &spec);
    let together = repository().build("all", "", &[definition.clone(), widget(GROUP)]);
    assert_says(&together.verdicts(), &["widgets.example: Unmet"]);
    assert_says(&before_and_after(&definition, &widget(GROUP))[1], &["widgets.example: Ordered"]);
}

#[test]
fn a_charts_values_decide_whether_it_provides() {
    let settings = "data: {values.yaml: 'crds: {enabled: true}'}";
    let settings = manifest("v1", "ConfigMap", "default/settings", settings);
    for (chart, group, spec, expected) in [
        ("cert-manager", "cert-manager.io", "", "Unknown"),
        ("cert-manager", "cert-manager.io", "values: {installCRDs: true}", "Unordered"),
        (
            "cert-manager",
            "cert-manager.io",
            "values: {crds: {enabled: '${ON}'}}",
            "Unknown but for a guess",
        ),
        (
            "cert-manager",
            "cert-manager.io",
            "valuesFrom: [{kind: Secret, name: x}]",
            "Unknown but for a guess",
        ),
        (
            "cert-manager",
            "cert-manager.io",
            "valuesFrom: [{kind: ConfigMap, name: settings}]",
            "Unordered",
        ),
        ("keda", "keda.sh", "values: {crds: {install: false}}", "Unknown"),
        ("keda", "keda.sh", "values: {installCRDs: false}", "Unordered"),
        ("kyverno", "kyverno.io", "values: {installCRDs: false}", "Unknown"),
        ("kyverno", "kyverno.io", "", "Unordered"),
        ("keda", "keda.sh", "install: {crds: Skip}", "Unordered"),
        ("keda", "keda.sh", "kubeConfig: {secretRef: {name: x}}", "Unknown"),
        ("kube-prometheus-stack", "monitoring.coreos.com", "install: {crds: Skip}", "Unknown"),
    ] {
        let provider = release_of(chart, spec) + &settings;
        assert_says(
            &before_and_after(&provider, &widget(group))[0],
            &[&format!("{group}: {expected}")],
        );
    }
}

#[test]
fn the_chart_of_a_chart_ref_is_the_end_of_its_url() {
    let url = "spec: {url: 'oci://registry.example/charts/keda'}";
    let source = manifest("source.toolkit.fluxcd.io/v1", "OCIRepository", "default/x", url);
    let provider = source + &release("scaling", "chartRef: {kind: OCIRepository, name: x}");
    assert_says(&before_and_after(&provider, &scaler())[0], &["keda.sh: Unordered"]);
}

#[test]
fn the_config_says_what_the_charts_do_not() {
    let operator = repository().build("first", "", &[release_of("widgets-operator", "")]);
    let guessed = operator.build("second", "", &[widget(GROUP)]);
    assert_eq!(guessed.verdicts(), "widgets.example: Unknown but for a guess");
    let provided = guessed.with("provides: {widgets-operator: [widgets.example]}");
    assert_eq!(provided.verdicts(), "widgets.example: Unordered");
    assert_eq!(guessed.with("preinstalled: [widgets.example]").verdicts(), "");
}

#[test]
fn a_namesake_in_another_namespace_is_noticed() {
    let user = release("web", "valuesFrom: [{kind: Secret, name: x}]");
    let verdicts =
        repository().build("all", "", &[core("Secret", "kube-system/x"), user]).verdicts();
    assert_eq!(verdicts, "Secret/default/x: only Secret/kube-system/x");
}
