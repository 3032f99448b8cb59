//! `adopt --minimal` and `--prune`.

use crate::flux::{assert_refused, built_edges, example, locked_edges, one_build, repository};
use crate::support::{Folder, Run, kustomization, release};

const ADOPT: &str = "syncwaves adopt cluster --minimal --prune";
const CRD: &str = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, \
    metadata: {name: backups.example.com}, spec: {group: example.com, names: {kind: Backup}}}";
const BACKUP: &str =
    "{apiVersion: example.com/v1, kind: Backup, metadata: {name: daily, namespace: default}}";

fn adopt(folder: &Folder) -> Run {
    let run = folder.run(ADOPT).succeeds("Went:");
    folder.write("syncwaves.yaml", &run.stdout);
    run
}

fn after(name: &str, targets: &str) -> String {
    let entries: Vec<_> = targets.split(' ').map(|target| format!("{{name: {target}}}")).collect();
    release(&format!("ns/{name}"), None, &format!("dependsOn: [{}]", entries.join(", ")))
}

fn free(name: &str) -> String {
    release(&format!("ns/{name}"), None, "")
}

#[test]
fn the_entries_go_and_the_lock_has_exactly_their_order() {
    let folder = example("adopt");
    let before = built_edges(&folder);
    adopt(&folder).succeeds("Went: 6 of 6").succeeds("install only");
    assert_eq!(built_edges(&folder), "");
    assert_eq!(locked_edges(&folder, ""), before);

    let files = folder.files();
    adopt(&folder);
    assert_eq!(folder.files(), files);
}

#[test]
fn a_need_takes_the_place_of_an_entry_and_adds_what_nobody_wrote() {
    let layers = [
        kustomization("crds", None, "crds", ""),
        kustomization("one", None, "one", "dependsOn: [{name: crds}]"),
        kustomization("two", None, "two", ""),
    ];
    let weekly = BACKUP.replace("daily", "weekly");
    let files = [("crds/a.yaml", CRD), ("one/a.yaml", BACKUP), ("two/a.yaml", &weekly)];
    let folder = repository(&layers, &files);
    let run = adopt(&folder).succeeds("Went: 1 of 1").succeeds("Came: 1 entry");
    assert!(!run.stdout.contains("waves:\n"), "{}", run.stdout);
    assert_eq!(locked_edges(&folder, "--create"), "one<crds two<crds");
}

#[test]
fn guesses_are_marked_for_review() {
    let layers = [kustomization("apps", None, "apps", ""), kustomization("jobs", None, "jobs", "")];
    let folder = repository(
        &layers,
        &[
            ("apps/a.yaml", &free("keeper-operator")),
            ("jobs/a.yaml", &BACKUP.replace("example.com", "keeper.example")),
            ("jobs/b.yaml", BACKUP),
        ],
    );
    let config = adopt(&folder).succeeds("To review").stdout;
    assert!(config.contains("ns/keeper-operator:\n      - keeper.example # a guess"), "{config}");
    assert!(config.contains("preinstalled:\n    - example.com # a guess"), "{config}");
    folder.run("syncwaves lock --create").ok();
    assert_eq!(built_edges(&folder), "jobs<apps");
}

#[test]
fn a_file_keeps_its_form_and_a_dry_run_changes_none() {
    let head = "\u{feff}# first\r\napiVersion: helm.toolkit.fluxcd.io/v2\r\nkind: HelmRelease\r\n\
        metadata: {name: &name b, namespace: ns}\r\nspec:\r\n    releaseName: *name # kept\r\n";
    let list = "    dependsOn:\r\n      - name: 'a'\r\n";
    let tail = "    interval: 1h\r\n";
    let folder = one_build("", &[format!("{head}{list}{tail}"), free("a")]);
    let files = folder.files();
    folder.run(&format!("{ADOPT} --dry-run")).succeeds("-      - name: 'a'\r\n");
    assert_eq!(folder.files(), files);
    adopt(&folder);
    assert_eq!(folder.read("apps/releases.yaml"), format!("{head}{tail}{}", free("a")));
}

#[test]
fn what_the_config_would_not_bring_back_stays() {
    let own = "dependsOn: [{name: a, readyExpr: 'true'}, {name: gone}, {name: c}]";
    let folder = one_build("", &[free("a"), release("ns/b", None, own), free("c")]);
    adopt(&folder).succeeds("Went: 1 of 3").succeeds("`readyExpr`").succeeds("not found");
    assert_eq!(built_edges(&folder), "b<a,gone");

    let signed = after("b", "a") + "sops: {mac: 'ENC[x]'}\n";
    let folder = one_build("", &[free("a"), signed]);
    adopt(&folder).succeeds("Went: 0 of 1").succeeds("signed");

    let folder = one_build("", &[after("a", "b"), after("b", "a")]);
    adopt(&folder).succeeds("Went: 0 of 2");
}

#[test]
fn a_list_that_a_patch_appends_to_is_emptied_and_not_removed() {
    let folder = one_build("", &[free("a"), after("b", "a"), free("c")]);
    let patch = "patches:\n  - target: {name: b}\n    patch: '- {op: add, path: /spec/dependsOn/-, value: {name: c}}'\n";
    folder.write("apps/kustomization.yaml", folder.read("apps/kustomization.yaml") + patch);
    adopt(&folder).succeeds("Went: 1 of 2").succeeds("a patch or a component");
    assert!(folder.read("apps/releases.yaml").contains("dependsOn: []"));
    assert_eq!(locked_edges(&folder, ""), "b<c,a");
}

#[test]
fn an_entry_stays_where_another_object_of_its_file_would_lose_it() {
    let layers = [
        kustomization("one", None, "shared", "targetNamespace: one"),
        kustomization("two", None, "shared", "targetNamespace: two"),
        release("one/a", None, ""),
    ];
    let shared = release("b", None, "dependsOn: [{name: a}]");
    let folder = repository(&layers, &[("shared/b.yaml", &shared)]);
    adopt(&folder).succeeds("Went: 0 of").succeeds("would lose");
    assert_eq!(folder.read("shared/b.yaml"), shared);
}

#[test]
fn a_wave_adds_no_wait_to_a_cluster_that_lacks_the_entry() {
    let folder = Folder::with(&[
        ("fleet/east/sync.yaml", &kustomization("apps", None, "east", "")),
        ("fleet/west/sync.yaml", &kustomization("apps", None, "west", "")),
        ("east/a.yaml", &(free("a") + &after("b", "a") + &after("c", "a"))),
        ("west/a.yaml", &(free("a") + &free("b") + &after("c", "a"))),
    ]);
    let run = folder.run("syncwaves adopt fleet/east --minimal --prune").succeeds("Went: 2 of 3");
    assert!(run.stdout.contains("fleet/west") && !run.stdout.contains("ns/b"), "{}", run.stdout);
}

#[test]
fn an_older_flux_keeps_the_gate_that_it_knows() {
    let folder = one_build("", &[free("a"), after("b", "a")]);
    let labels = "{app.kubernetes.io/part-of: flux, app.kubernetes.io/version: v2.4.0}";
    let controller = format!(
        "{{apiVersion: apps/v1, kind: Deployment, \
         metadata: {{name: helm-controller, namespace: flux-system, labels: {labels}}}}}"
    );
    folder.write("cluster/flux.yaml", controller);
    assert!(!adopt(&folder).succeeds("needs Flux 2.7").stdout.contains("gate"));
    assert_eq!(locked_edges(&folder, ""), "b<a");
}

#[test]
fn no_file_changes_unless_the_config_is_out_and_a_lock_can_follow() {
    let folder = one_build("", &[free("a"), after("b", "a")]);
    let files = folder.files();
    assert_ne!(folder.shell(&format!("{ADOPT} >/dev/full")).code, 0);
    assert_eq!(folder.files(), files);
    assert_refused(&folder, "syncwaves adopt apps/releases.yaml --prune", 2, "takes a repository");
    assert_refused(&folder, "syncwaves adopt cluster --prune --annotate", 2, "cannot be used");

    let broken = folder.read("cluster/sync.yaml") + &kustomization("broken", None, "broken", "");
    folder.write("cluster/sync.yaml", broken);
    folder.write("broken/kustomization.yaml", "resources: [gone.yaml]");
    assert_refused(&folder, ADOPT, 1, "build-failed");
}

#[test]
fn plain_adopt_puts_no_provider_after_what_needs_it() {
    // The entries alone would put `backups` in the wave before `crds`.
    let layers = [
        kustomization("base", None, "empty", ""),
        kustomization("backups", None, "backups", ""),
        kustomization("crds", None, "crds", "dependsOn: [{name: base}]"),
        kustomization("shop", None, "empty", "dependsOn: [{name: base}, {name: backups}]"),
    ];
    let files = [
        ("crds/a.yaml", CRD),
        ("backups/a.yaml", BACKUP),
        ("empty/kustomization.yaml", "resources: []"),
    ];
    let folder = repository(&layers, &files);
    let run = folder.run("syncwaves adopt cluster").succeeds("needs what a later wave provides");
    folder.write("syncwaves.yaml", &run.stdout);
    assert_eq!(locked_edges(&folder, "--create"), "crds<base shop<backups,base");
}
