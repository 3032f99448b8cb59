//! `plan`, `why` and `status` on rendered streams.

use crate::configured;
use crate::support::{Folder, documents, project, release};

fn shop() -> String {
    let own = "dependsOn: [{name: pg, namespace: db, readyExpr: 'dep.spec.ok'}]";
    [
        release("db/pg", Some(1), ""),
        release("db/redis", Some(1), ""),
        release("web/api", Some(2), own),
        release("web/ui", Some(2), ""),
        release("web/docs", None, ""),
    ]
    .concat()
}

#[test]
fn json_and_yaml_say_the_same() {
    let [json, yaml] = ["json", "yaml"]
        .map(|format| configured(&format!("plan - --format {format}"), "", &shop()).ok());
    assert_eq!(documents(&json), documents(&yaml));
    insta::assert_snapshot!(yaml);
}

#[test]
fn a_wave_is_one_box_and_one_arrow() {
    insta::assert_snapshot!(configured("plan - --format mermaid", "", &shop()).ok(), @r#"
    flowchart LR
      n0_0["HelmRelease in no order"]
      n0_1["default: wave 1 (2 HelmReleases)<br>pg, redis"]
      n0_2["default: wave 2 (2 HelmReleases)<br>api, ui"]
      n0_1 --> n0_2
    "#);
    configured("plan - --format dot --reverse", "", &shop()).succeeds("-> n0_1");
}

#[test]
fn the_plan_can_be_reversed_and_narrowed() {
    let names = |flags| {
        let plan = configured(&format!("plan - --format json {flags}"), "", &shop()).json();
        plan["objects"]
            .as_array()
            .unwrap()
            .iter()
            .map(|object| object["name"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(names("--reverse"), "ui api redis pg docs");
    assert_eq!(names("--only db/* --only ui"), "pg redis ui");
}

#[test]
fn a_changed_plan_says_what_changed() {
    for format in ["json", "yaml"] {
        let folder = Folder::with(&[(
            "saved",
            &configured(&format!("plan - --format {format}"), "", &shop()).ok(),
        )]);
        assert_eq!(folder.pipe("syncwaves plan - --diff saved", shop()).ok(), "");
        let changed =
            folder.pipe("syncwaves plan - --diff saved", shop().replace("'redis'", "'valkey'"));
        changed
            .fails(1, "- HelmRelease db/redis\n+ HelmRelease db/valkey: in wave 1")
            .fails(1, "web/ui now waits for db/valkey");
    }
    Folder::with(&[("saved", "a: b")])
        .pipe("syncwaves plan - --diff saved", shop())
        .fails(2, "not a saved plan");
}

#[test]
fn a_plan_saved_in_the_first_format_still_opens() {
    let stream = release("db/pg", Some(1), "") + &release("web/a", Some(2), "");
    Folder::copy_of(&project("testdata/stored"))
        .pipe("syncwaves plan - --diff plan-v1.json", stream)
        .ok();
}

#[test]
fn plan_and_why_answer_despite_errors() {
    let cycle = release("a", None, "dependsOn: [{name: a}]");
    for command in ["plan -", "why a -", "adopt -"] {
        configured(command, "", &cycle).succeeds("1 error, 0 warnings");
    }
    configured("why web/ap -", "", &shop()).fails(2, "did you mean `web/api`?");
}

#[test]
fn why_names_the_rule_or_the_line() {
    let stream = shop() + &release("web/extra", None, "dependsOn: [{name: api}]");
    insta::assert_snapshot!(configured("why api -", "roots: [docs]", &stream).ok(), @"
    HelmRelease web/api: wave 2 of group default
      defined at <stdin>:23

    It starts after:
      HelmRelease web/docs  every wave follows the roots
      HelmRelease db/pg     wave 2 follows wave 1, until `dep.spec.ok`
      HelmRelease db/redis  wave 2 follows wave 1

    It is waited for by:
      HelmRelease web/extra  hand-written at <stdin>:50

    Its failure would block 1 object.
    ");
}

#[test]
fn status_finds_a_missing_dependency_and_a_circle() {
    let waiting =
        "status: {conditions: [{type: Ready, status: 'False', reason: DependencyNotReady}]}\n";
    let stream = [("a", "gone"), ("b", "a"), ("x", "y"), ("y", "x")].map(|(name, target)| {
        release(name, None, &format!("dependsOn: [{{name: {target}}}]")) + waiting
    });
    let output = Folder::new().pipe("syncwaves status", stream.concat()).ok();
    assert!(output.ends_with("gone, which holds up 2 objects\n  it does not exist\n\nCause: HelmRelease x, which holds up 1 object\n  it waits in a loop: x -> y -> x\n"), "{output}");
}
