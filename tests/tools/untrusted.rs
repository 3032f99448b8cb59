//! A repository from a stranger's pull request runs no code, reaches no network and stays in its root.

use std::net::TcpListener;

use crate::support::{Folder, kustomization, release};

/// A repository in `repo/`, beside files that it must not reach.
fn beside_secrets(kustomization_file: &str) -> Folder {
    let outside = release("ns/outside-marker", Some(1), "");
    Folder::with(&[
        ("repo/cluster/sync.yaml", &kustomization("apps", None, "apps", "")),
        ("repo/apps/kustomization.yaml", kustomization_file),
        ("repo/apps/a.yaml", &(release("ns/a", Some(1), "") + &release("ns/b", Some(2), ""))),
        ("outside/kustomization.yaml", "resources: [secret.yaml]"),
        ("outside/secret.yaml", &outside),
    ])
}

/// A kustomization file for each field that loads something.
fn references_to(target: &str) -> Vec<String> {
    let plugin = |fields: &str| {
        format!("transformers: [\"{{apiVersion: builtin, metadata: {{name: p}}, {fields}}}\"]")
    };
    let fields = [
        "bases: ['@']".to_owned(),
        "Resources: ['@']".to_owned(),
        "re\u{17f}ources: ['@']".to_owned(),
        "<<: {components: ['@']}".to_owned(),
        "crds: ['@']".to_owned(),
        "configurations: ['@']".to_owned(),
        "openapi: {path: '@'}".to_owned(),
        "patches: [{PATH: '@'}]".to_owned(),
        "patchesStrategicMerge: ['@']".to_owned(),
        "patchesJson6902: [{path: '@', target: {name: a}}]".to_owned(),
        "replacements: [{path: '@'}]".to_owned(),
        "configMapGenerator: [{name: c, namespace: ns, files: ['key=@']}]".to_owned(),
        "secretGenerator: [{name: c, namespace: ns, envs: ['@']}]".to_owned(),
        "generators: ['@']".to_owned(),
        "validators: ['@']".to_owned(),
        plugin("kind: PatchTransformer, path: '@'"),
        plugin("kind: PatchStrategicMergeTransformer, paths: ['@']"),
        plugin("kind: ReplacementTransformer, replacements: [{path: '@'}]"),
        plugin("kind: ValueAddTransformer, targetFilePath: '@'"),
    ];
    fields
        .iter()
        .map(|field| format!("resources: [a.yaml]\n{}\n", field.replace('@', target)))
        .collect()
}

#[test]
fn no_reference_leaves_the_root() {
    let folder = beside_secrets("");
    folder.shell("ln -s ../../outside/secret.yaml repo/apps/link.yaml").ok();
    let absolute = folder.path("outside/secret.yaml");
    let climbing = format!("{}{}", "../".repeat(20), absolute.display());
    for target in [absolute.to_str().unwrap(), &climbing, "../../outside/secret.yaml", "link.yaml"]
    {
        for text in references_to(target) {
            folder.write("repo/apps/kustomization.yaml", &text);
            let run = folder
                .run("syncwaves check cluster --root repo")
                .fails(1, "leads out of the repository");
            assert!(!run.stdout.contains("outside-marker"), "{text}");
        }
    }
}

#[test]
fn no_reference_reaches_the_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (folder, address) = (beside_secrets(""), listener.local_addr().unwrap());
    for target in
        [format!("http://{address}/a.yaml"), format!("git::HTTP://{address}/a/b//c?ref=d")]
    {
        for text in references_to(&target) {
            folder.write("repo/apps/kustomization.yaml", &text);
            folder
                .run("syncwaves check cluster --root repo")
                .succeeds("left out 1 remote reference");
        }
    }
    assert!(listener.accept().is_err());
}

#[test]
fn remote_files_come_in_when_asked_for_and_are_never_kept() {
    use std::io::{BufRead, BufReader, Write};
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let folder = beside_secrets(&format!(
        "resources: [a.yaml, 'http://{}/c.yaml']",
        listener.local_addr().unwrap()
    ));
    std::thread::spawn(move || {
        for (number, mut client) in listener.incoming().map(Result::unwrap).enumerate() {
            BufReader::new(&client).lines().find(|line| line.as_ref().unwrap().is_empty());
            let body = release(&format!("ns/download-{number}"), None, "");
            write!(client, "HTTP/1.0 200 OK\r\n\r\n{body}").unwrap();
        }
    });
    for download in ["ns/download-0", "ns/download-1"] {
        folder.run("syncwaves plan cluster --root repo --remote").succeeds(download);
    }
}

#[test]
fn no_function_plugin_or_chart_is_run() {
    let folder = beside_secrets("");
    folder
        .write("repo/apps/run.sh", format!("#!/bin/sh\ntouch {}\n", folder.path("ran").display()));
    folder.shell("chmod +x repo/apps/run.sh; git init --quiet repo; git -C repo config core.fsmonitor apps/run.sh").ok();
    let function = "metadata: {name: f, annotations: {config.kubernetes.io/function: 'exec: {path: ./run.sh}'}}";
    for field in [
        format!("transformers: [\"{{apiVersion: x/v1, kind: F, {function}}}\"]"),
        format!("generators: [\"{{apiVersion: builtin, kind: F, {function}}}\"]"),
        "generators: [\"{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: h}, name: c}\"]".to_owned(),
        "helmCharts: [{name: c}]".to_owned(),
    ] {
        folder.write("repo/apps/kustomization.yaml", format!("resources: [a.yaml]\n{field}"));
        folder.run("syncwaves lock cluster --root repo").fails(1, "build-failed");
    }
    assert!(!folder.path("ran").exists());
}

#[test]
fn no_symlink_or_config_leads_a_command_outside() {
    for (trick, code, saying) in [
        ("ln -s ../../outside/secret.yaml apps/syncwaves.lock", 1, "is a symlink"),
        ("rm -r apps; ln -s ../outside apps", 1, "is not a folder of the repository"),
        (
            "rm -r cluster; ln -s ../outside cluster; git init --quiet ../outside",
            2,
            "is outside the repository",
        ),
        ("ln -s ../outside/secret.yaml syncwaves.yaml", 2, "leads out of the repository"),
        (
            "echo 'spec: {clusters: [{path: ../outside}]}' >syncwaves.yaml",
            1,
            "is not a folder of the repository",
        ),
        ("ln -s ../../outside/secret.yaml cluster/x.yaml", 0, "left out 1 symlink"),
    ] {
        let folder = beside_secrets("resources: [a.yaml]");
        folder.shell(&format!("cd repo; {trick}")).ok();
        let outside = || {
            folder
                .files()
                .into_iter()
                .filter(|(path, _)| path.starts_with("outside"))
                .collect::<Vec<_>>()
        };
        let before = outside();
        let run = folder.shell("cd repo; syncwaves lock cluster").ends(code, saying);
        folder.shell("cd repo; syncwaves unlock").ok();
        assert!(!run.stderr.contains("outside-marker") && outside() == before, "{trick}");
    }
}

#[test]
fn endless_input_is_refused_within_two_gigabytes() {
    Folder::new()
        .shell("ulimit -v 2000000; syncwaves </dev/zero")
        .fails(2, "over the limit of 1 GiB");
}

#[test]
fn nested_aliases_never_reach_kustomize() {
    let levels: String = (1..10)
        .map(|level| {
            format!("  a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(10))
        })
        .collect();
    let bomb =
        format!("apiVersion: v1\nkind: Bomb\nmetadata:\n  name: b\nspec:\n  a0: &a0 x\n{levels}");
    let folder = beside_secrets("resources: [a.yaml]");
    for file in ["a.yaml", "kustomization.yaml"] {
        folder.write(&format!("repo/apps/{file}"), &bomb);
        folder.run("syncwaves check cluster --root repo").fails(1, "aliases expand too far");
    }
}
