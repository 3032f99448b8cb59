//! The report on rebuilding a cluster.

use itertools::Itertools;

use super::fixture::*;
use crate::output;
use crate::view::rebuild::ClusterRebuild;

fn report(fixture: &Fixture) -> ClusterRebuild {
    fixture.workspace().rebuild_report().unwrap().clusters.remove(0)
}

/// Each supply, with the objects that wait for it.
fn supplies(fixture: &Fixture) -> String {
    let all = report(fixture).supply.into_iter();
    all.map(|own| format!("{} ({})", own.need, own.waiting.iter().map(|id| &id.name).join(" ")))
        .join(", ")
}

fn store(login: &str) -> String {
    let auth = format!(
        "auth: {{secretRef: {{token: {{name: {login}, key: token, namespace: default}}}}}}"
    );
    manifest(
        "external-secrets.io/v1",
        "ClusterSecretStore",
        "vault",
        &format!("spec: {{provider: {{any: {{{auth}}}}}}}"),
    )
}

fn external_secret(name: &str) -> String {
    let spec = "spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}";
    manifest("external-secrets.io/v1", "ExternalSecret", &format!("default/{name}"), spec)
}

#[test]
fn it_asks_only_for_what_no_retry_brings() {
    let late = repository().build("apps", "interval: 1h", &[widget(GROUP)]).build(
        "crds",
        "",
        &[crd(GROUP)],
    );
    let ClusterRebuild { supply, objects, retried, .. } = report(&late);
    assert_eq!((supply.len(), objects), (0, 2));
    assert_eq!((retried.objects.len(), retried.slowest_seconds), (1, Some(3600)));

    let never = repository().build("apps", "", &[widget(GROUP)]).build(
        "web",
        "dependsOn: [{name: apps}]",
        &[],
    );
    assert_eq!(
        (supplies(&never), report(&never).steps.len()),
        ("widgets.example (apps web)".into(), 2)
    );
    assert_eq!(
        supplies(&never.with("preinstalled: [widgets.example]")),
        "widgets.example (apps web)"
    );
}

#[test]
fn of_two_that_wait_for_each_other_one_is_enough() {
    let pair = repository()
        .build("a", "", &[core("Secret", "flux-system/for-b"), widget(GROUP)])
        .build("b", "decryption: {provider: sops, secretRef: {name: for-b}}", &[crd(GROUP)]);
    assert_eq!(supplies(&pair), "widgets.example (a b)");
    // Flux applies the CRDs of a build even if the rest of it fails.
    let staged = repository().build("a", "", &[crd("a.example"), widget("b.example")]).build(
        "b",
        "",
        &[crd("b.example"), widget("a.example")],
    );
    assert_eq!((supplies(&staged), report(&staged).objects), (String::new(), 2));
}

#[test]
fn the_login_of_a_store_is_asked_for_even_if_the_store_keeps_it_current() {
    let cluster = repository()
        .build("operator", "wait: true", &[release_of("external-secrets", "")])
        .build(
            "store",
            "dependsOn: [{name: operator}]",
            &[store("token"), external_secret("token")],
        )
        .build(
            "apps",
            "",
            &[
                external_secret("values"),
                release("shop", "valuesFrom: [{kind: Secret, name: values}]"),
            ],
        );
    assert_eq!(supplies(&cluster), "Secret/default/token (shop)");
    assert_eq!(report(&cluster).supply[0].why, "the login of ClusterSecretStore vault");
}

#[test]
fn what_a_pod_lacks_is_asked_for_only_if_nothing_may_make_it() {
    let pod = "spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: login}}]}]}}}";
    let web = repository().build(
        "web",
        "wait: true",
        &[manifest("apps/v1", "Deployment", "default/web", pod)],
    );
    assert_eq!(supplies(&web), "Secret/default/login (web)");
    let with_a_chart = report(&web.bootstrap(release("other", "")));
    assert_eq!((with_a_chart.supply.len(), with_a_chart.unconfirmed.len()), (0, 1));
}

#[test]
fn a_stop_names_what_lies_behind_it_and_a_suspension_alone_is_none() {
    let cluster = repository()
        .build("a", "dependsOn: [{name: gone}]", &[release("inner", "")])
        .build("b", "dependsOn: [{name: a}]", &[widget(GROUP)])
        .build("off", "suspend: true", &[widget("other.example")])
        .build("free", "", &[]);
    let ClusterRebuild { stops, objects, idle, supply, .. } = report(&cluster);
    assert_eq!(
        stops.iter().flat_map(|own| &own.behind).map(|id| &id.name).sorted().join(" "),
        "a b inner"
    );
    assert_eq!((objects, &*idle[0].name), (1, "off"));
    assert_eq!(supply.iter().map(|own| &own.need).join(" "), GROUP);
}

#[test]
fn the_runbook_holds_no_secret_and_keeps_names_as_text() {
    let login = manifest("v1", "Secret", "default/login", "stringData: {password: hunter2}");
    let cluster = repository().build(
        "apps",
        "postBuild: {substituteFrom: [{kind: Secret, name: '<b>'}]}",
        &[login],
    );
    let runbook = output::markdown::runbook(&cluster.workspace().rebuild_report().unwrap());
    assert_says(&runbook, &["- [ ] **Secret `flux-system/<b>`**: `cluster/build.yaml:1` needs it"]);
    assert!(!runbook.contains("hunter2"));
}
