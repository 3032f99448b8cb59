//! The order that the values and the names of unread charts give.

use super::fixture::*;

const ORDER: &str = "needs: order";

fn class(name: &str) -> String {
    manifest("storage.k8s.io/v1", "StorageClass", name, "volumeBindingMode: Immediate")
}

fn with_values(values: &str) -> [String; 1] {
    [release_of("shop", &format!("values: {values}"))]
}

#[test]
fn a_name_in_values_counts_only_if_the_repository_makes_that_thing() {
    let claim = "spec: {storageClassName: fast}";
    let claim = manifest("v1", "PersistentVolumeClaim", "default/shop", claim);
    for (values, expected) in [
        ("{storageClass: fast}", "apps<disks"),
        ("{existingClaim: '{{ .Release.Name }}'}", "apps<disks"),
        ("{storageClass: slow}", ""),
        ("{data: {enabled: false, storageClass: fast}}", ""),
    ] {
        let apps = [with_values(values).concat(), claim.clone()];
        let all = repository().build("disks", "", &[class("fast")]).build("apps", "", &apps);
        assert_eq!(all.with(ORDER).additions(), expected, "{values}");
    }
}

#[test]
fn a_known_chart_makes_the_classes_that_its_values_name() {
    let driver = release_of("democratic-csi", "values: {storageClasses: [{name: fast}]}");
    let all = repository().build("disks", "", &[driver]);
    let all = all.build("apps", "", &with_values("{storageClass: fast}"));
    assert_eq!(all.with(ORDER).additions(), "apps<disks disks[democratic-csi]");
}

#[test]
fn a_provider_waits_for_an_unread_chart_only_if_that_cannot_need_it() {
    let secret = widget("external-secrets.io");
    for (provider, values, is_ordered) in [
        (keda(), "{}", true),
        (keda(), "{extraObjects: [{apiVersion: keda.sh/v1}]}", false),
        (release_of("kube-prometheus-stack", ""), "{}", false),
    ] {
        let store = release_of("external-secrets", &format!("values: {values}"));
        let all = repository().build("store", "wait: true", &[store]);
        let all = all.build("apps", "", &[provider, secret.clone()]);
        assert_eq!(all.with(ORDER).additions() == "apps<store", is_ordered, "{values}");
    }
}

#[test]
fn a_wave_of_kustomizations_awaits_its_releases() {
    let waves = "waves: [{wave: 1, members: [Kustomization/first]}, \
                 {wave: 2, members: [Kustomization/second]}]";
    let all = repository().build("first", "", &[release("db", "")]);
    let all = all.build("second", "", &[release("api", "")]);
    assert_eq!(all.with(waves).additions(), "");
    assert_eq!(all.with(&format!("{ORDER}, {waves}")).additions(), "first[db]");
}

#[test]
fn a_dependency_is_needless_only_where_nothing_could_use_it() {
    let mount = "spec: {template: {spec: {volumes: [{configMap: {name: theme}}]}}}";
    for (content, is_needless) in [
        (core("ConfigMap", "default/page"), true),
        (manifest("apps/v1", "Deployment", "default/page", mount), false),
        (release_of("unread", ""), false),
    ] {
        let all = repository().build("themes", "", &[core("ConfigMap", "default/theme")]);
        let all = all.build("apps", "dependsOn: [{name: themes}]", std::slice::from_ref(&content));
        let codes = all.codes(crate::finding::Scope::Needs);
        assert_eq!(codes.contains("needless-dependency"), is_needless, "{content}");
    }
}

#[test]
fn a_health_check_on_a_workload_is_taken_as_written() {
    let web = manifest("apps/v1", "Deployment", "default/website", "");
    for (check, expected) in [
        ("kind: Deployment, name: website", "has no namespace"),
        ("apiVersion: v1, kind: Deployment, namespace: default, name: website", "looks for in v1"),
        (
            "kind: Deployment, namespace: default, name: websit",
            "did you mean Deployment default/website",
        ),
    ] {
        let spec = format!("healthChecks: [{{{check}}}]");
        let all = repository().build("apps", &spec, std::slice::from_ref(&web));
        assert_says(&all.finding("impossible-health-check"), &[expected]);
    }
}
