//! Waves that order nothing, and the places in a config that findings point at.

use crate::configured;
use crate::support::{Folder, release};

fn member(name: &str, wave: i64, group: &str) -> String {
    let annotations =
        format!("metadata:\n  annotations: {{sync-wave: '{wave}', sync-wave-group: {group}}}\n");
    release(name, None, "").replacen("metadata:\n", &annotations, 1)
}

#[test]
fn a_group_of_one_wave_is_reported_unless_it_is_meant() {
    let apart = release("data/db", Some(1), "") + &release("shop/web", Some(2), "");
    let findings = |spec: &str, stream: &str| {
        let spec = format!("groupBy: namespace, {spec}");
        configured("check - --format json", &spec, stream).findings()
    };
    assert_eq!(findings("", &apart), ["warning lone-wave"]);
    assert_eq!(findings("groups: [{name: shop, after: [data]}]", &apart), [""; 0]);
    let alike = release("data/db", Some(1), "") + &release("shop/web", Some(1), "");
    assert_eq!(findings("", &alike), [""; 0]);
    configured("", "groupBy: namespace, strict: true", &apart).ok();
}

#[test]
fn a_mistyped_group_gets_a_suggestion() {
    let stream =
        member("db", 1, "platform") + &member("api", 2, "platform") + &member("web", 3, "platfrom");
    configured("check -", "", &stream)
        .succeeds("wave 3 of HelmRelease web orders nothing")
        .succeeds("did you mean `platform`?");
}

#[test]
fn why_names_a_wave_that_is_skipped() {
    let stream =
        release("db", Some(1), "") + &release("migrate", None, "") + &release("web", Some(3), "");
    let spec = "waves: [{wave: 2, nonBlocking: [migrate]}]";
    configured("why web -", spec, &stream)
        .succeeds("skips wave 2 of group default, which has only non-blocking members: migrate");
    assert!(!configured("why db -", spec, &stream).ok().contains("skips"));
}

#[test]
fn a_finding_points_at_the_name_that_it_is_about() {
    let first = "spec:\n  waves:\n    - {wave: 1, group: mesh, members: [istio]}\n";
    for (rest, line) in [
        ("  groups:\n    - {name: apps, after: [istio]}\n", 5),
        ("  groups:\n    - {name: mesh, after: [mesh]}\n", 5),
        ("    - {wave: 2, members: [istio]}\n", 4),
        ("  roots: [mesh]\n", 4),
        ("  configMap: mesh\n", 4),
    ] {
        let folder = Folder::with(&[("waves.yaml", &format!("{first}{rest}"))]);
        let run = folder.pipe(
            "syncwaves check - --config waves.yaml --format json",
            release("istio", None, ""),
        );
        assert_eq!(run.json()["findings"][0]["line"], line, "{rest}");
    }
}

#[test]
fn the_env_form_takes_lists() {
    let config = "ignore=dropped-dependency, wide-wave\nroots=vault\nexternal=vault\nannotations=step\nstrict=true\n";
    let web = release("web", None, "dependsOn: [{name: old}]").replacen(
        "metadata:\n",
        "metadata:\n  annotations: {step: '1'}\n",
        1,
    );
    let output = Folder::with(&[("a.env", config)]).pipe("syncwaves --config a.env", &web).ok();
    assert_eq!(output, web.replace("name: old", "name: vault"));
    Folder::with(&[("a.env", "ignore=wide-wav")])
        .pipe("syncwaves --config a.env", &web)
        .fails(1, "did you mean `wide-wave`?");
}
