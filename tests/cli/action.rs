//! The script of the GitHub Action, with a stand-in for syncwaves.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, Run, documents, project, run};

/// It notes each call, and exits with the status in the variable that is named after the command.
const STAND_IN: &str = r#"#!/bin/bash
(IFS='|'; echo "$*" >>calls)
echo "said by $1"
exit "${!1:-0}"
"#;

fn repository(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.shell("git init --quiet; git add --all").ok();
    folder.write("bin/syncwaves", STAND_IN);
    std::fs::set_permissions(folder.path("bin/syncwaves"), PermissionsExt::from_mode(0o755))
        .unwrap();
    folder
}

/// Runs the last step as GitHub does.
fn step(folder: &Folder, variables: &[(&str, &str)]) -> Run {
    let action = documents(&std::fs::read_to_string(project("action.yml")).unwrap()).remove(0);
    let script = action["runs"]["steps"].as_sequence().unwrap().last().unwrap()["run"].as_str();
    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = folder.command("bash --noprofile --norc -eo pipefail -c");
    command.arg(script.unwrap()).env("PATH", path).env("GITHUB_STEP_SUMMARY", "summary");
    run(command.envs([("ARGUMENTS", ""), ("SINCE", "")]).envs(variables.iter().copied()), "")
}

#[test]
fn arguments_may_stand_on_several_lines() {
    let folder = repository(&[]);
    step(&folder, &[("ARGUMENTS", "main\r\n  --source *\n\n--var A=$(b)\n")]).ok();
    assert_eq!(folder.read("calls"), "lock|--check|main|--source|*|--var|A=$(b)\n");
    assert_eq!(step(&folder, &[("lock", "1")]).code, 1);
}

#[test]
fn since_writes_both_reviews_to_the_summary() {
    let folder = repository(&[]);
    step(&folder, &[("SINCE", "origin/main"), ("ARGUMENTS", "main --create")]).ok();
    assert_eq!(
        folder.read("calls"),
        "check|--since|origin/main|--format|markdown|main\nplan|--since|origin/main|--format|markdown|main\n"
    );
    assert_eq!(folder.read("summary"), "said by check\n\nsaid by plan\n\n");
}

#[test]
fn a_plain_check_annotates_and_writes_sarif_with_no_lock() {
    let folder = repository(&[]);
    step(&folder, &[("CHECK", "true"), ("SARIF", "a b.sarif"), ("check", "1")])
        .ends(1, "said by check\n");
    assert_eq!(folder.read("calls"), "check|--format|github\ncheck|--format|sarif\n");
    assert_eq!(folder.read("a b.sarif"), "said by check\n");
    assert_eq!(step(&folder, &[("SARIF", "out"), ("check", "1")]).code, 0);
    assert_eq!(step(&folder, &[("SARIF", "out"), ("check", "2")]).code, 1);

    let folder = repository(&[]);
    step(&folder, &[("CHECK", "true"), ("SINCE", "a b")]).ok();
    assert!(folder.read("calls").starts_with("check|--format|github|--since|a b\n"));
}

#[test]
fn a_changed_plan_is_no_failure_and_a_failure_hides_nothing() {
    for (command, status, expected) in
        [("plan", "1", 0), ("plan", "2", 1), ("check", "1", 1), ("check", "2", 1), ("lock", "1", 1)]
    {
        let folder = repository(&[("apps/syncwaves.lock", "")]);
        step(&folder, &[("SINCE", "HEAD"), (command, status)])
            .ends(expected, "said by check\nsaid by plan\nsaid by lock\n");
    }
}

#[test]
fn it_checks_what_the_repository_uses() {
    let marked =
        ("apps/web.yaml", "spec:\n  dependsOn:\n    - name: db # syncwaves: an earlier wave\n");
    let in_brackets = ("apps/web.yaml", "dependsOn: [\n  {name: db},  # syncwaves: a root\n]\n");
    let prose = ("notes.yaml", "# syncwaves: for ordering\n- name: db # syncwaves: keep this\n");
    let lock = ("apps/syncwaves.lock", "");
    for (files, expected) in [
        (&[marked][..], "fix|--check\n"),
        (&[in_brackets], "fix|--check\n"),
        (&[marked, lock], "fix|--check\n"),
        (&[lock, prose], "lock|--check\n"),
    ] {
        let folder = repository(files);
        step(&folder, &[]).ok();
        assert_eq!(folder.read("calls"), expected);
    }
}

#[test]
fn fix_writes_before_the_review() {
    let folder = repository(&[("apps/syncwaves.lock", "")]);
    step(&folder, &[("FIX", "true"), ("SINCE", "HEAD"), ("fix", "1")])
        .ends(1, "said by fix\nsaid by check\nsaid by plan\n");
    assert_eq!(folder.read("calls").lines().count(), 3);
}

#[test]
fn it_builds_with_the_rust_that_the_crate_asks_for() {
    let action = std::fs::read_to_string(project("action.yml")).unwrap();
    let rust = env!("CARGO_PKG_RUST_VERSION");
    assert!(action.contains(&format!("toolchain install {rust} ")));
    assert!(action.contains(&format!("cargo +{rust} install --locked ")));
}
