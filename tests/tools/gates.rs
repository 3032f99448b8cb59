//! `spec.gate` in the lock, under `flux build`.

use crate::flux::{built_edges, repository};
use crate::needs::built_health_checks;
use crate::support::{Folder, kustomization, release};

const GATES: [&str; 3] = ["ready", "install", "commit"];

/// Three releases in three waves, each with a Kustomization of its own.
fn three_waves() -> Folder {
    let kustomizations = ["db", "api", "web"].map(|name| kustomization(name, None, name, ""));
    let folder = repository(&kustomizations, &[]);
    for (wave, name) in (1..).zip(["db", "api", "web"]) {
        let entries = if name == "web" { "dependsOn: [{name: api-release}]" } else { "" };
        let spec = format!("chart: {{spec: {{chart: {name}, version: 1.0.0}}}}, {entries}");
        let manifest = release(&format!("default/{name}-release"), Some(wave), &spec);
        folder.write(&format!("{name}/release.yaml"), manifest);
    }
    folder
}

fn lock_under(folder: &Folder, gate: &str) {
    folder.write("syncwaves.yaml", format!("spec: {{gate: {gate}}}"));
    folder.run("syncwaves lock cluster --create").ok();
}

#[test]
fn the_commit_gate_orders_the_kustomizations_that_apply_the_releases() {
    let folder = three_waves();
    lock_under(&folder, "commit");
    assert_eq!(
        built_edges(&folder),
        "api-release<db-release web-release<api-release api<db web<api"
    );
    assert_eq!(
        built_health_checks(&folder),
        "db:HelmRelease/default/db-release api:HelmRelease/default/api-release"
    );
}

#[test]
fn a_version_bump_changes_no_lock() {
    let folder = three_waves();
    lock_under(&folder, "commit");
    folder.replace("db/release.yaml", "1.0.0", "1.1.0");
    let bumped = folder.files();
    folder.run("syncwaves lock cluster").succeeds("the locks are up to date");
    assert_eq!(folder.files(), bumped);
}

#[test]
fn another_gate_and_back_restores_every_lock() {
    let fresh = GATES.map(|gate| {
        let folder = three_waves();
        lock_under(&folder, gate);
        folder
    });
    let expected = fresh.each_ref().map(Folder::files);
    for (first, folder) in fresh.iter().enumerate() {
        for other in (0..GATES.len()).filter(|other| *other != first) {
            for gate in [other, first] {
                lock_under(folder, GATES[gate]);
                assert!(folder.files() == expected[gate], "{} and {}", GATES[first], GATES[other]);
            }
        }
    }
    let locks = expected.map(|mut files| {
        files.retain(|path, _| path.ends_with("syncwaves.lock"));
        files
    });
    assert!(locks[0] != locks[1] && locks[1] != locks[2] && locks[0] != locks[2]);
}
