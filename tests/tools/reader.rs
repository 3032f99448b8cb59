//! Reading a repository as Flux does.

use crate::flux::{assert_refused, built_edges, locked_edges, one_build, pair, repository};
use crate::support::{
    Folder, SYNCWAVES, brief, documents, edges, kustomization, planned_edges, release,
};

/// `cluster name file` for each release in the plan.
fn releases(folder: &Folder, flags: &str) -> Vec<String> {
    let plan = folder.run(&format!("syncwaves plan cluster --format json {flags}")).json();
    let releases =
        plan["objects"].as_array().unwrap().iter().filter(|object| object["kind"] == "HelmRelease");
    releases
        .map(|object| {
            format!("{} {} {}", object["cluster"], object["name"], object["file"]).replace('"', "")
        })
        .collect()
}

#[test]
fn parents_patch_their_children_and_components_add_to_builds() {
    let patch = "patches: [{target: {kind: Kustomization}, patch: '- {op: add, path: /spec/components, value: [../extra]}'}]";
    let files = [
        ("middle/child.yaml", &*kustomization("child", None, "apps", "targetNamespace: web")),
        ("apps/a.yaml", &release("a", Some(1), "")),
        (
            "extra/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [b.yaml]",
        ),
        ("extra/b.yaml", &release("b", Some(2), "")),
    ];
    let folder = repository(&[kustomization("parent", None, "middle", patch)], &files);
    assert_eq!(releases(&folder, ""), ["cluster a apps/a.yaml", "cluster b extra/b.yaml"]);
    assert_eq!(locked_edges(&folder, "--create"), "b<a");
}

#[test]
fn common_annotations_can_carry_a_wave() {
    let folder =
        one_build("commonMetadata: {annotations: {sync-wave: '2'}}", &[release("ns/b", None, "")]);
    folder.write("cluster/a.yaml", release("ns/a", Some(1), ""));
    assert_eq!(locked_edges(&folder, ""), "b<a");
}

#[test]
fn plugin_configs_work_as_files_folders_and_text() {
    let prefix = |text: &str| {
        format!(
            "{{apiVersion: builtin, kind: PrefixTransformer, metadata: {{name: {text}p, annotations: {{config.kubernetes.io/local-config: 'true'}}}}, prefix: {text}, fieldSpecs: [{{path: metadata/name}}]}}"
        )
    };
    let folder = one_build("", &[pair()]);
    folder.write(
        "apps/kustomization.yaml",
        format!(
            "resources: [releases.yaml]\ntransformers:\n- file.yaml\n- folder\n- \"{}\"\n",
            prefix("z-")
        ),
    );
    folder.write("apps/file.yaml", prefix("x-"));
    folder.write("apps/folder/kustomization.yaml", "resources: [config.yaml]");
    folder.write("apps/folder/config.yaml", prefix("y-"));
    assert_eq!(locked_edges(&folder, ""), "y-x-z-b<y-x-z-a");
}

#[test]
fn a_source_is_followed_once_it_is_mapped() {
    let sync = [kustomization(
        "apps",
        None,
        "../web",
        "sourceRef: {kind: OCIRepository, name: app-bundle}",
    )];
    let folder = repository(&sync, &[("bundle/web/all.yaml", &pair())]);
    folder
        .run("syncwaves check cluster")
        .succeeds("--source app-bundle[=DIR]")
        .succeeds("no build reaches 1 file with a wave");
    folder.run("syncwaves check cluster --source app-*").fails(1, "--source NAME=DIR");
    assert_eq!(
        releases(&folder, "--source app-*=bundle"),
        ["cluster a bundle/web/all.yaml", "cluster b bundle/web/all.yaml"]
    );
}

#[test]
fn an_artifact_generator_moves_folders() {
    let generator = "---\napiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\nmetadata: {name: g, namespace: flux-system}\n\
        spec:\n  sources: [{alias: repo, kind: GitRepository, name: flux-system}]\n  artifacts:\n  \
        - {name: apps, copy: [{from: '@repo/deep/apps/**', to: '@artifact/moved/', exclude: ['*.draft.yaml']}]}\n";
    let sync = [
        kustomization("apps", None, "moved", "sourceRef: {kind: ExternalArtifact, name: apps}"),
        generator.to_owned(),
    ];
    let folder = repository(
        &sync,
        &[("deep/apps/all.yaml", &pair()), ("deep/apps/c.draft.yaml", &release("ns/c", None, ""))],
    );
    assert_eq!(
        releases(&folder, ""),
        ["cluster a deep/apps/all.yaml", "cluster b deep/apps/all.yaml"]
    );
    folder.run("rm deep/apps/c.draft.yaml").ok();
    folder.run("syncwaves lock cluster --create").ok();
    assert_eq!(brief(&edges(&folder.run("kustomize build deep/apps").ok())), "b<a");
}

#[test]
fn the_bootstrap_kustomization_names_the_source_and_builds_itself() {
    let source = "sourceRef: {kind: GitRepository, name: home}";
    let sync = [
        kustomization("root", None, "./cluster", &format!("{source}, wait: true")),
        kustomization("one", None, "apps", source),
        kustomization("two", None, "apps", &format!("{source}, targetNamespace: other")),
    ];
    let folder = repository(&sync, &[("apps/a.yaml", &release("ns/a", None, ""))]);
    assert_eq!(releases(&folder, "").len(), 2);
    assert_eq!(folder.run("syncwaves check cluster --format json").findings(), [""; 0]);
}

#[test]
fn what_flux_never_receives_is_left_out() {
    let names = ["kept", "tracked", "scratch", "draft", "back"];
    let folder = repository(
        &[kustomization("apps", None, "apps", "")],
        &[
            (".gitignore", "scratch.yaml\ntracked.yaml\n"),
            ("apps/.sourceignore", "draft*\r\nback*\r\n!back.yaml\r\n"),
        ],
    );
    names
        .iter()
        .for_each(|name| folder.write(&format!("apps/{name}.yaml"), release(name, None, "")));
    folder.shell("git init --quiet; git add --force apps/tracked.yaml").ok();
    assert_eq!(
        releases(&folder, ""),
        ["back", "kept", "tracked"].map(|name| format!("cluster {name} apps/{name}.yaml"))
    );
}

#[test]
fn a_kube_config_leads_to_another_cluster() {
    let sync = [
        kustomization("edge", None, "edge", "kubeConfig: {secretRef: {name: edge}}"),
        release("ns/home", Some(0), ""),
    ];
    let folder = repository(&sync, &[("edge/all.yaml", &pair())]);
    assert_eq!(releases(&folder, "")[1], "cluster#flux-system/edge a edge/all.yaml");
    assert_eq!(locked_edges(&folder, "--create"), "b<a");
}

#[test]
fn each_kube_config_of_a_secret_is_a_cluster_of_its_own() {
    let configs = [
        "secretRef: {name: fleet}",
        "secretRef: {name: fleet, key: value}",
        "secretRef: {name: fleet, key: east}",
        "configMapRef: {name: fleet}",
    ];
    let folder = Folder::new();
    for (wave, config) in (0..).zip(configs) {
        let name = format!("r{wave}");
        let sync = kustomization(&name, None, &name, &format!("kubeConfig: {{{config}}}"));
        folder.write(&format!("cluster/{name}.yaml"), sync);
        folder.write(&format!("{name}/a.yaml"), release(&format!("ns/{name}"), Some(wave), ""));
    }
    assert_eq!(locked_edges(&folder, "--create"), "r1<r0");
}

#[test]
fn the_file_of_a_path_is_read_as_loosely_as_flux_reads_it() {
    for loose in [
        "Resources: [releases.yaml]\nteam: web\n",
        "resources: [releases.yaml]\nimages: [{name: a, newTag: 7}]\ncommonAnnotations: {tier: 1}\n",
    ] {
        let folder = one_build("", &[pair()]);
        folder.write("apps/kustomization.yaml", loose);
        assert_eq!(locked_edges(&folder, ""), "b<a");
    }
    // The file of a base goes to kustomize as it is.
    let folder = one_build("", &[pair()]);
    folder.write("apps/kustomization.yaml", "resources: [base]");
    folder.write("apps/base/kustomization.yaml", "resources: [../releases.yaml]\nteam: web");
    folder.run("syncwaves check cluster").fails(1, "unknown field");
}

#[test]
fn a_lock_joins_transformers_in_any_letter_case() {
    let folder = one_build("", &[pair()]);
    let prefix = "{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, prefix: p-, fieldSpecs: [{path: metadata/name}]}";
    folder.write("apps/prefix.yaml", prefix);
    folder.write(
        "apps/kustomization.yaml",
        "resources: [releases.yaml]\nTransformers:\n- prefix.yaml\n",
    );
    assert_eq!(locked_edges(&folder, ""), "p-b<p-a");
}

#[test]
fn two_kustomization_files_do_not_build() {
    let folder = one_build("", &[pair()]);
    folder.write("apps/Kustomization", "resources: [releases.yaml]");
    folder.run("syncwaves check cluster").fails(1, "there are both");
}

#[test]
fn a_patch_on_a_remote_file_is_passed_over() {
    let folder = one_build("", &[pair()]);
    folder.write("apps/patch.yaml", release("ns/remote", None, ""));
    folder.write(
        "apps/kustomization.yaml",
        "resources: [releases.yaml, 'http://127.0.0.1:1/a.yaml']\npatches: [{path: patch.yaml}]",
    );
    folder.run("syncwaves check cluster").succeeds("left out 1 remote reference");
    folder.run("syncwaves lock cluster").succeeds("left out 1 remote reference");
    assert!(folder.read("apps/kustomization.yaml").contains("{path: patch.yaml}"));
    assert!(folder.read("apps/syncwaves.lock").contains("{name: a}"));
}

#[test]
fn a_scan_passes_over_a_symlink() {
    let files = [("apps/all.yaml", &*pair()), ("elsewhere.yaml", &release("ns/c", Some(1), ""))];
    let folder = repository(&[kustomization("apps", None, "apps", "")], &files);
    folder.shell("ln -s ../elsewhere.yaml apps/c.yaml").ok();
    folder.run("syncwaves lock cluster --create").succeeds("left out 1 symlink");
    assert_eq!(brief(&edges(&folder.run("kustomize build apps").ok())), "b<a");
}

#[test]
fn a_kustomization_file_that_a_symlink_shares_gets_no_lock() {
    let folder = one_build("", &[pair()]);
    folder.shell("mkdir twin; ln -s ../apps/kustomization.yaml twin").ok();
    assert_refused(&folder, "syncwaves lock cluster", 1, "the symlink twin/kustomization.yaml");
}

#[test]
fn flux_gets_no_symlink() {
    let folder = one_build("", &[pair()]);
    folder.shell("mv apps/releases.yaml .; ln -s ../releases.yaml apps").ok();
    assert_refused(
        &folder,
        "syncwaves lock cluster",
        1,
        "apps/releases.yaml is a symlink, and Flux gets none",
    );

    let folder = one_build("", &[pair()]);
    folder
        .shell(
            "mv apps/kustomization.yaml shared.yaml; ln -s ../shared.yaml apps/kustomization.yaml",
        )
        .ok();
    assert_refused(&folder, "syncwaves lock cluster", 1, "is a symlink");
}

#[test]
fn encrypted_files_need_no_key() {
    let signed = |pattern: &str| {
        format!(
            "{}sops: {{mac: 'ENC[x]', encrypted_regex: '{pattern}'}}\n",
            release("ns/b", Some(2), "values: {password: 'ENC[y]'}")
        )
    };
    let folder = one_build("", &[release("ns/a", Some(1), ""), signed("^password$")]);
    let manifests = folder.read("apps/releases.yaml");
    folder.run("syncwaves lock cluster").ok();
    assert_eq!(folder.read("apps/releases.yaml"), manifests);
    assert_refused(
        &one_build("", &[release("ns/a", Some(1), ""), signed("^spec$")]),
        "syncwaves lock cluster",
        1,
        "SOPS encrypts",
    );
}

#[test]
fn findings_point_into_the_source() {
    let block = release("b", None, "").replace(
        "spec: {interval: 10m, }",
        "spec:\n  dependsOn:\n    - name: p-a\n    - name: gone",
    );
    let folder =
        one_build("namePrefix: p-, targetNamespace: web", &[release("a", None, ""), block]);
    let finding = folder
        .run("syncwaves check cluster --format json")
        .fails(1, "missing-dependency")
        .json()["findings"][0]
        .take();
    assert_eq!(
        format!("{} {} {}", finding["cluster"], finding["file"], finding["line"]),
        r#""cluster" "apps/releases.yaml" 15"#
    );

    folder.write(
        "cluster/more.yaml",
        kustomization("more", None, ".", "sourceRef: {kind: GitRepository, name: elsewhere}"),
    );
    assert_eq!(
        folder.run("syncwaves check cluster --format json").findings(),
        ["warning missing-dependency", "warning not-read"]
    );
}

#[test]
fn a_wave_from_a_variable_is_invalid() {
    let folder = one_build(
        "postBuild: {substitute: {W: '3'}}",
        &[release("ns/a", Some(1), "").replace("\"1\"", "\"${W}\"")],
    );
    folder
        .run("syncwaves check cluster")
        .fails(1, "error[invalid-wave]")
        .fails(1, "apps/releases.yaml:8");
}

#[test]
fn kubectl_stands_in_for_kustomize() {
    let folder = one_build("", &[pair()]);
    let plan = folder.shell(&format!("mkdir .bin; ln -s \"$(command -v kubectl)\" .bin; PATH=$PWD/.bin {SYNCWAVES} plan cluster --format json"));
    assert_eq!(brief(&planned_edges(&plan.ok())), "b<a");
}

#[test]
fn a_terminal_sees_progress() {
    let folder = one_build("", &[pair()]);
    folder
        .shell("TERM=xterm script --quiet --return --command 'syncwaves check cluster' /dev/null")
        .succeeds("rendering");
}

#[test]
fn too_many_builds_are_refused() {
    let folder = repository(&[kustomization("apps", None, "apps", "")], &[("apps/.keep", "")]);
    // kustomize itself takes minutes over so many objects, so a stand-in prints them.
    folder.write(
        "many",
        (0..10_001)
            .map(|number| kustomization(&format!("k{number}"), None, "apps", ""))
            .collect::<String>(),
    );
    folder.write(
        ".bin/kustomize",
        format!("#!/bin/sh\n/bin/cat {}\n", folder.path("many").display()),
    );
    folder
        .shell(&format!("chmod +x .bin/*; PATH=$PWD/.bin {SYNCWAVES} check cluster"))
        .fails(2, "over the limit of 10000 builds");
}

#[test]
fn an_object_leads_to_its_own_manifest_whatever_its_name_has_become() {
    let rename = |from: &str, to: &str| {
        format!(
            "{{target: {{name: {from}}}, patch: '- {{op: replace, path: /metadata/name, value: {to}}}'}}"
        )
    };
    let swap = format!("patches: [{}, {}]", rename("admin", "x"), rename("web", "admin"));
    let manifests = [
        release("ns/db", Some(1), ""),
        release("ns/web", Some(2), ""),
        release("ns/admin", None, ""),
    ];
    for (inner, outer, expected) in [
        ("namePrefix: admin-", "", "admin-web<admin-db"),
        ("nameSuffix: -admin", "namePrefix: admin-", "admin-web-admin<admin-db-admin"),
        (&swap, "", "admin<db"),
    ] {
        let files = [
            ("base/all.yaml", &*manifests.concat()),
            ("base/kustomization.yaml", &format!("resources: [all.yaml]\n{inner}")),
            ("apps/kustomization.yaml", &format!("resources: [../base]\n{outer}")),
        ];
        let folder = repository(&[kustomization("apps", None, "apps", "")], &files);
        folder.rewrite_in_block_style();
        folder.run("syncwaves fix").ok();
        assert_eq!(built_edges(&folder), expected);
    }
}

#[test]
fn of_namesakes_in_one_file_each_leads_to_its_own_manifest() {
    let moved = "patches: [{target: {namespace: b}, patch: '- {op: replace, path: /metadata/namespace, value: c}'}]";
    let all =
        [release("a/web", None, ""), release("b/web", Some(2), ""), release("a/db", Some(1), "")];
    let files = [
        ("apps/all.yaml", &*all.concat()),
        ("apps/kustomization.yaml", &format!("resources: [all.yaml]\n{moved}")),
    ];
    let folder = repository(&[kustomization("apps", None, "apps", "")], &files);
    folder.rewrite_in_block_style();
    folder.run("syncwaves fix").ok();
    let written = documents(&folder.read("apps/all.yaml"));
    assert!(
        written[0]["spec"]["dependsOn"].is_null() && !written[1]["spec"]["dependsOn"].is_null()
    );
}
