//! What Git has is not what is on disk. What cannot be seen is never taken for absent.

use crate::flux::{
    assert_refused, built_edges, commit, git_source, one_build, pair, release_names, repository,
    run_unprivileged,
};
use crate::support::{Folder, kustomization, release};

const LOCK: &str = "syncwaves lock cluster --create";

/// A committed repository whose `apps/` has no kustomization file.
fn scanned() -> Folder {
    let files =
        [("apps/web/all.yaml", &*pair()), ("apps/db/c.yaml", &release("ns/c", Some(3), ""))];
    let folder = repository(&[kustomization("apps", None, "apps", "")], &files);
    commit(&folder);
    folder
}

#[test]
fn a_sparse_checkout_locks_what_a_whole_one_does() {
    for mode in ["--cone", "--cone --sparse-index", "--no-cone"] {
        let folder = scanned();
        folder.git(&format!("sparse-checkout set {mode} cluster apps/web"));
        assert!(!folder.path("apps/db").exists());
        folder.run(LOCK).ok();
        folder.git("sparse-checkout disable");
        assert_eq!(built_edges(&folder), "b<a c<b", "{mode}");
    }
}

#[test]
fn a_lock_that_is_not_checked_out_is_checked_and_never_written() {
    let folder = scanned();
    folder.run(LOCK).ok();
    commit(&folder);
    folder.git("sparse-checkout set cluster");
    folder.run("syncwaves lock cluster --check").ok();
    folder.write("cluster/first.yaml", release("ns/first", Some(0), ""));
    assert_refused(&folder, LOCK, 2, "git sparse-checkout add");
    assert_refused(&folder, "syncwaves unlock", 1, "apps stays locked: it is not checked out");
}

#[test]
fn an_edit_that_git_is_told_to_skip_does_not_count() {
    let folder = scanned();
    folder.git("update-index --skip-worktree apps/db/c.yaml");
    folder.write("apps/db/c.yaml", release("ns/local", Some(0), ""));
    assert_eq!(release_names(&folder, "cluster"), "a b c");
}

#[test]
fn a_deleted_file_is_gone_and_so_is_the_folder_that_it_leaves_empty() {
    let folder = scanned();
    folder.run("rm apps/db/c.yaml").ok();
    assert_eq!(release_names(&folder, "cluster"), "a b");
    folder.run("rm apps/web/all.yaml").ok();
    folder.run("syncwaves check cluster").fails(1, "`apps` is not a folder of the repository");
}

#[test]
fn a_submodule_counts_where_flux_fetches_it() {
    let (folder, module) = (scanned(), Folder::with(&[("d.yaml", &release("ns/d", Some(4), ""))]));
    commit(&module);
    let url = module.path("");
    folder.git(&format!("-c protocol.file.allow=always submodule add {} apps/more", url.display()));
    let source = |spec| {
        folder
            .write("cluster/source.yaml", git_source("flux-system", "https://example.com/a", spec))
    };
    source("recurseSubmodules: true");
    commit(&folder);
    assert_eq!(release_names(&folder, "cluster"), "a b c d");

    folder.git("submodule deinit --all");
    assert_refused(&folder, LOCK, 1, "apps/more is a submodule that is not checked out");
    folder.run("syncwaves check cluster").succeeds("git submodule update --init");

    source("");
    folder.run(LOCK).ok();
    assert_eq!(built_edges(&folder), "b<a c<b");
}

#[test]
fn a_checkout_inside_the_repository_is_no_part_of_it() {
    let folder = scanned();
    folder.run(LOCK).ok();
    commit(&folder);
    folder.git("worktree add --quiet apps/review");
    folder.git("clone --quiet . copy");
    let nested = || folder.shell("cat {apps/review,copy}/apps/{kustomization.yaml,*.lock}").ok();
    let before = nested();

    folder.run("syncwaves lock --check").succeeds("found 1 cluster: cluster (a guess");
    folder.replace("apps/db/c.yaml", "\"3\"", "\"0\"");
    folder.run(LOCK).ok();
    assert_eq!(built_edges(&folder), "a<c b<a");
    folder.run("syncwaves unlock").succeeds("run `syncwaves unlock` in copy");
    assert!(!folder.path("apps/syncwaves.lock").exists());
    assert_eq!(nested(), before);
}

#[test]
fn the_locks_of_an_inner_root_stay() {
    let (folder, inner) = (scanned(), one_build("", &[pair()]));
    inner.shell("mv apps own; sed -i s,./apps,./own, cluster/*; syncwaves lock cluster").ok();
    folder.run(&format!("cp -R {} lab", inner.path("").display())).ok();
    folder.run(LOCK).ok();
    assert_eq!(Folder::copy_of(&folder.path("lab")).files(), inner.files());
}

#[test]
fn what_cannot_be_read_stops_a_lock() {
    for hidden in ["apps/db/c.yaml", "apps/db", "apps/.sourceignore", "other/sync.yaml", "other"] {
        let folder = scanned();
        folder.write("apps/.sourceignore", "");
        folder.write("other/sync.yaml", "# perhaps a second cluster");
        let files = folder.files();
        folder.run(&format!("chmod u-r {hidden}")).ok();
        let lock = run_unprivileged(&folder, LOCK);
        folder.run(&format!("chmod u+r {hidden}")).ok();
        lock.fails(1, hidden).fails(1, "Permission denied");
        assert_eq!(folder.files(), files);
    }
}

#[test]
fn staged_judges_what_a_commit_would_hold() {
    let folder = one_build("", &[pair()]);
    commit(&folder);
    let staged = "syncwaves lock cluster --check --staged";
    folder.run(LOCK).ok();
    folder.git("add --update");
    folder.run("syncwaves lock cluster --check").ok();
    assert_refused(&folder, staged, 1, "apps/syncwaves.lock is missing");

    folder.git("add --all");
    folder.replace("apps/releases.yaml", "\"2\"", "\"0\"");
    folder.run(staged).ok();
    folder.git("add --all");
    assert_refused(&folder, staged, 1, "`git add` all that it writes");
    one_build("", &[pair()]).run(staged).fails(2, "--staged needs Git");
}

#[test]
fn a_file_that_is_only_meant_to_be_added_is_not_staged() {
    let folder = scanned();
    folder.write("apps/new.yaml", release("ns/new", None, ""));
    folder.run(LOCK).ok();
    folder.git("add --intent-to-add apps/new.yaml");
    folder.git("add apps/kustomization.yaml apps/syncwaves.lock");
    folder.run("syncwaves lock cluster --check --staged").fails(1, "should lose `- ./new.yaml`");
}

#[test]
fn the_config_is_that_of_the_commit_too() {
    let folder = one_build("", &[pair()]);
    folder.write("syncwaves.yaml", "spec: {}\n");
    commit(&folder);
    folder.write("syncwaves.yaml", "spec: {gate: install}\n");
    folder.run(LOCK).ok();
    folder.git("add apps");
    folder.run("syncwaves lock cluster --check --staged").fails(1, "changes its gate");

    commit(&folder);
    folder.git("sparse-checkout set --no-cone /apps/ /cluster/");
    assert!(!folder.path("syncwaves.yaml").exists());
    folder.run("syncwaves lock cluster --check").ok();
}
