//! What a helmfile or `preinstalled` puts in a cluster before Flux starts.

use super::fixture::*;
use crate::finding::Scope;
use crate::workspace::Selection;

const FLUX: &str = "{name: flux-operator, chart: oci://charts.example/flux-operator}";
const KEDA: &str = "{name: keda, namespace: default, chart: oci://charts.example/keda}";

/// An object that lies beside its operator.
fn beside() -> Fixture {
    repository().build("scaling", "", &[keda(), scaler()])
}

fn helmfile(releases: &[&str]) -> String {
    format!("releases: [{}]\n", releases.join(", "))
}

#[test]
fn only_the_helmfile_of_flux_and_those_beside_it_count() {
    for (with_keda, with_flux, expected) in [
        ("start/helmfile.yaml", "start/helmfile.yaml", ""),
        ("start/helmfile.d/1.yaml", "start/helmfile.d/2.yml", ""),
        ("start/crds/helmfile.yaml", "start/helmfile.yaml", ""),
        ("bootstrap/crds/helmfile.yaml", "bootstrap/apps/helmfile.yaml", ""),
        ("laptop/helmfile.yaml", "start/helmfile.yaml", "unmet-need"),
        ("laptop/helmfile.yaml", "helmfile.yaml", "unmet-need"),
        ("start/notes.yaml", "start/helmfile.yaml", "unmet-need"),
    ] {
        let all = beside()
            .file(with_keda, helmfile(&[KEDA]) + "---\n")
            .file(with_flux, helmfile(&[FLUX]));
        assert_eq!(all.codes(Scope::Needs), expected, "{with_keda} {with_flux}");
    }
}

#[test]
fn a_helmfile_reads_the_same_however_it_is_saved() {
    let text = "\u{feff}# first\r\n\r\nbases:\r\n    - 'more.yaml'\r\nreleases:\r\n-   name: \"flux-operator\"  # last\r\n";
    let all = beside().file("start/helmfile.yaml", text).file("start/more.yaml", helmfile(&[KEDA]));
    assert_eq!(all.codes(Scope::Needs), "");
    let text =
        "{{/* a: b */}}\nreleases:\n  {{- /* The\n first */}}\n  - name: keda\n    installed:\n";
    let all = beside().file("start/helmfile.yaml.gotmpl", format!("{text}  - {FLUX}\n"));
    assert_eq!(all.codes(Scope::Needs), "");
}

#[test]
fn a_release_is_known_by_its_chart_or_by_its_helmrelease() {
    let renamed = release("autoscaler", "chart: {spec: {chart: keda}}");
    let cluster = repository().build("scaling", "", &[renamed, scaler()]);
    for (early, expected) in [
        ("{name: autoscaler}", ""),
        ("{name: autoscaler, chart: '{{ .Values.chart }}'}", ""),
        ("{name: other, chart: kedacore/keda}", ""),
        ("{name: autoscaler, installed: false}", "unmet-need"),
        ("{name: other, chart: acme/shop}", "unmet-need"),
    ] {
        let all = cluster.clone().file("start/helmfile.yaml", helmfile(&[early, FLUX]));
        assert_eq!(all.codes(Scope::Cluster), expected, "{early}");
    }
}

#[test]
fn only_a_release_that_runs_spares_the_wait_for_its_operator() {
    let issuer = manifest("cert-manager.io/v1", "Issuer", "default/ca", "");
    let operator = release_of("cert-manager", "values: {crds: {enabled: true}}");
    let cluster =
        repository().build("operator", "", &[operator]).build("issuers", "wait: true", &[issuer]);
    let (cluster, early) = (cluster.with("needs: order"), "{name: cert-manager}");
    assert_eq!(cluster.additions(), "issuers<operator operator[cert-manager]");

    let crds = cluster.clone().file("start/helmfile.yaml", helmfile(&[FLUX]));
    let crds = crds.file("start/helmfile-crds.yaml", helmfile(&[early]));
    assert_eq!(crds.additions(), "issuers<operator operator[cert-manager]");
    assert_eq!(
        cluster.clone().file("start/helmfile.yaml", helmfile(&[early, FLUX])).additions(),
        ""
    );
    assert_eq!(
        cluster.with("needs: order, preinstalled: [HelmRelease/default/cert-manager]").additions(),
        ""
    );
    let misspelt = cluster.with("preinstalled: [HelmRelease/default/cert-manger]");
    assert_says(
        &misspelt.finding("unmatched-line"),
        &["did you mean `HelmRelease/default/cert-manager`"],
    );
}

#[test]
fn a_helmfile_that_cannot_be_read_is_named_and_supplies_nothing() {
    for (text, cause) in [
        (
            format!("{{{{ if .Values.on }}}}\n{}{{{{ end }}}}\n", helmfile(&[KEDA, FLUX])),
            "is a template",
        ),
        (format!("bases: [gone.yaml]\n{}", helmfile(&[KEDA, FLUX])), "names `gone.yaml`"),
        (helmfile(&["{name: '{{ .Name }}'}", KEDA, FLUX]), "whose name is a template"),
        (helmfile(&["{name: keda, installed: {{ .Values.on }} }", FLUX]), "`installed` of keda"),
        (helmfile(&[KEDA, FLUX]) + "bases:\n\t- more.yaml\n", "is no YAML in line 3: tabs"),
    ] {
        let all = beside().file("start/helmfile.yaml", text);
        assert_eq!(all.codes(Scope::Cluster), "unmet-need not-read");
        assert_says(&all.finding("not-read"), &["start/helmfile.yaml", cause]);
        assert_says(&all.finding("unmet-need"), &["may never", "unless start/helmfile.yaml"]);
    }
}

/// The clusters, of `east` and `west`, in which keda's CRDs never come.
fn lacking(change: impl Fn(Fixture) -> Fixture, config: &str) -> String {
    let sync = beside().files()["cluster/build.yaml"].clone();
    let both = repository().file("scaling/build.yaml", keda() + &scaler());
    let both = both.file("sites/east/sync.yaml", &sync).file("sites/west/sync.yaml", &sync);
    let workspace = change(both).with(config).read(&Selection::default()).unwrap();
    let findings = workspace.to_report(workspace.check(Scope::Cluster).unwrap());
    assert!(findings.len() <= 1, "one cause is one finding: {findings:#?}");
    findings
        .iter()
        .flat_map(|own| own.clusters())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_helmfile_or_a_line_can_be_for_one_cluster() {
    let clusters = "clusters: [{path: sites/east}, {path: sites/west}]";
    assert_eq!(lacking(|own| own, clusters), "sites/east sites/west");
    let with_values = KEDA.replace('}', ", values: [../values/west.yaml]}");
    for (file, keda, expected) in [
        ("start/helmfile.yaml", KEDA, ""),
        ("start/east/helmfile.yaml", KEDA, "sites/west"),
        ("start/helmfile-east.yaml", KEDA, "sites/west"),
        ("start/helmfile.yaml", &with_values, "sites/east"),
    ] {
        assert_eq!(
            lacking(|own| own.file(file, helmfile(&[keda, FLUX])), clusters),
            expected,
            "{file}"
        );
    }
    let config = "clusters: [{path: sites/east, preinstalled: [keda.sh]}, {path: sites/west}]";
    assert_eq!(lacking(|own| own, config), "sites/west");
}
