//! `fix`, against what `flux build` makes of the files that it leaves.

use crate::flux::{
    assert_refused, built_edges, commit, example, one_build, pair, render, repository,
    run_unprivileged,
};
use crate::support::cluster::manifests::{crd, widget};
use crate::support::{
    Folder, brief, documents, edges, in_block_style, kustomization, only_adds_lines, project,
    release,
};

/// The edges after `fix`, which may only add lines, and has to be through after one run.
#[track_caller]
fn fixed_edges(folder: &Folder) -> String {
    let before = folder.files();
    folder.run("syncwaves fix").ok();
    let after = folder.files();
    assert!(before.keys().eq(after.keys()));
    assert!(before.iter().all(|(path, old)| only_adds_lines(old, &after[path])));
    folder.run("syncwaves fix --check").succeeds("no file has to change");
    built_edges(folder)
}

fn two_waves(spec: &str) -> Folder {
    let folder = one_build(spec, &[pair()]);
    folder.rewrite_in_block_style();
    folder
}

#[test]
fn the_diff_of_a_dry_run_is_what_it_writes() {
    let (written, patched) = (two_waves(""), two_waves(""));
    assert_refused(&patched, "syncwaves fix --check", 1, "would change 1 file: apps/releases.yaml");
    patched.shell("git init --quiet; syncwaves fix --dry-run | git apply").ok();
    assert_eq!(fixed_edges(&written), "b<a");
    assert_eq!(patched.files(), written.files());
}

#[test]
fn a_dependency_has_the_name_that_the_build_gives_its_target() {
    assert_eq!(fixed_edges(&two_waves("namePrefix: p-, targetNamespace: shop")), "p-b<p-a");
}

#[test]
fn a_prefix_that_is_also_a_name_leads_to_no_other_manifest() {
    let folder = one_build("", &[pair(), release("ns/p", None, "")]);
    folder.rewrite_in_block_style();
    folder.write("apps/kustomization.yaml", "resources: [releases.yaml]\nnamePrefix: p-");
    assert_eq!(fixed_edges(&folder), "p-b<p-a");
}

#[test]
fn a_run_without_a_variable_keeps_what_rests_on_it() {
    let variables = "postBuild: {substituteFrom: [{kind: Secret, name: site}]}";
    let files = [
        ("layers/data.yaml", &*kustomization("data", None, "zones/${ZONE}", "")),
        ("zones/east/a.yaml", &release("ns/a", Some(1), "")),
        ("cluster/b.yaml", &in_block_style(&release("ns/b", Some(2), ""))),
    ];
    let folder = repository(&[kustomization("layers", None, "layers", variables)], &files);
    folder.run("syncwaves fix cluster --var ZONE=east").succeeds("changed 1 file: cluster/b.yaml");
    folder.run("syncwaves fix cluster").succeeds("no file has to change");

    folder.write("zones/east/a.yaml", release("ns/a", None, ""));
    folder.run("syncwaves fix cluster --var ZONE=east").ok();
    assert_eq!(folder.read("cluster/b.yaml"), files[2].1);
}

/// `users` needs the API group that a chart of the repository installs. `spec` is of its release.
fn needing_a_chart(spec: &str) -> Folder {
    let chart = "chart: {spec: {chart: own, sourceRef: {kind: GitRepository, name: flux-system}}}";
    let files = [
        ("operator/all.yaml", &*release("flux-system/own", None, &format!("{chart}, {spec}"))),
        ("users/all.yaml", &widget("widgets.example", "one").yaml()),
        ("own/Chart.yaml", "{apiVersion: v2, name: own, version: 1.0.0}"),
        ("own/templates/crd.yaml", &crd("widgets.example").yaml()),
    ];
    let folder =
        repository(&["operator", "users"].map(|it| kustomization(it, None, it, "")), &files);
    folder.rewrite_in_block_style();
    folder
}

#[test]
fn the_value_of_a_secret_hides_nothing_that_a_chart_provides() {
    let folder = needing_a_chart("valuesFrom: [{kind: Secret, name: login}]");
    folder.write(
        "operator/login.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: flux-system}, \
         stringData: {values.yaml: 'user: widgets'}}",
    );
    assert_eq!(fixed_edges(&folder), "users<operator");
}

#[test]
fn a_check_without_helm_does_not_pass() {
    let (folder, tools) = (needing_a_chart(""), Folder::new());
    tools.shell("ln -s $(command -v kustomize git syncwaves) .").ok();
    let check = format!("PATH={} syncwaves fix --check --no-cache", tools.path("").display());
    folder.shell(&check).fails(2, "helm");
}

#[test]
fn a_proof_that_dies_does_not_pass_and_changes_no_file() {
    let (folder, tools) = (needing_a_chart(""), Folder::new());
    let real = folder.shell("command -v kustomize").ok();
    let dying = format!(
        "#!/bin/sh\nbuilt=$({} \"$@\") || exit\n\
         echo \"$built\" | grep -q healthChecks && exit 137\necho \"$built\"\n",
        real.trim()
    );
    tools.write("kustomize", dying);
    tools.run("chmod +x kustomize").ok();
    let (files, path) = (folder.files(), format!("PATH={}:$PATH", tools.path("").display()));
    folder.shell(&format!("{path} syncwaves check --no-cache")).ok();
    for command in ["fix --check", "fix"] {
        folder.shell(&format!("{path} syncwaves {command} --no-cache")).fails(2, "kustomize");
    }
    assert_eq!(folder.files(), files);
}

#[test]
fn a_patch_that_turns_wait_on_in_one_cluster_leaves_the_other_its_health_check() {
    let folder = needing_a_chart("");
    for cluster in ["one", "two"] {
        folder.write(&format!("{cluster}/kustomization.yaml"), "resources: [../cluster]\n");
    }
    folder.write("cluster/kustomization.yaml", "resources: [sync.yaml]");
    folder.write("syncwaves.yaml", "spec: {clusters: [{path: one}, {path: two}]}");
    folder.run("syncwaves fix").succeeds("health check");
    let patch = "{target: {name: operator}, patch: '- {op: add, path: /spec/wait, value: true}'}";
    folder.write("one/kustomization.yaml", format!("resources: [../cluster]\npatches: [{patch}]"));
    folder.run("syncwaves fix").ok();
    assert!(render(&folder, "two").contains("healthChecks"));
}

#[test]
fn one_line_serves_every_tenant_of_a_template() {
    let tenant = |name: &str| {
        let spec = format!("targetNamespace: {name}, postBuild: {{substitute: {{APP: {name}}}}}");
        kustomization(name, None, "tenant", &spec)
    };
    let releases = release("any/${APP}-db", Some(1), "") + &release("any/${APP}", Some(2), "");
    let files = [
        ("tenant/all.yaml", &*in_block_style(&releases)),
        ("syncwaves.yaml", "spec: {groupBy: namespace}"),
    ];
    let folder = repository(&[tenant("red"), tenant("blue")], &files);
    assert_eq!(fixed_edges(&folder), "blue<blue-db red<red-db");
    assert_eq!(folder.read("tenant/all.yaml").matches("- name: ${APP}-db  # syncwaves").count(), 1);

    folder.write(
        "syncwaves.yaml",
        "spec: {groupBy: namespace} # and prefixes, which no line can follow",
    );
    let prefixed =
        |name: &str| tenant(name).replace("postBuild", &format!("namePrefix: {name}-, postBuild"));
    folder.write("cluster/sync.yaml", prefixed("red") + &prefixed("blue"));
    folder.run("syncwaves fix").fails(1, "which cannot have the same lines");
    assert_eq!(built_edges(&folder), "");
}

#[test]
fn a_patch_may_add_to_a_list_and_may_not_undo_it() {
    let patching = |path: &str, value: &str| {
        format!(
            "patches: [{{target: {{name: b}}, patch: '- {{op: add, path: {path}, value: {value}}}'}}]"
        )
    };
    let releases =
        [release("ns/a", Some(1), ""), release("ns/b", Some(2), "dependsOn: [{name: c}]")];
    let others = release("ns/c", None, "") + &release("ns/d", None, "");
    let with = |patch: String| {
        let folder = one_build(&patch, &[releases.concat(), others.clone()]);
        folder.rewrite_in_block_style();
        folder
    };
    assert_eq!(fixed_edges(&with(patching("/spec/dependsOn/-", "{name: d}"))), "b<c,a,d");
    let replacing = with(patching("/spec/dependsOn", "[{name: d}]"));
    assert_refused(&replacing, "syncwaves fix", 1, "a patch would undo");

    let later = two_waves("");
    fixed_edges(&later);
    later.write(
        "cluster/sync.yaml",
        kustomization("apps", None, "./apps", &patching("/spec/dependsOn", "[]")),
    );
    assert_refused(&later, "syncwaves fix --check", 1, "a patch would undo");
}

#[test]
fn a_file_that_something_else_is_made_from_stays() {
    let folder = two_waves("");
    let listing =
        "resources: [releases.yaml]\nconfigMapGenerator: [{name: copy, files: [releases.yaml]}]";
    folder.write("apps/kustomization.yaml", listing);
    assert_refused(&folder, "syncwaves fix", 1, "change something else");
}

#[test]
fn neither_an_alias_nor_json_nor_a_submodule_is_edited() {
    let aliased = two_waves("");
    aliased.replace("apps/releases.yaml", "'2'\nspec:\n", "'2'\nspec: &all\n");
    aliased.write("apps/releases.yaml", aliased.read("apps/releases.yaml") + "status: *all\n");
    assert_refused(&aliased, "syncwaves fix", 1, "shared through a YAML alias");

    let json = two_waves("");
    let objects =
        documents(&pair()).into_iter().map(|it| serde_json::to_string_pretty(&it).unwrap());
    json.write("apps/releases.yaml", objects.collect::<Vec<_>>().join("\n---\n"));
    assert_refused(&json, "syncwaves fix", 1, "as JSON");

    let (outer, inner) =
        (repository(&[kustomization("apps", None, "vendor/apps", "")], &[]), two_waves(""));
    inner.shell("rm -r cluster").ok();
    commit(&inner);
    commit(&outer);
    outer.git(&format!(
        "-c protocol.file.allow=always submodule --quiet add {} vendor",
        inner.path("").display()
    ));
    assert_refused(&outer, "syncwaves fix", 1, "lies in another repository");
    assert_refused(&outer, "syncwaves lock", 1, "which is another Git repository");
}

#[test]
fn a_file_that_cannot_be_written_leaves_all_as_they_were() {
    let folder = two_waves("");
    folder.write("cluster/late/c.yaml", in_block_style(&release("ns/c", Some(3), "")));
    folder.run("chmod a-w cluster/late").ok();
    let before = folder.files();
    run_unprivileged(&folder, "syncwaves fix").fails(2, "cannot write cluster/late/c.yaml");
    assert_eq!(folder.files(), before);
    folder.run("chmod u+w cluster/late").ok();
}

#[test]
fn after_a_kill_at_any_step_it_builds_and_the_next_run_finishes() {
    let locked = || {
        let folder = two_waves("");
        folder.write("cluster/c.yaml", in_block_style(&release("ns/c", Some(3), "")));
        folder.run("syncwaves lock --create").ok();
        folder
    };
    let whole = locked();
    whole.run("syncwaves fix").ok();
    for call in ["rename,renameat,renameat2", "unlink"] {
        let mut kills = 0;
        for step in 1.. {
            let folder = locked();
            let kill = format!("--trace={call} --inject={call}:signal=KILL:when={step}");
            if folder.run(&format!("strace --output=/dev/null {kill} syncwaves fix")).code == 0 {
                break;
            }
            assert_eq!(built_edges(&folder), "b<a c<b");
            folder.run("syncwaves fix").ok();
            assert_eq!(folder.files(), whole.files(), "{call} {step}");
            kills += 1;
        }
        assert!(kills >= 3, "{call}");
    }
}

#[test]
fn each_stored_lock_moves_into_the_manifests() {
    for name in ["lock-v1", "lock-v2", "adopted"] {
        for can_take_lines in [false, true] {
            let folder = Folder::copy_of(&project("testdata/stored").join(name));
            let before = edges(&render(&folder, "cluster"));
            if can_take_lines {
                folder.rewrite_in_block_style();
            }
            folder
                .shell(
                    "syncwaves fix cluster; syncwaves fix cluster --check; syncwaves check cluster",
                )
                .ok();
            assert_eq!(edges(&render(&folder, "cluster")), before, "{name}");
            let has_locks = folder.files().keys().any(|path| path.ends_with("syncwaves.lock"));
            assert!(!(can_take_lines && has_locks), "{name}");
        }
    }
}

#[test]
fn a_lock_stays_for_what_no_line_can_give() {
    let folder = example("two-clusters");
    let orders = || {
        ["staging", "production"]
            .map(|name| brief(&edges(&render(&folder, &format!("clusters/{name}")))))
    };
    folder.run("syncwaves fix").ok();
    assert_eq!(
        orders(),
        [
            "ingress<cert-manager shop<ingress",
            "ingress<cert-manager cache<ingress shop<ingress,cache"
        ]
    );
    let locks = folder.files().into_keys().filter(|path| path.ends_with("syncwaves.lock"));
    assert_eq!(locks.collect::<Vec<_>>(), [std::path::Path::new("apps/production/syncwaves.lock")]);
    folder.shell("syncwaves fix --check; syncwaves lock --check; syncwaves check").ok();
}

#[test]
fn a_merge_conflict_is_named_by_its_file() {
    let folder = two_waves("");
    folder.replace(
        "apps/releases.yaml",
        "spec:\n",
        "<<<<<<< HEAD\nspec:\n=======\nspec:\n>>>>>>> other\n",
    );
    assert_refused(&folder, "syncwaves fix", 1, "apps/releases.yaml has a merge conflict");
}

#[test]
fn the_pre_commit_hook_writes_the_lines_for_what_is_staged() {
    let hooks = documents(&std::fs::read_to_string(project(".pre-commit-hooks.yaml")).unwrap());
    let mut hook = hooks[0]
        .as_sequence()
        .unwrap()
        .iter()
        .find(|it| it["id"] == "syncwaves-fix")
        .unwrap()
        .clone();
    hook["language"] = "system".into();
    let folder = two_waves("");
    let hook = serde_json::to_string(&hook).unwrap();
    folder.write(".pre-commit-config.yaml", format!("repos: [{{repo: local, hooks: [{hook}]}}]"));
    let run = "git add .; PRE_COMMIT_HOME=$PWD/.git/hooks-cache pre-commit run";
    folder.shell(&format!("git init --quiet; {run}")).fails(1, "files were modified by this hook");
    folder.shell(run).succeeds("Passed");

    folder.write("cluster/draft.yaml", in_block_style(&release("ns/draft", Some(0), "")));
    folder.shell(run.strip_prefix("git add .; ").unwrap()).succeeds("Passed");
    assert!(!folder.read("apps/releases.yaml").contains("draft"), "no commit would hold it");
    folder.shell(run).fails(1, "files were modified by this hook");
    assert_eq!(built_edges(&folder), "a<draft b<a");
}
