//! What makes built-in patches go wrong. Each ends in the right result under `flux build`, or in a refusal.

use crate::flux::{assert_refused, locked_edges, one_build, repository};
use crate::support::{kustomization, release};

const LOCK: &str = "syncwaves lock cluster";

fn plain(id: &str, wave: i64) -> String {
    release(id, Some(wave), "")
}

#[test]
fn the_lock_runs_after_what_flux_adds() {
    let patch = "patches: [{target: {name: b}, patch: '- {op: add, path: /spec/dependsOn, value: [{name: old}]}'}]";
    let folder = one_build(
        &format!("targetNamespace: web, namePrefix: p-, {patch}"),
        &[plain("a", -1), plain("b", 0)],
    );
    assert_refused(&folder, LOCK, 1, "dropped-dependency");
    assert_eq!(locked_edges(&folder, "--ignore dropped-dependency"), "p-b<p-a");
}

#[test]
fn a_value_that_json_would_change_is_named() {
    let with = |field: &str| {
        one_build("", &[plain("ns/a", 1), plain("ns/b", 2).replace("  annotations:\n", field)])
    };
    for value in ["010", "1.10", "True", "2024-01-01", ""] {
        assert_refused(
            &with(&format!("  annotations:\n    note: {value}\n")),
            LOCK,
            1,
            "`metadata.annotations.note`",
        );
        assert_eq!(
            locked_edges(&with(&format!("  annotations:\n    note: '{value}'\n")), ""),
            "b<a"
        );
    }
    assert_refused(
        &with("  labels:\n    version: 1.10\n  annotations:\n"),
        LOCK,
        1,
        "label value `1.10`",
    );
    let large = one_build(
        "",
        &[plain("ns/a", 1), release("ns/b", Some(2), "values: {id: 9007199254740993}")],
    );
    assert_refused(&large, LOCK, 1, "`spec.values.id`");
}

#[test]
fn empty_keys_survive() {
    assert_eq!(
        locked_edges(
            &one_build(
                "",
                &[plain("ns/a", 1), release("ns/b", Some(2), "values: {a: null, b: {}, c: []}")]
            ),
            ""
        ),
        "b<a"
    );
}

#[test]
fn names_are_no_patterns() {
    let releases = [
        plain("ns/first", 0),
        plain("ns/a.b", 1),
        plain("ns/on", 1),
        release("ns/axb", None, ""),
        release("ns/a.b-c", None, ""),
        plain("ns/z", 2),
    ];
    assert_eq!(locked_edges(&one_build("", &releases), ""), "a.b<first on<first z<a.b,on");
}

#[test]
fn a_target_that_is_also_an_original_name_spares_its_bystander() {
    let with =
        |bystander| one_build("namePrefix: p-", &[plain("ns/x", 0), plain("ns/a", 1), bystander]);
    assert_eq!(locked_edges(&with(release("ns/p-a", None, "")), ""), "p-a<p-x");
    assert_eq!(locked_edges(&with(plain("ns/p-a", 2)), ""), "p-a<p-x p-p-a<p-a");
}

#[test]
fn a_target_spares_copies_in_other_namespaces() {
    for (original, first) in [("one/a", "one"), ("a", "default")] {
        let files = [
            ("base/kustomization.yaml", "resources: [a.yaml]"),
            ("base/a.yaml", &release(original, None, "")),
            (
                "apps/one/kustomization.yaml",
                &format!(
                    "resources: [../../base]\nnamespace: {first}\ncommonAnnotations: {{sync-wave: '1'}}"
                ),
            ),
            ("apps/two/kustomization.yaml", "resources: [../../base]\nnamespace: two"),
            ("apps/x.yaml", &plain("ns/x", 0)),
            ("apps/kustomization.yaml", "resources: [one, two, x.yaml]"),
        ];
        assert_eq!(
            locked_edges(&repository(&[kustomization("apps", None, "apps", "")], &files), ""),
            "a<x"
        );
    }
}

#[test]
fn a_target_without_a_namespace_spares_its_namesakes() {
    assert_eq!(
        locked_edges(
            &one_build("", &[plain("x", 0), plain("a", 1), release("ns/a", None, "")]),
            ""
        ),
        "a<x"
    );
}

#[test]
fn swapped_namespaces_are_refused() {
    let files = [
        ("apps/one/kustomization.yaml", "resources: [a.yaml]\nnamespace: two"),
        ("apps/one/a.yaml", &plain("one/a", 1)),
        ("apps/two/kustomization.yaml", "resources: [a.yaml]\nnamespace: one"),
        ("apps/two/a.yaml", &plain("two/a", 2)),
        ("apps/kustomization.yaml", "resources: [one, two]"),
    ];
    assert_refused(
        &repository(&[kustomization("apps", None, "apps", "")], &files),
        LOCK,
        1,
        "a patch cannot tell them apart",
    );
}

#[test]
fn a_name_reference_either_agrees_or_is_named() {
    let with = |releases: &[String]| {
        let folder = one_build("namePrefix: p-", releases);
        let field = "{kind: HelmRelease, group: helm.toolkit.fluxcd.io, path: spec/dependsOn}";
        folder.write("apps/names.yaml", format!("nameReference: [{{kind: HelmRelease, group: helm.toolkit.fluxcd.io, fieldSpecs: [{field}]}}]"));
        folder.write(
            "apps/kustomization.yaml",
            "resources: [releases.yaml]\nconfigurations: [names.yaml]\n",
        );
        folder
    };
    assert_eq!(locked_edges(&with(&[plain("ns/a", 1), plain("ns/b", 2)]), ""), "p-b<p-a");
    assert_refused(
        &with(&[plain("ns/a", 1), release("ns/p-a", None, ""), plain("ns/b", 2)]),
        LOCK,
        1,
        "nameReference",
    );
}

#[test]
fn names_with_variables_are_templates_in_their_build_and_resolved_outside() {
    let sync = [
        kustomization("db", None, "db", "postBuild: {substitute: {APP: shop}}"),
        kustomization("web", None, "web", "postBuild: {substitute: {APP: other}}"),
    ];
    let files = [
        (
            "db/all.yaml",
            &*(plain("ns/${APP}-db", 1)
                + &plain("ns/${JOB:=migrate}", 2)
                + &plain("ns/${APP}-api", 3)),
        ),
        ("web/all.yaml", &plain("ns/ui", 4)),
    ];
    assert_eq!(
        locked_edges(&repository(&sync, &files), "--create"),
        "migrate<shop-db shop-api<migrate ui<shop-api"
    );

    let unknown = repository(&[sync[0].replace("APP", "UNUSED"), sync[1].clone()], &files);
    assert_refused(&unknown, "syncwaves lock cluster --create", 1, "--var");
    unknown.run("syncwaves lock cluster --create --var APP=shop").ok();
    assert!(unknown.read("web/syncwaves.lock").contains("name: shop-api"));
}

#[test]
fn an_overlay_mends_the_lock_it_inherits() {
    let with = |overlay: &str| {
        let files = [
            ("base/kustomization.yaml", "resources: [all.yaml]\nnamespace: one"),
            (
                "base/all.yaml",
                &(plain("a", 1)
                    + &plain("b", 2)
                    + &release("c", Some(0), "dependsOn: [{name: x}]")),
            ),
            (
                "overlay/kustomization.yaml",
                &format!("resources: [../base]\nnamespace: two\nnamePrefix: p-\n{overlay}"),
            ),
            ("syncwaves.yaml", "spec: {groupBy: namespace, ignore: [dropped-dependency]}"),
        ];
        repository(
            &[
                kustomization("base", None, "base", ""),
                kustomization("overlay", None, "overlay", ""),
            ],
            &files,
        )
    };
    assert_eq!(locked_edges(&with(""), ""), "a<c b<a p-a<p-c p-b<p-a");
    let no_waves = "patches: [{target: {kind: HelmRelease}, patch: '- {op: remove, path: /metadata/annotations/sync-wave}'}]";
    assert_eq!(locked_edges(&with(no_waves), ""), "a<c b<a p-c<x");
    let by_position = "patches: [{target: {name: c}, patch: '- {op: replace, path: /spec/dependsOn/0/name, value: z}'}]";
    assert_refused(&with(by_position), LOCK, 1, "overlay would not build with the locks");
}

#[test]
fn one_folder_serves_several_namespaces() {
    let sync = ["one", "two"].map(|namespace| {
        kustomization(namespace, None, "apps", &format!("targetNamespace: {namespace}"))
    });
    let files = [
        ("apps/all.yaml", &*(release("one/a", None, "") + &release("one/b", None, ""))),
        (
            "syncwaves.yaml",
            "spec: {waves: [{wave: 1, members: [one/a]}, {wave: 2, members: [one/b]}, {wave: 3, members: [two/b]}]}",
        ),
    ];
    assert_eq!(locked_edges(&repository(&sync, &files), "--create"), "b<a b<b");
}

#[test]
fn one_folder_serves_several_variables_by_one_list_or_one_template() {
    let sync = ["x", "z"].map(|app| {
        kustomization(app, None, "apps", &format!("postBuild: {{substitute: {{APP: {app}}}}}"))
    });
    let folder = repository(
        &sync,
        &[("apps/all.yaml", &(plain("ns/${APP}-db", 1) + &plain("ns/${APP}", 2)))],
    );
    assert_eq!(locked_edges(&folder, "--create"), "x<x-db,z-db z<x-db,z-db");
    folder.write("syncwaves.yaml", "spec: {waves: [{wave: 2, maxParallel: 1}]}");
    assert_refused(&folder, "syncwaves lock cluster --create", 1, "cannot have the same lines");
    folder.write("syncwaves.yaml", "spec: {}");
    folder.write(
        "apps/all.yaml",
        folder
            .read("apps/all.yaml")
            .replace("annotations:\n", "annotations:\n    sync-wave-group: ${APP}\n"),
    );
    assert_eq!(locked_edges(&folder, "--create"), "x<x-db z<z-db");
}

#[test]
fn generated_files_build_what_the_scan_built() {
    let sync = [
        kustomization("all", None, "apps", ""),
        kustomization("inner", None, "apps/inner", ""),
        kustomization("flux-system", None, "cluster", ""),
    ];
    let files = [
        ("apps/a.yml", &*plain("ns/a", 1)),
        ("apps/.hidden/b.yaml", &plain("ns/b", 2)),
        ("apps/inner/c.yaml", &plain("ns/c", 3)),
        ("apps/notes.json", "{}"),
        ("cluster/flux-system/kustomization.yaml", "resources: [d.yaml]"),
        ("cluster/flux-system/d.yaml", &plain("ns/d", 4)),
    ];
    let folder = repository(&sync, &files);
    assert_refused(&folder, LOCK, 1, "pass --create");
    assert_eq!(locked_edges(&folder, "--create"), "b<a c<b d<c");
}
