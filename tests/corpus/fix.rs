//! A bare `fix`.

use crate::needs::{errors, findings, take_additions, take_timeouts, text};
use crate::repository::{Repository, each_repository};
use crate::support::{Yaml, documents, flux_id, only_adds_lines};

#[test]
#[allow(clippy::print_stderr, reason = "the figures go into docs/fix.md")]
fn it_only_adds_lines_and_flux_gets_only_more_waits() {
    each_repository(|repository| {
        let folder = &repository.as_a_clone().folder;
        let (files, found, before) =
            (folder.files(), findings(repository, "--needs"), render(repository));
        let run = folder.run("syncwaves fix");
        assert_eq!(run.code, i32::from(!errors(&found).is_empty()), "{run:?}");
        let (fixed, left, after) =
            (folder.files(), findings(repository, "--needs"), render(repository));

        assert!(files.keys().eq(fixed.keys()));
        assert!(files.iter().all(|(path, old)| only_adds_lines(old, &fixed[path])));
        assert_eq!(before.len(), after.len());
        for (mut old, mut new) in before.into_iter().zip(after) {
            if flux_id(&old).is_some() {
                take_additions(&mut old, &mut new, "dependsOn");
                let has_timeout = !old["spec"]["timeout"].is_null();
                if !take_additions(&mut old, &mut new, "healthChecks").is_empty() && !has_timeout {
                    take_timeouts(&mut old, &mut new);
                }
            }
            assert_eq!(old, new);
        }
        assert!(errors(&left).is_subset(&errors(&found)));
        folder.run("syncwaves fix").ends(run.code, "no file has to change");
        assert!(folder.files() == fixed);

        let diff = folder.git("diff");
        let marked = |start| {
            diff.lines().filter(|it| it.contains(start) && it.contains("# syncwaves:")).count()
        };
        let open = |findings: &[serde_json::Value], saying: &str| {
            let needs = findings.iter().filter(|it| it["code"] == "unordered-need");
            let messages = needs.map(|it| text(it, "message")).filter(|it| it.contains(saying));
            messages
                .map(|it| it.split(' ').next().unwrap().parse::<usize>().unwrap())
                .sum::<usize>()
        };
        eprintln!(
            "  entries {}, health checks {}, files {} | objects with unordered needs: {} before, {} left, of which guesses {}, unread charts {}, loops {}",
            marked("- name: "),
            marked("- apiVersion: "),
            files.iter().filter(|(path, old)| **old != fixed[*path]).count(),
            open(&found, ""),
            open(&left, ""),
            open(&left, "a guess at its provider"),
            open(&left, "whose chart was not read"),
            open(&left, "which waits for it"),
        );
    });
}

/// Every cluster that is found.
fn render(repository: &Repository) -> Vec<Yaml> {
    let plan = repository.folder.run("syncwaves plan --format json").json();
    let names = plan["clusters"].as_array().unwrap().iter().map(|cluster| text(cluster, "name"));
    let entries = names.filter(|name| !name.contains('#'));
    entries.flat_map(|entry| documents(&repository.render_cluster(entry))).collect()
}
