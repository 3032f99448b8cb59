//! The function, and the commands on rendered manifests.

use crate::measure::measure;
use crate::support::{self, Folder};

/// A release of about 2 kB, most of it values, as real ones are.
pub(crate) fn release(number: usize, width: usize) -> String {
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

pub(crate) fn filter() {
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
        // As much to parse, and nothing to order.
        (
            "others.yaml",
            &list(10_000).replace("HelmRelease", "AnotherKind").replace("sync-", "no-"),
        ),
    ]);
    let size = folder.read("10k.yaml").len() as f64 / 1e6;
    println!(
        "A ResourceList of 10,000 releases in waves of 20 ({size:.1} MB), a tenth of it, and ten times it"
    );
    let [_, yq, small, ours, large, parsed] = measure(
        &folder,
        5,
        [
            ("cat", "10k.yaml"),
            ("yq .", "10k.yaml"),
            ("syncwaves", "1k.yaml"),
            ("syncwaves", "10k.yaml"),
            ("syncwaves", "100k.yaml"),
            ("syncwaves", "others.yaml"),
        ],
    );
    println!(
        "  {:.1} times yq's speed; memory {:.1} times the input",
        yq.seconds / ours.seconds,
        ours.megabytes / size
    );
    println!(
        "  reading and parsing take {:.0}% of its time",
        100.0 * parsed.seconds / ours.seconds
    );
    println!(
        "  ten times the objects: {:.1} and {:.1} times the time",
        ours.seconds / small.seconds,
        large.seconds / ours.seconds
    );
}

pub(crate) fn kustomize() {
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
            measure(&folder, 3, [(&build[0], ""), (&build[1], ""), ("syncwaves", "base/all.yaml")]);
        let percent = |seconds: f64| 100.0 * seconds / cat.seconds;
        println!(
            "  {:+.1}% over a pass-through function; syncwaves itself takes {:.1}%",
            percent(ours.seconds - cat.seconds),
            percent(alone.seconds)
        );
    }
}

pub(crate) fn check() {
    let folder =
        Folder::with(&[("10k.yaml", &stream(10_000, 20)), ("100k.yaml", &stream(100_000, 20))]);
    println!("A stream of 10,000 releases in waves of 20, and ten times it");
    let commands = [
        "syncwaves",
        "syncwaves check -",
        "syncwaves plan -",
        "syncwaves plan - --format json",
        "syncwaves plan - --format yaml",
    ];
    let [small, large] = ["10k.yaml", "100k.yaml"]
        .map(|input| measure(&folder, 3, commands.map(|command| (command, input))));
    for (index, command) in commands.iter().enumerate().skip(1) {
        let (relative, growth) =
            (small[index].seconds / small[0].seconds, large[index].seconds / small[index].seconds);
        println!(
            "  {command}: {relative:.1} times the filter; ten times the objects take {growth:.1} times as long"
        );
    }
}

/// Inputs on which a careless algorithm is quadratic.
pub(crate) fn shapes() {
    let folder = Folder::new();
    for size in [1_000, 10_000] {
        let group = |number| format!("    - {{name: g{number}, after: [g{}]}}\n", number - 1);
        let groups: String = (1..size).map(group).collect();
        folder.write(&format!("chain-{size}.yaml"), format!("spec:\n  groups:\n{groups}"));
        let member = |number| {
            let release = support::release(&format!("apps/r{number}"), Some(1), "");
            release.replace("sync-wave:", &format!("sync-wave-group: g{number}\n    sync-wave:"))
        };
        folder.write(&format!("groups-{size}.yaml"), (0..size).map(member).collect::<String>());

        let dependent = |number: usize| {
            let scattered =
                [7_919, 104_729].map(|prime| (number * number + prime * prime) % number.max(1));
            let entries = scattered.map(|target| format!("{{name: r{target}}}")).join(", ");
            let list = if number == 0 { String::new() } else { format!("dependsOn: [{entries}]") };
            support::release(&format!("apps/r{number}"), None, &list)
        };
        folder.write(&format!("edges-{size}.yaml"), (0..size).map(dependent).collect::<String>());
    }
    for (shape, command) in [
        ("groups, each after the one before", "check groups-SIZE.yaml --config chain-SIZE.yaml"),
        ("releases with scattered entries", "adopt edges-SIZE.yaml"),
    ] {
        println!("1,000 and 10,000 {shape}");
        let lines =
            ["1000", "10000"].map(|size| format!("syncwaves {}", command.replace("SIZE", size)));
        let [small, large] = measure(&folder, 5, [(&lines[0], ""), (&lines[1], "")]);
        println!("  ten times the objects take {:.1} times as long", large.seconds / small.seconds);
    }
}
