//! `check` on rendered streams: the ways in which people have seen Flux get stuck.

use crate::support::{kustomization, release};
use crate::{applied_by, configured};

fn findings(manifests: &[String]) -> Vec<String> {
    configured("check - --format json", "", &manifests.concat()).findings()
}

fn plain(name: &str, spec: &str) -> String {
    kustomization(name, None, name, spec)
}

#[test]
fn a_release_cannot_depend_on_a_kustomization() {
    assert_eq!(
        findings(&[plain("x", ""), release("flux-system/a", None, "dependsOn: [{name: x}]")]),
        ["error wrong-kind"]
    );
}

#[test]
fn a_parent_cannot_depend_on_its_child() {
    assert_eq!(
        findings(&[
            plain("parent", "dependsOn: [{name: child}]"),
            applied_by("parent", &plain("child", ""))
        ]),
        ["error deadlock"]
    );
}

#[test]
fn a_child_can_depend_on_its_parent_unless_that_waits() {
    let child = applied_by("parent", &plain("child", "dependsOn: [{name: parent}]"));
    let sibling = applied_by("parent", &release("ns/a", None, ""));
    assert_eq!(findings(&[plain("parent", "wait: true"), child.clone()]), ["error deadlock"]);
    assert_eq!(findings(&[plain("parent", ""), child, sibling]), [""; 0]);
}

#[test]
fn a_dependency_that_is_ready_too_early_is_reported_once() {
    let dependents = |make: &dyn Fn(&str) -> String| make("x") + &make("y");
    let of_parent = dependents(&|name| plain(name, "dependsOn: [{name: db}]"));
    let child = applied_by("db", &release("ns/pg", None, ""));
    assert_eq!(
        findings(&[plain("db", ""), child.clone(), of_parent.clone()]),
        ["warning not-awaited"]
    );
    assert_eq!(
        findings(&[
            plain("db", "healthChecks: [{kind: Deployment, name: pg, namespace: ns}]"),
            child,
            of_parent
        ]),
        [""; 0]
    );
    let of_release = dependents(&|name| release(name, Some(2), ""));
    assert_eq!(
        findings(&[release("db", Some(1), "install: {disableWait: true}"), of_release]),
        ["warning not-awaited"]
    );
}

#[test]
fn a_suspended_dependency_says_what_it_can_block() {
    let stream = release("a", Some(1), "suspend: true")
        + &release("b", Some(2), "")
        + &release("c", Some(3), "");
    configured("check -", "", &stream)
        .succeeds("warning[suspended]: HelmRelease a is suspended, and can block 2 objects");
}

#[test]
fn a_wave_cannot_wait_for_what_a_suspended_parent_holds() {
    let held =
        [plain("off", "suspend: true"), applied_by("off", &release("ns/a", Some(1), ""))].concat();
    assert_eq!(findings(&[held.clone(), release("ns/b", Some(2), "")]), ["error never-applied"]);
    assert_eq!(findings(&[held, applied_by("off", &release("ns/b", Some(2), ""))]), [""; 0]);
}

#[test]
fn what_may_lie_elsewhere_is_only_a_warning() {
    let stream = [release("ns/a", None, "dependsOn: [{name: '${DB}'}, {name: vault}]")];
    assert_eq!(findings(&stream), ["warning missing-dependency"; 2]);
    assert_eq!(
        configured("check - --format json", "external: [vault]", &stream[0]).findings().len(),
        1
    );
}

#[test]
fn five_waves_are_four_polls() {
    let waves: String = (1..=5)
        .map(|wave| applied_by("apps", &release(&format!("ns/r{wave}"), Some(wave), "")))
        .collect();
    configured("plan -", "", &waves)
        .succeeds("Polling can add 2m to a rollout: 4 polls of up to 30s.");
    assert_eq!(
        findings(&[plain("apps", "wait: true, timeout: 90s"), waves.clone()]),
        ["warning short-timeout"]
    );
    assert_eq!(findings(&[plain("apps", "wait: true, timeout: 5m"), waves.clone()]), [""; 0]);
    let controller = "---\nkind: Deployment\nmetadata: {name: helm-controller}\nspec: {args: [--requeue-dependency=5s]}\n";
    configured("plan -", "", &(waves + controller)).succeeds("4 polls of up to 5s");
}

#[test]
fn waves_across_sources_or_kinds_get_one_warning() {
    let other =
        |name| kustomization(name, Some(2), name, "sourceRef: {kind: OCIRepository, name: other}");
    assert_eq!(
        findings(&[kustomization("a", Some(1), "a", ""), other("b"), other("c")]),
        ["warning cross-source"]
    );
    assert_eq!(
        findings(&[release("a", Some(1), ""), other("b"), other("c")]),
        ["warning cross-kind"]
    );
    assert_eq!(findings(&[release("a", Some(2), ""), other("b")]), [""; 0]);
}

#[test]
fn json_keeps_its_keys() {
    let run =
        configured("check - --format json", "", &release("web/a", None, "dependsOn: [{name: a}]"));
    let expected = serde_json::json!({"findings": [{
        "code": "cycle",
        "severity": "error",
        "message": "dependencies go in a loop: web/a -> web/a\nHelmRelease web/a depends on HelmRelease web/a (hand-written, <stdin>:7)",
        "help": "remove one of these dependencies",
        "cluster": null,
        "clusters": [],
        "file": null,
        "line": 7,
        "object": {"kind": "HelmRelease", "namespace": "web", "name": "a"},
        "objects": [{"kind": "HelmRelease", "namespace": "web", "name": "a"}],
        "about": "applied",
        "missing": [],
        "fixable": false,
    }]});
    assert_eq!((run.json(), run.code), (expected, 1));
    assert_eq!(
        configured("check - --format json", "rots: []", "kind: A").findings(),
        ["error invalid-config"]
    );
}

#[test]
fn a_name_cannot_start_a_workflow_command() {
    let output = configured(
        "check - --format github",
        "",
        &release("a", None, r#"dependsOn: [{name: "x%\n::error::y"}]"#),
    )
    .ok();
    assert!(output.starts_with(
        "::warning title=missing-dependency::HelmRelease a depends on x%25%0A::error::y"
    ));
    assert_eq!(output.lines().count(), 1);
}

#[test]
fn the_answer_fits_a_screen_and_leads_with_what_holds_up_most() {
    let depending = |name: &str, on: &str| {
        release(&format!("web/{name}"), None, &format!("dependsOn: [{{name: {on}}}]"))
    };
    let mut all: Vec<_> =
        (0..20).map(|n| depending(&format!("app{n}"), &format!("gone{n}"))).collect();
    all.extend((0..9).map(|n| depending(&format!("user{n}"), "absent")));
    all.push(depending("last", "user0"));

    let short = configured("check -", "", &all.concat()).stdout;
    assert!(
        short.lines().count() <= 60 && short.lines().next().unwrap().contains("web/absent"),
        "{short}"
    );
    assert!(
        short.contains("missing-dependency; --verbose shows all") && !short.contains("user8"),
        "{short}"
    );
    for flags in
        ["--verbose", "--format json", "--format github", "--format sarif", "--format markdown"]
    {
        let whole = configured(&format!("check - {flags}"), "", &all.concat()).stdout;
        assert!(whole.contains("web/user8") && whole.contains("web/gone19"), "{flags}: {whole}");
    }
}
