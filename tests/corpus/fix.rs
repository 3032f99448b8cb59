//! A bare `fix`.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::needs::{errors, findings, take_additions, take_setting, text};
use crate::repository::{Repository, each_repository};
use crate::support::{Yaml, documents, flux_id, only_adds_lines};

/// How many needs `fix` has to put in order, at least. The other repositories lack no order.
const FLOORS: [(&str, usize); 5] =
    [("toboshii", 16), ("radix", 57), ("smana", 87), ("onedr0p", 184), ("joryirving", 575)];

#[test]
#[allow(clippy::print_stderr, reason = "the figures go into docs/needs.md")]
fn it_only_adds_lines_and_flux_gets_only_more_waits() {
    each_repository(|repository| {
        let folder = &repository.as_a_clone().folder;
        let (files, found, plan) =
            (folder.files(), findings(repository, "--needs"), plan_of(repository));
        let before = render(repository, &plan);
        let run = folder.run("syncwaves fix");
        assert_eq!(run.code, i32::from(!errors(&found).is_empty()), "{run:?}");
        let (fixed, left, after) =
            (folder.files(), findings(repository, "--needs"), render(repository, &plan));

        assert!(files.keys().eq(fixed.keys()));
        assert!(files.iter().all(|(path, old)| only_adds_lines(old, &fixed[path])));
        assert_eq!(before.len(), after.len());
        let (mut dependencies, mut checks) = (0, 0);
        for (mut old, mut new) in before.into_iter().zip(after) {
            if flux_id(&old).is_some() {
                dependencies += take_additions(&mut old, &mut new, "dependsOn").len();
                let added = take_additions(&mut old, &mut new, "healthChecks").len();
                checks += added;
                for setting in ["timeout", "retryInterval"] {
                    if added > 0 && old["spec"][setting].is_null() {
                        take_setting(&mut old, &mut new, setting);
                    }
                }
            }
            assert_eq!(old, new);
        }
        assert!(errors(&left).is_subset(&errors(&found)));
        folder.run("syncwaves fix").ends(run.code, "no file has to change");
        assert!(folder.files() == fixed);

        assert!(left.iter().all(|finding| finding["fixable"] == false), "{left:#?}");

        let (open, fixed_plan) = (needs(&plan, "unordered"), plan_of(repository));
        let ordered = open.intersection(&needs(&fixed_plan, "ordered")).count();
        assert!(needs(&plan, "ordered").is_subset(&needs(&fixed_plan, "ordered")));
        eprintln!(
            "  dependencies {dependencies}, health checks {checks}, files {} | needs without an order: {} before, {ordered} ordered, {} left",
            files.iter().filter(|(path, old)| **old != fixed[*path]).count(),
            open.len(),
            needs(&fixed_plan, "unordered").len(),
        );
        let floor = FLOORS.iter().find(|(name, _)| *name == repository.name);
        assert!(ordered >= floor.map_or(0, |(_, floor)| *floor), "{ordered} of {floor:?}");
    });
}

fn plan_of(repository: &Repository) -> Json {
    repository.folder.run("syncwaves plan --format json").json()
}

/// Those with this verdict, each with its object.
fn needs(plan: &Json, verdict: &str) -> BTreeSet<[String; 5]> {
    let mut found = BTreeSet::new();
    for object in plan["objects"].as_array().unwrap() {
        let needs = object["needs"].as_array().into_iter().flatten();
        found.extend(needs.filter(|need| need["verdict"] == verdict).map(|need| {
            let [cluster, kind, namespace, name] =
                ["cluster", "kind", "namespace", "name"].map(|key| &object[key]);
            [cluster, kind, namespace, name, &need["need"]].map(Json::to_string)
        }));
    }
    found
}

/// Every cluster of the plan.
fn render(repository: &Repository, plan: &Json) -> Vec<Yaml> {
    let names = plan["clusters"].as_array().unwrap().iter().map(|cluster| text(cluster, "name"));
    let entries = names.filter(|name| !name.contains('#'));
    entries.flat_map(|entry| documents(&repository.render_cluster(entry))).collect()
}
