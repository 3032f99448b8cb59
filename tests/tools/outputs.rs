//! What a terminal, Git and GitHub are given from a repository.

use crate::support::{Folder, documents, kustomization, project, release};

/// One clears the screen, and one hides what follows.
const ESCAPES: [&str; 2] = ["\u{1b}[2J", "\u{1b}[8m"];

/// A repository with escapes in a name, in an entry and in the name of a folder.
fn with_escapes() -> Folder {
    let name = r#""pg\e[2J\e[8m""#;
    let releases = release("shop/NAME", Some(1), "").replace("'NAME'", name)
        + &release("shop/web", Some(2), "")
        + &release("shop/mail", None, &format!("dependsOn: [{{name: {name}, namespace: x}}]"));
    let apps = kustomization("apps", None, "PATH", "").replace("'PATH'", r#""apps\t\e[2J""#);
    Folder::with(&[
        ("main/apps.yaml", &apps),
        ("apps\t\u{1b}[2J/releases.yaml", &releases),
        ("apps\t\u{1b}[2J/kustomization.yaml", "resources: [releases.yaml]\n"),
    ])
}

#[test]
fn no_escape_from_a_repository_reaches_a_terminal() {
    let folder = with_escapes();
    let commands = [
        "check",
        "check --format json",
        "check --format github",
        "check --format markdown",
        "plan",
        "plan --format json",
        "why web",
        "adopt",
        "lock --check",
        "lock --dry-run",
        "lock",
        "unlock --dry-run",
    ];
    for command in commands {
        let shown = folder
            .shell(&format!(
                "unset NO_COLOR; TERM=xterm script -qc 'syncwaves {command} main' /dev/null"
            ))
            .stdout;
        assert!(shown.contains("[2J"), "{command} names nothing: {shown}");
        assert!(!ESCAPES.iter().any(|escape| shown.contains(escape)), "{command}: {shown:?}");
    }
}

#[test]
fn a_diff_in_a_pipe_applies() {
    let folder = with_escapes();
    folder.shell("git init -q; syncwaves lock --dry-run main | git apply").ok();
    folder.run("syncwaves lock --check main").ok();
}

#[test]
fn github_is_given_paths_from_the_top_of_the_work_tree() {
    let api = release("web/api", None, "dependsOn: [{name: api}]");
    let folder = Folder::with(&[("deploy/main/api.yaml", &api), ("deploy/bad/a.yaml", "a: b")]);
    folder.run("git init -q").ok();
    let check = |cluster: &str, format: &str| {
        folder.run(&format!("syncwaves check deploy/{cluster} --root deploy --format {format}"))
    };
    check("main", "github").fails(1, "file=deploy/main/api.yaml,");
    check("main", "sarif").fails(1, r#""uri": "deploy/main/api.yaml""#);
    check("main", "markdown").fails(1, "`deploy/main/api.yaml:7`");
    check("main", "json").fails(1, r#""file": "main/api.yaml""#);

    // A finding with no file still has a location.
    check("bad", "sarif").fails(1, r#""uri": "deploy/bad"#);
    folder.pipe("syncwaves check - --format sarif", api).fails(1, r#""uri": "stdin""#);
}

#[test]
fn the_warnings_of_a_plugin_reach_the_terminal() {
    let folder = Folder::with(&[
        ("kustomization.yaml", "resources: [web.yaml]\ntransformers: [waves.yaml]\n"),
        ("waves.yaml", "apiVersion: syncwaves/v1\nkind: SyncWaves\nmetadata: {name: waves}\n"),
        ("web.yaml", &release("shop/web", Some(1), "dependsOn: [{name: vault}]")),
    ]);
    let script = "export KUSTOMIZE_PLUGIN_HOME=$PWD/plugins; syncwaves install
        script -eqc 'kustomize build --enable-alpha-plugins >built.yaml' /dev/null";
    folder.shell(script).succeeds("no longer waits for shop/vault");
    assert!(!folder.read("built.yaml").contains("vault"));
}

#[test]
fn shellcheck_passes_the_scripts_of_the_action() {
    let action = documents(&std::fs::read_to_string(project("action.yml")).unwrap()).remove(0);
    let steps = action["runs"]["steps"].as_sequence().unwrap();
    let scripts: Vec<_> = steps.iter().filter_map(|step| step["run"].as_str()).collect();
    assert!(!scripts.is_empty());
    for script in scripts {
        Folder::new().pipe("shellcheck --shell bash -", script).ok();
    }
}
