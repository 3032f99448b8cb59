//! The figures of docs/performance.md. Each table comes from one run, with its baselines beside it.
//!
//! usage: scripts/with-tools cargo bench [-- filter|kustomize|check|reader|corpus]
#![allow(clippy::print_stdout, reason = "the figures are its output")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::fs::File;
use std::process::Stdio;
use std::time::Instant;

use support::{Folder, kustomization};

struct Cost {
    seconds: f64,
    megabytes: f64,
}

/// The median time and the peak memory of each command, which take turns so that drift hits all alike.
fn measure<const N: usize>(
    folder: &Folder,
    rounds: usize,
    commands: [(&str, &str); N],
) -> [Cost; N] {
    let mut times = [(); N].map(|()| Vec::new());
    let mut megabytes = [0.0; N];
    for _ in 0..rounds {
        for (index, (line, input)) in commands.iter().enumerate() {
            let mut command = folder.command(&format!("time --format %M --output .memory {line}"));
            let stdin = if input.is_empty() {
                Stdio::null()
            } else {
                File::open(folder.path(input)).unwrap().into()
            };
            let start = Instant::now();
            assert!(
                command
                    .stdin(stdin)
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .status()
                    .unwrap()
                    .success(),
                "{line}"
            );
            times[index].push(start.elapsed().as_secs_f64());
            megabytes[index] = folder.read(".memory").trim().parse::<f64>().unwrap() * 1024.0 / 1e6;
        }
    }
    std::array::from_fn(|index| {
        times[index].sort_by(f64::total_cmp);
        let cost = Cost { seconds: times[index][rounds / 2], megabytes: megabytes[index] };
        let (line, input) = commands[index];
        println!("  {:9.3} s {:6.0} MB  {line} {input}", cost.seconds, cost.megabytes);
        cost
    })
}

/// A release of about 2 kB, most of it values, as real ones are.
fn release(number: usize, width: usize) -> String {
    let component = |part| {
        format!(
            "    part{part}:\n      image:\n        repository: example/app-{number}\n        tag: \"1.{part}.0\"\n      \
             replicas: 2\n      args:\n      - --log-level=info\n      - --listen=:808{part}\n      \
             resources:\n        requests:\n          cpu: 100m\n          memory: 128Mi\n"
        )
    };
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: app-{number}\n  namespace: apps\n  \
         annotations:\n    sync-wave: \"{}\"\nspec:\n  interval: 30m\n  chartRef:\n    kind: OCIRepository\n    name: app\n  values:\n{}",
        number / width,
        (0..7).map(component).collect::<String>(),
    )
}

fn stream(releases: usize, width: usize) -> String {
    (0..releases).map(|number| format!("---\n{}", release(number, width))).collect()
}

fn filter() {
    let list = |releases| {
        let items: String = (0..releases)
            .map(|number| format!("- {}\n", release(number, 20).trim_end().replace('\n', "\n  ")))
            .collect();
        format!("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n{items}")
    };
    let folder = Folder::with(&[
        ("1k.yaml", &list(1_000)),
        ("10k.yaml", &list(10_000)),
        ("100k.yaml", &list(100_000)),
    ]);
    let size = folder.read("10k.yaml").len() as f64 / 1e6;
    println!(
        "A ResourceList of 10,000 releases in waves of 20 ({size:.1} MB), a tenth of it, and ten times it"
    );
    let [_, yq, small, ours, large] = measure(
        &folder,
        5,
        [
            ("cat", "10k.yaml"),
            ("yq .", "10k.yaml"),
            ("syncwaves", "1k.yaml"),
            ("syncwaves", "10k.yaml"),
            ("syncwaves", "100k.yaml"),
        ],
    );
    println!(
        "  {:.1} times yq's speed; memory {:.1} times the input",
        yq.seconds / ours.seconds,
        ours.megabytes / size
    );
    println!(
        "  ten times the objects: {:.1} and {:.1} times the time",
        ours.seconds / small.seconds,
        large.seconds / ours.seconds
    );
}

fn kustomize() {
    for width in [1, 20] {
        let folder = Folder::with(&[
            ("base/all.yaml", &stream(1_000, width)),
            ("base/kustomization.yaml", "resources: [all.yaml]"),
        ]);
        for function in ["cat", "syncwaves"] {
            let annotation = format!("config.kubernetes.io/function: 'exec: {{path: {function}}}'");
            folder.write(&format!("{function}/f.yaml"), format!("{{apiVersion: syncwaves/v1, kind: SyncWaves, metadata: {{name: f, annotations: {{{annotation}}}}}}}"));
            folder.write(
                &format!("{function}/kustomization.yaml"),
                "resources: [../base]\ntransformers: [f.yaml]",
            );
        }
        println!("kustomize build of 1,000 releases in waves of {width}");
        let build = ["cat", "syncwaves"].map(|function| {
            format!("kustomize build --enable-alpha-plugins --enable-exec {function}")
        });
        let [cat, ours, alone] =
            measure(&folder, 5, [(&build[0], ""), (&build[1], ""), ("syncwaves", "base/all.yaml")]);
        let percent = |seconds: f64| 100.0 * seconds / cat.seconds;
        println!(
            "  {:+.1}% over a pass-through function; syncwaves itself takes {:.1}%",
            percent(ours.seconds - cat.seconds),
            percent(alone.seconds)
        );
    }
}

fn check() {
    let folder =
        Folder::with(&[("10k.yaml", &stream(10_000, 20)), ("100k.yaml", &stream(100_000, 20))]);
    println!("A stream of 10,000 releases in waves of 20, and ten times it");
    let commands =
        ["syncwaves", "syncwaves check -", "syncwaves plan -", "syncwaves plan - --format json"];
    let [small, large] = ["10k.yaml", "100k.yaml"]
        .map(|input| measure(&folder, 5, commands.map(|command| (command, input))));
    for (index, command) in commands.iter().enumerate().skip(1) {
        let (relative, growth) =
            (small[index].seconds / small[0].seconds, large[index].seconds / small[index].seconds);
        println!(
            "  {command}: {relative:.1} times the filter; ten times the objects take {growth:.1} times as long"
        );
    }
}

fn reader() {
    let folder = Folder::new();
    for builds in [200, 2000] {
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
    println!("Generated repositories of 200 and 2,000 builds");
    for command in ["check", "lock --create --dry-run"] {
        let lines =
            [200, 2000].map(|builds| format!("syncwaves {command} cluster --root {builds}"));
        let [small, large] = measure(&folder, 3, [(&lines[0], ""), (&lines[1], "")]);
        println!(
            "  {command}: ten times the builds take {:.1} times as long",
            large.seconds / small.seconds
        );
    }
}

fn corpus() {
    let (Ok(corpus), Ok(renderer)) =
        (std::env::var("SYNCWAVES_CORPUS"), std::env::var("SYNCWAVES_RENDERER"))
    else {
        return println!(
            "Real repositories are left out: SYNCWAVES_CORPUS and SYNCWAVES_RENDERER are not set"
        );
    };
    for (name, arguments) in [
        ("onedr0p", "kubernetes/flux/cluster"),
        ("joryirving", "kubernetes/clusters/main --var CLUSTER=main"),
    ] {
        let folder = Folder::new();
        folder.run(&format!("tar --strip-components=1 -xzf {corpus}/{name}.tar.gz")).ok();
        println!("{name}");
        let [flux, ours] = measure(
            &folder,
            3,
            [
                (&format!("{renderer} . {arguments}"), ""),
                (&format!("syncwaves plan --format json {arguments}"), ""),
            ],
        );
        println!(
            "  {:.1} times as fast as one `flux build` after another",
            flux.seconds / ours.seconds
        );
    }
}

fn main() {
    let chosen: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let all: [(&str, fn()); 5] = [
        ("filter", filter),
        ("kustomize", kustomize),
        ("check", check),
        ("reader", reader),
        ("corpus", corpus),
    ];
    all.iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name))
        .for_each(|(_, run)| run());
}
