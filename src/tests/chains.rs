//! Needs by name: webhooks, stores, storage, accounts, pods, and clusters behind a `kubeConfig`.

use super::fixture::*;
use crate::finding::Scope;
use crate::view::PlanView;

fn class(driver: &str) -> String {
    manifest("storage.k8s.io/v1", "StorageClass", "fast", &format!("provisioner: {driver}"))
}

fn claim() -> String {
    manifest("v1", "PersistentVolumeClaim", "default/data", "spec: {storageClassName: fast}")
}

fn workload(pod: &str) -> String {
    manifest(
        "apps/v1",
        "Deployment",
        "default/web",
        &format!("spec: {{template: {{spec: {{{pod}}}}}}}"),
    )
}

/// `fields` are more of the webhook's own.
fn webhook(group: &str, fields: &str) -> String {
    let rules =
        format!("rules: [{{apiGroups: ['{group}'], operations: [CREATE], resources: ['*']}}]");
    let service = "clientConfig: {service: {namespace: default, name: hook}}";
    let webhooks = format!("webhooks: [{{{rules}, {service}, {fields}}}]");
    manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hook", &webhooks)
}

#[test]
fn a_pod_needs_its_claim_its_class_and_that_ones_driver() {
    let pod = workload("volumes: [{persistentVolumeClaim: {claimName: data}}]");
    let storage = repository()
        .build("drivers", "wait: true", &[release_of("csi-driver-nfs", "")])
        .build("classes", "", &[class("nfs.csi.k8s.io")]);
    let awaited = storage.clone().build("apps", "wait: true", &[pod.clone(), claim()]);
    assert_says(
        &awaited.verdicts(),
        &["StorageClass/fast: Unordered", "CSIDriver/nfs.csi.k8s.io: Unordered"],
    );
    assert_eq!(awaited.codes(Scope::Cluster), "");
    assert_eq!(awaited.with("needs: order").additions(), "apps<classes apps<drivers");

    let view = PlanView::of(&awaited.workspace().shown_plans());
    let apps = view.objects.iter().find(|object| &*object.id.name == "apps").unwrap();
    let mut said = Vec::new();
    crate::output::why::write(&mut said, &view, apps).unwrap();
    let chain =
        "PersistentVolumeClaim default/data -> StorageClass fast -> CSIDriver nfs.csi.k8s.io";
    assert_says(&String::from_utf8(said).unwrap(), &[chain]);

    assert_eq!(storage.build("apps", "", &[pod, claim()]).verdicts(), "", "nothing awaits it");
}

#[test]
fn a_pod_needs_only_what_it_cannot_do_without() {
    for (pod, expected) in [
        ("containers: [{envFrom: [{secretRef: {name: login}}]}]", "unmet-need"),
        ("initContainers: [{env: [{valueFrom: {secretKeyRef: {name: login}}}]}]", "unmet-need"),
        ("volumes: [{projected: {sources: [{secret: {name: login}}]}}]", "unmet-need"),
        ("volumes: [{secret: {secretName: login, optional: true}}]", ""),
        ("volumes: [{secret: {secretName: made-by-an-operator}}]", ""),
    ] {
        let apps = repository().build("apps", "wait: true", &[workload(pod)]);
        let all =
            apps.build("secrets", "dependsOn: [{name: apps}]", &[core("Secret", "default/login")]);
        assert_eq!(all.codes(Scope::Cluster), expected, "{pod}");
    }
}

#[test]
fn a_secret_needs_its_issuer_and_that_ones_operator() {
    let spec = "spec: {secretName: login, issuerRef: {kind: ClusterIssuer, name: own}}";
    let all = repository()
        .build("operator", "wait: true", &[release_of("cert-manager", "")])
        .build("issuers", "", &[manifest("cert-manager.io/v1", "ClusterIssuer", "own", "")])
        .build(
            "certificates",
            "",
            &[manifest("cert-manager.io/v1", "Certificate", "default/a", spec)],
        )
        .build("apps", "", &[release("web", "valuesFrom: [{kind: Secret, name: login}]")])
        .with("preinstalled: [cert-manager.io]");
    assert_says(
        &all.verdicts(),
        &["ClusterIssuer/own: Unordered", "Operator/cert-manager.io: Unordered"],
    );
}

#[test]
fn only_a_webhook_that_would_refuse_is_waited_for() {
    let excluding = "namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [default]}]}";
    for (group, fields, expected) in [
        (GROUP, "", "apps<hook"),
        (GROUP, "failurePolicy: Ignore", ""),
        (GROUP, "objectSelector: {matchLabels: {checked: 'yes'}}", ""),
        (GROUP, excluding, ""),
        ("other.example", "", ""),
        // Flux retries a build, and every pod would have to wait.
        ("", "", ""),
    ] {
        let used = [widget(GROUP), core("Pod", "default/one"), core("ConfigMap", "default/one")];
        let all = repository()
            .build("hook", "wait: true", &[webhook(group, fields)])
            .build("apps", "", &used);
        let config = "needs: order, preinstalled: [widgets.example]";
        assert_eq!(all.with(config).additions(), expected, "{group} {fields}");
    }
}

#[test]
fn a_webhook_that_comes_later_refuses_nothing() {
    let apps = repository().bootstrap(crd(GROUP)).build("apps", "", &[widget(GROUP)]);
    let all = apps.build("hook", "dependsOn: [{name: apps}]", &[webhook(GROUP, "")]);
    assert_eq!(all.codes(Scope::Needs), "");
}

#[test]
fn the_entry_for_another_cluster_goes_between_objects_of_the_hub() {
    let to = |spoke: &str| format!("kubeConfig: {{secretRef: {{name: {spoke}}}}}");
    let all = repository()
        .build("east-crds", &to("east"), &[crd(GROUP)])
        .build("west-crds", &to("west"), &[crd(GROUP)])
        .build("west-apps", &to("west"), &[widget(GROUP)]);
    assert_eq!(all.with("needs: order").additions(), "west-apps<west-crds");
    assert_says(&all.finding("unordered-need"), &["in the cluster behind flux-system/west"]);
}

#[test]
fn the_help_names_the_one_file_that_holds_an_operator_back() {
    let all = repository()
        .build("crds", "", &[crd(GROUP)])
        .build("scaling", "", &[keda()])
        .file("scaling/dashboard.yaml", widget(GROUP));
    let help = "moving scaling/dashboard.yaml to a Kustomization of its own would free HelmRelease default/keda";
    assert_says(&all.finding("unordered-need"), &[help]);
}
