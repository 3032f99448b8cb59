//! The function under kpt, which rewrites a package's files in place.

use crate::support::{Folder, Run, brief, edges, release};

const DATABASE: &str = "\
# The first wave.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: database
  namespace: shop
  annotations:
    sync-wave: \"1\"
spec:
  interval: 10m
";

const API: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: &name api # in the URL too
  namespace: shop
  annotations:
    sync-wave: \"2\"
spec:
  releaseName: *name
  values: {mode: 0640, debug: off, version: 1.10}
";

const ENTRY: &str = "  dependsOn:\n  - name: database\n";

fn package() -> Folder {
    Folder::with(&[("database.yaml", DATABASE), ("apps/api.yaml", API)])
}

/// A package whose second wave also has a hand-written entry.
fn package_with_an_entry() -> Folder {
    let package = package();
    package.write("apps/api.yaml", format!("{API}  dependsOn:\n  - name: cache\n"));
    package.write("cache.yaml", release("shop/cache", None, ""));
    package
}

fn eval(package: &Folder, program: &str, arguments: &str) -> Run {
    package.run(&format!("kpt fn eval --truncate-output=false --exec {program} -- {arguments}"))
}

/// `step` is one entry of the pipeline, in flow style.
fn render(package: &Folder, step: &str) -> Run {
    let head = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: shop\n";
    package.write("Kptfile", format!("{head}pipeline:\n  mutators:\n  - {{{step}}}\n"));
    package.run("kpt fn render --truncate-output=false --allow-exec")
}

fn order(package: &Folder) -> String {
    brief(&edges(&package.read("apps/api.yaml")))
}

/// kpt reformats what it writes, so the measure is a run of `cat` in the place of syncwaves.
#[track_caller]
fn assert_adds_only_the_entry(run_with: impl Fn(&Folder, &str) -> Run) {
    let (ordered, reformatted) = (package(), package());
    run_with(&ordered, "syncwaves").ok();
    run_with(&reformatted, "cat").ok();
    assert_eq!(order(&ordered), "api<database");
    assert_eq!(ordered.read("apps/api.yaml").replace(ENTRY, ""), reformatted.read("apps/api.yaml"));
    assert_eq!(ordered.read("database.yaml"), DATABASE);
    assert!(ordered.read("apps/api.yaml").contains("# in the URL too"));

    let after_one_run = ordered.files();
    run_with(&ordered, "syncwaves").ok();
    assert_eq!(ordered.files(), after_one_run);
}

#[test]
fn eval_adds_only_the_entry() {
    assert_adds_only_the_entry(|package, program| eval(package, program, ""));
}

#[test]
fn render_adds_only_the_entry() {
    assert_adds_only_the_entry(|package, program| render(package, &format!("exec: {program}")));
}

#[test]
fn every_form_of_config_arrives() {
    let by_argument = package_with_an_entry();
    eval(&by_argument, "syncwaves", "existing=keep").ok();

    let by_map = package_with_an_entry();
    render(&by_map, "exec: syncwaves, configMap: {existing: keep}").ok();

    let by_file = package_with_an_entry();
    let config = "apiVersion: syncwaves/v1\nkind: SyncWaves\nmetadata: {name: waves}\n";
    by_file.write("waves.yaml", format!("{config}spec: {{existing: keep}}\n"));
    render(&by_file, "exec: syncwaves, configPath: waves.yaml").ok();

    assert_eq!([by_argument, by_map, by_file].each_ref().map(order), ["api<cache,database"; 3]);
}

#[test]
fn a_warning_is_printed_once() {
    let package = package_with_an_entry();
    let run = eval(&package, "syncwaves", "").succeeds("[warning]");
    assert_eq!(run.stderr.matches("no longer waits for").count(), 1, "{}", run.stderr);
    assert_eq!(order(&package), "api<database");
}

/// kpt prints a result's message but not its tags, and `ignore` takes the code.
#[test]
fn a_warning_shows_the_code_that_turns_it_off() {
    let run = eval(&package_with_an_entry(), "syncwaves", "ignore=dropped-dependency");
    assert!(!run.succeeds("[PASS]").stderr.contains("[warning]"));
    eval(&package_with_an_entry(), "syncwaves", "").succeeds("dropped-dependency");
}

#[test]
fn an_error_says_why_and_changes_no_file() {
    let package = package();
    package.replace("database.yaml", "\"1\"", "first");
    let before = package.files();
    eval(&package, "syncwaves", "").fails(1, "`first` is not a whole number");
    assert_eq!(package.files(), before);

    render(&package, "exec: syncwaves").fails(1, "`first` is not a whole number");
    assert_eq!(package.read("apps/api.yaml"), API);
}
