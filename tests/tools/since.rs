//! `--since`: only what a branch has brought.

use crate::flux::{commit, one_build, pair};
use crate::support::cluster::manifests::crd;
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
    assert_eq!(
        check.stderr,
        "found 1 cluster: cluster (a guess, since no manifest declares one)\n"
    );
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

const CLAIM: &str = "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: data\n  namespace: default\n";
const SINCE_HEAD: &str = "syncwaves check --since HEAD";

/// A committed release of a chart in the repository, which has these templates.
fn with_chart(templates: &str) -> Folder {
    let source = "{kind: GitRepository, name: flux-system, namespace: flux-system}";
    let spec = format!("chart: {{spec: {{chart: chart, sourceRef: {source}}}}}");
    let folder = one_build("", &[release("default/notes", None, &spec)]);
    folder.write("chart/Chart.yaml", "{apiVersion: v2, name: notes, version: 1.0.0}");
    folder.write("chart/templates/all.yaml", templates);
    commit(&folder);
    folder
}

#[test]
fn a_claim_leaves_a_chart_one_commit_after_helm_is_told_to_keep_it() {
    let kept = format!("{CLAIM}  annotations: {{helm.sh/resource-policy: keep}}\n");
    for (claim, status, saying) in
        [(CLAIM, 1, "`helm.sh/resource-policy: keep`"), (&kept, 0, "0 errors")]
    {
        let folder = with_chart(claim);
        folder.write("chart/templates/all.yaml", "");
        folder.run(SINCE_HEAD).succeeds("0 errors");
        folder.write("cluster/claim.yaml", CLAIM);
        folder.run(SINCE_HEAD).ends(status, saying);
    }
}

#[test]
fn a_chart_has_the_name_in_its_file_and_not_that_of_its_folder() {
    let folder = with_chart(CLAIM);
    folder.shell("mv chart moved").ok();
    folder.replace("apps/releases.yaml", "chart: chart", "chart: moved");
    folder.run(SINCE_HEAD).succeeds("0 errors");
    folder.replace("moved/Chart.yaml", "notes", "pages");
    folder.run(SINCE_HEAD).fails(1, "that deletes PersistentVolumeClaim default/data");
    folder.run("syncwaves plan --since HEAD").fails(1, "Helm release default/notes");
}

#[test]
fn an_upgrade_skips_a_new_crd() {
    let folder = with_chart(CLAIM);
    folder.write("chart/crds/new.yaml", crd("new.example").yaml());
    folder.run(SINCE_HEAD).succeeds("skips 1 CRD");
    folder.replace("apps/releases.yaml", "interval: 10m", "interval: 10m, upgrade: {crds: Create}");
    folder.run(SINCE_HEAD).succeeds("0 warnings");
}

#[test]
fn a_build_that_failed_may_be_repaired_but_not_renamed_or_split() {
    let folder = one_build("", &[CLAIM.to_owned()]);
    folder.write("apps/kustomization.yaml", "resources: [releases.yaml, absent.yaml]");
    commit(&folder);
    folder.write("apps/kustomization.yaml", "resources: [releases.yaml]");
    folder.run(SINCE_HEAD).succeeds("0 errors");

    folder.replace("cluster/sync.yaml", "name: 'apps'", "name: 'workloads'");
    folder.run(SINCE_HEAD).fails(1, "the old revision does not build");
    folder.git("restore cluster");
    folder.write("cluster/claim.yaml", CLAIM);
    folder.write("apps/releases.yaml", pair());
    folder.run(SINCE_HEAD).fails(1, "first commit the repair alone");
}

#[test]
fn an_old_config_that_cannot_be_read_gives_way_to_the_new_one() {
    let folder = one_build("", &[CLAIM.to_owned()]);
    folder.write("syncwaves.yaml", "spec: [");
    commit(&folder);
    folder.write("syncwaves.yaml", "spec: {clusters: [{path: cluster}]}");
    folder.replace("cluster/sync.yaml", "interval: 1h", "interval: 2h");
    folder.run(SINCE_HEAD).succeeds("0 errors");
    folder.replace("cluster/sync.yaml", "name: 'apps'", "name: 'workloads'");
    folder.run(SINCE_HEAD).fails(1, "default/data");
}

#[test]
fn a_repair_may_not_rename_a_release() {
    let folder = one_build("", &[release("default/notes", None, "releaseName: notes")]);
    folder.write("apps/kustomization.yaml", "resources: [releases.yaml, absent.yaml]");
    commit(&folder);
    folder.write("apps/kustomization.yaml", "resources: [releases.yaml]");
    folder.run(SINCE_HEAD).succeeds("0 errors");
    folder.replace("apps/releases.yaml", "releaseName: notes", "releaseName: pages");
    folder.run(SINCE_HEAD).fails(1, "first commit the repair alone");
}

#[test]
fn a_cluster_is_followed_to_its_new_folder() {
    let folder = one_build("", &[CLAIM.to_owned()]);
    commit(&folder);
    folder.shell("mv cluster live; sed -i '/path/s/cluster/live/' $(find live -type f)").ok();
    folder.run("syncwaves check live --since HEAD").succeeds("0 errors");
    folder.replace("live/sync.yaml", "name: 'apps'", "name: 'workloads'");
    folder.run("syncwaves check live --since HEAD").fails(1, "default/data");
}

#[test]
fn a_clone_without_the_old_files_is_no_pass() {
    let (folder, partial) = (one_build("", &[CLAIM.to_owned()]), Folder::new());
    commit(&folder);
    folder.replace("cluster/sync.yaml", "name: 'apps'", "name: 'workloads'");
    commit(&folder);
    folder.git("config uploadpack.allowFilter true");
    partial
        .git(&format!("clone --quiet --filter=blob:none file://{} .", folder.path("").display()));
    partial.run("syncwaves check --since HEAD~1").fails(1, "fetch the old files");
    partial.git("diff HEAD~1");
    partial.run("syncwaves check --since HEAD~1").fails(1, "default/data");
}
