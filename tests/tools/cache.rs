//! The cache of builds may save time, and may never change an answer.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use proptest::prelude::Rng;
use proptest::test_runner::TestRunner;

use crate::flux::{one_build, pair, repository, run_unprivileged};
use crate::support::{Folder, Run, kustomization, release, run, seeded};

const PLAN: &str = "syncwaves plan cluster --format json";

/// A cache that no other test fills.
struct Cache(Folder);

impl Cache {
    fn new() -> Self {
        Self(Folder::new())
    }

    /// `command` with this cache.
    fn line(&self, command: &str) -> String {
        format!("env XDG_CACHE_HOME={} {command}", self.0.path("").display())
    }

    fn run(&self, folder: &Folder, command: &str) -> Run {
        folder.run(&self.line(command))
    }

    fn entries(&self) -> Vec<PathBuf> {
        let entries = self.0.files().into_keys().filter(|file| !file.ends_with(".evicted"));
        entries.map(|entry| self.0.path("").join(entry)).collect()
    }

    fn holds(&self, text: &str) -> bool {
        self.0.files().values().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
    }
}

/// Each place that a build takes a wave from, with the text that gives it.
fn file_with_wave(place: u32, wave: u32) -> (&'static str, String) {
    let of = |name| release(name, Some(wave.into()), "");
    match place {
        0 => ("base/a.yaml", of("ns/a")),
        1 => ("part/b.yaml", of("ns/b")),
        2 => ("patches/one.yaml", of("ns/c")),
        3 => ("patches/two.yaml", of("ns/c")),
        4 => ("scanned/d.yaml", of("ns/d")),
        _ => ("scanned/deep/e.yaml", of("ns/e")),
    }
}

fn overlay(patch: &str, has_component: bool) -> String {
    let components = if has_component { "../part" } else { "" };
    format!(
        "resources: [../base]\ncomponents: [{components}]\npatches: [{{path: ../patches/{patch}.yaml}}]\n"
    )
}

#[test]
fn no_change_to_a_file_is_hidden_by_the_cache() {
    let files = [
        ("apps/kustomization.yaml", &*overlay("one", true)),
        ("base/kustomization.yaml", "resources: [a.yaml, c.yaml]"),
        ("base/c.yaml", &release("ns/c", None, "")),
        ("part/kustomization.yaml", "kind: Component\nresources: [b.yaml]"),
        ("scanned/f.yaml", &release("ns/f", Some(5), "")),
    ];
    let sync = ["apps", "scanned"].map(|name| kustomization(name, None, name, ""));
    let (folder, cache) = (repository(&sync, &files), Cache::new());
    let restore = |place, wave| {
        let (path, text) = file_with_wave(place, wave);
        let _ = fs::remove_file(folder.path(path));
        folder.write(path, text);
    };
    (0..6).for_each(|place| restore(place, place));

    let mut random = TestRunner::new(seeded(1)).new_rng();
    let mut answers = Vec::new();
    for step in 0..36 {
        let (place, wave) = (random.next_u32() % 6, random.next_u32() % 10);
        let (path, text) = file_with_wave(place, wave);
        let file = folder.path(path);
        let change = random.next_u32() % 6;
        match change {
            0 => fs::remove_file(&file).unwrap(),
            1 => fs::remove_file(&file).and_then(|()| symlink("../base/c.yaml", &file)).unwrap(),
            2 => {
                let patch = ["one", "two"][wave as usize % 2];
                folder.write("apps/kustomization.yaml", overlay(patch, place > 1));
            }
            // An edit that neither the size nor the time shows.
            _ => {
                let time = file.metadata().unwrap().modified().unwrap();
                folder.write(path, text);
                fs::File::open(&file).unwrap().set_modified(time).unwrap();
            }
        }
        let [cached, fresh] = ["", "--no-cache"].map(|flag| {
            let run = cache.run(&folder, &format!("{PLAN} {flag}"));
            (run.code, run.stdout, run.stderr)
        });
        assert_eq!(cached, fresh, "step {step}, change {change} to {path}");
        answers.push(cached);
        if change < 2 {
            restore(place, wave);
        }
    }
    answers.dedup();
    assert!(answers.len() > 24, "only {} changes changed the answer", answers.len());
}

#[test]
fn a_warm_run_builds_nothing() {
    let (folder, cache) = (one_build("", &[pair()]), Cache::new());
    let cold = cache.run(&folder, &format!("{PLAN} --no-cache")).ok();
    assert_eq!(cache.0.run("ls -A").ok(), "");
    cache.run(&folder, PLAN).ok();
    // A build needs a scratch folder.
    let without_scratch = format!("TMPDIR={} {PLAN}", folder.path("absent").display());
    assert_eq!(cache.run(&folder, &without_scratch).ok(), cold);
    cache.run(&folder, &format!("{without_scratch} --no-cache")).fails(2, "temporary files");
}

#[test]
fn only_its_owner_can_read_it() {
    let (folder, cache) = (one_build("", &[pair()]), Cache::new());
    cache.0.shell("mkdir --mode 777 syncwaves").ok();
    cache.run(&folder, PLAN).ok();
    let entries = cache.entries();
    assert_eq!(entries.len(), 2);
    for path in entries.iter().flat_map(|entry| entry.ancestors().take(3)) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn it_holds_no_value_of_a_secret() {
    let secret = |data: &str| {
        format!(
            "---\n{{apiVersion: v1, kind: Secret, metadata: {{name: s, namespace: flux-system}}, {data}}}\n"
        )
    };
    let from_secret = "postBuild: {substituteFrom: [{kind: Secret, name: s}]}";
    let patch =
        "patches: [{target: {name: a}, patch: '- {op: add, path: /spec/values, value: ${KEY}}'}]";
    let files = [
        ("encoded/s.yaml", &*secret("data: {ENCODED: b3JjaGlk}").replace("name: s", "name: t")),
        ("generated/kustomization.yaml", "secretGenerator: [{name: g, literals: [a=orchid]}]"),
        ("plain/s.yaml", &secret("stringData: {KEY: orchid}")),
        ("parent/child.yaml", &kustomization("child", None, "apps", patch)),
        ("apps/all.yaml", &pair()),
    ];
    let mut sync =
        ["encoded", "generated", "plain"].map(|it| kustomization(it, None, it, "")).to_vec();
    sync.push(kustomization("parent", None, "parent", from_secret));
    let (folder, cache) = (repository(&sync, &files), Cache::new());
    cache.run(&folder, "syncwaves lock cluster --create").ok();
    assert!(cache.holds("name: child"));
    assert!(!cache.holds("orchid") && !cache.holds("b3JjaGlk"));
}

#[test]
fn a_damaged_or_unusable_cache_changes_no_answer() {
    let (folder, cache) = (one_build("", &[pair()]), Cache::new());
    let right = cache.run(&folder, PLAN);
    assert_eq!(right.code, 0);
    for damage in [
        "truncate --size 100 syncwaves/*/*",
        "sed -i 's/name: b/name: z/' syncwaves/*/*",
        "set -- syncwaves/*/*; mv $1 spare; mv $2 $1; mv spare $2",
        "for entry in syncwaves/*/*; do rm $entry; mkdir $entry; done",
        "rm -r syncwaves; touch syncwaves",
        "rm syncwaves; chmod a-w .",
    ] {
        cache.0.shell(damage).ok();
        let run = run_unprivileged(&folder, &cache.line(PLAN));
        assert_eq!((&run.stderr, &run.stdout), (&right.stderr, &right.stdout), "{damage}");
    }
    cache.0.run("chmod u+w .").ok();
}

#[test]
fn a_full_cache_changes_no_answer() {
    // Each file fits under the limit of 1 KiB, and the entry that holds them all does not.
    let (folder, cache) = (Folder::new(), Cache::new());
    for wave in 0..12 {
        let name = format!("r{wave}");
        folder.write(&format!("cluster/{name}.yaml"), release(&name, Some(wave), ""));
    }
    let full = folder.shell(&format!("trap '' XFSZ; ulimit -f 1; {}", cache.line(PLAN))).ok();
    assert!(cache.entries().is_empty());
    assert_eq!(full, cache.run(&folder, PLAN).ok());
    assert_eq!(cache.entries().len(), 1);
}

#[test]
fn runs_at_once_agree() {
    let (folder, cache) = (one_build("", &[pair()]), Cache::new());
    let plan = || run(&mut folder.command(&cache.line(PLAN)), "").ok();
    let answers = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(plan)).map(|it| it.join().unwrap())
    });
    assert_eq!(answers, [(); 3].map(|()| plan()));
    assert_eq!(cache.entries().len(), 2);
}

#[test]
fn kustomize_is_never_asked_for_origins_through_a_lock() {
    let folder = repository(
        &[kustomization("apps", None, "apps", "")],
        &[
            ("apps/kustomization.yaml", "resources: [a.yaml, b.yaml]\n"),
            ("apps/a.yaml", &release("ns/a", Some(1), "")),
            ("apps/b.yaml", &release("ns/b", Some(2), "")),
        ],
    );
    let places = || {
        let plan = folder.run(PLAN).json();
        let objects = plan["objects"].as_array().unwrap().iter();
        objects.map(|own| own["file"].to_string()).collect::<Vec<_>>()
    };
    let before = places();
    folder.run("syncwaves lock cluster").ok();
    assert_eq!(places(), before);

    // With the patches of a lock, that would take the square of their number.
    let spy = "#!/bin/sh\ncat \"$3/kustomization.yaml\" 2>/dev/null | tr -d '\\n' | xargs -0 >>asked\n\
               PATH=${PATH#*:} exec kustomize \"$@\"\n";
    folder.write("bin/kustomize", spy);
    folder.shell(&format!("chmod +x bin/*; PATH=$PWD/bin:$PATH {PLAN} --no-cache")).ok();
    let asked = folder.read("asked");
    let locked = asked.lines().filter(|own| own.contains("transformers")).collect::<Vec<_>>();
    assert!(!locked.is_empty() && locked.iter().all(|own| !own.contains("origin")), "{asked}");
}
