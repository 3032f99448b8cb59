//! Clusters that no manifest declares.

use itertools::Itertools;

use super::fixture::*;
use crate::finding::Scope;
use crate::workspace::Selection;

/// The first line, and each finding.
fn check(fixture: &Fixture) -> String {
    let workspace = fixture.read(&Selection::default()).unwrap();
    let findings = workspace.to_report(workspace.check(Scope::Needs).unwrap());
    let findings =
        findings.iter().map(|own| format!("\n{:?} {}: {}", own.severity, own.code, own.message));
    format!("{}{}", workspace.found.clone().unwrap_or_default(), findings.format(""))
}

fn two_folders(ground: &str, apps: &str) -> Fixture {
    repository()
        .file("ground/all.yaml", release("db", ground))
        .file("apps/all.yaml", release("web", apps))
}

#[test]
fn a_name_of_another_folder_is_not_missing_and_a_loop_through_it_is_one() {
    let said = check(&two_folders("", "dependsOn: [{name: db}]"));
    assert_says(&said, &["apps, ground (a guess, since no manifest declares one)"]);
    assert_eq!(said.lines().count(), 1, "{said}");
    assert_says(&check(&two_folders("", "dependsOn: [{name: cache}]")), &["missing-dependency"]);
    let looped = two_folders("dependsOn: [{name: web}]", "dependsOn: [{name: db}]");
    assert_says(&check(&looped), &["Error cycle", "ground/all.yaml:1"]);
}

#[test]
fn variants_of_one_object_make_up_no_loop() {
    let variants = repository()
        .file("east/all.yaml", release("a", "dependsOn: [{name: b}]") + &release("b", ""))
        .file("west/all.yaml", release("a", "") + &release("b", "dependsOn: [{name: a}]"));
    assert!(!check(&variants).contains("cycle"));
}

#[test]
fn layers_that_terraform_applies_are_one_cluster_in_its_order() {
    let layered = |order: &str| {
        let terraform = format!(
            "resource \"azurerm_kubernetes_flux_configuration\" \"a\" {{\n name = \"site\"\n \
             kustomizations {{\n name = \"ground\"\n path = \"./ground\"\n }}\n \
             kustomizations {{\n name = \"apps\"\n path = \"./apps\"\n depends_on = [{order}]\n }}\n}}\n"
        );
        repository()
            .file("main.tf", terraform)
            .file("ground/all.yaml", keda())
            .file("apps/all.yaml", scaler())
    };
    assert_eq!(check(&layered("\"ground\"")), "found 1 cluster: ground (a guess from main.tf)");
    assert_says(&check(&layered("")), &["nothing puts HelmRelease default/keda first"]);
    // To list the cluster settles the guess, and keeps its layers.
    assert_says(
        &check(&layered("").with("clusters: [{path: ground}]")),
        &["nothing puts HelmRelease"],
    );
}

#[test]
fn what_is_commented_out_is_no_unread_part() {
    let apps = |line: &str| {
        let listed = repository().build("apps", "", &[release("web", "")]);
        let listed =
            listed.file("apps/kustomization.yaml", format!("resources:\n  - build.yaml\n{line}\n"));
        check(
            &listed
                .file("apps/old/kustomization.yaml", "resources: [all.yaml]")
                .file("apps/old/all.yaml", release("old", "")),
        )
    };
    assert_says(&apps(""), &["no build reaches 1 Flux object"]);
    assert!(!apps("  # - ./old # for now").contains("not-read"));
}
