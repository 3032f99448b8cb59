//! Real repositories, against an independent renderer. See docs/development.md for the two variables.

#[path = "../support/mod.rs"]
mod support;

mod adopt;
mod fix;
mod needs;
mod owners;
mod repository;

use std::collections::{BTreeMap, BTreeSet};

use repository::{Repository, each_repository};
use support::{Edges, documents, edges, flux_id, planned_edges, without_depends_on};

const ACCEPT: &str = "--ignore dropped-dependency,unread-cluster";

#[test]
fn the_reader_finds_what_flux_builds() {
    each_repository(|repository| {
        let expected = edges(&repository.render());
        assert_eq!(planned_edges(&repository.syncwaves("plan --format json").ok()), expected);
        let without_sources =
            format!("syncwaves plan --format json {} {}", repository.entry, repository.var_flags());
        assert_eq!(planned_edges(&repository.folder.run(&without_sources).ok()), expected);
    });
}

#[test]
fn the_filter_changes_depends_on_alone() {
    each_repository(|repository| {
        let before = repository.render();
        let expected = assign_waves(repository, &before, false);
        let after = repository.folder.pipe("syncwaves --config syncwaves.yaml", &before).ok();
        assert_eq!(edges(&after), expected);
        assert!(without_depends_on(&after) == without_depends_on(&before));
        assert!(repository.folder.pipe("syncwaves --config syncwaves.yaml", &after).ok() == after);
    });
}

#[test]
fn stock_flux_builds_the_locked_order() {
    each_repository(|repository| {
        let before = repository.render();
        let mut expected = assign_waves(repository, &before, true);
        let (lock, unlocked) = (format!("lock --create {ACCEPT}"), repository.folder.files());
        repository.syncwaves(&lock).ok();
        add_dependencies_for_workers(repository, &mut expected);
        let (after, locked) = (repository.render(), repository.folder.files());
        assert_eq!(edges(&after), expected);
        assert!(without_depends_on(&after) == without_depends_on(&before));

        repository.syncwaves(&lock).ok();
        assert!(repository.folder.files() == locked);
        repository.folder.run("syncwaves unlock").ok();
        assert!(repository.folder.files() == unlocked);
        repository.syncwaves(&lock).ok();
        let config = repository.folder.read("syncwaves.yaml");
        repository.folder.write("syncwaves.yaml", "spec: {}");
        repository.syncwaves("lock").ok();
        repository.folder.write("syncwaves.yaml", config);
        assert!(repository.folder.files() == unlocked);
    });
}

#[test]
fn no_cluster_waits_for_what_only_another_has() {
    for (name, entries) in [
        ("flux-example", &["clusters/staging", "clusters/production"][..]),
        (
            "joryirving",
            &[
                "kubernetes/clusters/main",
                "kubernetes/clusters/test",
                "kubernetes/clusters/utility",
            ],
        ),
    ] {
        let mut repository = Repository::unpack(name);
        let only_here = support::release("flux-system/only-here", None, "");
        repository.folder.write(&format!("{}/only-here.yaml", entries[0]), only_here);
        let each = |repository: &mut Repository| {
            entries.iter().map(|entry| edges(&repository.at(entry).render())).collect::<Vec<_>>()
        };
        let before = each(&mut repository);
        let releases: Vec<_> = before[0]
            .keys()
            .filter(|id| {
                id.starts_with("HelmRelease")
                    && before[1..].iter().all(|other| other.contains_key(*id))
            })
            .collect();
        let shared = releases.iter().find(|id| id.ends_with("/cert-manager")).unwrap();
        let first = releases
            .iter()
            .find(|id| id.ends_with("/envoy-gateway") || id.ends_with("/podinfo"))
            .unwrap();
        let waves = format!(
            "spec:\n  waves: [{{wave: 0, members: [only-here]}}, {{wave: 1, members: [{shared}]}}, {{wave: 2, members: [{first}]}}]\n"
        );
        repository.folder.write("syncwaves.yaml", &waves);
        repository
            .at(entries[0])
            .syncwaves("lock --create --ignore dropped-dependency")
            .fails(1, "unread-cluster");

        let cluster = |entry: &&str| {
            format!("{{path: {entry}, vars: {{CLUSTER: {}}}}}", entry.rsplit('/').next().unwrap())
        };
        repository.folder.write(
            "syncwaves.yaml",
            format!(
                "{waves}  clusters: [{}]\n",
                entries.iter().map(cluster).collect::<Vec<_>>().join(", ")
            ),
        );
        repository
            .folder
            .run("syncwaves lock --create --ignore dropped-dependency")
            .fails(1, "shared-folder");
        for entry in entries.iter().chain(&[""]) {
            repository
                .folder
                .run(&format!(
                    "syncwaves lock --create --ignore dropped-dependency,shared-folder {entry}"
                ))
                .ok();
        }
        for cluster in each(&mut repository) {
            assert!(cluster[*first].iter().any(|target| target.ends_with("/cert-manager")));
            assert!(!cluster.values().flatten().any(|target| target.ends_with("/only-here")));
        }
        repository.folder.write("syncwaves.yaml", &waves);
        repository
            .at(entries[0])
            .syncwaves(&format!("lock --create {ACCEPT}"))
            .fails(1, "also serves");
    }
}

#[test]
fn adopt_keeps_every_order() {
    each_repository(|repository| adopt(repository, "adopt"));
}

#[test]
fn adopt_keeps_every_order_with_annotations() {
    each_repository(|repository| adopt(repository, "adopt --annotate"));
}

#[allow(clippy::print_stderr, reason = "the report is for whoever runs the suite")]
fn adopt(repository: &Repository, command: &str) {
    let errors = || {
        repository
            .syncwaves("check --format json")
            .findings()
            .into_iter()
            .filter(|finding| finding.starts_with("error"))
            .count()
    };
    let (before, errors_before) = (repository.render(), errors());
    let adopted = repository.syncwaves(command);
    let report: Vec<_> =
        adopted.stderr.lines().filter(|line| !line.is_empty() && !line.starts_with(' ')).collect();
    let report = report.join(" | ");
    assert!(!report.contains("| 0 objects annotated"), "{report}");
    repository.folder.write("syncwaves.yaml", adopted.ok());
    repository.syncwaves("lock --create --ignore unread-cluster").ok();
    let after = repository.render();

    let (old, new) = (edges(&before), edges(&after));
    let (old_order, new_order) = (closure(&old), closure(&new));
    assert!(old_order.iter().all(|(id, (earlier, _))| earlier.is_subset(&new_order[id].0)));
    let longest = |order: &BTreeMap<_, (_, usize)>| order.values().map(|(_, length)| *length).max();
    assert!(longest(&new_order) <= longest(&old_order));
    assert!(errors() <= errors_before);
    let without_waves = |manifests: &str| {
        let lines = without_depends_on(manifests);
        lines
            .lines()
            .filter(|line| !line.starts_with("    sync-wave") && *line != "  annotations:")
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert!(without_waves(&after) == without_waves(&before));
    assert!(
        command.contains("--annotate") || without_depends_on(&after) == without_depends_on(&before)
    );

    let plan = repository.syncwaves("plan --format json").json();
    let id = |object: &serde_json::Value| {
        format!("{}/{}/{}", object["kind"], object["namespace"], object["name"]).replace('"', "")
    };
    let waved: BTreeSet<_> = plan["objects"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|object| !object["wave"].is_null())
        .map(id)
        .collect();
    let dependents: Vec<_> = old
        .iter()
        .filter(|(_, targets)| !targets.is_empty())
        .map(|(id, _)| waved.contains(id))
        .collect();
    let covered = dependents.iter().filter(|has_wave| **has_wave).count();
    eprintln!("{} {command}: {covered} of {} | {report}", repository.name, dependents.len());
    assert!(covered * 10 >= dependents.len() * 9);
}

/// For each object: all that it waits for, and the longest chain that ends in it.
fn closure(edges: &Edges) -> BTreeMap<String, (BTreeSet<String>, usize)> {
    let mut order: BTreeMap<_, _> =
        edges.keys().map(|id| (id.clone(), (BTreeSet::new(), 1))).collect();
    loop {
        let known = order.clone();
        for (id, targets) in edges {
            for target in
                targets.iter().map(|target| format!("{}/{target}", id.split('/').next().unwrap()))
            {
                let (earlier, length) = known.get(&target).cloned().unwrap_or_default();
                let own = order.get_mut(id).unwrap();
                own.0.extend(earlier.into_iter().chain([target]));
                own.1 = own.1.max(length + 1);
            }
        }
        if order == known {
            return order;
        }
    }
}

/// Gives every object the wave of its depth, and returns the edges that the rules then call for.
///
/// Nobody waits for a parent whose children go deeper, nor for what lies under a suspended one.
fn assign_waves(repository: &Repository, rendered: &str, by_cluster: bool) -> Edges {
    let plan = repository.syncwaves("plan --format json").json();
    let mut objects = BTreeMap::new();
    for object in plan["objects"].as_array().unwrap() {
        let id = format!("{}/{}/{}", object["kind"], object["namespace"], object["name"])
            .replace('"', "");
        let cluster = if by_cluster { object["cluster"].to_string() } else { String::new() };
        objects.insert(id, (object["depth"].as_i64().unwrap(), true, cluster));
    }
    let manifests = documents(rendered);
    let mut suspended: Vec<_> = manifests
        .iter()
        .filter(|object| object["spec"]["suspend"] == true)
        .filter_map(flux_id)
        .collect();
    for (id, object) in manifests.iter().filter_map(|object| Some((flux_id(object)?, object))) {
        let label = |key| {
            object["metadata"]["labels"][format!("kustomize.toolkit.fluxcd.io/{key}")]
                .as_str()
                .unwrap_or_default()
        };
        let (parent, depth) =
            (format!("Kustomization/{}/{}", label("namespace"), label("name")), objects[&id].0);
        if suspended.contains(&parent) {
            objects.get_mut(&id).unwrap().1 = false;
            suspended.push(id.clone());
        }
        if let Some((parent_depth, blocking, _)) = objects.get_mut(&parent) {
            *blocking &= *parent_depth == depth && id.starts_with("HelmRelease");
        }
    }

    // These waves take no heed of needs, so each is taken to be met.
    let needs =
        plan["objects"].as_array().unwrap().iter().filter_map(|own| own["needs"].as_array());
    let needs: BTreeSet<_> = needs.flatten().map(|need| need["need"].as_str().unwrap()).collect();
    let mut config = format!("spec:\n  preinstalled: {}\n  waves:\n", serde_json::json!(needs));
    let mut expected = Edges::new();
    for (id, (wave, blocking, cluster)) in &objects {
        let (kind, _) = id.split_once('/').unwrap();
        config += &format!(
            "  - {{wave: {wave}, group: {kind}, {}: ['{id}']}}\n",
            if *blocking { "members" } else { "nonBlocking" }
        );
        let earlier = objects.iter().filter(|(other, place)| {
            other.starts_with(kind) && place.0 < *wave && place.1 && place.2 == *cluster
        });
        let nearest = earlier.clone().map(|(_, place)| place.0).max();
        let mut targets: Vec<_> = earlier
            .filter(|(_, place)| Some(place.0) == nearest)
            .map(|(other, _)| other[kind.len() + 1..].to_owned())
            .collect();
        targets.sort_by(|a, b| a.split('/').cmp(b.split('/')));
        expected.insert(id.clone(), targets);
    }
    repository.folder.write("syncwaves.yaml", config);
    expected
}

/// A lock also keeps Kustomizations from holding every worker while their releases wait.
/// `plan` shows those dependencies once the lock is written.
fn add_dependencies_for_workers(repository: &Repository, edges: &mut Edges) {
    let plan = repository.syncwaves("plan --format json").json();
    let path =
        |own: &serde_json::Value| format!("{}/{}", own["namespace"], own["name"]).replace('"', "");
    for object in plan["objects"].as_array().unwrap() {
        let dependencies = object["dependsOn"].as_array().unwrap().iter();
        for own in dependencies.filter(|own| own["reason"] == "workers") {
            edges.get_mut(&format!("Kustomization/{}", path(object))).unwrap().push(path(own));
        }
    }
}
