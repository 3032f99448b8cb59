//! The rules one by one, and what the filter does at its limits.

use std::process::Stdio;

use crate::support::{Folder, brief, documents, edges, kustomization, release};
use crate::{applied_by, configured};

/// Releases in one namespace, from `a:1 b:2 c`.
fn releases(waves: &str) -> String {
    let one = |word: &str| {
        let (name, wave) =
            word.split_once(':').map_or((word, None), |(name, wave)| (name, wave.parse().ok()));
        release(&if name.contains('/') { name.to_owned() } else { format!("ns/{name}") }, wave, "")
    };
    waves.split(' ').map(one).collect()
}

#[test]
fn each_rule_gives_its_dependencies() {
    for (spec, waves, expected) in [
        ("", "a:-5 b:0 c:0 d:40 e", "b<a c<a d<b,c"),
        ("defaultWave: 1", "a:0 b c:2", "b<a c<b"),
        ("roots: [r]", "r:9 a:1 b:2 c", "a<r b<r,a"),
        ("waves: [{wave: 2, nonBlocking: [b]}]", "a:1 b c:3", "b<a c<a"),
        ("waves: [{wave: 1, maxParallel: 2}]", "a:1 b:1 c:1 d:1 e:2", "c<a d<b e<a,b,c,d"),
        ("groupBy: namespace", "x/a:1 x/b:2 y/c:3", "b<a"),
        (
            "groupBy: namespace, waves: [{wave: 1, maxParallel: 1}]",
            "x/a:1 x/b:1 y/c:1 y/d:1",
            "b<a d<c",
        ),
        (
            "groupBy: namespace, groups: [{name: z, after: [empty]}, {name: empty, after: [x, y]}]",
            "x/a:1 x/b:7 y/c:3 z/d:0 z/e:1",
            "b<a d<c,b e<d",
        ),
        ("annotations: [order]", "a:1 b:2", ""),
        (
            "waves: [{wave: 0, members: [vault]}], external: [sec/vault], strict: true",
            "a:1",
            "a<vault",
        ),
        ("waves: [{wave: 0, members: [helmrelease/ns/a]}]", "a b:1", "b<a"),
    ] {
        assert_eq!(
            brief(&edges(&configured("", spec, &releases(waves)).ok())),
            expected,
            "{spec} on {waves}"
        );
    }
}

#[test]
fn max_parallel_respects_kept_dependencies() {
    let input = release("ns/a", Some(1), "dependsOn: [{name: x}]")
        + &release("ns/x", None, "dependsOn: [{name: b}]")
        + &releases("b:1 c:1");
    let output = configured("", "existing: keep, waves: [{wave: 1, maxParallel: 1}]", &input).ok();
    assert_eq!(brief(&edges(&output)), "a<x,b c<a x<b");
}

#[test]
fn the_default_wave_skips_what_applies_other_kustomizations() {
    let input = [
        kustomization("flux-system", None, ".", ""),
        kustomization("parent", None, ".", ""),
        applied_by("parent", &kustomization("child", None, ".", "")),
        kustomization("first", Some(0), ".", ""),
    ];
    assert_eq!(
        brief(&edges(&configured("", "defaultWave: 1", &input.concat()).ok())),
        "child<first"
    );
}

#[test]
fn a_warning_can_be_silenced_or_made_fatal() {
    let input = release("ns/a", Some(1), "dependsOn: [{name: x}]");
    assert!(configured("", "", &input).stderr.contains("warning[dropped-dependency]"));
    assert_eq!(
        configured("", "strict: true", &input).fails(1, "error[dropped-dependency]").stdout,
        ""
    );
    assert_eq!(configured("--ignore dropped-dependency", "strict: true", &input).stderr, "");
    assert_eq!(configured("", "ignore: [dropped-dependency]", &input).stderr, "");
    let marked = input.replace(
        "annotations:\n",
        "annotations:\n    sync-wave-ignore: wide-wave, dropped-dependency\n",
    );
    assert_eq!(configured("", "strict: true", &marked).stderr, "");
    configured("--ignore cycle", "", &input).fails(2, "only warnings can be ignored");
}

#[test]
fn a_bad_config_says_what_to_write() {
    for (spec, saying) in [
        ("existing: Keep", "did you mean `keep`?"),
        ("waves: [{wave: 1, maxParalel: 1}]", "did you mean `maxParallel`?"),
        ("waves: [{wave: 1, maxParallel: 0}]", "1 or more"),
        ("waves: [{wave: 1.5}]", "not a whole number"),
        ("waves: [{members: [a]}]", "missing field `wave`"),
        ("roots: a", "expected a list"),
        ("roots: [Deployment/ns/a]", "[Kind/][namespace/]name"),
        ("ignore: [wide-waves]", "did you mean `wide-wave`?"),
        ("groups: [{name: a, after: [b]}]", "unknown group `b`"),
        ("groups: [{name: a, after: [b]}, {name: b, after: [a]}]", "loop through a, b"),
        ("configMap: absent", "is not among the manifests"),
        ("strict: true, strict: false", "set twice"),
    ] {
        assert_eq!(configured("", spec, &releases("a:1")).fails(1, saying).stdout, "");
    }
}

#[test]
fn no_input_is_never_an_empty_success() {
    for input in ["", "# nothing\n---\n", "kind: ResourceList\nitems: []\n", "kind: SyncWaves\n"] {
        assert_eq!(Folder::new().pipe("syncwaves", input).fails(2, "`transformers:`").stdout, "");
    }
    for input in ["Error: no such chart\n---\nhello\n", "[1]", "kind: ResourceList\nitems: 3\n"] {
        Folder::new().pipe("syncwaves", input).fails(2, "not a Kubernetes object");
    }
}

#[test]
fn a_wave_is_a_decimal_integer_and_nothing_else() {
    let with = |wave: &str| {
        configured("", "", &(releases("a:9 c:11") + &releases("b:0").replace("\"0\"", wave)))
    };
    for wave in ["010", "+10", "'10'", "!!str 10"] {
        assert_eq!(brief(&edges(&with(wave).ok())), "b<a c<b");
    }
    for wave in ["1.0", "0x10", "1_0", "' 1'", "", "true", "[1]", "${W}", "99999999999999999999"] {
        with(wave).fails(1, "error[invalid-wave]");
    }
}

#[test]
fn lists_past_the_limits_are_refused() {
    let wave = |number: i64, width| {
        (0..width).map(move |member| release(&format!("ns/r{number}-{member}"), Some(number), ""))
    };
    let two_waves = |first, second| wave(0, first).chain(wave(1, second)).collect::<String>();
    assert_eq!(
        configured("", "", &two_waves(101, 3)).stderr.matches("warning[wide-wave]").count(),
        1
    );
    configured("", "", &two_waves(5001, 1)).fails(1, "over the limit of 5000");
    configured("", "", &two_waves(2300, 2300)).fails(1, "over the limit of 5000000");
    configured("", "", &format!("kind: A\nb: {}", "[".repeat(257))).fails(2, "256 levels");
}

#[test]
fn nested_aliases_pass_through() {
    let bomb: String = (1..10)
        .map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(10)))
        .collect();
    let input = format!("kind: Bomb\na0: &a0 x\n{bomb}");
    assert_eq!(configured("", "", &input).ok(), input);
    let config = Folder::with(&[("c.yaml", &input)]);
    config.pipe("syncwaves --config c.yaml", &input).fails(1, "aliases expand too far");
}

#[test]
fn manifests_that_did_not_arrive_are_a_failure() {
    let folder = Folder::with(&[(
        "in.yaml",
        &(0..2000).map(|wave| release(&format!("r{wave}"), Some(wave), "")).collect::<String>(),
    )]);
    let status = |line: &str| {
        let input = std::fs::File::open(folder.path("in.yaml")).unwrap();
        let mut child = folder
            .command(line)
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(status("syncwaves"), (Some(2), String::new()));
    assert_eq!(status("syncwaves plan -"), (Some(0), String::new()));
    #[cfg(target_os = "linux")]
    folder.shell("syncwaves <in.yaml >/dev/full").fails(2, "No space left");
}

#[test]
fn names_stay_text() {
    let names = ["on", "123", "1e3", "2024-01-01", "${APP:=x}", "a: b", "it's"];
    let input: String = names.iter().map(|name| release(name, Some(0), "")).collect();
    let output = documents(&configured("", "", &(input + &release("z", Some(1), ""))).ok());
    let mut listed: Vec<_> = output[names.len()]["spec"]["dependsOn"]
        .as_sequence()
        .unwrap()
        .iter()
        .map(|dependency| dependency["name"].as_str().unwrap())
        .collect();
    listed.sort_by_key(|name| names.iter().position(|known| known == name));
    assert_eq!(listed, names);
}

#[test]
fn install_uses_the_folder_that_kustomize_searches() {
    let folder = Folder::new();
    let install =
        "env -u KUSTOMIZE_PLUGIN_HOME HOME=$PWD XDG_CONFIG_HOME=$PWD/xdg syncwaves install";
    folder.write("kustomize/plugin/other", "");
    folder.shell(install).ok();
    assert!(
        folder.path("kustomize/plugin/syncwaves/v1/syncwaves/SyncWaves").is_file()
            && !folder.path("xdg").exists()
    );
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            Folder::new().run(&format!("syncwaves completions {shell}")).ok().contains("unlock")
        );
    }
}

/// A `ResourceList` whose one item has an invalid wave, and these annotations of a runner.
fn from_a_runner(annotations: &[(&str, &str)]) -> String {
    let mut annotations: serde_json::Map<_, _> = annotations
        .iter()
        .map(|(key, value)| (format!("internal.config.kubernetes.io/{key}"), (*value).into()))
        .collect();
    annotations.insert("sync-wave".into(), "soon".into());
    let item = serde_json::json!({
        "apiVersion": "helm.toolkit.fluxcd.io/v2",
        "kind": "HelmRelease",
        "metadata": {"name": "api", "annotations": annotations},
    });
    serde_json::json!({"kind": "ResourceList", "items": [item]}).to_string()
}

#[test]
fn a_result_names_the_document_in_its_file() {
    let run = Folder::new().pipe("syncwaves", from_a_runner(&[("path", "a.yaml"), ("index", "3")]));
    assert_eq!(run.json()["results"][0]["file"], serde_json::json!({"path": "a.yaml", "index": 3}));
}

#[test]
fn findings_go_to_stderr_unless_kpt_will_print_them() {
    let kpt = [("id", "1"), ("seqindent", "compact")];
    // `kustomize fn run` sets only the first, and `kpt fn source` in a pipe only the second.
    for (annotations, on_stderr) in [(&kpt[..], false), (&kpt[..1], true), (&kpt[1..], true)] {
        let run = Folder::new().pipe("syncwaves", from_a_runner(annotations)).fails(1, "soon");
        assert_eq!(run.stderr.contains("soon"), on_stderr, "{annotations:?}");
        assert!(run.stderr.contains("invalid-wave"), "{annotations:?}");
        assert_eq!(run.json()["results"][0]["tags"]["code"], "invalid-wave");
    }
}
