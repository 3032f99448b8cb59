//! What a bare command finds in a repository, and what it says of the rest.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::prelude::*;

use super::fixture::*;
use crate::finding::Scope;
use crate::workspace::{Selection, Workspace};

fn building(name: &str, path: &str, source: &str) -> String {
    kustomization(
        name,
        &format!("path: {path}, sourceRef: {{kind: GitRepository, name: {source}}}"),
    )
}

fn cycle() -> String {
    release("a", "dependsOn: [{name: b}]") + &release("b", "dependsOn: [{name: a}]")
}

fn set(spec: &str) -> String {
    manifest(
        "fluxcd.controlplane.io/v1",
        "ResourceSet",
        "default/set",
        &format!("spec: {{{spec}}}"),
    )
}

/// As an item of `resources`.
fn template(manifest: String) -> String {
    manifest.trim_start_matches("--- ").trim_end().to_owned()
}

impl Fixture {
    fn bare(&self) -> Workspace {
        self.read(&Selection::default()).unwrap()
    }

    /// Its first line, and the first line of each finding.
    fn bare_check(&self) -> String {
        let workspace = self.bare();
        let findings = workspace.to_report(workspace.check(Scope::Cluster).unwrap());
        let lines =
            findings.iter().map(|own| format!("{:?} {}: {}", own.severity, own.code, own.message));
        workspace.found.iter().cloned().chain(lines).join("\n")
    }
}

#[test]
fn paths_may_start_in_a_subfolder() {
    let fleet = repository()
        .file("deep/fleet/main/apps.yaml", building("apps", "apps", "flux-system"))
        .file("deep/fleet/apps/all.yaml", cycle());
    let declared = fleet
        .clone()
        .file("deep/fleet/main/sync.yaml", building("flux-system", "./main", "flux-system"));
    for fixture in [fleet, declared] {
        assert_says(
            &fixture.bare_check(),
            &["found 1 cluster: deep/fleet/main", "; paths that start at deep/fleet\nError cycle"],
        );
    }
}

#[test]
fn the_path_of_a_generated_artifact_does_not_move_the_top() {
    let spec = "spec: {sources: [{alias: repo, kind: GitRepository, name: flux-system}], \
                artifacts: [{name: apps, copy: [{from: '@repo/apps/**', to: '@artifact/'}]}]}";
    let generator = manifest(
        "source.extensions.fluxcd.io/v1beta1",
        "ArtifactGenerator",
        "flux-system/split",
        spec,
    );
    let apps =
        kustomization("apps", "path: staging, sourceRef: {kind: ExternalArtifact, name: apps}");
    let fleet = repository()
        .file("clusters/staging/all.yaml", generator + &apps)
        .file("apps/staging/all.yaml", cycle());
    assert_says(
        &fleet.bare_check(),
        &["found 1 cluster: clusters/staging (a guess", "\nError cycle"],
    );
}

#[test]
fn a_top_in_doubt_is_said_once_and_a_known_one_hides_no_slip() {
    let lost = repository()
        .bootstrap(building("a", "a", "flux-system") + &building("b", "b", "flux-system"));
    assert_eq!(lost.bare_check().matches("Warning not-read").count(), 1);
    assert!(!lost.bare_check().contains("Error"));
    let declared = lost
        .bootstrap(building("flux-system", "cluster", "flux-system"))
        .file("old/a/all.yaml", "")
        .file("old/b/all.yaml", "");
    assert_eq!(declared.bare_check().matches("Error build-failed").count(), 2);
}

#[test]
fn a_source_with_no_manifest_is_this_repository_if_its_paths_are_here() {
    let site =
        repository().bootstrap(building("web", "web", "catalog")).file("web/all.yaml", cycle());
    assert_says(&site.bare_check(), &["under the name catalog", "Error cycle"]);
    let declared = site.bootstrap(building("flux-system", "cluster", "flux-system"));
    let source =
        manifest("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/catalog", "");
    for other in [
        declared.clone().bootstrap(building("db", "absent", "catalog")),
        declared.file("terraform/source.yaml", source),
    ] {
        assert!(!other.bare_check().contains("cycle"), "{}", other.bare_check());
    }
}

#[test]
fn folders_of_releases_are_clusters_that_may_be_parts_of_one() {
    let apps = repository().file("apps/all.yaml", release("web", "dependsOn: [{name: ingress}]"));
    assert_says(
        &apps.bare_check(),
        &["found 1 cluster: apps (a guess", "\nError missing-dependency"],
    );
    let both = apps.file("base/all.yaml", release("ingress", ""));
    assert_eq!(
        both.bare_check().trim_end(),
        "found 2 clusters: apps, base (a guess, since no manifest declares one)"
    );
}

#[test]
fn a_template_that_does_not_build_is_refused_with_the_cause() {
    let template = repository()
        .file("site/all.yaml", release("web", ""))
        .file("site/kustomization.yaml", "resources: [all.yaml, login.yaml]");
    let refusal = template.read(&Selection::default()).err().unwrap().to_string();
    assert_says(&refusal, &["no folder that may be one builds\nsite: ", "login.yaml"]);
}

#[test]
fn what_a_static_set_makes_is_followed_and_gets_no_entry() {
    let made = template(building("<< inputs.team >>", "'teams/<< inputs.team >>'", "flux-system"));
    let teams =
        repository().bootstrap(set(&format!("inputs: [{{team: blue}}], resources: [{made}]")));
    assert_eq!(teams.clone().file("teams/blue/all.yaml", cycle()).codes(Scope::Cluster), "cycle");

    let waves =
        "waves: [{wave: 1, members: [Kustomization/a]}, {wave: 2, members: [Kustomization/blue]}]";
    let ordered = teams.file("teams/blue/all.yaml", widget(GROUP)).build("a", "", &[crd(GROUP)]);
    let ordered = ordered.with(&format!("needs: order, {waves}"));
    assert_eq!(ordered.planned(|plan| plan.order.all_dependencies().count()), 0);
    assert!(ordered.workspace().fix().unwrap().changes.is_empty());
}

#[test]
fn a_set_takes_part_in_loops() {
    let after_web =
        "dependsOn: [{kind: Kustomization, namespace: flux-system, name: web, ready: true}]";
    let db = format!("resources: [{}]", template(release("db", "")));
    let late_db = format!("resources: [{}]", template(release("db", "dependsOn: [{name: web}]")));
    for (own, spec, web, expected) in [
        ("wait: true", after_web, "dependsOn: [{name: sets}]", "deadlock"),
        ("", after_web, "dependsOn: [{name: sets}]", ""),
        ("", &format!("{after_web}, {db}"), "wait: true", "deadlock"),
        ("wait: true", &format!("wait: true, {late_db}"), "dependsOn: [{name: sets}]", "deadlock"),
        ("wait: true", &late_db, "dependsOn: [{name: sets}]", ""),
    ] {
        let dependencies = if web == "wait: true" { "dependsOn: [{name: db}]" } else { "" };
        let all = repository().build("sets", own, &[set(spec)]).build(
            "web",
            web,
            &[release("web", dependencies)],
        );
        assert_eq!(
            all.codes(Scope::Cluster).replace("not-awaited", "").trim(),
            expected,
            "{own} {spec}"
        );
    }
}

#[test]
fn an_entry_with_a_kind_is_looked_up_as_that() {
    let with = |kind: &str| {
        let dependency =
            format!("dependsOn: [{{kind: {kind}, namespace: flux-system, name: apps}}]");
        repository()
            .build("apps", "wait: true", &[release("web", &dependency)])
            .codes(Scope::Cluster)
    };
    assert_eq!(
        ["Kustomization", "ConfigMap", "HelmRelease"].map(with),
        ["deadlock", "", "wrong-kind"]
    );
}

#[test]
fn a_key_that_is_no_name_fails_its_build() {
    let all = repository().build(
        "web",
        "postBuild: {substitute: {site-name: east}}",
        &[release("web", "")],
    );
    assert_says(&all.finding("build-failed"), &["`site-name`"]);
}

/// How one folder with a release comes to be applied.
#[derive(Debug, Clone, Copy)]
enum Part {
    /// By a Kustomization in an earlier folder, through this source.
    Applied(usize, &'static str),
    BySet(usize),
    /// It is a cluster that says so itself.
    Bootstrapped,
    /// By nothing that the repository shows.
    Loose,
}

fn layout() -> impl Strategy<Value = (Vec<Part>, &'static str)> {
    let source = prop::sample::select(&["flux-system", "by-hand", "foreign"][..]);
    let part = prop_oneof![
        4 => (0..8usize, source).prop_map(|(parent, source)| Part::Applied(parent, source)),
        1 => (0..8usize).prop_map(Part::BySet),
        1 => Just(Part::Bootstrapped),
        2 => Just(Part::Loose),
    ];
    (prop::collection::vec(part, 1..8), prop::sample::select(&["", "deploy/"][..]))
}

/// With the files that hold its objects, one each.
fn written(parts: &[Part], top: &str) -> (Fixture, BTreeSet<String>) {
    let foreign =
        manifest("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/foreign", "");
    let (mut fixture, mut files) =
        (repository().file(&format!("{top}site0/source.yaml"), foreign), BTreeSet::new());
    for (number, part) in parts.iter().enumerate() {
        let (own, folder) =
            (format!("site{number}"), |parent: usize| format!("site{}", parent % number.max(1)));
        let leading = match *part {
            Part::Applied(parent, source) if number > 0 => {
                Some((folder(parent), building(&own, &own, source)))
            }
            Part::BySet(parent) if number > 0 => {
                let made = template(building(&own, &own, "flux-system"));
                Some((folder(parent), set(&format!("resources: [{made}]")).replace("'set'", &own)))
            }
            Part::Bootstrapped => Some((own.clone(), building("flux-system", &own, "flux-system"))),
            _ => None,
        };
        let leading = leading.map(|(folder, text)| (format!("{top}{folder}/to-{own}.yaml"), text));
        for (file, text) in
            leading.into_iter().chain([(format!("{top}{own}/release.yaml"), release(&own, ""))])
        {
            fixture = fixture.file(&file, text);
            files.insert(file);
        }
    }
    (fixture, files)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_object_is_read_or_counted_and_the_advice_reads_the_rest((parts, top) in layout()) {
        let (fixture, all) = written(&parts, top);
        let read = |workspace: &Workspace| -> BTreeSet<_> {
            let resources = workspace.repository.iter().flat_map(|own| own.rendering.resources());
            resources.filter_map(|own| own.site.file().map(str::to_owned)).filter(|file| all.contains(file)).collect()
        };
        let workspace = fixture.bare();
        let (mut seen, unreached) = (read(&workspace), workspace.repository.as_ref().unwrap().rendering.unreached());
        let counted: BTreeSet<_> = unreached.iter().flat_map(|own| &own.files).map(|(file, _)| file.clone()).collect();
        prop_assert_eq!(&(&all - &seen), &counted);
        let said = fixture.bare_check();
        prop_assert!(!said.contains("Error"), "{said}");
        prop_assert_eq!(said.contains(&format!("no build reaches {} Flux object", counted.len())), !counted.is_empty());

        for folder in unreached {
            let selection = Selection { folder: Some(folder.folder.clone()), ..Selection::default() };
            seen.extend(read(&fixture.read(&selection).unwrap()));
            let mut own = folder.files.iter().filter(|(file, _)| flux_render::path::parent(file) == folder.folder);
prop_assert!(own.all(|(file, _)| seen.contains(file)));
        }
    }
}

#[test]
fn a_template_that_may_make_a_release_is_named() {
    let making = |kind: &str| {
        let template = format!("<< if inputs.on >>\\nkind: {kind}\\n<< end >>");
        repository()
            .bootstrap(release("web", "") + &set(&format!("resourcesTemplate: \"{template}\"")))
    };
    assert_eq!(making("ConfigMap").codes(Scope::Cluster), "");
    for kind in ["HelmRelease", "<< inputs.kind >>"] {
        assert_says(&making(kind).finding("not-read"), &["ResourceSet default/set"]);
    }
}
