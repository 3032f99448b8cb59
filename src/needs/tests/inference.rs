//! What is needed, what provides it, and whether that comes first.

use super::*;

const AFTER_FIRST: &str = "dependsOn: [{name: first}]";

/// The state of the one need of `user`: with no order, and after a `first` that waits.
fn before_and_after(provider: &str, user: &str) -> [String; 2] {
    ["", AFTER_FIRST].map(|order| {
        let first = repository().build("first", "wait: true", &[provider.to_owned()]);
        first.build("second", order, &[user.to_owned()]).states()
    })
}

#[test]
fn each_kind_of_need_finds_its_provider() {
    let values_from = |kind| release("web", &format!("valuesFrom: [{{kind: {kind}, name: x}}]"));
    let source = |kind| manifest("source.toolkit.fluxcd.io/v1", kind, "default/x", "");
    let chart = "chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: x}}}";
    let nested = |spec: &str| {
        let spec = format!("spec: {{{spec}}}");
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
    assert_eq!(repository().build("apps", "", &needless).states(), "");
}

#[test]
fn a_manifest_serves_its_own_build_and_a_release_does_not() {
    let own = [crd(GROUP), widget(GROUP), keda(), scaler()];
    let states = repository().build("all", "", &own).states();
    assert_eq!(states, "widgets.example: Ordered, keda.sh: Unmet");

    let from_its_own_build = "postBuild: {substituteFrom: [{kind: ConfigMap, name: x}]}";
    let all = repository().build("all", from_its_own_build, &[core("ConfigMap", "flux-system/x")]);
    assert_eq!(all.states(), "ConfigMap/flux-system/x: Unmet");
}

#[test]
fn a_release_comes_first_only_where_it_is_awaited() {
    let unawaited = repository().build("first", "", &[keda()]);
    assert_eq!(unawaited.build("second", AFTER_FIRST, &[scaler()]).states(), "keda.sh: Unordered");
}

#[test]
fn a_health_check_on_the_crd_is_as_good_as_one_on_its_release() {
    let check = "healthChecks: [{apiVersion: apiextensions.k8s.io/v1, \
                 kind: CustomResourceDefinition, name: scaledobjects.keda.sh}]";
    let first = repository().build("first", check, &[keda()]);
    assert_eq!(first.build("second", AFTER_FIRST, &[scaler()]).states(), "keda.sh: Ordered");
}

#[test]
fn any_one_of_several_providers_will_do() {
    let with_a_late_one = repository().build("apps", "", &[scaler(), keda()]);
    assert_eq!(with_a_late_one.build("crds", "", &[crd("keda.sh")]).states(), "keda.sh: Unordered");

    let two = repository().build("other", "", &[crd(GROUP)]).build("first", "", &[crd(GROUP)]);
    let states = two.build("apps", AFTER_FIRST, &[widget(GROUP)]).states();
    assert_eq!(states, "widgets.example: Ordered");
}

#[test]
fn needs_that_wait_for_each_other_are_unmet() {
    let one = repository().build("one", "", &[crd("a.example"), widget("b.example")]);
    let both = one.build("two", "", &[crd("b.example"), widget("a.example")]);
    assert_eq!(both.states(), "b.example: Unmet, a.example: Unmet");
}

#[test]
fn what_an_unread_source_may_provide_is_never_unmet() {
    let all = || repository().build("all", "", &[keda(), scaler()]);
    assert_eq!(all().unread("vendor", "").states(), "keda.sh: UpToTheUnread");
    assert_eq!(all().unread("keda-crds", "").states(), "keda.sh: Guessed");
    assert_eq!(all().unread("vendor", "dependsOn: [{name: all}]").states(), "keda.sh: Unmet");
}

#[test]
fn a_charts_values_decide_whether_it_provides() {
    let settings = "data: {values.yaml: 'crds: {enabled: true}'}";
    let settings = manifest("v1", "ConfigMap", "default/settings", settings);
    for (chart, group, spec, expected) in [
        ("cert-manager", "cert-manager.io", "", "Unknown"),
        ("cert-manager", "cert-manager.io", "values: {installCRDs: true}", "Unordered"),
        ("cert-manager", "cert-manager.io", "values: {crds: {enabled: '${ON}'}}", "Guessed"),
        ("cert-manager", "cert-manager.io", "valuesFrom: [{kind: Secret, name: x}]", "Guessed"),
        (
            "cert-manager",
            "cert-manager.io",
            "valuesFrom: [{kind: ConfigMap, name: settings}]",
            "Unordered",
        ),
        ("keda", "keda.sh", "values: {crds: {install: false}}", "Unknown"),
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
    assert_eq!(guessed.states(), "widgets.example: Guessed");
    let provided = guessed.with("provides: {widgets-operator: [widgets.example]}");
    assert_eq!(provided.states(), "widgets.example: Unordered");
    assert_eq!(guessed.with("preinstalled: [widgets.example]").states(), "");
}

#[test]
fn a_namesake_in_another_namespace_is_noticed() {
    let user = release("web", "valuesFrom: [{kind: Secret, name: x}]");
    let states = repository().build("all", "", &[core("Secret", "kube-system/x"), user]).states();
    assert_eq!(states, "Secret/default/x: only Secret/kube-system/x");
}
