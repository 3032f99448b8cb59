//! Commands with no arguments, and `needs: order`.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::repository::{Repository, each_repository};
use crate::support::{Yaml, documents, flux_id};

/// More would bury the findings that matter.
const MAX_NEED_FINDINGS: usize = 15;

#[test]
fn bare_commands_find_what_the_flags_say() {
    each_repository(|repository| {
        let flagged = repository.syncwaves("plan --format json").json();
        let bare = repository.as_a_clone().folder.run("syncwaves plan --format json").json();
        let expected = objects_in(&flagged, &repository.entry);
        assert!(!expected.is_empty());
        assert_eq!(objects_in(&bare, &repository.entry), expected);

        let findings = findings(repository, "");
        assert_eq!(errors(&findings), BTreeSet::new());
        let on_needs = findings.iter().filter(|it| text(it, "code").ends_with("-need"));
        assert!(on_needs.count() <= MAX_NEED_FINDINGS);
    });
}

#[test]
fn needs_are_ordered_and_nothing_else_changes() {
    each_repository(|repository| order_needs(repository, "needs: order"));
}

#[test]
fn needs_are_ordered_for_the_install_only() {
    each_repository(|it| order_needs(it, "needs: order, gate: install, existing: keep"));
}

fn order_needs(repository: &Repository, spec: &str) {
    let folder = &repository.as_a_clone().folder;
    let all_needs = findings(repository, "--needs");
    let plan = folder.run("syncwaves plan --format json").json();
    let names = plan["clusters"].as_array().unwrap().iter().map(|cluster| text(cluster, "name"));
    let entries: Vec<_> = names.filter(|name| !name.contains('#')).collect();
    let render = || -> Vec<_> {
        entries.iter().flat_map(|entry| documents(&repository.render_cluster(entry))).collect()
    };
    let before = render();

    folder.write("syncwaves.yaml", format!("spec: {{{spec}}}\n"));
    let unlocked = folder.files();
    let locking = folder.run("syncwaves lock --create");
    // A Flux before 2.7 does not know the gate's expression.
    if spec.contains("gate: install") && locking.stderr.contains("unsupported-gate") {
        return assert!(locking.code == 1 && folder.files() == unlocked);
    }
    let said = locking.stderr.clone() + &locking.ok();
    let (after, locked) = (render(), folder.files());

    assert_eq!(before.len(), after.len());
    let mut new_dependencies = Vec::new();
    for (mut old, mut new) in before.into_iter().zip(after) {
        if let Some(id) = flux_id(&old) {
            let added = take_additions(&mut old, &mut new, "dependsOn");
            for entry in added {
                assert_eq!(entry["readyExpr"].is_string(), spec.contains("gate: install"));
                new_dependencies.push((id.clone(), entry));
            }
            for check in take_additions(&mut old, &mut new, "healthChecks") {
                assert!(announces(&said, &id, &check), "{id} {check:?}");
                take_setting(&mut old, &mut new, "timeout");
                if old["spec"]["retryInterval"].is_null() {
                    take_setting(&mut old, &mut new, "retryInterval");
                }
            }
        }
        assert_eq!(old, new);
    }
    // Each run reads the whole repository, so the first and the last stand for all.
    for (id, entry) in new_dependencies.first().into_iter().chain(new_dependencies.last()) {
        let why = folder.run(&format!("syncwaves why {id}")).ok();
        let target = format!("/{} ", entry["name"].as_str().unwrap());
        assert!(why.lines().any(|it| it.contains(&target) && it.contains("  for ")), "{why}");
    }
    let locks = locked.iter().filter(|(path, _)| path.ends_with("syncwaves.lock"));
    let notes: usize =
        locks.map(|(_, lock)| String::from_utf8_lossy(lock).matches(" # for ").count()).sum();
    assert_eq!(notes > 0, !new_dependencies.is_empty());

    let left = findings(repository, "--needs");
    assert!(errors(&left).is_subset(&errors(&all_needs)));
    for finding in left.iter().filter(|it| it["code"] == "unordered-need") {
        assert_eq!(finding["fixable"], false, "the lock leaves what `fix` could order: {finding}");
    }

    folder.run("syncwaves lock").succeeds("the locks are up to date");
    assert!(folder.files() == locked);
    folder.run("syncwaves unlock").ok();
    assert!(folder.files() == unlocked);
}

/// Removes a list from both, and gives what the new one has after all of the old one.
pub(crate) fn take_additions(old: &mut Yaml, new: &mut Yaml, field: &str) -> Vec<Yaml> {
    let [old, new] = [old, new].map(|object| {
        let list = object["spec"].as_mapping_mut().unwrap().shift_remove(field);
        list.and_then(|list| list.as_sequence().cloned()).unwrap_or_default()
    });
    new.strip_prefix(&old[..]).unwrap_or_else(|| panic!("{old:?} became {new:?}")).to_vec()
}

pub(crate) fn take_setting(old: &mut Yaml, new: &mut Yaml, field: &str) {
    for object in [old, new] {
        object["spec"].as_mapping_mut().unwrap().shift_remove(field);
    }
}

fn announces(said: &str, id: &str, check: &Yaml) -> bool {
    let object = id.replacen('/', " ", 1) + " ";
    let [namespace, name] = ["namespace", "name"].map(|key| check[key].as_str().unwrap());
    let lines = said.lines().filter(|line| line.trim_start().starts_with(&object));
    let mut gains = lines.filter_map(|line| line.split_once("`healthChecks`"));
    gains.any(|(_, gained)| gained.contains(&format!("HelmRelease {namespace}/{name}")))
}

/// With those that it reaches through `kubeConfig`.
fn objects_in<'a>(plan: &'a Json, cluster: &str) -> Vec<&'a Json> {
    let is_in_it = |object: &&Json| text(object, "cluster").split('#').next() == Some(cluster);
    plan["objects"].as_array().unwrap().iter().filter(is_in_it).collect()
}

pub(crate) fn findings(repository: &Repository, flags: &str) -> Vec<Json> {
    let report = repository.folder.run(&format!("syncwaves check --format json {flags}")).json();
    report["findings"].as_array().unwrap().clone()
}

pub(crate) fn errors(findings: &[Json]) -> BTreeSet<&str> {
    findings.iter().filter(|it| it["severity"] == "error").map(|it| text(it, "message")).collect()
}

pub(crate) fn text<'a>(object: &'a Json, key: &str) -> &'a str {
    object[key].as_str().unwrap()
}
