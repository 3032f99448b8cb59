//! The life of a lock: written, checked, outdated, interrupted, removed.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use proptest::prelude::Rng;
use proptest::test_runner::TestRunner;

use crate::api_server::{Daemon, eventually};
use crate::flux::{assert_refused, example, locked_edges, one_build, render, repository};
use crate::support::{
    Folder, SYNCWAVES, brief, documents, edges, kustomization, planned_edges, project, release,
    run, seeded,
};

fn two_releases() -> Folder {
    one_build("", &[release("ns/a", Some(1), ""), release("ns/b", Some(2), "")])
}

fn order(folder: &Folder, entry: &str) -> String {
    brief(&edges(&render(folder, entry)))
}

#[test]
fn the_example_orders_each_cluster_apart() {
    let folder = example("two-clusters");
    let committed = folder.files();
    assert_eq!(order(&folder, "clusters/staging"), "ingress<cert-manager shop<ingress");
    assert_eq!(
        order(&folder, "clusters/production"),
        "ingress<cert-manager cache<ingress shop<cache"
    );
    folder.shell("syncwaves lock --check; syncwaves unlock; syncwaves lock clusters/staging").ok();
    assert_eq!(folder.files(), committed);
}

#[test]
fn stored_locks_of_each_format_still_open() {
    for format in ["lock-v1", "lock-v2"] {
        let folder = Folder::copy_of(&project("testdata/stored").join(format));
        assert_eq!(order(&folder, "cluster"), "api<db");
        folder.shell("syncwaves lock cluster --check; syncwaves unlock").ok();
        assert_eq!(folder.files().len(), 1);
    }
}

#[test]
fn a_stored_config_that_holds_the_only_copy_of_an_order_still_gives_it() {
    let folder = Folder::copy_of(&project("testdata/stored/adopted"));
    assert_eq!(order(&folder, "cluster"), "api<db apps<operators");
    let stale = folder.run("syncwaves lock --check").fails(1, "changes its gate on default/db");
    stale.fails(1, "operators gets a `timeout` of 6m");
    folder.shell("syncwaves lock; syncwaves lock --check").ok();
    assert_eq!(order(&folder, "cluster"), "api<db apps<operators");
}

#[test]
fn the_patches_of_a_template_do_not_grow_with_its_tenants() {
    let tenant = |number| {
        // The last has a release of its own in between.
        let extra = if number == 9 { "components: [../extra]" } else { "" };
        kustomization(
            &format!("t{number}"),
            None,
            "apps",
            &format!("targetNamespace: t{number}, {extra}"),
        )
    };
    let folder = one_build("", &[release("any/a", Some(1), ""), release("any/b", Some(3), "")]);
    folder.write("cluster/sync.yaml", (0..10).map(tenant).collect::<String>());
    let component =
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [c.yaml]";
    folder.write("extra/kustomization.yaml", component);
    folder.write("extra/c.yaml", release("any/c", Some(2), ""));
    folder.write("syncwaves.yaml", "spec: {groupBy: namespace}");
    assert_eq!(locked_edges(&folder, ""), "b<a ".repeat(9) + "b<c c<a");
    folder.run("syncwaves lock cluster").ok();
    assert_eq!(folder.read("apps/syncwaves.lock").matches("kind: PatchTransformer").count(), 3);
}

#[test]
fn an_emptied_config_is_refused_by_every_command() {
    let folder = one_build(
        "",
        &[release("ns/a", None, ""), release("ns/b", None, "dependsOn: [{name: a}]")],
    );
    folder.shell("syncwaves adopt cluster >syncwaves.yaml; syncwaves lock").ok();
    crate::flux::commit(&folder);
    folder.write("syncwaves.yaml", "# nothing\n");
    assert_refused(&folder, "syncwaves check", 1, "it is empty");
    folder.shell("syncwaves adopt cluster >syncwaves.yaml").fails(2, "would be lost");
    assert_refused(&folder, "syncwaves lock", 1, "it is empty");
}

#[test]
fn a_passing_check_is_one_line_whatever_was_wrong_before() {
    let old_faults =
        (0..20).map(|it| release(&format!("ns/x{it}"), None, "dependsOn: [{name: gone}]"));
    let folder = two_releases();
    folder.write("cluster/old.yaml", old_faults.collect::<String>());
    folder.run("syncwaves lock cluster").ok();
    let check = folder.run("syncwaves lock cluster --check").succeeds("up to date");
    assert_eq!((check.stdout.len(), check.stderr.lines().count()), (0, 1), "{check:?}");
}

#[test]
fn a_line_above_a_generated_header_stays_and_hides_no_new_file() {
    let folder = two_releases();
    folder.shell("rm apps/kustomization.yaml; syncwaves lock cluster --create").ok();
    folder.replace("apps/kustomization.yaml", "# Generated", "---\n# editor: yaml\n# Generated");
    folder.write("apps/c.yaml", release("ns/c", Some(3), ""));
    assert_refused(&folder, "syncwaves lock cluster --check", 1, "stale-lock");
    folder.run("syncwaves lock cluster").ok();
    assert!(folder.read("apps/kustomization.yaml").starts_with("---\n# editor: yaml\n"));
    assert_eq!(order(&folder, "cluster"), "b<a c<b");
}

#[test]
fn a_patch_for_another_clusters_kustomization_builds_nothing() {
    let folder = two_releases();
    let patch = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, \
                 metadata: {name: own, namespace: flux-system}, spec: {timeout: 5m}}";
    folder.write(
        "second/kustomization.yaml",
        "{resources: [sync.yaml], patches: [{path: slow.yaml}]}",
    );
    folder.write("second/sync.yaml", kustomization("own", None, "own", ""));
    folder.write("second/slow.yaml", patch);
    assert_eq!(locked_edges(&folder, ""), "b<a");
}

#[test]
fn the_copy_of_a_cluster_keeps_its_lock_until_it_is_listed() {
    let folder = example("two-clusters");
    folder.shell("cp -R apps/staging apps/test; cp -R clusters/staging clusters/test").ok();
    folder.replace("clusters/test/sync.yaml", "apps/staging", "apps/test");
    assert_refused(&folder, "syncwaves lock", 1, "clusters/test/sync.yaml");
    folder.run("syncwaves lock --ignore unread-cluster").ok();
    assert_eq!(order(&folder, "clusters/test"), "ingress<cert-manager shop<ingress");
}

#[test]
fn a_shared_folder_names_only_what_every_cluster_has() {
    let folder = example("two-clusters");
    folder.replace("apps/production/cache.yaml", "\"2\"", "\"0\"");
    assert_refused(&folder, "syncwaves lock", 1, "error[shared-folder]");
    folder.run("syncwaves lock --ignore shared-folder").ok();
    assert_eq!(order(&folder, "clusters/staging"), "ingress<cert-manager shop<ingress");

    folder.write("syncwaves.yaml", "spec: {}");
    assert_refused(
        &folder,
        "syncwaves lock clusters/production --ignore unread-cluster",
        1,
        "also serves clusters/staging",
    );
    folder.run("syncwaves unlock").ok();
    assert_refused(&folder, "syncwaves lock clusters/production", 1, "error[unread-cluster]");
}

#[test]
fn clusters_may_spell_one_list_differently() {
    let folder = example("two-clusters");
    let patch = |name, entry| {
        format!(
            "{{target: {{name: {name}}}, patch: '- {{op: add, path: /spec/dependsOn, value: [{entry}]}}'}}"
        )
    };
    let patches = [
        patch("cert-manager", "{name: old}"),
        patch("ingress", "{name: cert-manager, namespace: platform}"),
    ];
    folder.replace(
        "clusters/staging/sync.yaml",
        "path: ./platform",
        &format!("path: ./platform\n  patches: [{}]", patches.join(", ")),
    );
    folder.run("syncwaves lock --ignore dropped-dependency").ok();
    assert_eq!(order(&folder, "clusters/staging"), "ingress<cert-manager shop<ingress");
    assert_eq!(
        order(&folder, "clusters/production"),
        "ingress<cert-manager cache<ingress shop<cache"
    );
}

#[test]
fn a_run_that_reads_less_removes_no_lock() {
    let sync =
        [kustomization("apps", None, "${DIR}", ""), kustomization("other", None, "other", "")];
    let files = [
        ("apps/all.yaml", &*(release("ns/a", Some(1), "") + &release("ns/b", Some(2), ""))),
        ("other/c.yaml", &release("ns/c", None, "")),
    ];
    let folder = repository(&sync, &files);
    folder.run("syncwaves lock cluster --create --var DIR=apps").ok();
    assert_refused(&folder, "syncwaves lock cluster", 1, "which this run does not follow");
}

#[test]
fn check_fails_and_says_why_after_each_kind_of_change() {
    let files = [
        ("apps/a.yaml", &*release("ns/a", Some(1), "")),
        ("apps/b.yaml", &release("ns/b", Some(2), "")),
    ];
    let folder = repository(&[kustomization("apps", None, "apps", "")], &files);
    assert_refused(&folder, "syncwaves lock cluster --check", 1, "apps/syncwaves.lock is missing");
    folder
        .run("syncwaves lock cluster --create")
        .succeeds("HelmRelease ns/a blocks 1 object, up from 0");
    let stale = |why: &str| {
        assert_refused(&folder, "syncwaves lock cluster --check", 1, why);
        // Until then, Flux gets the generated file's old list of manifests.
        let mut findings = folder.run("syncwaves check cluster --format json").findings();
        findings.retain(|own| own != "warning not-read" && own != "error build-failed");
        assert_eq!(findings, ["error stale-lock"]);
        folder.shell("syncwaves lock cluster; syncwaves lock cluster --check").ok();
    };
    folder.write("apps/c.yaml", release("ns/c", Some(1), ""));
    stale("ns/b now waits for ns/c");
    folder.write("apps/c.yaml", release("ns/c", Some(3), ""));
    stale("ns/b no longer waits for ns/c");
    folder.run("mv apps/c.yaml apps/d.yaml").ok();
    stale("kustomization.yaml lacks `- ./d.yaml`");
    folder.run("rm apps/d.yaml").ok();
    stale("should lose `- ./d.yaml`");
    assert_eq!(order(&folder, "cluster"), "b<a");
}

#[test]
fn a_dry_run_prints_the_patch_that_lock_would_make() {
    let (folder, twin) = (two_releases(), two_releases());
    let diff = folder.run("syncwaves lock cluster --dry-run").ok();
    assert_eq!(folder.files(), twin.files());
    folder.pipe("git apply", diff).ok();
    twin.run("syncwaves lock cluster").ok();
    assert_eq!(folder.files(), twin.files());
}

#[test]
fn files_keep_the_form_they_were_saved_in() {
    for text in [
        "\u{feff}resources:\r\n    - releases.yaml # all",
        "{\"resources\": [\"releases.yaml\"]}",
        "transformers:\nresources: [releases.yaml]\n",
    ] {
        let folder = two_releases();
        folder.write("apps/kustomization.yaml", text);
        assert_eq!(locked_edges(&folder, ""), "b<a");
    }
    let folder = two_releases();
    folder
        .shell("syncwaves lock cluster; sed -i 's/$/\\r/' apps/*; syncwaves lock cluster --check")
        .ok();
}

#[test]
fn hand_edits_are_never_overwritten() {
    let folder = two_releases();
    folder.shell("rm apps/kustomization.yaml; syncwaves lock cluster --create").ok();
    folder.replace("apps/syncwaves.lock", "name: a", "name: z");
    assert_refused(&folder, "syncwaves lock cluster", 1, "apps/syncwaves.lock was edited by hand");
    folder.shell("rm apps/syncwaves.lock; syncwaves lock cluster").ok();
    assert_eq!(order(&folder, "cluster"), "b<a");

    folder.replace("apps/kustomization.yaml", "resources:", "namePrefix: p-\nresources:");
    assert_refused(&folder, "syncwaves lock cluster", 1, "is generated, and was edited by hand");
    folder.run("syncwaves unlock").ok();
    assert_eq!(locked_edges(&folder, ""), "p-b<p-a");
}

#[test]
fn only_what_the_waves_cause_stops_a_lock() {
    let broken = release("ns/x", None, "dependsOn: [{name: x}, {name: gone}]");
    let folder =
        one_build("", &[release("ns/a", Some(1), ""), release("ns/b", Some(2), ""), broken]);
    folder
        .run("syncwaves lock cluster")
        .succeeds("error[cycle]")
        .succeeds("error[missing-dependency]");

    let sync = [kustomization("parent", Some(1), "apps", "wait: true")];
    let folder = repository(
        &sync,
        &[("apps/child.yaml", &kustomization("child", Some(2), "none", "")), ("none/.keep", "")],
    );
    assert_refused(&folder, "syncwaves lock cluster --create", 1, "error[deadlock]");
}

#[test]
fn bad_input_changes_nothing() {
    let folder = two_releases();
    assert_refused(&folder, "syncwaves lock nowhere", 2, "nowhere does not exist");
    let no_cluster = Folder::with(&[("apps/a.yaml", "{apiVersion: v1, kind: ConfigMap}")]);
    assert_refused(&no_cluster, "syncwaves lock", 2, "no cluster");
    assert_refused(&folder, "syncwaves lock cluster/sync.yaml", 2, "was given a file");
    assert_refused(&folder, "syncwaves lock cluster --source a=../b", 2, "names no folder");
    assert_refused(
        &folder,
        &format!("env PATH= {SYNCWAVES} lock cluster"),
        2,
        "neither kustomize nor kubectl",
    );
    folder.write("syncwaves.yaml", "spec: {roots: [typo]}");
    assert_refused(&folder, "syncwaves lock cluster", 1, "error[unknown-member]");
    folder.write("syncwaves.yaml", "spec: {}");
    folder.write(".gitignore", "*.lock\n");
    folder.run("git init --quiet").ok();
    assert_refused(
        &folder,
        "syncwaves lock cluster",
        1,
        "add the line `!syncwaves.lock` to .gitignore",
    );
    folder.write("apps/kustomization.yaml", "resources: [absent.yaml]");
    assert_refused(&folder, "syncwaves lock cluster", 1, "names `absent.yaml`, which is absent");
}

#[test]
fn a_folder_that_cannot_be_written_changes_no_other() {
    let folder = example("two-clusters");
    folder.shell("syncwaves unlock; cp \"$(command -v syncwaves)\" \"$(command -v kustomize)\" .; chmod -R a+rwX .; chmod a-w platform").ok();
    let files = folder.files();
    let mut lock = folder.command("./syncwaves lock");
    // Permissions do not hold for root.
    if folder.run("id -u").ok() == "0\n" {
        lock.uid(65534).env("PATH", folder.path(""));
    }
    run(&mut lock, "").fails(2, "make platform writable");
    assert!(folder.files() == files);
    folder.run("chmod u+w platform").ok();
}

#[test]
fn a_write_that_runs_out_of_room_changes_nothing() {
    let folder = example("two-clusters");
    folder.replace("apps/base/shop.yaml", "\"3\"", "\"1\"");
    let files = folder.files();
    let lock = "trap '' XFSZ; ulimit -f 0; syncwaves lock";
    folder.shell(&format!("{lock} --no-cache")).fails(2, "File too large");
    // With every build in the cache, the first write is the one into the repository.
    folder.run("syncwaves lock --dry-run").ok();
    folder.shell(lock).fails(2, "syncwaves.lock: file too large; no file was changed");
    folder.shell("trap '' XFSZ; ulimit -f 0; syncwaves unlock").fails(2, "no file was changed");
    assert!(folder.files() == files);
}

#[test]
fn ctrl_c_leaves_no_scratch_folder() {
    let (folder, scratch) = (two_releases(), Folder::new());
    let slow = Folder::with(&[("kustomize", "#!/bin/sh\n: >\"$0.running\"\nexec /bin/sleep 60\n")]);
    slow.run("chmod +x kustomize").ok();
    let (files, mut command) = (folder.files(), folder.command("syncwaves lock cluster"));
    let mut lock = Daemon::start(
        command
            .env("TMPDIR", scratch.path(""))
            .env("PATH", slow.path(""))
            .process_group(0)
            .stderr(Stdio::null()),
    );
    eventually("a build runs", || slow.path("kustomize.running").exists());
    folder.shell(&format!("kill -INT -- -{}", lock.0.id())).ok();
    assert_eq!(lock.0.wait().unwrap().code(), Some(130));
    assert_eq!((scratch.run("ls -A").ok(), folder.files()), (String::new(), files));
}

/// Each round changes the waves, so that locks and generated files come, change and go. strace
/// sends the kill at a random step that changes a file, which a timer would nearly always miss.
#[test]
fn a_killed_lock_leaves_each_object_its_old_list_or_its_new() {
    let sync = [
        kustomization("all", None, "apps", ""),
        kustomization("inner", None, "apps/inner", ""),
        kustomization("own", None, "own", ""),
    ];
    let folder = repository(&sync, &[("own/kustomization.yaml", "resources: [r3.yaml]\n")]);
    let (mut random, scratch) = (TestRunner::new(seeded(1)).new_rng(), Folder::new());
    let (mut kills, mut half_done) = (0, 0);
    while kills < 12 {
        for (number, home) in ["apps", "apps", "apps/inner", "own"].iter().enumerate() {
            let wave = Some(i64::from(random.next_u32() % 4)).filter(|wave| *wave > 0);
            folder.write(
                &format!("{home}/r{number}.yaml"),
                release(&format!("ns/r{number}"), wave, ""),
            );
        }
        // This also fills the cache, so that no kill is spent on a write to that.
        folder.run("syncwaves lock cluster --create --dry-run").ok();
        let before = Folder::copy_of(&folder.path(""));
        let calls =
            ["/^rename", "/^rename", "/^unlink", "fdatasync"][random.next_u32() as usize % 4];
        let killer = format!(
            "strace -o /dev/null -e inject={calls}:signal=KILL:when={} syncwaves lock cluster --create",
            1 + random.next_u32() % 4
        );
        if run(folder.command(&killer).env("TMPDIR", scratch.path("")), "").code == 0 {
            continue;
        }
        kills += 1;
        let [old, found] = [&before, &folder].map(|it| edges(&render(it, "cluster")));
        before.run("syncwaves lock cluster --create").ok();
        let new = edges(&render(&before, "cluster"));
        assert!(found.keys().eq(new.keys()), "{found:?}");
        for (object, list) in &found {
            assert!(*list == old[object] || *list == new[object], "{object} has {list:?}");
        }
        half_done += usize::from(found != old && found != new);

        folder.run("syncwaves lock cluster --create").ok();
        assert_eq!(edges(&render(&folder, "cluster")), new);
        assert!(folder.files().keys().all(|file| !file.to_str().unwrap().contains("-tmp-")));
    }
    assert!(half_done > 0, "no kill came between two files");
}

#[test]
fn the_hook_and_the_action_catch_a_stale_lock() {
    let folder = example("two-clusters");
    let action = documents(&std::fs::read_to_string(project("action.yml")).unwrap()).remove(0);
    let step =
        action["runs"]["steps"].as_sequence().unwrap().last().unwrap()["run"].as_str().unwrap();
    let hook =
        documents(&std::fs::read_to_string(project(".pre-commit-hooks.yaml")).unwrap()).remove(0);
    // `system` takes the binary under test, where `rust` would build another.
    let local = serde_yaml::to_string(&hook)
        .unwrap()
        .replace("language: rust", "language: system")
        .replace('\n', "\n  ");
    folder.write(".pre-commit-config.yaml", format!("repos:\n- repo: local\n  hooks:\n  {local}"));
    let commands = [
        "git init --quiet; git add .; PRE_COMMIT_HOME=$PWD/.git/hooks-cache pre-commit run syncwaves-lock --all-files",
        &format!("ARGUMENTS='--root .'; {step}"),
    ];
    commands.iter().for_each(|command| drop(folder.shell(command).ok()));
    folder.replace("apps/base/shop.yaml", "\"3\"", "\"2\"");
    commands.iter().for_each(|command| drop(folder.shell(command).fails(1, "stale-lock")));
}
