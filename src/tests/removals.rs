//! `unsafe-removal`, from one revision to the next.

use itertools::Itertools;

use super::fixture::*;
use crate::finding::Code;

const PRUNES: &str = "prune: true";

fn unsafe_removals(old: &Fixture, new: &Fixture) -> String {
    let findings = new.findings_since(old);
    let removals = findings.iter().filter(|finding| finding.code == Code::UnsafeRemoval);
    removals.map(|finding| format!("{}\n{}", finding.message, finding.help)).join("\n")
}

fn claim() -> String {
    core("PersistentVolumeClaim", "default/data")
}

fn annotated(manifest: String, annotation: &str) -> String {
    manifest.replacen("metadata: {", &format!("metadata: {{annotations: {{{annotation}}}, "), 1)
}

#[test]
fn a_renamed_kustomization_takes_its_data_unless_its_policy_leaves_that() {
    for (spec, is_unsafe) in [
        (PRUNES, true),
        ("prune: false", false),
        ("prune: false, deletionPolicy: Delete", true),
        ("prune: false, deletionPolicy: WaitForTermination", true),
        ("prune: true, deletionPolicy: Orphan", false),
        ("prune: true, suspend: true", false),
    ] {
        let [old, new] = ["data", "storage"].map(|name| repository().build(name, spec, &[claim()]));
        assert_eq!(!unsafe_removals(&old, &new).is_empty(), is_unsafe, "{spec}");
    }
}

#[test]
fn a_renamed_parent_is_named_for_what_its_children_apply() {
    let [old, new] = ["apps", "workloads"].map(|name| {
        repository().build(name, PRUNES, &[]).build_in(name, "db", PRUNES, &[release("pg", "")])
    });
    let parts = ["flux-system/apps is deleted", "HelmRelease default/pg", "deletionPolicy: Orphan"];
    assert_says(&unsafe_removals(&old, &new), &parts);
}

#[test]
fn a_move_is_unsafe_where_the_old_owner_can_prune_first() {
    let moved = |object: String, from: &str, to: &str| {
        let object = [object];
        let old = repository().build("from", from, &object).build("to", to, &[]);
        unsafe_removals(&old, &repository().build("from", from, &[]).build("to", to, &object))
    };
    let parts = ["flux-system/from can prune", "default/data", "prune: disabled"];
    assert_says(&moved(claim(), PRUNES, ""), &parts);
    assert_eq!(moved(claim(), "prune: false", ""), "");
    assert_eq!(
        moved(claim(), "prune: true, dependsOn: [{name: to}]", ""),
        "",
        "it has a new owner"
    );
    assert_eq!(moved(core("ConfigMap", "default/settings"), PRUNES, ""), "", "it comes back");
    for annotation in
        ["kustomize.toolkit.fluxcd.io/prune: disabled", "sync-wave-ignore: unsafe-removal"]
    {
        assert_eq!(moved(annotated(claim(), annotation), PRUNES, ""), "", "{annotation}");
    }
}

#[test]
fn a_protection_that_comes_with_the_move_is_too_late() {
    let protected = annotated(claim(), "kustomize.toolkit.fluxcd.io/prune: disabled");
    let old = repository().build("from", PRUNES, &[claim()]);
    let new = repository().build("from", "prune: false", &[]).build("to", "", &[protected]);
    assert_says(&unsafe_removals(&old, &new), &["flux-system/from can prune"]);
}

#[test]
fn deleting_an_application_is_no_finding() {
    let all = [core("Namespace", "shop"), core("PersistentVolumeClaim", "shop/data"), scaler()];
    let platform = repository().build("platform", PRUNES, &[keda()]);
    assert_eq!(unsafe_removals(&platform.clone().build("shop", PRUNES, &all), &platform), "");
}

#[test]
fn a_provider_may_not_go_while_its_users_stay() {
    for (provider, user) in [
        (crd(GROUP), widget(GROUP)),
        (keda(), scaler()),
        (core("Namespace", "shop"), core("ConfigMap", "shop/settings")),
    ] {
        let users = repository().build("users", PRUNES, &[user]);
        let old = users.clone().build("provider", PRUNES, &[provider]);
        assert_says(&unsafe_removals(&old, &users), &["is deleted while it is still in use"]);
    }
}

#[test]
fn the_namespace_of_flux_is_one_finding() {
    let root = kustomization(
        "flux-system",
        "path: cluster, prune: true, sourceRef: {kind: GitRepository, name: flux-system}",
    );
    let apps = repository().bootstrap(root).build("apps", PRUNES, &[claim()]);
    let found = unsafe_removals(&apps.clone().bootstrap(core("Namespace", "flux-system")), &apps);
    assert_says(&found, &["Namespace flux-system is deleted while it is still in use"]);
    assert!(!found.contains("Orphan"), "{found}");
}

#[test]
fn a_provider_that_may_have_moved_to_what_is_not_read_is_no_finding() {
    let users = repository().build("users", PRUNES, &[scaler()]);
    let old = users.clone().build("provider", PRUNES, &[keda()]);
    assert_eq!(unsafe_removals(&old, &users.unread("platform", "")), "");
}

#[test]
fn an_operator_goes_one_commit_after_what_it_finalizes() {
    let nothing = repository().build("other", "", &[]);
    let operator = nothing.clone().build("operator", PRUNES, &[keda()]);
    let both = operator.clone().build("users", PRUNES, &[scaler()]);
    let parts =
        ["HelmRelease default/keda is deleted in the same commit", "that need it in one commit"];
    assert_says(&unsafe_removals(&both, &nothing), &parts);
    assert_eq!(unsafe_removals(&both, &operator) + &unsafe_removals(&operator, &nothing), "");
}

#[test]
fn what_has_no_finalizer_may_go_with_its_operator() {
    let nothing = repository().build("other", "", &[]);
    let provides = "provides: {default/mesh: [telemetry.istio.io]}";
    let with =
        |user| nothing.clone().build("mesh", PRUNES, &[release("mesh", ""), user]).with(provides);
    let plain = widget("telemetry.istio.io");
    let finalized = plain.replacen("metadata: {", "metadata: {finalizers: [clean], ", 1);
    assert_eq!(unsafe_removals(&with(plain), &nothing), "");
    assert_says(
        &unsafe_removals(&with(finalized), &nothing),
        &["default/mesh is deleted in the same"],
    );
}

#[test]
fn a_gateway_class_is_finalized_and_a_route_is_not() {
    let nothing = repository().build("other", "", &[]);
    let provides = "provides: {default/gateway: [gateway.networking.k8s.io]}";
    let with = |kind| {
        let user = widget("gateway.networking.k8s.io").replace("Widget", kind);
        nothing.clone().build("gateway", PRUNES, &[release("gateway", ""), user]).with(provides)
    };
    assert_eq!(unsafe_removals(&with("HTTPRoute"), &nothing), "");
    let found = unsafe_removals(&with("GatewayClass"), &nothing);
    assert_says(&found, &["default/gateway is deleted in the same"]);
}

#[test]
fn a_release_is_stranded_without_its_kubeconfig() {
    let nothing = repository().build("other", "", &[]);
    let kubeconfig = "kubeConfig: {secretRef: {name: far}}";
    let both = [core("Secret", "default/far"), release("pg", kubeconfig)];
    let old = nothing.clone().build("tenant", PRUNES, &both);
    assert_says(&unsafe_removals(&old, &nothing), &["Secret default/far is deleted", "default/pg"]);
}
