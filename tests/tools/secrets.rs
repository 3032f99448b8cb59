//! A marker stands for the value of a Secret, and has to reach no output, config or cache file.

use std::sync::Arc;

use flux_render::{Bootstrap, Kustomize, Renderer, Rendering, WorkTree};
use proptest::sample::select;

use crate::flux::{commit, repository};
use crate::support::cluster::manifests::crd;
use crate::support::{Folder, documents, kustomization, release, run, samples};

/// Messages cut a value short, so its start is looked for. Encoded, it is `emVicmE...`.
const MARKER: &str = "zebra-7-crossing-the-road";
const TRACES: [&str; 4] = ["zebra", "ZEBRA", "emVicm", "122 101 98 114 97"];

const HEAD: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\n";
const FROM_SECRET: &str = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";

/// A file of `apps`, whose `@` is the value, and what its kustomization file has to say for that.
fn places() -> Vec<(&'static str, String, &'static str)> {
    let listed = "  - secret.yaml\n";
    let json = r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "vars", "namespace": "flux-system"}, "stringData": {"TOKEN": "@"}}"#;
    let patch =
        "patches: [{target: {kind: Secret}, patch: '[{op: add, path: /stringData/a, value: @}]'}]";
    let generator = "secretGenerator: [{name: vars, envs: [secret.env]}]\n";
    vec![
        ("secret.yaml", format!("{HEAD}stringData:\n  TOKEN: @\n"), listed),
        (
            "secret.yaml",
            format!("{HEAD}data:\n  TOKEN: emVicmEtNy1jcm9zc2luZw==\n  other: @\n"),
            listed,
        ),
        (
            "secret.yaml",
            format!("{HEAD}stringData:\n  TOKEN: @\n  b: ENC[x]\nsops: {{}}\n"),
            listed,
        ),
        ("secret.yaml", json.into(), listed),
        (
            "secret.yaml",
            format!("{HEAD}stringData:\n  TOKEN: @\n{}", release("ns/near", Some(3), "")),
            listed,
        ),
        ("secret.yaml", kustomization("patcher", None, "empty", patch), listed),
        ("secret.env", "TOKEN=@\n".into(), generator),
        ("secret.txt", "@".into(), "secretGenerator: [{name: vars, files: [TOKEN=secret.txt]}]\n"),
        (
            "unused",
            String::new(),
            "secretGenerator:\n  - name: vars\n    literals:\n      - TOKEN=@\n",
        ),
        ("unused", String::new(), "secretGenerator: [{name: vars, files: [TOKEN=@]}]\n"),
        (
            "unused",
            String::new(),
            "patches:\n  - patch: |\n      kind: Secret\n      stringData: {a: @}\n",
        ),
        (
            "unused",
            String::new(),
            "patchesStrategicMerge: ['{kind: Secret, stringData: {a: @}}']\n",
        ),
        (
            "patch.yaml",
            format!("{HEAD}stringData:\n  TOKEN: @\n"),
            "patches: [{path: patch.yaml}]\n",
        ),
        (
            "patch.yaml",
            "- {op: test, path: /data/a, value: @}\n".into(),
            "patches: [{path: patch.yaml, target: {name: a}}]\n",
        ),
    ]
}

/// Each replaces a text, in whichever file has it. The first breaks nothing.
const SLIPS: [(&str, &str); 16] = [
    ("@", "@"),
    ("@", "*@"),
    ("@", "!!int @"),
    ("@", "\"@"),
    ("@", "[@"),
    ("@", "@: @: @"),
    ("@", "@\n  5432: db"),
    ("@", "${@"),
    ("@", "a${zebra}"),
    ("@", "@\u{e9}"),
    ("TOKEN: @", "TOKEN: @\n  TOKEN: @"),
    ("  TOKEN", "\tTOKEN"),
    ("TOKEN=", ""),
    ("TOKEN: ", ""),
    ("kind: Secret\n", ""),
    ("name: vars", "nme: vars"),
];

/// What the rest of the repository does with the variable, and with the build.
fn uses() -> Vec<(String, &'static str)> {
    let patch = "patches: [{target: {name: x}, patch: '${TOKEN^^}'}]";
    vec![
        (release("ns/a", Some(1), "values: {token: '${TOKEN}'}"), ""),
        (
            release("ns/a", Some(1), "")
                + &release("ns/c-${TOKEN}", Some(0), "dependsOn: [{name: '${TOKEN}'}]"),
            "",
        ),
        (release("ns/a", Some(1), "") + &kustomization("child", None, "${TOKEN}", ""), ""),
        (release("ns/a", Some(1), "") + &kustomization("child", None, "empty", patch), ""),
        (
            release("ns/a", Some(1), ""),
            "replacements: [{source: {kind: Secret, fieldPath: data.x}, targets: []}]\n",
        ),
        (release("ns/a", Some(1), ""), "namePrefix: [\n"),
    ]
}

#[track_caller]
fn assert_no_trace(folder: &Folder, flags: &str, case: &dyn std::fmt::Debug) {
    let cache = Folder::new();
    let commands = [
        "check --needs",
        "check --format markdown",
        "plan --format json",
        "lock --create --dry-run",
        "fix --dry-run",
        "adopt",
        "adopt --annotate --dry-run",
    ];
    let mut said = String::new();
    for command in commands {
        let mut command = folder.command(&format!("syncwaves {command} cluster {flags}"));
        let ran = run(command.env("XDG_CACHE_HOME", cache.path("")), "");
        assert!(ran.code <= 2, "{ran:?}");
        said += &(ran.stdout + &ran.stderr);
    }
    assert!(said.contains("warning"), "{said}");
    said.extend(cache.files().values().map(|entry| String::from_utf8_lossy(entry)));
    let leak = said.lines().find(|line| TRACES.iter().any(|trace| line.contains(trace)));
    assert_eq!(leak, None, "{case:#?}");
}

#[test]
fn no_slip_shows_the_value_of_a_secret() {
    let (places, uses) = (places(), uses());
    let slipping = (0..places.len(), select(&SLIPS[1..]), 0..uses.len());
    let whole = (0..places.len()).map(|place| (place, SLIPS[0], place % uses.len()));
    for (place, (old, new), usage) in whole.chain(samples(120, slipping)) {
        let ((file, content, listing), (releases, more)) = (&places[place], &uses[usage]);
        // Latin-1, so that the one letter beyond ASCII is no UTF-8.
        let planted = |text: &str| -> Vec<u8> {
            text.replace(old, new).replace('@', MARKER).chars().map(|next| next as u8).collect()
        };
        let sync = [kustomization("apps", None, "apps", FROM_SECRET)];
        let folder = repository(&sync, &[("empty/x.yaml", &release("ns/x", None, ""))]);
        folder.write("apps/releases.yaml", releases.clone() + &release("ns/b", Some(2), ""));
        folder.write(
            "apps/kustomization.yaml",
            planted(&format!("resources:\n  - releases.yaml\n{listing}{more}")),
        );
        folder.write(&format!("apps/{file}"), planted(content));
        assert_no_trace(&folder, "", &(&places[place], (old, new), &uses[usage]));
    }
}

#[test]
fn nor_does_a_variable_that_stands_in_for_one() {
    for value in ["${TOKEN}", "${TOKEN^^}", "${TOKEN:0:9}", "[${TOKEN}"] {
        let patch = format!(
            "patches: [{{target: {{name: x}}, patch: '[{{op: add, path: /spec/values, value: {{a: {value}}}}}]'}}]"
        );
        let handed_on = format!("postBuild: {{substitute: {{TOKEN: '{value}'}}}}");
        let children = kustomization("child", None, "leaf", &patch)
            + &kustomization("middle", None, "middle", &handed_on);
        let files = [
            ("apps/children.yaml", &*children),
            ("middle/child.yaml", &kustomization("grandchild", None, "leaf", &patch)),
            ("leaf/x.yaml", &release("ns/x", None, "")),
        ];
        let folder = repository(&[kustomization("apps", None, "apps", FROM_SECRET)], &files);
        assert_no_trace(&folder, &format!("--var TOKEN={MARKER}"), &value);
    }
}

#[test]
fn a_stream_that_is_broken_inside_a_secret_is_not_quoted() {
    let stream = format!("{HEAD}stringData:\n  TOKEN: [{MARKER}: a: b\n");
    for command in ["syncwaves", "syncwaves check -"] {
        let refusal = Folder::new().pipe(command, &stream).fails(2, "<stdin>:5");
        assert!(!refusal.stderr.contains("zebra"), "{refusal:?}");
    }
}

#[test]
fn a_secret_that_is_no_yaml_is_named_with_its_line() {
    let secret = format!("{HEAD}stringData:\n  TOKEN: *{MARKER}\n");
    let folder =
        repository(&[kustomization("apps", None, "apps", "")], &[("apps/secret.yaml", &secret)]);
    commit(&folder);
    folder.run("syncwaves check").fails(1, "apps/secret.yaml:5");
}

/// Runs `check` with a kustomize and a Helm that log all that they are given, and gives that log.
fn seen_by_the_tools(folder: &Folder, home: &Folder, flags: &str) -> String {
    let at = home.path("");
    let at = at.display();
    // A new file would count as another version of Helm.
    for tool in ["kustomize", "helm"].into_iter().filter(|own| !home.path("bin").join(own).exists())
    {
        let real = which::which(tool).unwrap();
        let log = format!("[ $1 = version ] || grep -rh '' {at}/tmp >> {at}/log");
        home.write(
            &format!("bin/{tool}"),
            format!("#!/bin/sh\n{log}\nexec {} \"$@\"\n", real.display()),
        );
    }
    home.write("log", "");
    let settings = format!("PATH={at}/bin:$PATH TMPDIR={at}/tmp XDG_CACHE_HOME={at}/cache");
    let check = format!("{settings} syncwaves check cluster --needs {flags}");
    folder.shell(&format!("mkdir -p {at}/tmp; chmod +x {at}/bin/*; {check}")).succeeds("Widget");
    home.read("log")
}

#[test]
fn no_tool_sees_a_value_and_yet_a_switch_in_a_secret_counts_and_all_is_cached() {
    let source = "{kind: GitRepository, name: flux-system}";
    let spec = format!(
        "chart: {{spec: {{chart: chart, sourceRef: {source}}}}}, values: {{token: '${{TOKEN}}'}}, \
         valuesFrom: [{{kind: Secret, name: vars}}, {{kind: Secret, name: more}}]"
    );
    let generator = "resources: [all.yaml]\nnamespace: flux-system\nsecretGenerator:\n\
                     - {name: more, files: [values.yaml], options: {disableNameSuffixHash: true}}";
    let secret =
        format!("{HEAD}stringData:\n  values.yaml: |\n    enabled: true\n    word: {MARKER}\n");
    let template = "{{ if and .Values.enabled (eq .Values.mode \"many\") }}\n\
                    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}\n{{ end }}";
    let files = [
        ("apps/all.yaml", &*(secret + &release("flux-system/web", None, &spec))),
        ("apps/kustomization.yaml", generator),
        ("apps/values.yaml", &format!("{{mode: many, other: {MARKER}}}")),
        ("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}"),
        ("chart/templates/all.yaml", template),
        ("crds/crd.yaml", &crd("widgets.example").yaml()),
    ];
    let sync = [
        kustomization("apps", None, "apps", FROM_SECRET).replace("vars", "absent"),
        kustomization("crds", None, "crds", ""),
    ];
    let (folder, home) = (repository(&sync, &files), Folder::new());
    let flags = format!("--var TOKEN={MARKER}");
    let seen = seen_by_the_tools(&folder, &home, &flags);
    assert!(seen.contains("enabled: true") && !seen.contains("zebra"), "{seen}");
    assert_eq!(seen_by_the_tools(&folder, &home, &flags), "", "the second run starts no tool");
}

#[test]
fn a_build_with_stand_ins_gives_what_kustomize_gives() {
    let long = MARKER.repeat(5);
    let overlay = format!(
        "resources: [all.yaml]\n\
         secretGenerator: [{{name: made, literals: ['a=\"{long}\"', b=], envs: [a.env], files: [c=a.bin]}}]\n\
         configMapGenerator: [{{name: holds-one, files: [inner.yaml]}}]\n\
         patches:\n- target: {{kind: Secret, name: vars}}\n  patch: |\n    \
           - {{op: test, path: /stringData/port, value: 5432}}\n    \
           - {{op: add, path: /stringData/more, value: {MARKER}}}\n\
         replacements:\n- source: {{name: vars, fieldPath: stringData.url, options: {{delimiter: '@', index: 1}}}}\n  \
           targets: [{{select: {{kind: Pod}}, fieldPaths: [spec.hostname]}}]\n"
    );
    let all = format!(
        "{HEAD}stringData:\n  port: 5432\n  url: {MARKER}@db\n  text: |\n    a\n     b\n  folded: >-\n    a\n    b\n---\n\
         {{apiVersion: v1, kind: Pod, metadata: {{name: p}}, spec: {{hostname: x, volumes: [{{secret: {{secretName: made}}}}]}}}}"
    );
    let folder = Folder::with(&[
        ("cluster/kustomization.yaml", &overlay),
        ("cluster/all.yaml", &all),
        ("cluster/a.env", "# note\n  D= x\"y\" \r\nE=\nalone\n"),
        ("cluster/inner.yaml", &format!("{HEAD}stringData: {{a: '<&>'}}\n")),
    ]);
    folder.write("cluster/a.bin", [0xff, 0, 1]);
    let tree = WorkTree::read(&folder.path("").canonicalize().unwrap()).unwrap();
    let clusters = [Bootstrap { path: "cluster".into(), ..Bootstrap::default() }];
    let renderer = Renderer::new(Arc::new(Kustomize::find().unwrap()));
    let rendering = Rendering::of(tree.snapshot, None, &clusters, renderer).unwrap();
    let ours: String = rendering.resources().flat_map(|own| ["---\n", own.raw_text()]).collect();
    let theirs = folder.run("kustomize build cluster").ok();
    assert_eq!(documents(&ours), documents(&theirs), "{:?}", rendering.clusters[0].unread_parts);
}
