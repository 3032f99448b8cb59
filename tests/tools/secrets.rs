//! A marker stands for the value of a Secret, and has to reach no output, config or cache file.

use proptest::sample::select;

use crate::flux::{commit, repository};
use crate::support::{Folder, kustomization, release, run, samples};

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
fn a_withheld_error_still_names_its_file() {
    let secret = format!("{HEAD}stringData:\n  TOKEN: *{MARKER}\n");
    let folder =
        repository(&[kustomization("apps", None, "apps", "")], &[("apps/secret.yaml", &secret)]);
    commit(&folder);
    folder.run("syncwaves check").fails(1, "MalformedYAMLError: apps/secret.yaml");
}
