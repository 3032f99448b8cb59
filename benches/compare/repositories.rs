//! The commands that read a repository.

use crate::measure::{measure, measure_after};
use crate::streams::release;
use crate::support::{self, Folder, in_block_style, kustomization};

pub(crate) fn reader() {
    let folder = Folder::new();
    for builds in [100, 1000] {
        for number in 0..builds {
            // Every twentieth build is a parent of the next nineteen.
            let home = if number % 20 == 0 {
                "cluster".to_owned()
            } else {
                format!("k{}", number / 20 * 20)
            };
            folder.write(
                &format!("{builds}/{home}/k{number}.yaml"),
                kustomization(&format!("k{number}"), None, &format!("k{number}"), ""),
            );
            folder.write(&format!("{builds}/k{number}/release.yaml"), release(number, 20));
        }
    }
    println!("Generated repositories of 100 and 1,000 builds");
    for command in ["check", "lock --create --dry-run"] {
        let lines = [100, 1000]
            .map(|builds| format!("syncwaves {command} cluster --no-cache --root {builds}"));
        let [small, large] = measure(&folder, 3, [(&lines[0], ""), (&lines[1], "")]);
        println!(
            "  {command}: ten times the builds take {:.1} times as long",
            large.seconds / small.seconds
        );
    }
}

/// kustomize is slow to tell where objects come from once a build has many patches.
pub(crate) fn one_folder() {
    let folder = Folder::with(&[("cluster/apps.yaml", &kustomization("apps", None, "apps", ""))]);
    for number in 0..100 {
        let release = support::release(&format!("team{number}/app"), Some(number % 5), "");
        folder.write(&format!("apps/{number}.yaml"), release);
    }
    folder.run("syncwaves lock --create cluster").ok();
    println!("One locked folder of 100 releases, each with a patch of its own");
    let build = "flux build kustomization apps --dry-run --path apps --kustomization-file cluster/apps.yaml";
    let [flux, ours] =
        measure(&folder, 5, [(build, ""), ("syncwaves lock --check --no-cache cluster", "")]);
    println!("  {:.1} times one `flux build`", ours.seconds / flux.seconds);
}

/// Releases in waves of ten, twenty to a build. The first run of each size has to write them all.
pub(crate) fn fix() {
    let folder = Folder::new();
    for objects in [200, 2000] {
        for number in 0..objects {
            let build = format!("k{}", number / 20);
            let release = support::release(&format!("web/r{number}"), Some(number / 10), "");
            folder.write(&format!("{objects}/{build}/r{number}.yaml"), in_block_style(&release));
            let own = kustomization(&build, None, &build, "");
            folder.write(&format!("{objects}/cluster/{build}.yaml"), own);
        }
    }
    println!("Generated repositories of 200 and 2,000 releases");
    for flags in ["--no-cache", ""] {
        let lines = [200, 2000]
            .map(|size| format!("syncwaves fix cluster --dry-run {flags} --root {size}"));
        let [small, large] = measure(&folder, 3, [(&lines[0], ""), (&lines[1], "")]);
        println!("  ten times the objects take {:.1} times as long", large.seconds / small.seconds);
    }
}

pub(crate) fn corpus() {
    let (Ok(corpus), Ok(renderer)) =
        (std::env::var("SYNCWAVES_CORPUS"), std::env::var("SYNCWAVES_RENDERER"))
    else {
        return println!(
            "Real repositories are left out: SYNCWAVES_CORPUS and SYNCWAVES_RENDERER are not set"
        );
    };
    for (name, arguments, edited) in [
        ("onedr0p", "kubernetes/flux/cluster", "kubernetes/apps/default/plex/app/helmrelease.yaml"),
        (
            "joryirving",
            "kubernetes/clusters/main --var CLUSTER=main",
            "kubernetes/apps/base/media/plex/app/helmrelease.yaml",
        ),
    ] {
        let folder = unpacked(&corpus, name);
        println!("{name}, without the cache");
        let plan = format!("syncwaves plan --format json {arguments}");
        let (render, uncached) =
            (format!("{renderer} . {arguments}"), format!("{plan} --no-cache"));
        let builds = folder.run(&plan).json()["objects"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|object| object["kind"] == "Kustomization")
            .count();
        let empty = empty_builds(&folder, builds);
        let [flux, cold, floor] =
            measure(&folder, 3, [(&render, ""), (&uncached, ""), (&empty, "")]);
        println!(
            "  {builds} empty builds are {:.1} times as fast as Flux's",
            flux.seconds / floor.seconds
        );

        println!("{name}, after an edit to one release");
        let text = folder.read(edited);
        let edit = || folder.write(edited, format!("{text}# {:?}\n", std::time::SystemTime::now()));
        let check = format!("syncwaves check {arguments}");
        let since = format!("{check} --since HEAD");
        let [warm, check, since] =
            measure_after(edit, &folder, 11, [(&plan, ""), (&check, ""), (&since, "")]);
        println!(
            "  `plan` is {:.1} and {:.0} times as fast as one `flux build` after another; --since takes {:.2} times a `check`",
            flux.seconds / cold.seconds,
            flux.seconds / warm.seconds,
            since.seconds / check.seconds,
        );

        println!("{name}, all clusters, after an edit to one release");
        measure_after(edit, &folder, 11, [("syncwaves check", "")]);
        println!("The same after `fix`");
        folder.run("syncwaves fix").ok();
        let commands = [("syncwaves check", ""), ("syncwaves fix --check", "")];
        measure_after(edit, &folder, 11, commands);
    }
}

/// The least that a run without the cache can take: a command that starts kustomize `count` times
/// as syncwaves does, with nothing to build.
fn empty_builds(folder: &Folder, count: usize) -> String {
    folder.write(".git/empty/schema", r#"{"definitions": {}}"#);
    folder.write(
        ".git/empty/kustomization.yaml",
        "{buildMetadata: [originAnnotations], openapi: {path: schema}}",
    );
    folder.write(".git/empty/list", ".git/empty\n".repeat(count));
    let cores = std::thread::available_parallelism().unwrap();
    format!(
        "env GOMAXPROCS=1 xargs --arg-file .git/empty/list --max-args 1 --max-procs {cores} kustomize build"
    )
}

/// What it costs to find the clusters and all that they leave out, beside being told.
pub(crate) fn discovery() {
    let Ok(corpus) = std::env::var("SYNCWAVES_CORPUS") else {
        return println!("Discovery is left out: SYNCWAVES_CORPUS is not set");
    };
    let folder = unpacked(&corpus, "joryirving");
    let clusters =
        ["main", "test", "utility"].map(|name| format!("{{path: kubernetes/clusters/{name}}}"));
    folder.write("told.cfg", format!("spec: {{clusters: [{}]}}", clusters.join(", ")));
    folder.run("syncwaves check").ok();
    println!("joryirving, warm");
    let told = "syncwaves check --config told.cfg kubernetes/clusters/main";
    let json = |line: &str| format!("{line} --format json");
    let [told, bare] = measure(&folder, 21, [(&json(told), ""), (&json("syncwaves check"), "")]);
    println!("  discovery adds {:.0}%", 100.0 * (bare.seconds / told.seconds - 1.0));

    let small = Folder::with(&[
        ("cluster/apps.yaml", &kustomization("apps", None, "apps", "")),
        ("apps/a.yaml", &release(0, 1)),
    ]);
    let [before] = measure(&small, 11, [("syncwaves check", "")]);
    small.write(
        "data/large.yaml",
        "- {name: an unrelated item, size: 1234567890123}\n".repeat(1_050_000),
    );
    let [after] = measure(&small, 11, [("syncwaves check", "")]);
    println!("  an unrelated file of 50 MB adds {:.3} s", after.seconds - before.seconds);
}

pub(crate) fn unpacked(corpus: &str, name: &str) -> Folder {
    let folder = Folder::new();
    folder.run(&format!("tar --strip-components=1 -xzf {corpus}/{name}.tar.gz")).ok();
    commit_all(&folder);
    folder
}

pub(crate) fn commit_all(folder: &Folder) {
    for step in ["init --quiet", "add --all", "commit --quiet --message first"] {
        folder.git(step);
    }
}
