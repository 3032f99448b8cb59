//! `--since`: only what a branch has brought.

use crate::flux::{commit, one_build, pair};
use crate::support::{Folder, kustomization, release};

const CHECK: &str = "syncwaves check --since main --format json";

fn waiting_for(name: &str, target: &str) -> String {
    release(&format!("ns/{name}"), None, &format!("dependsOn: [{{name: {target}}}]"))
}

/// A new branch of a repository that already has an error.
fn branch() -> Folder {
    let folder = one_build("", &[pair(), waiting_for("old", "gone")]);
    commit(&folder);
    folder.git("switch --quiet --create work");
    folder
}

/// The objects of the findings that are new.
fn new_findings(folder: &Folder) -> Vec<String> {
    let report = folder.run(CHECK).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|it| it["object"]["name"].as_str().unwrap_or_default().to_owned()).collect()
}

#[test]
fn a_finding_is_not_new_because_it_has_moved() {
    let folder = branch();
    folder.run("syncwaves check").fails(1, "missing-dependency");
    folder.shell("mv apps/releases.yaml apps/all.yaml; sed -i s/releases/all/ apps/k*").ok();
    folder.write("apps/all.yaml", format!("# moved\n\n{}", folder.read("apps/all.yaml")));
    let check = folder.run("syncwaves check --since main").succeeds("");
    assert!(check.stdout.lines().chain(check.stderr.lines()).count() <= 2, "{check:?}");

    folder.write("cluster/new.yaml", waiting_for("new", "gone"));
    folder.run(CHECK).fails(1, "missing-dependency");
    assert_eq!(new_findings(&folder), ["new"]);
}

#[test]
fn a_second_fault_of_one_object_is_new() {
    let folder = branch();
    folder.replace("apps/releases.yaml", "{name: gone}", "{name: gone}, {name: lost}");
    folder.run(CHECK).fails(1, "lost");
}

#[test]
fn it_compares_with_the_merge_base_and_its_config() {
    let folder = branch();
    folder.git("switch --quiet main");
    folder.replace("apps/releases.yaml", "name: gone", "name: a");
    commit(&folder);
    folder.git("switch --quiet work");
    assert_eq!(new_findings(&folder), [""; 0]);
    folder.run("syncwaves plan --since main").succeeds("the plan is unchanged");

    folder.write("syncwaves.yaml", "spec: {roots: [ns/old]}");
    folder.run("syncwaves plan --since main").fails(1, "now waits for ns/old");
}

#[test]
fn plan_shows_what_waits_now_and_what_no_longer_does() {
    let folder = branch();
    folder.replace("apps/releases.yaml", "\"2\"", "\"0\"");
    folder
        .run("syncwaves plan --since main")
        .fails(1, "ns/a (cluster)\n    now waits for ns/b")
        .fails(1, "no longer waits for ns/a")
        .fails(1, "ns/b (cluster) blocks 1 object, up from 0");
    folder.run("syncwaves plan --since main --format markdown").fails(1, "ns/b");
}

#[test]
fn a_root_below_the_top_of_the_work_tree_is_compared_with_itself() {
    let (outer, inner) = (Folder::new(), one_build("", &[waiting_for("old", "gone")]));
    outer.run(&format!("cp -R {} deploy", inner.path("").display())).ok();
    commit(&outer);
    let check = outer.run(&format!("{CHECK} --root deploy")).succeeds("");
    assert_eq!(check.stderr, "found 1 cluster: cluster\n");
}

#[test]
fn nothing_in_the_repository_changes() {
    let folder = branch();
    folder.replace("apps/releases.yaml", "\"2\"", "\"0\"");
    let state = || folder.shell("find . -printf '%p %s %T@\\n' | sort").ok();
    let before = state();
    folder.run(CHECK).ok();
    folder.run("syncwaves plan --since main").fails(1, "now waits");
    assert_eq!(state(), before);
}

#[test]
fn a_revision_that_cannot_be_had_is_bad_input() {
    let (folder, shallow) = (branch(), Folder::new());
    folder.write("work", "");
    commit(&folder);
    let url = format!("file://{}", folder.path("").display());
    shallow.git(&format!("clone --quiet --depth 1 --no-single-branch {url} ."));
    for command in ["syncwaves check", "syncwaves plan"] {
        folder
            .run(&format!("{command} --since mian"))
            .fails(2, "does not know the revision `mian`");
        folder.run(&format!("{command} --since=--all")).fails(2, "does not know the revision");
        folder
            .run(&format!("{command} cluster/sync.yaml --since main"))
            .fails(2, "was given a file");
        shallow.run(&format!("{command} --since origin/main")).fails(2, "git fetch --unshallow");
        one_build("", &[pair()])
            .run(&format!("{command} --since main"))
            .fails(2, "--since needs Git");
    }
}

#[test]
fn all_is_new_where_the_old_revision_gives_nothing_to_compare_with() {
    for (harm, saying) in [
        ("echo 'resources: [absent]' >apps/kustomization.yaml", "it does not build cluster"),
        ("mv cluster former", "it has no cluster cluster"),
        ("rm -r cluster apps; touch README", "it cannot be read"),
        ("echo 'spec: [' >syncwaves.yaml", "it cannot be read"),
    ] {
        let folder = branch();
        folder.git("switch --quiet main");
        folder.shell(harm).ok();
        commit(&folder);
        folder.git("restore --source work --staged --worktree .");
        folder.run(CHECK).fails(1, saying).fails(1, "counts as new").fails(1, "ns/gone");
        folder.run("syncwaves plan --since main").fails(1, saying).fails(1, "ns/b");
    }
}

#[test]
fn a_new_cluster_makes_only_its_own_findings_new() {
    let folder = branch();
    folder.write("second/sync.yaml", kustomization("more", None, "more", ""));
    folder.write("more/a.yaml", waiting_for("new", "gone"));
    assert_eq!(new_findings(&folder), ["new"]);
}

#[test]
fn a_submodule_is_compared_at_its_old_commit() {
    let catalog = Folder::with(&[("apps/all.yaml", &waiting_for("old", "gone"))]);
    commit(&catalog);
    let folder =
        Folder::with(&[("cluster/apps.yaml", &kustomization("apps", None, "catalog/apps", ""))]);
    folder.git("init --initial-branch main");
    folder.git(&format!(
        "-c protocol.file.allow=always submodule add {} catalog",
        catalog.path("").display()
    ));
    commit(&folder);
    folder.git("switch --quiet --create work");
    folder.write("catalog/apps/new.yaml", waiting_for("new", "lost"));
    folder.git("-C catalog add .");
    folder.git("-C catalog commit --message more");
    assert_eq!(new_findings(&folder), ["new"]);
}

#[test]
fn a_review_leads_with_what_is_deleted() {
    let folder = branch();
    folder.replace("cluster/sync.yaml", "name: 'apps'", "name: 'workloads'");
    folder.write("cluster/a.yaml", waiting_for("new", "gone"));
    let comment = folder.run("syncwaves check --since main --format markdown");
    let comment = comment.fails(1, "missing-dependency").stdout;
    assert!(comment.find("unsafe-removal").unwrap() < comment.find("missing-dependency").unwrap());
    folder.run("syncwaves plan --since main").fails(1, "flux-system/workloads");
    folder.run("syncwaves check --since main --ignore unsafe-removal").fails(1, "1 error");
}

#[test]
fn a_target_namespace_may_not_take_the_namespace_of_flux() {
    let own = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n".to_owned();
    let check = |target: &str| {
        let folder = one_build(&format!("targetNamespace: {target}"), std::slice::from_ref(&own));
        folder.run("syncwaves check cluster")
    };
    check("flux-system").succeeds("turns the Namespace shop into a second flux-system");
    check("shop").succeeds("0 warnings");
}
