//! Flux's `postBuild` substitution, and where its values come from.

use proptest::prelude::{Just, Strategy, prop_oneof};
use proptest::sample::select;

use crate::flux::{assert_refused, locked_edges, one_build, release_names, repository};
use crate::support::{Folder, kustomization, release, run, samples};

const LOCK: &str = "syncwaves lock cluster --create";
const VALUES: [(&str, &str); 4] = [("A", "ab.Ab-ab"), ("B", "B/a.b"), ("C", "b"), ("E", "")];

/// Expressions that Flux can parse, nested once at most.
fn expression() -> impl Strategy<Value = String> {
    let name = || select(VALUES.map(|(name, _)| name).to_vec());
    let variable = move || name().prop_map(|name| format!("${{{name}}}"));
    let argument =
        move || prop_oneof![4 => "[abAB.*?-]{1,3}", 1 => Just("[ab]".into()), 1 => variable()];
    let sign = |signs: &'static str| select(signs.split(' ').collect::<Vec<_>>());
    let operation = prop_oneof![
        sign(", ,, ^ ^^").prop_map(str::to_owned),
        (sign(":= :- = :+ # ## % %%"), argument()).prop_map(|(sign, it)| format!("{sign}{it}")),
        (sign("/ // /# /%"), argument(), prop_oneof![argument(), Just(String::new())])
            .prop_map(|(sign, old, new)| format!("{sign}{old}/{new}")),
        ":[0-9](:[0-9])?",
    ];
    prop_oneof![
        12 => (name(), operation).prop_map(|(name, it)| format!("${{{name}{it}}}")),
        1 => name().prop_map(|name| format!("${{#{name}}}")),
        1 => variable().prop_map(|it| format!("${it}$A")),
        1 => argument().prop_map(|it| format!("${{UNSET:={it}}}")),
    ]
}

/// A build in which `texts` are the `readyExpr` of entries, since a plan shows those in full.
fn substituting(texts: &[String]) -> Folder {
    let entries =
        texts.iter().enumerate().map(|(at, it)| format!("{{name: d{at}, readyExpr: 'x{it}x'}}"));
    let spec = format!("dependsOn: [{}]", entries.collect::<Vec<_>>().join(", "));
    let values = VALUES.map(|(name, value)| format!("{name}: '{value}'")).join(", ");
    one_build(&format!("postBuild: {{substitute: {{{values}}}}}"), &[release("ns/a", None, &spec)])
}

#[test]
fn expressions_give_what_flux_envsubst_gives() {
    let texts = samples(600, expression());
    let folder = substituting(&texts);
    let lines: String = texts.iter().map(|text| format!("x{text}x\n")).collect();
    let expected = run(folder.command("flux envsubst").envs(VALUES), lines).ok();
    let plan = folder.run("syncwaves plan cluster --only ns/a --format json").json();
    let entries = plan["objects"][0]["dependsOn"].as_array().unwrap();
    assert_eq!((entries.len(), expected.lines().count()), (texts.len(), texts.len()));
    for ((text, entry), expected) in texts.iter().zip(entries).zip(expected.lines()) {
        assert_eq!(entry["readyExpr"], expected, "{text}");
    }
}

#[test]
fn what_flux_cannot_parse_fails_the_build() {
    for text in ["${A-b}", "${A[0]}", "${}", "${A/b}", "${!A}"] {
        let folder = substituting(&[text.to_owned()]);
        assert_ne!(folder.pipe("flux envsubst", text).code, 0);
        folder.run("syncwaves check cluster").fails(1, &format!("Flux cannot parse `{text}`"));
    }
}

fn settings(kind: &str, fields: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: vars, namespace: flux-system}}, {fields}}}\n"
    )
}

/// `db/` has the release `name` and reads the ConfigMap and the Secret `vars`, which a later build
/// than its own may apply. A release of another build waits for it.
fn reading(name: &str, applied: &str) -> Folder {
    let from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars, optional: true}]}";
    let sync = [kustomization("db", None, "db", from), kustomization("web", None, "web", "")];
    let files = [
        (
            "db/db.yaml",
            &*release(&format!("ns/{name}"), Some(1), "values: {password: '${PASSWORD}'}"),
        ),
        (
            "web/ui.yaml",
            &(release("ns/ui", Some(2), "") + &kustomization("vars", None, "vars", "")),
        ),
        ("vars/all.yaml", applied),
    ];
    repository(&sync, &files)
}

#[test]
fn values_come_from_the_config_maps_and_secrets_that_the_cluster_applies() {
    let config_map = settings("ConfigMap", "data: {ENV: map}");
    for (applied, flags, expected) in [
        (config_map.clone(), "", "db-map ui"),
        (config_map.clone(), "--var ENV=flag", "db-flag ui"),
        (config_map.clone() + &settings("Secret", "stringData: {ENV: text}"), "", "db-${ENV} ui"),
        // The name of a folder is no secret.
        (config_map.clone() + &settings("Secret", "stringData: {ENV: web}"), "", "db-web ui"),
        (config_map.clone() + &settings("Secret", "data: {ENV: d2Vi}"), "", "db-web ui"),
        (config_map.replace("flux-system", "elsewhere"), "", "db-${ENV} ui"),
    ] {
        assert_eq!(release_names(&reading("db-${ENV}", &applied), flags), expected);
    }
    let folder = reading("db-${ENV:=dev}", &config_map);
    folder.run(LOCK).succeeds("variables in ConfigMap vars");
    assert!(folder.read("web/syncwaves.lock").contains("{name: db-map}"));
}

#[test]
fn a_default_is_only_a_guess_where_the_cluster_may_have_a_value() {
    let known = settings("ConfigMap", "data: {OTHER: x}");
    let encrypted = |key| {
        let fields =
            format!("stringData: {{{key}: 'ENC[AES256_GCM,data:x]'}}, sops: {{mac: 'ENC[x]'}}");
        known.clone() + &settings("Secret", &fields)
    };
    for applied in [known.clone(), encrypted("ENV")] {
        let folder = reading("db-${ENV:=dev}", &applied);
        assert_refused(&folder, LOCK, 1, "--var ENV=VALUE");
        folder.run(&format!("{LOCK} --var ENV=live")).ok();
        assert!(folder.read("web/syncwaves.lock").contains("{name: db-live}"));
    }
    // The keys of a SOPS file can be read, so this one is known to have no value.
    let folder = reading("db-${ENV:=dev}", &encrypted("PASSWORD"));
    let check = folder.run("syncwaves check --format json --ignore never-ready");
    assert_eq!(check.findings(), ["warning unwritten-wave"]);
    folder.run(LOCK).ok();
    assert!(folder.read("web/syncwaves.lock").contains("{name: db-dev}"));
}

#[test]
fn an_object_that_turns_substitution_off_gets_resolved_names() {
    let off = "    kustomize.toolkit.fluxcd.io/substitute: disabled\n    sync-wave";
    let releases = [
        release("ns/db-${ENV}", Some(1), ""),
        release("ns/ui", Some(2), "").replace("    sync-wave", off),
    ];
    let folder = one_build("postBuild: {substitute: {ENV: live}}", &releases);
    assert_eq!(locked_edges(&folder, ""), "ui<db-live");
    let unknown = one_build("postBuild: {substituteFrom: [{kind: Secret, name: s}]}", &releases);
    assert_refused(&unknown, LOCK, 1, "substitution is disabled");
}

#[test]
fn a_variable_that_flux_will_not_fill_is_reported() {
    let releases =
        [release("ns/db", None, ""), release("ns/ui", None, "dependsOn: [{name: '${DB}'}]")];
    let without_post_build = one_build("", &releases).run("syncwaves check cluster --var DB=db");
    assert!(without_post_build.stdout.contains("does not substitute"), "{without_post_build:?}");
    let unset =
        one_build("postBuild: {substitute: {A: b}}", &releases).run("syncwaves check cluster");
    assert!(unset.stdout.contains("nothing sets ${DB}"), "{unset:?}");
}
