//! The waits that would leave a cluster worse off than it is with none.

use super::fixture::*;
use super::scratch::{APPS, Scratch};
use crate::edit::write_all;
use crate::finding::{Code, Scope};
use crate::model::flux_duration;

const ORDER: &str = "needs: order";

fn timeouts(all: &Fixture) -> String {
    all.planned(|plan| plan.order.timeouts.values().copied().map(flux_duration).collect())
}

#[test]
fn an_added_health_check_gets_the_time_of_its_release_and_no_more() {
    let checks_a_workload = "healthChecks: [{kind: Deployment, name: web, namespace: default}]";
    for (own, release_spec, expected) in [
        ("interval: 1h", "", "6m"),
        ("interval: 1m", "timeout: 10m", "11m"),
        ("", "timeout: 10m, upgrade: {timeout: 20m}", "21m"),
        ("", "timeout: 10s", "70s"),
        ("timeout: 2m", "", "6m"),
        ("timeout: 5m", "", ""),
        ("timeout: '${LIMIT}'", "", ""),
        ("wait: true", "", ""),
        (checks_a_workload, "", "11m"),
        ("", "dependsOn: [{name: first}]", "690s"),
        ("retryInterval: 2m", "install: {remediation: {retries: 2}}", "6m"),
        ("retryInterval: 1h", "install: {remediation: {retries: 2}}", "16m"),
        ("retryInterval: 1h, timeout: 5m", "upgrade: {remediation: {retries: 1}}", "11m"),
        ("retryInterval: 2m", "install: {remediation: {retries: -1}}", "6m"),
    ] {
        let releases = [release_of("keda", release_spec), release("first", "")];
        let all = repository().build("operators", own, &releases).build("apps", "", &[scaler()]);
        assert_eq!(timeouts(&all.with(ORDER)), expected, "{own} {release_spec}");
    }
}

#[test]
fn a_check_that_is_seldom_repeated_is_not_put_on_endless_retries() {
    for spec in
        ["install: {remediation: {retries: -1}}", "install: {strategy: {name: RetryOnFailure}}"]
    {
        let all = repository().build("operators", "retryInterval: 1h", &[release_of("keda", spec)]);
        let all = all.build("apps", "", &[scaler()]).with(ORDER);
        assert_eq!(all.additions(), "", "{spec}");
        assert_says(&all.finding("unordered-need"), &["set its `retryInterval`"]);
    }
}

/// Kustomizations with these fields that wait for a release each, and `storage`, which applies `db`.
fn waiting(specs: &[&str], release_spec: &str) -> Fixture {
    let (mut all, mut members) = (repository(), String::new());
    for (number, spec) in specs.iter().enumerate() {
        let name = format!("r{number}");
        all = all.build(
            &format!("k{number}"),
            &format!("wait: true, {spec}"),
            &[release(&name, release_spec)],
        );
        members += &(name + ",");
    }
    let waves = format!("waves: [{{wave: 1, members: [db]}}, {{wave: 2, members: [{members}]}}]");
    all.build("storage", "", &[release("db", "")]).with(if release_spec.is_empty() {
        &waves
    } else {
        ""
    })
}

#[test]
fn as_many_waiting_kustomizations_as_workers_depend_on_what_they_wait_for() {
    assert_eq!(waiting(&[""; 4], "").additions(), "k0<storage k1<storage k2<storage k3<storage");
    assert_eq!(waiting(&[""; 4], "").codes(Scope::Cluster), "");
    assert_eq!(waiting(&[""; 3], "").additions(), "");
    assert_eq!(waiting(&["", "dependsOn: [{name: k0}]", "", ""], "").additions(), "");

    let arguments = "spec: {args: [--concurrent=5]}";
    let controller =
        manifest("apps/v1", "Deployment", "flux-system/kustomize-controller", arguments);
    assert_eq!(waiting(&[""; 4], "").bootstrap(controller).additions(), "");
}

#[test]
fn hand_written_entries_that_hold_the_workers_are_only_a_warning() {
    let all = waiting(&[""; 4], "dependsOn: [{name: db}]");
    assert_eq!(all.additions(), "");
    assert_says(
        &all.finding("held-workers"),
        &["Warning: 4 Kustomizations can hold all 4 workers"],
    );
    assert!(all.findings(Scope::Cluster).iter().all(|finding| !finding.stops_a_write()));
}

#[test]
fn waves_that_would_hold_the_workers_for_good_stop_a_write() {
    let roots = "roots: [Kustomization/k0, Kustomization/k1, Kustomization/k2, Kustomization/k3]";
    let waves = "waves: [{wave: 1, members: [db]}, {wave: 2, members: [r0, r1, r2, r3]}]";
    let findings =
        waiting(&[""; 4], "").with(&format!("{roots}, {waves}")).findings(Scope::Cluster);
    assert!(
        findings.iter().any(|finding| finding.code == Code::HeldWorkers && finding.stops_a_write())
    );
}

#[test]
fn no_provider_of_an_api_group_waits_for_a_release_whose_chart_may_need_it() {
    let secret = release("late", "valuesFrom: [{kind: Secret, name: token}]");
    let operators = || repository().build("operators", "", &[keda()]);
    for all in [
        operators().build("more", "", &[scaler(), crd(GROUP)]),
        operators().build("more", "", &[scaler(), release_of("grafana-operator", "")]),
        operators().build("more", "", &[scaler(), release_of("unheard-of-operator", "")]),
        operators().build("more", "", &[scaler()]).build_in("more", "crds", "", &[crd(GROUP)]),
        operators().build("more", "", &[scaler(), core("Secret", "default/token")]).build(
            "last",
            "",
            &[secret.replace("spec: {", "spec: {chart: {spec: {chart: grafana-operator}}, ")],
        ),
    ] {
        assert!(
            !all.with(ORDER).additions().contains("<operators"),
            "{}",
            all.with(ORDER).additions()
        );
        assert_says(&all.with(ORDER).finding("unordered-need"), &["whose chart was not read"]);
    }
    let all = operators().build("more", "", &[scaler(), crd(GROUP)]);
    let preinstalled = all.with(&format!("{ORDER}, preinstalled: [{GROUP}]"));
    assert_eq!(preinstalled.additions(), "more<operators operators[keda]");
}

#[test]
fn a_provider_waits_for_a_release_only_if_it_could_not_do_without() {
    let user = || repository().build("more", "", &[widget("a.example"), crd(GROUP)]);
    let beside = user().build("crds", "wait: true", &[crd("a.example"), release("other", "")]);
    assert_eq!(beside.with(ORDER).additions(), "");
    let behind = user().build("crds", "dependsOn: [{name: first}]", &[crd("a.example")]);
    let behind = behind.build("first", "wait: true", &[release("other", "")]);
    assert_eq!(behind.with(ORDER).additions(), "more<crds");
}

#[test]
fn nobody_waits_for_what_is_marked_non_blocking() {
    let mark = |text: &str, name: &str| {
        text.replace(
            &format!("name: '{name}'"),
            &format!("name: '{name}', annotations: {{sync-wave-blocking: 'false'}}"),
        )
    };
    for (marked, spec) in [("operators", ""), ("keda", ""), ("keda", "wait: true")] {
        let mut all =
            repository().build("operators", spec, &[keda()]).build("apps", "", &[scaler()]);
        all.texts.iter_mut().for_each(|(_, text)| *text = mark(text, marked));
        assert_eq!(all.with(ORDER).additions(), "", "{marked} {spec}");
    }
    let rooted = repository().bootstrap(mark(&release("root", ""), "root") + &release("app", ""));
    let rooted = rooted.with("roots: [root], defaultWave: 1");
    assert_eq!(rooted.planned(|plan| plan.order.all_dependencies().count()), 0);
}

#[test]
fn check_takes_no_wait_to_be_in_force_that_nothing_has_written() {
    let waves =
        |later| format!("waves: [{{wave: 1, members: [keda]}}, {{wave: 2, members: [{later}]}}]");
    let all = repository().build("operators", "wait: true", &[keda()]);
    let all = all.build("apps", "", &[scaler(), release("web", "")]);
    for (spec, code) in [
        (ORDER.to_owned(), Code::UnorderedNeed),
        (format!("gate: commit, {}", waves("web")), Code::UnorderedUpgrade),
        (format!("crossKind: bridge, {}", waves("Kustomization/apps")), Code::CrossKind),
    ] {
        let findings = all.with(&spec).workspace().check(Scope::Needs).unwrap();
        assert!(findings.iter().any(|finding| finding.code == code), "{spec}: {findings:#?}");
        assert_eq!(all.with(&spec).codes(Scope::Needs), "");
    }
}

#[test]
fn builds_that_never_end_are_refused() {
    let next = |name: &str| {
        let source = "path: again, sourceRef: {kind: GitRepository, name: flux-system}";
        kustomization(name, &format!("{source}, postBuild: {{substitute: {{NAME: '{name}'}}}}"))
    };
    for again in [next("${NAME}x"), next("${NAME}x") + &next("${NAME}y") + &next("${NAME}z")] {
        let all = repository().bootstrap(next("a")).file("again/next.yaml", again);
        assert_says(
            &all.try_workspace().err().unwrap().to_string(),
            &["again leads back to itself"],
        );
    }
    let growing =
        repository().bootstrap(next("a")).file("again/next.yaml", next(&"${NAME}".repeat(9)));
    assert_says(&growing.finding("build-failed"), &["over the limit of 4 MiB"]);
}

#[test]
fn a_file_that_is_saved_during_a_run_is_not_overwritten() {
    for (file, text) in
        [(APPS, "resources: [releases.yaml]\n"), ("apps/syncwaves.lock", "# mine\n")]
    {
        let scratch = Scratch::new();
        let workspace = scratch.workspace();
        let changes = workspace.lock().unwrap().changes;
        scratch.write(file, text);
        let saved = scratch.files();
        let refusal = write_all(&scratch.work_tree(), &changes).unwrap_err();
        assert_says(&refusal.to_string(), &[file, "was changed while"]);
        assert_eq!(scratch.files(), saved);
    }
}
