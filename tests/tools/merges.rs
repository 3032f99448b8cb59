//! Two branches that each change the waves, lock, and are merged by Git.

use crate::flux::{assert_refused, built_edges, commit, repository};
use crate::support::{Folder, kustomization, release};

const LOCK: &str = "syncwaves lock cluster --create";

/// A release's `namespace/name` and wave.
type Change = (&'static str, i64);

fn apply(folder: &Folder, (id, wave): Change) {
    folder.write(&format!("apps/{}.yaml", id.replace('/', "-")), release(id, Some(wave), ""));
}

/// A merge of two changes to one generated folder, and whether Git found a conflict.
fn merge(ours: Change, theirs: Change, style: &str) -> (Folder, bool) {
    let config = [("syncwaves.yaml", "spec: {groupBy: namespace}")];
    let folder = repository(&[kustomization("apps", None, "apps", "")], &config);
    let lock = |changes: &[Change]| {
        changes.iter().for_each(|change| apply(&folder, *change));
        folder.run(LOCK).ok();
        commit(&folder);
    };
    lock(&[
        ("east/a", 1),
        ("east/b", 2),
        ("east/c", 3),
        ("west/p", 1),
        ("west/q", 2),
        ("west/r", 3),
    ]);
    folder.git("switch --quiet --create theirs");
    lock(&[theirs]);
    folder.git("switch --quiet main");
    lock(&[ours]);
    let settings =
        format!("-c user.name=a -c user.email=a@example.com -c merge.conflictStyle={style}");
    let has_conflict = folder.run(&format!("git {settings} merge --no-edit theirs")).code != 0;
    (folder, has_conflict)
}

#[test]
fn unrelated_changes_merge_into_a_current_lock() {
    for (ours, theirs, expected) in [
        (("east/c", 2), ("west/r", 2), "b<a c<a q<p r<p"),
        (("east/d", 4), ("west/s", 4), "b<a c<b d<c q<p r<q s<r"),
        (("east/c", 2), ("west/o", 4), "b<a c<a o<r q<p r<q"),
        (("east/c", 1), ("west/r", 2), "b<a,c q<p r<p"),
    ] {
        let (folder, has_conflict) = merge(ours, theirs, "merge");
        assert!(!has_conflict, "{}", folder.git("diff"));
        folder.run("syncwaves lock cluster --check").ok();
        assert_eq!(built_edges(&folder), expected);
    }
}

#[test]
fn a_clean_merge_of_related_changes_is_stale() {
    let (folder, has_conflict) = merge(("west/s", 4), ("west/o", 3), "merge");
    assert!(!has_conflict);
    assert_refused(&folder, "syncwaves lock cluster --check", 1, "west/s now waits for west/o");
}

#[test]
fn lock_resolves_a_conflict_between_its_own_files() {
    for (ours, theirs, style, expected) in [
        (("east/d", 4), ("east/e", 4), "merge", "b<a c<b d<c e<c q<p r<q"),
        (("east/d", 1), ("east/e", 1), "diff3", "b<a,d,e c<b q<p r<q"),
    ] {
        let (folder, has_conflict) = merge(ours, theirs, style);
        assert!(has_conflict && folder.read("apps/kustomization.yaml").contains("<<<<<<<"));
        assert_refused(&folder, "syncwaves lock cluster --check", 1, "stale-lock");
        folder.run("syncwaves lock cluster").ok();
        assert_eq!(built_edges(&folder), expected);
    }
}

#[test]
fn a_hand_edit_in_a_conflict_is_kept_and_unlock_gets_past_one() {
    let (folder, _) = merge(("east/d", 4), ("east/e", 4), "merge");
    folder.replace("apps/syncwaves.lock", "name: e,", "name: z,");
    assert_refused(&folder, LOCK, 1, "apps/syncwaves.lock was edited by hand");
    folder.run("syncwaves unlock").ok();
    assert_eq!(built_edges(&folder), "");
}

#[test]
fn a_patch_that_git_has_half_merged_is_no_hand_edit() {
    let folder = repository(&[kustomization("apps", None, "apps", "")], &[]);
    let lock = |script: &str| {
        folder.shell(&format!("{script}; {LOCK}")).ok();
        commit(&folder);
    };
    [("ns/a", 1), ("ns/b", 1), ("ns/c", 2), ("ns/d", 2)]
        .into_iter()
        .for_each(|one| apply(&folder, one));
    lock("true");
    lock("git switch --quiet --create fewer; rm apps/ns-b.yaml");
    folder.git("switch --quiet main");
    apply(&folder, ("ns/e", 2));
    lock("true");
    folder.run("git -c user.name=a -c user.email=a@example.com merge fewer").fails(1, "CONFLICT");
    let check = "syncwaves lock cluster --check";
    for step in ["status", "add --all", "commit --message merged"] {
        folder.git(step);
        assert_refused(&folder, check, 1, "stale-lock");
    }
    folder.run(LOCK).ok();
    assert_eq!(built_edges(&folder), "c<a d<a e<a");
}
