//! What the objects of a chart need and provide, by recorded renders.

use super::fixture::*;
use crate::finding::Scope;

pub(super) const WIDGET: &str =
    "{apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}";

/// A release of a chart in the repository, in a Kustomization of its name.
pub(super) fn with_chart(fixture: Fixture, name: &str, template: &str, spec: &str) -> Fixture {
    let source = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";
    let spec = format!("chart: {{spec: {{chart: charts/{name}, {source}}}}}, {spec}");
    fixture
        .build(name, "", &[release(name, &spec)])
        .file(
            &format!("charts/{name}/Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"),
        )
        .file(&format!("charts/{name}/templates/all.yaml"), template)
}

/// Beside a CRD that nothing puts first.
pub(super) fn web(template: &str, spec: &str) -> Fixture {
    with_chart(repository().build("crds", "", &[crd(GROUP)]), "web", template, spec)
}

pub(super) fn switched() -> String {
    format!("{{{{ if .Values.widget }}}}\n{WIDGET}\n{{{{ end }}}}")
}

pub(super) fn dependencies(fixture: &Fixture) -> String {
    fixture.with("needs: order").additions()
}

#[test]
fn values_are_merged_as_the_controller_merges_them() {
    let data = "data: {values.yaml: 'widget: true', flag: 'true'}";
    let settings = manifest("v1", "ConfigMap", "default/settings", data);
    let from = "valuesFrom: [{kind: ConfigMap, name: settings}]";
    let by_path =
        "valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: flag, targetPath: widget}]";
    for (spec, expected) in [
        ("", ""),
        ("values: {widget: true}", "web<crds"),
        (from, "web<crds"),
        (by_path, "web<crds"),
        (&format!("{from}, values: {{widget: false}}"), ""),
    ] {
        assert_eq!(
            dependencies(&web(&switched(), spec).bootstrap(settings.clone())),
            expected,
            "{spec}"
        );
    }
}

#[test]
fn a_value_that_is_not_known_makes_a_guess_and_no_entry() {
    let guessed = web(WIDGET, "valuesFrom: [{kind: Secret, name: elsewhere}]");
    assert_says(&guessed.verdicts(), &["widgets.example: Unordered but for a value"]);
    assert_says(&guessed.finding("unordered-need"), &["that is a guess"]);
    assert_eq!(dependencies(&guessed), "");
}

#[test]
fn a_post_renderer_has_the_last_word() {
    let patch =
        "{target: {kind: Widget}, patch: '{$patch: delete, kind: Widget, metadata: {name: one}}'}";
    let spec = format!("postRenderers: [{{kustomize: {{patches: [{patch}]}}}}]");
    assert_eq!(dependencies(&web(WIDGET, &spec)), "");
}

#[test]
fn only_the_hooks_of_an_install_count() {
    let hook = |event| {
        WIDGET.replace("name: one", &format!("name: one, annotations: {{helm.sh/hook: {event}}}"))
    };
    assert_eq!(web(&hook("test"), "").codes(Scope::Needs), "");
    assert_eq!(web(WIDGET, "").codes(Scope::Cluster), "", "Flux retries an unknown kind");
    assert_eq!(web(&hook("post-install"), "").codes(Scope::Cluster), "unordered-need");
}

#[test]
fn a_chart_that_tests_for_an_api_needs_it_if_the_cluster_gets_it() {
    let testing = format!(
        "{{{{ if .Capabilities.APIVersions.Has \"widgets.example/v1\" }}}}\n{WIDGET}\n{{{{ end }}}}"
    );
    assert_says(&web(&testing, "").finding("unordered-need"), &["does without them"]);
    assert_eq!(with_chart(repository(), "web", &testing, "").codes(Scope::Needs), "");

    let definition =
        crd(GROUP).replace(&format!("name: '{GROUP}'"), &format!("name: widgets.{GROUP}"));
    let operator = with_chart(repository(), "operator", &definition, "");
    assert_eq!(dependencies(&with_chart(operator, "web", &testing, "")), "web<operator");
}

#[test]
fn a_chart_that_fails_is_one_finding_that_quotes_no_secret() {
    let failing = "{{ fail .Values.word }}";
    let said = web(failing, "values: {word: broken}").finding("not-read");
    assert_says(&said, &["left out 1 chart", "default/web: ", "broken"]);

    let login =
        manifest("v1", "Secret", "default/login", "stringData: {values.yaml: 'word: MARKER'}");
    let secret = web(failing, "valuesFrom: [{kind: Secret, name: login}]").bootstrap(login);
    assert!(!secret.finding("not-read").contains("MARKER"));
}

/// A release of a known chart at a version or a range.
fn pinned(chart: &str, version: &str, spec: &str) -> String {
    let source = "sourceRef: {kind: HelmRepository, name: elsewhere}";
    let template = format!("chart: {{spec: {{chart: {chart}, version: '{version}', {source}}}}}");
    release(chart, &format!("{template}, {spec}"))
}

/// Whether `fix` makes `user` wait for `provider`.
fn is_awaited(provider: String, user: &str) -> bool {
    let first = repository().build("first", "wait: true", &[provider]);
    dependencies(&first.build("second", "wait: true", &[user.to_owned()])) == "second<first"
}

/// Whether `fix` makes a claim on `driver` wait for `provider`.
fn runs(provider: String, driver: &str) -> bool {
    let class =
        manifest("storage.k8s.io/v1", "StorageClass", "fast", &format!("provisioner: {driver}"));
    let claim =
        manifest("v1", "PersistentVolumeClaim", "default/data", "spec: {storageClassName: fast}");
    let first = repository().bootstrap(class).build("first", "wait: true", &[provider]);
    dependencies(&first.build("second", "wait: true", &[claim])) == "second<first"
}

#[test]
fn a_line_for_some_versions_makes_an_entry_only_if_the_release_gets_one() {
    let route = manifest("gateway.networking.k8s.io/v1", "HTTPRoute", "default/web", "");
    for (version, expected) in
        [("40.1.0", true), ("39.x", true), ("40.2.0", false), ("40.x", false), ("", false)]
    {
        assert_eq!(is_awaited(pinned("traefik", version, ""), &route), expected, "{version}");
        assert!(is_awaited(pinned("traefik", version, ""), &widget("traefik.io")), "{version}");
    }
    let in_git = pinned("traefik", "40.1.0", "").replace("HelmRepository", "GitRepository");
    assert!(!is_awaited(in_git, &route));
}

#[test]
fn the_version_of_a_chart_ref_is_that_of_its_source() {
    for (reference, expected) in [
        ("tag: v1.19.4", true),
        ("tag: v1.20.0", false),
        ("tag: v1.20.0, semver: 1.19.x", true),
        ("digest: 'sha256:00', semver: 1.19.x", false),
    ] {
        let spec = format!("spec: {{url: 'oci://charts.example/rook-ceph', ref: {{{reference}}}}}");
        let provider = manifest("source.toolkit.fluxcd.io/v1", "OCIRepository", "default/x", &spec)
            + &release("storage", "chartRef: {kind: OCIRepository, name: x}");
        assert_eq!(runs(provider, "a.rbd.csi.ceph.com"), expected, "{reference}");
    }
}

#[test]
fn crds_from_a_hook_come_despite_skip_unless_the_hook_is_off() {
    for (spec, expected) in [
        ("install: {crds: Skip}", true),
        ("install: {disableHooks: true}", true),
        ("install: {crds: Skip, disableHooks: true}", false),
        ("install: {crds: Skip}, values: {upgradeCRDs: false}", false),
    ] {
        assert_eq!(
            is_awaited(release_of("velero", spec), &widget("velero.io")),
            expected,
            "{spec}"
        );
    }
}

#[test]
fn a_value_renames_a_driver() {
    for (name, driver, expected) in [
        ("files.example", "files.example", true),
        ("files.example", "nfs.csi.k8s.io", false),
        ("${PREFIX}.nfs.csi.k8s.io", "a.nfs.csi.k8s.io", false),
    ] {
        let provider =
            release_of("csi-driver-nfs", &format!("values: {{driver: {{name: '{name}'}}}}"));
        assert_eq!(runs(provider, driver), expected, "{name} for {driver}");
    }
}

#[test]
fn the_flux_objects_of_a_chart_are_followed_and_their_values_are_not_kept() {
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let made = kustomization(
        "made",
        &format!("path: made, {source}, postBuild: {{substitute: {{A: hidden}}}}"),
    ) + &release("inner", "dependsOn: [{name: db}], values: {a: hidden}");
    let all = with_chart(repository(), "web", &made.replace("--- ", "---\n"), "");
    let looped = all.clone().file("made/all.yaml", release("db", "dependsOn: [{name: inner}]"));
    assert_eq!(looped.codes(Scope::Cluster), "cycle");

    let workspace = all.file("made/all.yaml", release("db", "")).workspace();
    let made = &workspace.clusters[0].made;
    assert!(made.len() == 2 && made.iter().all(|own| !own.raw_text().contains("hidden")));
}

#[test]
fn a_value_that_is_not_known_still_has_its_place() {
    let template = format!("{{{{ if .Values.login.token }}}}\n{WIDGET}\n{{{{ end }}}}");
    let from =
        "valuesFrom: [{kind: Secret, name: later, valuesKey: token, targetPath: login.token}]";
    assert_says(&web(&template, from).verdicts(), &["widgets.example: Unordered but for a value"]);
}
