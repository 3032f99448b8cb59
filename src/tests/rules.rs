//! For each code, a repository that raises it.

use itertools::Itertools;

use super::fixture::*;
use super::scratch::{RELEASES, Scratch, building};
use crate::finding::{Code, Finding, Scope, Severity};

const A_THEN_B: &str = "waves: [{wave: 1, members: [a]}, {wave: 2, members: [b]}]";
const APPS_THEN_WEB: &str =
    "waves: [{wave: 1, members: [Kustomization/apps]}, {wave: 2, members: [Kustomization/web]}]";
const AFTER_A: &str = "dependsOn: [{name: a}]";

/// The releases `a` and `b`, each with these fields.
fn pair(a: &str, b: &str) -> Fixture {
    repository().bootstrap(release("a", a) + &release("b", b))
}

fn annotated(name: &str, annotations: &str) -> String {
    release(name, "")
        .replace("metadata: {", &format!("metadata: {{annotations: {{{annotations}}}, "))
}

/// The Kustomization `apps` applies the release `a`, and `web` applies `b`.
fn layers(apps: &str, web: &str) -> Fixture {
    repository().build("apps", apps, &[release("a", "")]).build("web", web, &[release("b", "")])
}

fn checking(name: &str) -> String {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease";
    format!("healthChecks: [{{{release}, namespace: default, name: {name}}}]")
}

fn helm_controller(spec: &str) -> Fixture {
    let deployment = manifest("apps/v1", "Deployment", "flux-system/helm-controller", spec);
    pair("", "").bootstrap(deployment).with("gate: install")
}

/// What `check` says after `change`, where there was a lock.
fn after_a_lock(change: impl Fn(&Scratch)) -> Vec<Finding> {
    let scratch = Scratch::new();
    scratch.lock().unwrap();
    change(&scratch);
    scratch.workspace().check(Scope::Cluster).unwrap()
}

fn raise(code: Code) -> Vec<Finding> {
    let skipped =
        |mark| repository().bootstrap(annotated("a", mark) + &annotated("b", mark)).with(A_THEN_B);
    let fixture = match code {
        Code::InvalidConfig => pair("", "").with("groups: [{name: x, after: [x]}]"),
        Code::InvalidObject => pair("", "dependsOn: [a]"),
        Code::InvalidWave => repository().bootstrap(annotated("a", "sync-wave: first")),
        Code::ConflictingWave => {
            repository().bootstrap(annotated("a", "sync-wave: '5'")).with(A_THEN_B)
        }
        Code::AmbiguousMember => {
            pair("", "").bootstrap(release("a", "").replace("default", "x")).with(A_THEN_B)
        }
        Code::BuildFailed => layers("", "").file("apps/broken.yaml", "["),
        Code::Cycle => pair("dependsOn: [{name: b}]", AFTER_A),
        Code::Deadlock => {
            layers("dependsOn: [{name: inner}]", "").build_in("apps", "inner", "", &[])
        }
        Code::MissingDependency => pair("", "dependsOn: [{name: gone}]"),
        Code::WrongKind => layers("", "dependsOn: [{name: a, namespace: default}]"),
        Code::ImpossibleHealthCheck => layers(&checking("gone"), ""),
        Code::NeedlessDependency => {
            let plain = |all: Fixture, name, spec| {
                all.build(name, spec, &[core("ConfigMap", &format!("default/{name}"))])
            };
            plain(plain(repository(), "a", ""), "b", AFTER_A)
        }
        Code::NeverReady => repository().build("apps", "", &[core("ConfigMap", "settings")]),
        Code::UnsupportedGate => helm_controller("spec: {image: 'fluxcd/helm-controller:v1.1.0'}"),
        Code::NeverApplied => layers("suspend: true", "").with(A_THEN_B),
        Code::StaleLock => return after_a_lock(|scratch| scratch.replace(RELEASES, "'2'", "'1'")),
        Code::CannotLock => {
            return after_a_lock(|scratch| scratch.write(".sourceignore", "*.lock"));
        }
        Code::CannotFix => {
            let signed =
                pair("", "").bootstrap(manifest("v1", "ConfigMap", "default/c", "sops: {}"));
            return signed.with(A_THEN_B).workspace().fix().unwrap().findings;
        }
        Code::UnwrittenWave => {
            return pair("", "").with(A_THEN_B).workspace().check(Scope::Cluster).unwrap();
        }
        Code::UnknownMember => pair("", "").with("roots: [gone]"),
        Code::DroppedDependency => pair("dependsOn: [{name: b}]", "").with(A_THEN_B),
        Code::DuplicateObject => layers("", "").bootstrap(release("a", "")),
        Code::UnknownNamespace => repository()
            .bootstrap(release("a", "").replace("default", "") + &release("b", ""))
            .with(A_THEN_B),
        Code::MisplacedWave => repository().bootstrap(annotated("a", "syncwave: '1'")),
        Code::CrossKind => layers("", "").with(&A_THEN_B.replace("[b]", "[Kustomization/web]")),
        Code::NotAwaited => layers("", "").with(APPS_THEN_WEB),
        Code::CrossSource => {
            layers("", "sourceRef: {kind: Bucket, name: second}").with(APPS_THEN_WEB)
        }
        Code::Suspended => pair("suspend: true", AFTER_A),
        Code::PossibleDeadlock => pair("dependsOn: [{name: b, readyExpr: x}]", AFTER_A),
        Code::SkippedDependency => skipped("kustomize.toolkit.fluxcd.io/ssa: Ignore"),
        Code::ListNotApplied => skipped("kustomize.toolkit.fluxcd.io/ssa: IfNotPresent"),
        Code::LoneWave => repository()
            .bootstrap(annotated("a", "sync-wave-group: own") + &release("b", ""))
            .with(A_THEN_B),
        Code::IneffectiveGate => {
            helm_controller("spec: {args: [--feature-gates=AdditiveCELDependencyCheck=true]}")
        }
        Code::UnorderedUpgrade => layers("", "sourceRef: {kind: Bucket, name: second}")
            .with(&format!("gate: commit, {A_THEN_B}")),
        Code::WideWave => {
            let first = (0..101).map(|number| annotated(&format!("r{number}"), "sync-wave: '1'"));
            pair("", "").bootstrap(first.collect()).with(A_THEN_B)
        }
        Code::ShortTimeout => {
            let chain =
                [release("a", ""), release("b", AFTER_A), release("c", "dependsOn: [{name: b}]")];
            repository().build("apps", "wait: true, timeout: 30s", &chain)
        }
        Code::HeldWorkers => (0..4).fold(layers("", ""), |all, number| {
            let name = format!("k{number}");
            all.build(&name, "wait: true", &[release(&name, AFTER_A)])
        }),
        Code::UnmetNeed => repository().build("all", "", &[keda(), scaler()]),
        Code::UnorderedNeed => {
            repository().build("one", "", &[keda()]).build("two", "", &[scaler()])
        }
        Code::UnknownProvider => repository().build("all", "", &[scaler()]),
        Code::UnmatchedLine => pair("", "").with("provides: {absent: [keda.sh]}"),
        Code::UnusedHealthExpression => {
            layers("healthCheckExprs: [{apiVersion: v1, kind: Pod}]", "")
        }
        Code::SlowRetry => layers("wait: true, interval: 1h", "dependsOn: [{name: apps}]"),
        Code::NotRead => repository().unread("vendor", ""),
        Code::UnsetVariable => repository().build("apps", "", &[release("${NAME}", "")]),
        Code::UnreadCluster => {
            return after_a_lock(|scratch| {
                scratch.write("second/sync.yaml", &building("apps", ""))
            });
        }
        Code::UnsafeRemoval => {
            let named = |name| repository().build(name, "prune: true", &[release("a", "")]);
            return named("new").findings_since(&named("old"));
        }
        Code::SharedFolder => {
            return layers("", "")
                .file(
                    "other/build.yaml",
                    kustomization("web", "path: web, sourceRef: {name: flux-system}"),
                )
                .with(&format!("clusters: [{{path: other}}], {A_THEN_B}"))
                .workspace()
                .lock()
                .unwrap()
                .proposal
                .findings;
        }
    };
    fixture.findings(Scope::Needs)
}

#[test]
fn every_code_is_raised_by_its_fault_and_none_without_one() {
    for &code in Code::ALL {
        let findings = raise(code);
        assert!(findings.iter().any(|finding| finding.code == code), "{code}: {findings:#?}");
    }
    assert_eq!(layers("wait: true", "").with(APPS_THEN_WEB).codes(Scope::Needs), "");
}

#[test]
fn every_code_has_a_file_of_its_name_and_a_before_and_an_after_in_the_docs() {
    let project = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_to_string(project.join("docs/findings.md")).unwrap();
    let sections = docs.split("\n### ").skip(1).filter(|section| section.contains("```diff"));
    let documented = sections.map(|section| section.lines().next().unwrap()).collect_vec();
    assert_eq!(documented, Code::ALL.iter().map(Code::to_string).collect_vec());

    let rules = project.join("src/rules");
    let in_unwritable = [Code::UnreadCluster, Code::SharedFolder];
    for code in Code::ALL.iter().filter(|code| !in_unwritable.contains(code)) {
        assert!(rules.join(code.to_string().replace('-', "_") + ".rs").is_file(), "{code}");
    }
}

#[test]
fn an_absent_target_is_an_error_where_it_cannot_lie_in_an_unread_part() {
    use Severity::{Error, Warning};
    let resource_set = |made: &str| {
        let release = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease";
        let spec = format!("spec: {{resources: [{{{release}, metadata: {{name: '{made}'}}}}]}}");
        manifest("fluxcd.controlplane.io/v1", "ResourceSet", "default/set", &spec)
    };
    let unread = kustomization("vendor", "sourceRef: {name: elsewhere}");
    for (name, beside, expected) in [
        ("vault", String::new(), &[Error, Error][..]),
        ("vault", unread.clone(), &[Warning, Warning]),
        ("'${NAME}'", String::new(), &[Warning, Warning]),
        ("cert-manger", unread.clone(), &[Error, Warning]),
        (
            "vault",
            unread + &kustomization("vault", "").replace("flux-system", "default"),
            &[Error, Warning],
        ),
        ("vault", resource_set("vault"), &[]),
        ("vault", resource_set("other"), &[Error, Error]),
        ("cert-manger", resource_set("<< inputs.id >>"), &[Warning, Warning]),
    ] {
        let releases = [
            release("cert-manager", ""),
            release("shop", &format!("dependsOn: [{{name: {name}}}]")),
        ];
        let all = repository().build("apps", &checking(name), &releases).bootstrap(beside);
        let mut findings = all.findings(Scope::Cluster);
        findings.retain(|finding| ![Code::NotRead, Code::UnsetVariable].contains(&finding.code));
        assert_eq!(
            findings.iter().map(|finding| finding.severity).collect_vec(),
            expected,
            "{findings:#?}"
        );
    }
}

#[test]
fn waves_on_other_kinds_are_one_finding() {
    let in_a_wave = |kind: &str, name: &str| {
        manifest("batch/v1", kind, &format!("default/{name}"), "")
            .replace("metadata: {", "metadata: {annotations: {argocd.argoproj.io/sync-wave: '1'}, ")
    };
    let said = |objects: &[String]| {
        let findings = repository().build("apps", "", objects).workspace().check(Scope::Cluster);
        let finding = findings.unwrap().into_iter().exactly_one().unwrap();
        format!("{}: {}\n{}", finding.code, finding.message, finding.help)
    };
    let jobs = said(&[in_a_wave("Job", "a"), in_a_wave("Job", "b")]);
    assert_says(&jobs, &["misplaced-wave: the wave of 2 objects", "a Kustomization of its own"]);
    assert_says(&said(&[in_a_wave("HelmRelase", "a")]), &["did you mean `kind: HelmRelease`"]);
}
