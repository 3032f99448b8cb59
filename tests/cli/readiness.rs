//! What `check` makes of expressions, suspension, health checks and objects that Flux skips.

use crate::support::{kustomization, release};
use crate::{applied_by, configured};

const NOTHING: [&str; 0] = [];

fn findings(manifests: &[String]) -> Vec<String> {
    configured("check - --format json", "", &manifests.concat()).findings()
}

fn plain(name: &str, spec: &str) -> String {
    kustomization(name, None, name, spec)
}

fn checking(reference: &str) -> String {
    format!("healthChecks: [{{kind: HelmRelease, {reference}}}]")
}

fn marked(field: &str, mark: &str, manifest: &str) -> String {
    let mark = format!("kustomize.toolkit.fluxcd.io/{mark}");
    manifest.replacen("metadata:\n", &format!("metadata:\n  {field}: {{{mark}}}\n"), 1)
}

const DB: &str = "apiVersion: helm.toolkit.fluxcd.io/v2, namespace: data, name: db";

#[test]
fn a_loop_through_an_expression_is_a_warning() {
    let child = plain("child", "dependsOn: [{name: parent, readyExpr: 'true'}]");
    let nested = [plain("parent", "wait: true"), applied_by("parent", &child)];
    assert_eq!(findings(&nested), ["warning possible-deadlock"]);
    let siblings = [plain("parent", "dependsOn: [{name: child}]"), child];
    assert_eq!(findings(&siblings), ["warning possible-deadlock"]);
    configured("", "", &siblings.concat()).succeeds("possible-deadlock");
}

#[test]
fn an_expression_still_needs_its_target_to_exist() {
    let parent = plain("parent", "dependsOn: [{name: child, readyExpr: 'true'}]");
    assert_eq!(findings(&[parent, applied_by("parent", &plain("child", ""))]), ["error deadlock"]);
}

#[test]
fn an_additive_expression_breaks_no_loop() {
    let controller = "---\nkind: Deployment\nmetadata: {name: helm-controller}\nspec: {args: [--feature-gates=AdditiveCELDependencyCheck=true]}\n";
    let looped = release("a", None, "dependsOn: [{name: a, readyExpr: 'true'}]");
    assert_eq!(findings(&[looped, controller.into()]), ["error cycle"]);
}

#[test]
fn a_waiting_parent_is_held_by_a_suspended_kustomization_and_not_by_a_release() {
    let with = |spec, child: String| [plain("parent", spec), applied_by("parent", &child)];
    assert_eq!(findings(&with("wait: true", plain("off", "suspend: true"))), ["warning suspended"]);
    let off = release("ns/off", None, "suspend: true");
    assert_eq!(findings(&with("wait: true", off.clone())), NOTHING);
    let by_expression = "wait: true, healthCheckExprs: [{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, current: x}]";
    assert_eq!(findings(&with(by_expression, off)), ["warning suspended"]);
}

#[test]
fn an_entry_for_what_a_suspended_parent_holds_names_that_parent() {
    let stream = plain("off", "suspend: true")
        + &applied_by("off", &release("ns/db", None, ""))
        + &release("ns/web", None, "dependsOn: [{name: db}]");
    configured("check -", "", &stream)
        .succeeds("Kustomization flux-system/off is suspended, and can block 2 objects")
        .succeeds("it would have to apply ns/db for ns/web");
}

#[test]
fn a_health_check_is_taken_as_written() {
    let with = |spec: &str| plain("data", spec) + &release("data/db", None, "");
    assert_eq!(findings(&[with(&checking(DB))]), NOTHING);
    for (reference, saying) in [
        (
            DB.replace("name: db", "name: bd"),
            "data/bd, which is not among the manifests that were read",
        ),
        (DB.replace("namespace: data", "namespace: web"), "did you mean data/db?"),
        (DB.replace("namespace: data,", ""), "has no namespace"),
        (DB.replace("helm.toolkit", "source.toolkit"), "looks for in source.toolkit"),
        ("namespace: data, name: db".into(), "looks for in apps/v1"),
    ] {
        let spec = checking(&reference);
        configured("check -", "", &with(&spec)).succeeds(saying);
        assert_eq!(findings(&[with(&spec)]), ["warning impossible-health-check"]);
        assert_eq!(findings(&[with(&format!("wait: true, {spec}"))]), NOTHING);
    }
    let elsewhere = plain("data", &checking(DB));
    assert_eq!(
        configured("check - --format json", "external: [db]", &elsewhere).findings(),
        NOTHING
    );
}

#[test]
fn a_remote_health_check_looks_in_another_cluster() {
    let with = |spec: &str| {
        let home = plain("home", "wait: true, dependsOn: [{name: edge}]");
        let db = applied_by("home", &release("data/db", None, ""));
        [plain("edge", &format!("{}, {spec}", checking(DB))), home, db]
    };
    assert_eq!(findings(&with("")), ["error deadlock"]);
    assert_eq!(findings(&with("kubeConfig: {secretRef: {name: edge}}")), NOTHING);
}

#[test]
fn the_advice_to_wait_never_deadlocks() {
    let stream = [
        plain("infra", ""),
        plain("apps", "dependsOn: [{name: infra}]"),
        applied_by("infra", &release("ns/dns", None, "")),
        applied_by("infra", &release("ns/ingress", None, "dependsOn: [{name: certs}]")),
        applied_by("apps", &release("ns/certs", None, "")),
    ];
    configured("check -", "", &stream.concat())
        .succeeds("`wait` would deadlock on ns/ingress")
        .succeeds("list only ns/dns in `healthChecks`");
}

#[test]
fn flux_never_creates_what_it_is_told_to_skip() {
    let waves = "waves: [{wave: 1, members: [db]}, {wave: 2, members: [web]}]";
    for (field, mark, expected) in [
        ("annotations", "ssa: Ignore", &["warning skipped-dependency"][..]),
        ("labels", "reconcile: DISABLED", &["warning skipped-dependency"]),
        ("annotations", "ssa: IfNotPresent", &[]),
    ] {
        let stream = marked(field, mark, &release("db", None, "")) + &release("web", None, "");
        assert_eq!(configured("check - --format json", waves, &stream).findings(), expected);
        assert_eq!(configured("", &format!("strict: true, {waves}"), &stream).code, 0);
    }
}

#[test]
fn a_list_that_flux_will_not_update_is_reported() {
    let db = release("ns/db", Some(1), "");
    let web = |spec| release("ns/web", Some(2), spec);
    let once = |spec| marked("labels", "ssa: IfNotPresent", &web(spec));
    assert_eq!(findings(&[db.clone(), once("")]), ["warning list-not-applied"]);
    assert_eq!(findings(&[db.clone(), once("dependsOn: [{name: db}]")]), NOTHING);
    for (rule, is_ignored) in [
        ("paths: [/spec]", true),
        ("paths: [/spec/dependsOn], target: {kind: HelmRelease, name: 'w.*'}", true),
        ("paths: [/spec], target: {name: we}", false),
        ("paths: [/spec/values]", false),
    ] {
        let parent = plain("apps", &format!("ignore: [{{{rule}}}]"));
        let found = findings(&[parent, db.clone(), applied_by("apps", &web(""))]);
        assert_eq!(found == ["warning list-not-applied"], is_ignored, "{rule}");
    }
}
