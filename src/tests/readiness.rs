//! What Flux applies early, and what it and Helm really wait for.

use super::charts::with_chart;
use super::fixture::*;
use crate::finding::Scope;

const ORDER: &str = "needs: order";
const WAIT: &str = "wait: true";
const MOUNTS: &str = "volumes: [{persistentVolumeClaim: {claimName: data}}]";
const READS: &str = "containers: [{envFrom: [{secretRef: {name: login}}]}]";

fn workload(kind: &str, spec: &str, pod: &str) -> String {
    let api_version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    let spec = format!("spec: {{template: {{spec: {{{pod}}}}}, {spec}}}");
    manifest(api_version, kind, "default/web", &spec)
}

fn class(mode: &str) -> String {
    manifest("storage.k8s.io/v1", "StorageClass", "disk", &format!("volumeBindingMode: {mode}"))
}

fn claim(spec: &str) -> String {
    manifest("v1", "PersistentVolumeClaim", "default/data", &format!("spec: {{{spec}}}"))
}

fn controller(name: &str, container: &str) -> String {
    let spec = format!("spec: {{template: {{spec: {{containers: [{{{container}}}]}}}}}}");
    manifest("apps/v1", "Deployment", &format!("flux-system/{name}-controller"), &spec)
}

fn is_unmet(fixture: &Fixture) -> bool {
    fixture.codes(Scope::Cluster).contains("unmet-need")
}

#[test]
fn a_pod_waits_for_an_awaited_claim_only_if_that_binds_without_it() {
    let (late, named) = ("WaitForFirstConsumer", "storageClassName: disk");
    for (mode, spec, layer, expected) in [
        ("Immediate", named, WAIT, "web<volumes"),
        (late, named, WAIT, ""),
        (late, named, "", "web<volumes"),
        (late, "storageClassName: disk, volumeName: one", WAIT, "web<volumes"),
        ("Immediate", "storageClassName: of-the-cloud", WAIT, ""),
        ("Immediate", "", WAIT, ""),
    ] {
        let all = repository().bootstrap(class(mode)).build("volumes", layer, &[claim(spec)]);
        let all = all.build("web", WAIT, &[workload("Deployment", "", MOUNTS)]).with(ORDER);
        assert_eq!(all.additions(), expected, "{mode} {spec} {layer}");
        assert_eq!(all.codes(Scope::Needs), "", "{mode} {spec} {layer}");
    }
}

#[test]
fn no_other_need_puts_the_only_pod_after_its_claim() {
    let volumes = [claim("storageClassName: disk"), crd(GROUP)];
    let all = repository().bootstrap(class("WaitForFirstConsumer"));
    let web = [workload("Deployment", "", MOUNTS), widget(GROUP)];
    let all = all.build("volumes", WAIT, &volumes).build("web", "", &web).with(ORDER);
    assert_eq!(all.additions(), "");
    let by_values = [release("web", "values: {data: {existingClaim: data}}"), widget(GROUP)];
    let unrendered = all
        .each_file(|file, text| if file.starts_with("web/") { by_values.concat() } else { text });
    assert_eq!(unrendered.additions(), "");
    let with_a_pod = all.file("volumes/pod.yaml", workload("Job", "", MOUNTS));
    assert_eq!(with_a_pod.additions(), "web<volumes");
}

#[test]
fn a_pod_behind_its_unbound_claim_is_reported_if_the_class_is_known() {
    let all = repository().build("volumes", WAIT, &[claim("storageClassName: disk")]);
    let all = all.build("web", "dependsOn: [{name: volumes}]", &[workload("Job", "", MOUNTS)]);
    assert!(!is_unmet(&all));
    assert_says(
        &all.bootstrap(class("WaitForFirstConsumer")).finding("unmet-need"),
        &["a pod that uses PersistentVolumeClaim default/data", "together with the pod"],
    );
}

#[test]
fn a_pod_needs_its_classes() {
    for (group, kind, field) in [
        ("scheduling.k8s.io/v1", "PriorityClass", "priorityClassName: own"),
        ("node.k8s.io/v1", "RuntimeClass", "runtimeClassName: own"),
    ] {
        let class = manifest(group, kind, "own", "");
        let pod = manifest("v1", "Pod", "default/one", &format!("spec: {{{field}}}"));
        let all = repository().build("classes", "", &[class, pod]);
        let all = all.build("web", WAIT, &[workload("Deployment", "", field)]);
        assert_eq!(all.verdicts(), format!("{kind}/own: Ordered, {kind}/own: Unordered"));
    }
    let critical = workload("Deployment", "", "priorityClassName: system-node-critical");
    assert_eq!(repository().build("web", WAIT, &[critical]).verdicts(), "");
}

#[test]
fn an_early_stage_outlives_the_failure_of_a_later_one() {
    let operator = |spec| repository().build("operator", "", &[release_of("keda", spec)]);
    let namespace = core("Namespace", "scaling");
    let keda_class = manifest("keda.sh/v1", "ScalerClass", "one", "");
    for user in [scaler(), keda_class.clone()] {
        let all =
            operator("targetNamespace: scaling").build("rules", "", &[namespace.clone(), user]);
        assert!(!is_unmet(&all));
        assert_eq!(all.with(ORDER).additions(), "");
    }

    let with = |user| {
        let rules = [core("ConfigMap", "default/tuning"), user];
        operator("valuesFrom: [{kind: ConfigMap, name: tuning}]").build("rules", "", &rules)
    };
    let custom =
        controller("kustomize", "args: ['--custom-apply-stage-kinds=a.example/B,ConfigMap']");
    assert!(is_unmet(&with(scaler())));
    assert!(!is_unmet(&with(scaler()).bootstrap(custom.clone())));
    assert!(is_unmet(&with(keda_class).bootstrap(custom)));
}

fn certificate() -> String {
    let spec = "spec: {secretName: tls, issuerRef: {name: own}}";
    manifest("cert-manager.io/v1", "Certificate", "default/web", spec)
}

/// What the objects of `web` need comes only after it.
fn before_its_needs(fixture: Fixture, operator_is_late: bool) -> Fixture {
    let issuer = manifest("cert-manager.io/v1", "Issuer", "default/own", "");
    let late = [issuer, core("Secret", "default/login")];
    let folder = if operator_is_late { "late" } else { "cluster" };
    fixture
        .build("late", "dependsOn: [{name: web}]", &late)
        .file(&format!("{folder}/operator.yaml"), release_of("cert-manager", ""))
        .with("preinstalled: [cert-manager.io]")
}

#[test]
fn an_object_holds_nothing_up_until_its_operator_gives_it_a_status() {
    let asks =
        "wait: true, healthCheckExprs: [{apiVersion: cert-manager.io/v1, kind: Certificate}]";
    for (spec, operator_is_late, expected) in
        [(WAIT, false, true), (WAIT, true, false), (asks, true, true)]
    {
        let all = repository().build("web", spec, &[certificate()]);
        assert_eq!(is_unmet(&before_its_needs(all, operator_is_late)), expected, "{spec}");
    }
}

#[test]
fn a_release_waits_for_what_its_waiter_looks_at() {
    let (legacy, poller) = ("waitStrategy: {name: legacy}", "waitStrategy: {name: poller}");
    let helm3 = "args: [--feature-gates=UseHelm3Defaults=true]";
    let on_delete = |kind| workload(kind, "updateStrategy: {type: OnDelete}", READS);
    let job = workload("Job", "", READS);
    let hook = job.replace("metadata: {", "metadata: {annotations: {helm.sh/hook: post-install}, ");
    for (object, spec, container, expected) in [
        (&certificate(), "", "", true),
        (&certificate(), legacy, "", false),
        (&certificate(), "", helm3, false),
        (&certificate(), poller, helm3, true),
        (&certificate(), "", "image: fluxcd/helm-controller:v1.4.5", false),
        (&job, legacy, "", true),
        (&job, "install: {disableWaitForJobs: true}", "", false),
        (&hook, "install: {disableWaitForJobs: true}", "", true),
        (&hook, "install: {disableHooks: true}", "", false),
        (&workload("Deployment", "paused: true", READS), "", "", false),
        (&on_delete("StatefulSet"), "", "", false),
        (&on_delete("DaemonSet"), "", "", true),
        (&on_delete("DaemonSet"), legacy, "", false),
    ] {
        let all = with_chart(repository(), "web", object.trim_start_matches("--- "), spec);
        let all = all.each_file(|_, text| text.replace("path: web,", "path: web, wait: true,"));
        let all = before_its_needs(all.bootstrap(controller("helm", container)), false);
        assert_eq!(is_unmet(&all), expected, "{object} {spec} {container}");
    }
}

#[test]
fn create_namespace_takes_a_target_namespace() {
    let verdicts = |target: &str| {
        let spec = format!(
            "kubeConfig: {{secretRef: {{name: far}}}}, install: {{createNamespace: true}}, {target}"
        );
        let release = release("web", &spec).replace("'default'", "'tenant'");
        repository().build("web", "", &[core("Namespace", "tenant"), release]).verdicts()
    };
    assert_says(&verdicts(""), &["Namespace/tenant: Unknown"]);
    assert!(!verdicts("targetNamespace: tenant").contains("Namespace/tenant: Unknown"));
}
