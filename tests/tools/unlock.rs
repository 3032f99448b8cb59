//! `unlock` does all that it safely can, names the rest, and leaves no folder that does not build.

use crate::flux::{built_edges, repository, run_unprivileged};
use crate::support::{Folder, SYNCWAVES, kustomization, release};

/// `one/` has a kustomization file of its own, and `two/` a generated one.
fn locked() -> Folder {
    let files = [
        ("one/kustomization.yaml", "resources:\n  - all.yaml\n"),
        ("one/all.yaml", &(release("ns/a", Some(1), "") + &release("ns/b", Some(2), ""))),
        ("two/c.yaml", &release("ns/c", Some(3), "")),
    ];
    let folder = repository(&["one", "two"].map(|it| kustomization(it, None, it, "")), &files);
    folder.run("syncwaves lock cluster --create").ok();
    folder
}

#[test]
fn it_needs_no_kustomize_and_no_config() {
    let folder = locked();
    folder.write("syncwaves.yaml", "spec: [");
    let files = folder.files();
    folder.run("syncwaves unlock --dry-run").succeeds("-  - syncwaves.lock");
    assert_eq!(folder.files(), files);
    folder.run(&format!("env PATH= {SYNCWAVES} unlock")).ok();
    assert_eq!(built_edges(&folder), "");
    folder.run("syncwaves unlock").succeeds("there is no lock");
}

#[test]
fn a_lock_that_it_cannot_unlist_is_emptied() {
    let file = "one/kustomization.yaml";
    for (harm, repair) in [
        (format!("echo 'x: [' >>{file}"), format!("sed -i /^x:/d {file}")),
        (format!("chmod u-r {file}"), format!("chmod u+r {file}")),
        (format!("mv {file} moved; ln -s ../moved {file}"), format!("rm {file}; mv moved {file}")),
    ] {
        let folder = locked();
        folder.shell(&harm).ok();
        run_unprivileged(&folder, "syncwaves unlock")
            .succeeds("one/syncwaves.lock is only emptied");
        folder.shell(&repair).ok();
        assert_eq!(built_edges(&folder), "", "{harm}");
        folder.shell("syncwaves lock cluster --create; syncwaves unlock").ok();
        assert_eq!(folder.files().len(), 4);
    }
}

#[test]
fn a_folder_that_cannot_be_changed_is_named_and_the_others_are_unlocked() {
    for (right, saying) in [("w", "one stays locked"), ("r", "one cannot be read")] {
        let folder = locked();
        folder.run(&format!("chmod u-{right} one")).ok();
        let unlock = run_unprivileged(&folder, "syncwaves unlock");
        folder.run(&format!("chmod u+{right} one")).ok();
        unlock.fails(1, saying);
        assert_eq!(built_edges(&folder), "b<a");
    }
}

#[test]
fn a_generated_file_stays_once_an_overlay_builds_on_it() {
    let folder = locked();
    folder.write("overlay/kustomization.yaml", "resources: [../two]");
    folder.run("syncwaves unlock").succeeds("two/kustomization.yaml stays");
    let built = folder.run("kustomize build overlay").succeeds("name: c");
    assert!(!built.stdout.contains("dependsOn"));
}

#[test]
fn it_mends_a_folder_whose_lock_was_left_out_of_a_commit() {
    let folder = locked();
    folder.shell("rm */syncwaves.lock; syncwaves unlock").ok();
    assert_eq!((built_edges(&folder), folder.files().len()), (String::new(), 4));
}
