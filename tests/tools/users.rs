//! Whatever may build a file is one of its users, so `fix` writes nothing there that it would lack.

use crate::flux::repository;
use crate::support::{Folder, kustomization, release};

/// `cluster/` builds `apps/staging`, where the release of the base comes after one of the overlay.
fn staging(more: &[(&str, &str)]) -> Folder {
    let files = [
        ("apps/base/kustomization.yaml", "resources: [web.yaml]"),
        ("apps/base/web.yaml", &release("shop/web", Some(2), "")),
        ("apps/staging/kustomization.yaml", "resources: [../base, data.yaml]"),
        ("apps/staging/data.yaml", &release("shop/test-data", Some(1), "")),
        ("other/plain/x.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}"),
    ];
    let folder = repository(&[kustomization("staging", None, "apps/staging", "")], &files);
    folder.rewrite_in_block_style();
    more.iter().for_each(|(file, text)| folder.write(file, text));
    folder
}

fn is_written(folder: &Folder) -> bool {
    let ran = folder.run("syncwaves fix cluster");
    assert!(ran.code < 2, "{ran:?}");
    folder.read("apps/base/web.yaml").contains("test-data")
}

/// `files` gives what builds a folder. Only where that is the base is the base left alone.
#[track_caller]
fn assert_is_a_user(files: impl Fn(&str) -> Vec<(&'static str, String)>) {
    for (path, expected) in [("apps/base", false), ("other/plain", true)] {
        let files = files(path);
        let files: Vec<_> = files.iter().map(|(name, text)| (*name, &**text)).collect();
        let folder = staging(&files);
        let said = folder.run("syncwaves lock cluster --dry-run");
        assert!(!expected || said.code == 0, "{said:?}");
        assert_eq!(is_written(&folder), expected, "{files:#?}");
    }
}

fn resource_set(spec: &str) -> String {
    format!(
        "{{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, \
         metadata: {{name: set, namespace: flux-system}}, spec: {{{spec}}}}}"
    )
}

#[test]
fn a_resource_set_is_one_whether_or_not_its_cluster_is_read() {
    let template =
        serde_json::json!(kustomization("t-<< inputs.id >>", None, "<< inputs.at >>", ""));
    for file in ["cluster/set.yaml", "edge/set.yaml"] {
        assert_is_a_user(|path| {
            let spec = format!("inputs: [{{id: a, at: {path}}}], resourcesTemplate: {template}");
            vec![(file, resource_set(&spec))]
        });
        assert_is_a_user(|path| {
            let path = format!("{}/<< inputs.id >>", path.split('/').next().unwrap());
            let made: serde_json::Value =
                serde_yaml::from_str(&kustomization("t", None, &path, "")).unwrap();
            vec![(file, resource_set(&format!("inputsFrom: [{{name: x}}], resources: [{made}]")))]
        });
    }
}

#[test]
fn a_kustomization_of_a_resource_set_that_was_followed_is_no_further_one() {
    let made: serde_json::Value =
        serde_yaml::from_str(&kustomization("<< inputs.id >>", None, "apps/staging", "")).unwrap();
    let folder = staging(&[]);
    let set = resource_set(&format!("inputs: [{{id: staging}}], resources: [{made}]"));
    folder.write("cluster/sync.yaml", set);
    assert!(is_written(&folder));
}

#[test]
fn a_chart_is_one_also_when_its_render_comes_from_the_cache() {
    let files = |path: &str| {
        let source = "sourceRef: {kind: GitRepository, name: flux-system}";
        let spec = format!("chart: {{spec: {{chart: chart, {source}}}}}, values: {{at: {path}}}");
        let template =
            kustomization("blue", None, "@", "").replace("'@'", "{{ quote .Values.at }}");
        vec![
            ("chart/Chart.yaml", "{apiVersion: v2, name: tenant, version: 0.1.0}".to_owned()),
            ("chart/templates/sync.yaml", template),
            ("cluster/blue.yaml", release("flux-system/blue", None, &spec)),
        ]
    };
    assert_is_a_user(files);
    let (folder, cache) = (staging(&[]), Folder::new());
    files("apps/base").iter().for_each(|(file, text)| folder.write(file, text));
    let fix = format!("env XDG_CACHE_HOME={} syncwaves fix cluster", cache.path("").display());
    for _ in 0..2 {
        folder.run(&fix);
        assert!(!folder.read("apps/base/web.yaml").contains("test-data"));
    }
}

#[test]
fn a_flux_instance_is_one_also_as_values_of_its_chart() {
    let sync = |path: &str| format!("sync: {{url: 'https://git.example.com/a', path: {path}}}");
    assert_is_a_user(|path| {
        let head = "apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: a}";
        vec![("edge/flux.yaml", format!("{{{head}, spec: {{{}}}}}", sync(path)))]
    });
    assert_is_a_user(|path| vec![("edge/values.yaml", format!("instance: {{{}}}", sync(path)))]);
    assert_is_a_user(|path| {
        let spec = format!(
            "kubeConfig: {{secretRef: {{name: edge}}}}, values: {{instance: {{{}}}}}",
            sync(path)
        );
        vec![("cluster/edge.yaml", release("flux-system/flux", None, &spec))]
    });
}

#[test]
fn a_kustomization_is_one_of_what_a_patch_makes_it_build() {
    let patches = |field: &str, value: &str| {
        let patch = format!("- {{op: add, path: /spec/{field}, value: {value}}}");
        format!("patches: [{{target: {{name: apps}}, patch: '{patch}'}}]")
    };
    let apps = || ("layer/apps.yaml", kustomization("apps", None, "other/plain", ""));
    let overlay = |patches: String| {
        ("edge/kustomization.yaml", format!("resources: [../layer/apps.yaml]\n{patches}"))
    };
    assert_is_a_user(|path| vec![apps(), overlay(patches("path", path))]);
    assert_is_a_user(|path| {
        vec![apps(), ("edge/a.yaml", kustomization("layer", None, "layer", &patches("path", path)))]
    });
    assert_is_a_user(|path| {
        let component = format!("{{kind: Component, resources: [../{path}]}}");
        // Another name than `kustomization.yaml` keeps it from counting as a user by itself.
        vec![
            apps(),
            overlay(patches("components", "[../../part]")),
            ("part/Kustomization", component),
        ]
    });
}

#[test]
fn a_lock_is_refused_for_a_folder_that_a_patched_kustomization_builds() {
    let patch = "{target: {name: a}, patch: '- {op: add, path: /spec/path, value: apps/staging}'}";
    let folder = staging(&[
        ("far/edge/apps.yaml", &kustomization("a", None, "other/plain", "")),
        ("far/edge/kustomization.yaml", &format!("{{resources: [apps.yaml], patches: [{patch}]}}")),
    ]);
    folder.run("syncwaves lock cluster --dry-run").fails(1, "unread-cluster");
}
