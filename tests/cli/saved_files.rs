//! Files as people save them give the clean result, or a message that names the cause.

use crate::support::{Folder, brief, edges, release};

const CONFIG: &str = "kind: SyncWaves\nspec:\n  waves:\n    - wave: 1\n      members: [a]\n    - wave: 2\n      members:\n        - b\n";
const ENV: &str = "sync-wave1=a\nsync-wave2=b\n";

fn manifests() -> String {
    release("ns/a", None, "")
        + &release("ns/b", None, "").replace("spec: {interval: 10m, }", "spec:\n  interval: 10m")
}

fn variants(text: &str) -> Vec<String> {
    vec![
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
        text.replace('\n', "  \n\n"),
        text.replace('\n', " #\tcomment\t\n"),
        format!("# top: a=b\n\n{text}\n# end"),
    ]
}

fn yaml_variants(text: &str) -> Vec<String> {
    let framed = [
        format!("--- # first\n---\n{text}...\n"),
        format!("{text}---\n# empty\n"),
        text.replace("  ", "    ").replace("- wave", "-   wave"),
    ];
    variants(text).into_iter().chain(framed).collect()
}

#[track_caller]
fn assert_clean(config_name: &str, config: &str, manifests: &str) {
    let run = Folder::with(&[(config_name, config)])
        .pipe(&format!("syncwaves --config {config_name}"), manifests);
    assert_eq!(run.stderr, "", "{config:?} on {manifests:?}");
    assert_eq!(brief(&edges(&run.ok())), "b<a", "{config:?} on {manifests:?}");
}

#[test]
fn manifests_in_any_form() {
    yaml_variants(&manifests())
        .iter()
        .for_each(|manifests| assert_clean("c.yaml", CONFIG, manifests));
}

#[test]
fn configs_in_any_form() {
    let others = [r#"{"spec": {"waves": [{"wave": "1", "members": ["a"]}, {"wave": 2, "members": ["b"]}], "roots": null}}"#.to_owned()];
    yaml_variants(CONFIG)
        .iter()
        .chain(&others)
        .for_each(|config| assert_clean("c.yaml", config, &manifests()));
}

#[test]
fn env_files_in_any_form() {
    let others = [
        "export sync-wave1=\"a\"\nexport\tsync-wave2='b'\n",
        "  sync-wave1 = a ,\nSYNC-WAVE2=HelmRelease/ns/b # last\nsync-wave3=\n",
        "sync-wave-1=\"a\", \"a\"\nsync-wave+02=b\nExisting=keep\n",
    ];
    for env in variants(ENV).iter().map(String::as_str).chain(others) {
        assert_clean("syncwaves.env", env, &manifests());
        assert_clean("waves", env, &manifests());
    }
}

#[test]
fn a_bad_env_line_is_named() {
    for (env, saying) in [
        ("sync-wave1=a b", "commas"),
        ("sync-wave=a", "sync-wave3"),
        ("syncwave1=a", "`sync-waveN`"),
        ("sync-wave1: a", "no `=`"),
        ("sync-wave1=\"a", "does not name"),
    ] {
        Folder::with(&[("w.env", env)])
            .pipe("syncwaves --config w.env", manifests())
            .fails(1, saying)
            .fails(1, "w.env:1");
    }
}

#[test]
fn invisible_causes_are_named() {
    Folder::new()
        .pipe("syncwaves", manifests().replace("\n  ", "\n\t"))
        .fails(2, "tabs disallowed");
    Folder::new()
        .pipe("syncwaves", manifests().replace("kind: ", "kind:\u{a0}"))
        .fails(2, "no-break space");
}

#[test]
fn utf16_is_named_as_the_cause() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let folder = Folder::new();
    folder.write("w.env", utf16(ENV));
    folder.pipe("syncwaves --config w.env", manifests()).fails(2, "w.env: it is not UTF-8");
    folder.pipe("syncwaves", utf16(&manifests())).fails(2, "UTF-16");
    folder.pipe("syncwaves", &utf16(&manifests())[2..]).fails(2, "UTF-16");
}
